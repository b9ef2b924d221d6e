//! Whether a program that starts now gets powm, and why not.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde::Serialize;

use super::{Status, Subject};
use crate::config::{self, Block, Probe, marked};
use crate::libcrypto::{Conf, Libcrypto};
use crate::switch::foreign;
use crate::{files, module};

/// As much as was found before something failed.
#[derive(Default, Serialize)]
pub struct Setup {
    pub openssl: Option<String>,
    pub config: Option<String>,
    pub module: Option<String>,
    /// Why `powm enable` would rewrite the block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewrite_due: Option<String>,
}

fn why_rewrite(libcrypto: Option<&Path>, text: &[u8], probes: &[Probe]) -> Result<Option<String>> {
    let parts = marked::split(text)?;
    let module = probes[0].module.as_deref().filter(|_| !parts.block.is_empty());
    let Some(directory) = module.and_then(|module| Path::new(module).parent()) else { return Ok(None) };
    let before = Probe::all(libcrypto, &parts.owners)?;
    // A block that supplied the init section overrides one that the owner has named above it since.
    let mut pairs = probes.iter().zip(&before);
    if let Some((probe, _)) = pairs
        .find(|(now, own)| own.owners_init_section().is_some_and(|name| Some(name) != now.init_section()))
    {
        return Ok(Some(format!("powm's block hides the config's own {}", probe.application)));
    }
    let is_current = Block::plan(&parts.owners, &before, directory)?.is_in(&parts, probes);
    Ok((!is_current).then(|| "powm's block is due a rewrite, as it predates this release or an edit".into()))
}

impl Setup {
    fn kernel(&mut self, library: Option<&Path>, config: Option<PathBuf>) -> Result<String> {
        let libcrypto = Libcrypto::open(library)?;
        self.openssl = Some(libcrypto.version());
        let config = config.map_or_else(|| Conf::default_path(libcrypto), Ok)?;
        self.config = Some(config.to_string_lossy().into());
        config::ensure_not_fips_host()?;
        config.metadata().context("there is no config to read")?;
        let text = config::read(&config).context("cannot read the config")?;
        let probes = Probe::all(library, &text).context("cannot use the config")?;
        let probe = &probes[0];
        self.module.clone_from(&probe.module);
        if probe.wants_fips || probe.sets_up_fips() && probe.build_info(module::PROVIDER).is_none() {
            bail!("the config sets up FIPS, and powm is not a validated module");
        }
        match why_rewrite(library, &text, &probes) {
            Ok(reason) => self.rewrite_due = reason,
            Err(error) => eprintln!("powm: warning: cannot tell whether powm's block is current: {error:#}"),
        }
        if let Some(reason) = &self.rewrite_due {
            eprintln!("powm: warning: {reason}; run `powm enable` again");
        }
        let kernel = probe.kernel()?;
        if !probe.activates_providers() {
            foreign::ensure_none_reads(&files::real_path(&config)?)
                .unwrap_or_else(|harm| eprintln!("powm: warning: {harm:#}"));
        }
        Ok(kernel)
    }
}

pub fn status(libcrypto: Option<&Path>, config: Option<PathBuf>) -> Result<Status> {
    // A mistyped name is the caller's error, not a finding.
    for file in libcrypto.into_iter().chain(config.as_deref()) {
        file.metadata().with_context(|| file.display().to_string())?;
    }
    let mut setup = Setup::default();
    let kernel = setup.kernel(libcrypto, config);
    Ok(Status::new(kernel, Subject::Config(setup)))
}
