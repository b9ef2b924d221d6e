//! `powm enable`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use rustix::process::geteuid;

use super::edit::{Draft, Edit};
use super::{Common, Switch, foreign, restart, scope::Scope, service};
use crate::config::{self, Block, Probe, marked};
use crate::{files, module};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
    /// Where to put powm.so [default: OpenSSL's module directory for root, else ~/.local/share/powm]
    #[arg(long, value_name = "DIR")]
    module_dir: Option<PathBuf>,
}

/// A config without its block, as OpenSSL will read it, and what OpenSSL makes of that.
type Trial = (Vec<u8>, Vec<Probe>);

impl Switch {
    fn module_directory(&self, named: Option<PathBuf>) -> Result<PathBuf> {
        // A dry run makes no directory, but shows the path that a real one would write.
        files::real_path(&match named {
            Some(directory) => directory,
            None if geteuid().is_root() => self.libcrypto.module_directory()?,
            None => dirs::data_dir().context("no home directory; use --module-dir")?.join("powm"),
        })
    }

    /// Gives each config of `draft` its block. Also returns the files that those need and still lack.
    fn add_blocks(&self, draft: &mut Draft, directory: &Path) -> Result<(Vec<Trial>, BTreeSet<PathBuf>)> {
        let (mut trials, mut missing) = (Vec::new(), BTreeSet::new());
        for mut config in std::mem::take(&mut draft.configs) {
            let current = marked::split(config.text())?;
            let owners = draft.as_read(&current.owners);
            let before = Probe::all(self.libcrypto, &owners)?;
            let block = Block::plan(&owners, &before, directory)?;
            if block.needs_loader() {
                foreign::ensure_none_reads(config.path())?;
            }
            // A block that is right stays where it is, even if the owner has added lines below it.
            let now = Probe::all(self.libcrypto, &draft.as_read(config.text()));
            if !now.is_ok_and(|now| block.is_in(&current, &now)) {
                config.set(Some(block.add_to(&current.owners)));
            }
            missing.extend(block.files().missing().map(PathBuf::from));
            trials.push((owners, before));
            draft.configs.push(config);
        }
        Ok((trials, missing))
    }

    /// Puts the module in `directory`, and checks what a block that loads it does to each config.
    fn try_module(&self, directory: &Path, trials: &[Trial]) -> Result<()> {
        let mut idle = None;
        for (text, before) in trials {
            let block = Block::plan(text, before, directory)?;
            block.files().install()?;
            idle = block.check(self.libcrypto, text, before)?;
        }
        idle.inspect(|reason| eprintln!("powm: warning: stock OpenSSL will do the work, because {reason}"));
        Ok(())
    }

    fn enable(&mut self, scope: &Scope, module_dir: Option<PathBuf>) -> Result<()> {
        config::ensure_not_fips_host()?;
        let (mut draft, directory) = (scope.to_enable(self.libcrypto)?, self.module_directory(module_dir)?);
        let (trials, missing) = self.add_blocks(&mut draft, &directory)?;
        draft.configs.iter().try_for_each(Edit::ensure_not_protected)?;
        let edits: Vec<_> = draft.configs.into_iter().chain(draft.others).filter(Edit::is_change).collect();
        edits.iter().try_for_each(Edit::ensure_writable)?;
        files::ensure_safe(&directory)?;
        missing.iter().try_for_each(|path| files::ensure_can_make(path))?;

        let file = directory.join(module::FILE_NAME);
        if self.options.dry_run && !missing.is_empty() {
            module::ensure_allows_code(&directory)?;
            let scratch = tempfile::tempdir()
                .context("cannot make a temporary directory in which to try the module")?;
            self.try_module(&scratch.path().canonicalize()?, &trials)?;
            missing.iter().for_each(|path| eprintln!("powm: would install {}", path.display()));
        } else {
            self.try_module(&directory, &trials)?;
            if !files::anyone_can_read(&file)? {
                eprintln!(
                    "powm: warning: other users cannot read {}, and will stay on stock",
                    file.display()
                );
            }
        }
        missing.iter().for_each(|path| self.report.add_file(path));
        self.finish(scope, &edits, "enabled")?;
        if self.has_written() {
            let verb = if missing.contains(&file) { "Installed" } else { "Kept" };
            self.report.say(format!("{verb} the module {}.", file.display()));
            self.report.say(restart::advice(scope, self.libcrypto, true));
        }
        Ok(())
    }
}

pub fn print(Options { common, module_dir }: Options, out: &mut dyn Write) -> Result<()> {
    let mut switch = Switch::new(common)?;
    let scope = match switch.scope()? {
        // A second config beside that of an alias or a template would hide the settings in the first.
        Scope::Service(service) => Scope::Service(service::holder(&service)?.unwrap_or(service)),
        scope => scope,
    };
    switch.enable(&scope, module_dir).with_context(|| format!("cannot enable powm in {scope}"))?;
    switch.print(out)
}
