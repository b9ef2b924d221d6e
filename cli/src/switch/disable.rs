//! `powm disable`.

use std::io::Write;

use anyhow::{Context as _, Result, bail, ensure};

use super::edit::{Draft, Edit};
use super::{Common, Switch, restart, scope::Scope, service, system};
use crate::config::{Probe, marked, probe::Unparsable, wrapper};
use crate::module;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
    /// Undo it in the system's config and in every service
    #[arg(long, conflicts_with_all = ["config", "service"])]
    all: bool,
}

impl Switch {
    /// What OpenSSL makes of a config, or why it rejects it. It is an error if that cannot be found out.
    fn verdict(&self, text: &[u8]) -> Result<Result<Vec<Probe>, String>> {
        match Probe::all(self.libcrypto, text) {
            Ok(probes) => Ok(probes.iter().find_map(|probe| probe.failure.clone()).map_or(Ok(probes), Err)),
            Err(error) if error.is::<Unparsable>() => Ok(Err(error.to_string())),
            Err(error) => Err(error.context("cannot check the result")),
        }
    }

    /// Returns whether other lines still load powm.
    fn remove_block(&self, config: &mut Edit) -> Result<bool> {
        let owners = marked::split(config.text())?.owners;
        let has_powm = match self.verdict(&owners)? {
            Ok(after) => after.iter().any(|probe| probe.build_info(module::PROVIDER).is_some()),
            // A config that is broken either way is no reason to keep powm in it.
            Err(_) if self.verdict(config.text())?.is_err() => false,
            Err(reason) => bail!("other lines depend on the block: {reason}"),
        };
        let name = config.path().display();
        if config.is_diverted() && system::is_spare(&owners) {
            for setting in wrapper::additions(&owners).map(String::from_utf8_lossy) {
                eprintln!("powm: warning: this setting goes with {name}: {}", setting.trim());
            }
            config.set(None);
        } else if owners != config.text() {
            if config.is_diverted() {
                eprintln!("powm: warning: {name} has settings of yours, so it stays diverted");
            }
            config.set(Some(owners));
        }
        // A wrapper only shows what the real config does, which is looked at by itself.
        Ok(has_powm && !config.is_diverted())
    }

    /// Returns whether other lines still load powm.
    fn disable(&mut self, scope: &Scope) -> Result<bool> {
        let mut attempt = || {
            let Draft { mut configs, others, .. } = scope.to_disable()?;
            let mut has_powm = false;
            for config in &mut configs {
                has_powm |= self.remove_block(config)?;
            }
            let edits: Vec<_> = others.into_iter().chain(configs).filter(Edit::is_change).collect();
            edits.iter().try_for_each(Edit::ensure_writable)?;
            self.finish(scope, &edits, "disabled").map(|()| has_powm)
        };
        attempt().with_context(|| format!("cannot disable powm in {scope}"))
    }

    fn disable_one(&mut self) -> Result<()> {
        let scope = self.scope()?;
        let (has_powm, holders) = (self.disable(&scope)?, scope.other_holders(self.libcrypto)?);
        for holder in &holders {
            self.report
                .say(format!("It still gets powm from {holder}, until you run `{}`.", holder.undoing()?));
        }
        if holders.is_empty() && has_powm {
            eprintln!("powm: warning: other lines in {scope} or its includes still load powm");
        }
        if holders.is_empty() && self.has_written() {
            self.report.say(restart::advice(&scope, self.libcrypto, false));
        }
        Ok(())
    }

    /// A scope that fails does not keep powm in the others.
    fn disable_all(&mut self) -> Result<()> {
        let config = self.libcrypto.own_config()?;
        let (has_system, system) = (config.try_exists()?, Scope::System(config));
        let services: Vec<_> = service::enabled()?.into_iter().map(Scope::Service).collect();
        let scopes = services.iter().chain(has_system.then_some(&system));
        let failures: Vec<_> =
            scopes.filter_map(|scope| self.disable(scope).err()).map(|error| format!("{error:#}")).collect();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        if self.has_written() {
            self.report.say(restart::advice(&system, self.libcrypto, false));
        }
        Ok(())
    }
}

pub fn print(Options { common, all }: Options, out: &mut dyn Write) -> Result<()> {
    let mut switch = Switch::new(common)?;
    if all { switch.disable_all() } else { switch.disable_one() }?;
    switch.print(out)
}
