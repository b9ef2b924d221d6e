//! `powm enable` and `powm disable`. Each plans its edits and tries them on drafts before it writes.

mod edit;
mod foreign;
pub mod own_environment;
mod restart;
pub mod service;
mod tool;

use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use rustix::process::geteuid;

use crate::config::{Block, Probe, marked, probe::Unparsable};
use crate::files;
use crate::libcrypto::{Conf, Libcrypto};
use crate::module;
use edit::Edit;
use service::Service;

#[derive(clap::Args)]
pub struct Options {
    /// The config to edit [default: $OPENSSL_CONF, else the system's]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one systemd service only, through a drop-in
    #[arg(long, value_name = "UNIT", conflicts_with = "config")]
    service: Option<Service>,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The OpenSSL library that reads the config [default: the system's]
    #[arg(long, value_name = "FILE")]
    libcrypto: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Enable {
    #[command(flatten)]
    options: Options,
    /// Where to put powm.so [default: OpenSSL's module directory for root, else ~/.local/share/powm]
    #[arg(long, value_name = "DIR")]
    module_dir: Option<PathBuf>,
}

/// What to switch, and the library that reads its config.
struct Target {
    options: Options,
    libcrypto: Libcrypto,
    config: PathBuf,
}

impl Target {
    fn new(options: Options) -> Result<Self> {
        let libcrypto = Libcrypto::open(options.libcrypto.as_deref())?;
        let named = options.service.as_ref().map(Service::config).or_else(|| options.config.clone());
        let config = named.map_or_else(|| Conf::default_path(libcrypto), Ok)?;
        ensure!(config != Path::new(""), "OPENSSL_CONF is empty; unset it, or name a config with --config");
        Ok(Self { options, libcrypto, config })
    }

    fn name(&self) -> String {
        self.options.service.as_ref().map_or_else(|| self.config.display().to_string(), Service::to_string)
    }

    fn probe(&self, text: &[u8]) -> Result<Vec<Probe>> {
        Probe::all(self.options.libcrypto.as_deref(), text)
    }

    fn module_directory(&self, named: Option<PathBuf>) -> Result<PathBuf> {
        let directory = match named {
            Some(directory) => directory,
            None if geteuid().is_root() => self.libcrypto.module_directory()?,
            None => dirs::data_dir().context("no home directory; use --module-dir")?.join("powm"),
        };
        // A dry run makes no directory, but shows the path that a real one would write.
        let path = path::absolute(directory)?;
        let real = path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, above)));
        let (real, above) = real.context("no part of the module directory exists")?;
        Ok(real.components().chain(path.strip_prefix(above)?.components()).collect())
    }

    /// Puts the module in `directory`, and checks what a block that loads it does to a config.
    fn try_module(&self, directory: &Path, text: &[u8], before: &[Probe]) -> Result<()> {
        Block::install(self.options.libcrypto.as_deref(), text, before, directory).map(drop)
    }

    fn is_whole_system(&self) -> Result<bool> {
        let own = self.libcrypto.own_config()?;
        Ok(self.options.service.is_none()
            && own.try_exists()?
            && own.canonicalize()? == self.config.canonicalize()?)
    }

    fn ensure_all_can_load(&self, before: &Probe) -> Result<()> {
        if !before.activates_providers()
            && self.is_whole_system()?
            && let Some(library) = foreign::libcrypto()?
        {
            bail!(
                "{} is for another architecture, and its programs would fail on powm's loader; \
                 use --service for each server instead",
                library.display()
            );
        }
        Ok(())
    }

    fn enable(&self, module_dir: Option<PathBuf>, out: &mut dyn Write) -> Result<()> {
        let (mut config, drop_in) = match &self.options.service {
            Some(service) => {
                service.enable(self.libcrypto).map(|(config, drop_in)| (config, Some(drop_in)))?
            }
            None => (Edit::existing(&self.config)?, None),
        };
        let current = marked::split(config.text())?;
        let before = self.probe(&current.owners)?;
        let directory = self.module_directory(module_dir)?;
        let (block, file) = (Block::plan(&before, &directory)?, directory.join(module::FILE_NAME));
        self.ensure_all_can_load(&before[0])?;
        let needed = block.files();
        let missing: Vec<_> = needed.missing().collect();
        // A block that is right stays where it is, even if the owner has added lines below it.
        if !self.probe(config.text()).is_ok_and(|now| block.is_in(&current, &now)) {
            config.set(Some(block.add_to(&current.owners)));
        }
        config.ensure_not_protected()?;
        let edits: Vec<_> = [config].into_iter().chain(drop_in).filter(Edit::is_change).collect();
        edits.iter().try_for_each(Edit::ensure_writable)?;
        files::ensure_safe(&directory)?;
        missing.iter().try_for_each(|path| files::ensure_can_make(path))?;

        let is_new = !missing.is_empty();
        if self.options.dry_run && is_new {
            module::ensure_allows_code(&directory)?;
            let scratch = tempfile::tempdir()
                .context("cannot make a temporary directory in which to try the module")?;
            self.try_module(&scratch.path().canonicalize()?, &current.owners, &before)?;
            missing.iter().for_each(|path| eprintln!("powm: would install {}", path.display()));
        } else {
            self.try_module(&directory, &current.owners, &before)?;
            if !files::anyone_can_read(&file)? {
                eprintln!(
                    "powm: warning: other users cannot read {}, and will stay on stock",
                    file.display()
                );
            }
        }
        self.finish(&edits, "enabled", out)?;
        if !self.options.dry_run && (is_new || !edits.is_empty()) {
            let verb = if missing.contains(&&*file) { "Installed" } else { "Kept" };
            writeln!(out, "{verb} the module {}.", file.display())?;
            writeln!(out, "{}", restart::advice(self, true))?;
        }
        Ok(())
    }

    /// What OpenSSL makes of a config, or why it rejects it. It is an error if that cannot be found out.
    fn verdict(&self, text: &[u8]) -> Result<Result<Vec<Probe>, String>> {
        match self.probe(text) {
            Ok(probes) => Ok(probes.iter().find_map(|probe| probe.failure.clone()).map_or(Ok(probes), Err)),
            Err(error) if error.is::<Unparsable>() => Ok(Err(error.to_string())),
            Err(error) => Err(error.context("cannot check the result")),
        }
    }

    fn disable(&self, out: &mut dyn Write) -> Result<()> {
        let (mut config, drop_in) = match &self.options.service {
            Some(service) => service.disable().map(|(config, drop_in)| (config, Some(drop_in)))?,
            None => (Edit::existing(&self.config)?, None),
        };
        let owners = marked::split(config.text())?.owners;
        // A config that is broken either way is no reason to keep powm in it.
        match self.verdict(&owners)? {
            Ok(after) if after.iter().any(|probe| probe.build_info(module::PROVIDER).is_some()) => {
                eprintln!(
                    "powm: warning: other lines in {} or its includes still load powm",
                    self.config.display()
                );
            }
            Err(reason) if self.verdict(config.text())?.is_ok() => {
                bail!("other lines depend on the block: {reason}")
            }
            _ => (),
        }
        if owners != config.text() {
            config.set(Some(owners));
        }
        let edits: Vec<_> = drop_in.into_iter().chain([config]).filter(Edit::is_change).collect();
        edits.iter().try_for_each(Edit::ensure_writable)?;
        self.finish(&edits, "disabled", out)?;
        if !self.options.dry_run && !edits.is_empty() {
            writeln!(out, "{}", restart::advice(self, false))?;
        }
        Ok(())
    }

    /// Makes the edits, or shows them.
    fn finish(&self, edits: &[Edit], state: &str, out: &mut dyn Write) -> Result<()> {
        if edits.is_empty() {
            return Ok(writeln!(out, "powm is already {state} in {}.", self.name())?);
        }
        if self.options.dry_run {
            return edits.iter().try_for_each(|edit| edit.write_diff(out));
        }
        edits.iter().try_for_each(Edit::apply)?;
        if self.options.service.is_some() {
            service::reload_units();
        }
        Ok(writeln!(out, "powm is now {state} in {}.", self.name())?)
    }
}

pub fn enable(Enable { options, module_dir }: Enable, out: &mut dyn Write) -> Result<()> {
    let target = Target::new(options)?;
    target.enable(module_dir, out).with_context(|| format!("cannot enable powm in {}", target.name()))
}

pub fn disable(options: Options, out: &mut dyn Write) -> Result<()> {
    let target = Target::new(options)?;
    target.disable(out).with_context(|| format!("cannot disable powm in {}", target.name()))
}
