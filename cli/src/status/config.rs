//! Whether a program that starts now gets powm, and why not.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use serde::Serialize;

use super::{Status, Subject};
use crate::config::{self, Block, Probe, marked, probe::Unparsable, wrapper};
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

fn why_rewrite(libcrypto: Libcrypto, text: &[u8], probes: &[Probe]) -> Result<Option<String>> {
    let parts = marked::split(text)?;
    let module = probes[0].module.as_deref().filter(|_| !parts.block.is_empty());
    let Some(directory) = module.and_then(|module| Path::new(module).parent()) else { return Ok(None) };
    let before = Probe::all(libcrypto, &parts.owners)?;
    // A block that supplied the init section overrides one that the owner has named above it since.
    let hides = |(now, own): &(&Probe, &Probe)| {
        own.owners_init_section().is_some_and(|name| Some(name) != now.init_section())
    };
    if let Some((probe, _)) = probes.iter().zip(&before).find(hides) {
        return Ok(Some(format!("powm's block hides the config's own {}", probe.application)));
    }
    let is_current = Block::plan(&parts.owners, &before, directory)?.is_in(&parts, probes);
    Ok((!is_current).then(|| "powm's block is due a rewrite, as it predates this release or an edit".into()))
}

impl Setup {
    /// The outer error means that the check itself failed.
    fn kernel(&mut self, library: Option<&Path>, config: Option<PathBuf>) -> Result<Result<String>> {
        let libcrypto = Libcrypto::open(library)?;
        self.openssl = Some(libcrypto.version());
        let config = config.map_or_else(|| Conf::default_path(libcrypto), Ok)?;
        self.config = Some(config.to_string_lossy().into());
        if !config.try_exists()? {
            return Ok(Err(anyhow!("there is no config to read")));
        }
        let text = config::read(&config).context("cannot read the config")?;
        match Probe::all(libcrypto, &text) {
            Ok(probes) => Ok(self.judge(libcrypto, &config, &text, &probes)),
            Err(error) if error.is::<Unparsable>() => {
                // OpenSSL's own words for that mark would mislead.
                let mark = wrapper::included(&text).and_then(|real| wrapper::including(&real).err());
                Ok(Err(mark.unwrap_or(error).context("OpenSSL drops the whole config")))
            }
            Err(error) => Err(error.context("cannot try the config")),
        }
    }

    fn judge(
        &mut self,
        libcrypto: Libcrypto,
        config: &Path,
        text: &[u8],
        probes: &[Probe],
    ) -> Result<String> {
        config::ensure_not_fips_host()?;
        let probe = &probes[0];
        self.module.clone_from(&probe.module);
        if probe.wants_fips || probe.sets_up_fips() && probe.build_info(module::PROVIDER).is_none() {
            bail!("the config sets up FIPS, and powm is not a validated module");
        }
        match why_rewrite(libcrypto, text, probes) {
            Ok(reason) => self.rewrite_due = reason,
            Err(error) => eprintln!("powm: warning: cannot tell whether powm's block is current: {error:#}"),
        }
        if let Some(reason) = &self.rewrite_due {
            eprintln!("powm: warning: {reason}; run `powm enable` again");
        }
        let kernel = probe.kernel()?;
        if probe.needs_loader() {
            foreign::ensure_none_reads(&files::real_path(config)?)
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
    let kernel = setup.kernel(libcrypto, config)?;
    Ok(Status::new(kernel, Subject::Config(setup)))
}
