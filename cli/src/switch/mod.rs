//! `powm enable` and `powm disable`. Each plans its edits and tries them on drafts before it writes.

pub mod disable;
pub mod diversion;
mod edit;
pub mod enable;
pub mod foreign;
pub mod own_environment;
mod reach;
mod restart;
pub mod scope;
pub mod service;
mod system;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::libcrypto::{Conf, Libcrypto};
use crate::systemd::{self, Service};
use edit::Edit;
use scope::Scope;

#[derive(clap::Args)]
struct Common {
    /// The config to edit [default: $OPENSSL_CONF, else the system's]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one systemd service only, through a drop-in
    #[arg(long, value_name = "UNIT", conflicts_with = "config")]
    service: Option<Service>,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a JSON object, whose field `changed` says whether there was anything to do
    #[arg(long)]
    json: bool,
    /// The OpenSSL library that reads the config [default: the system's]
    #[arg(long, value_name = "FILE")]
    libcrypto: Option<PathBuf>,
}

/// What a call did, or would do. The field names are those of `--json`, and so are public.
#[derive(Default, Serialize)]
struct Report {
    changed: bool,
    files: BTreeSet<String>,
    /// The text that is printed without `--json`.
    message: String,
}

impl Report {
    fn add_file(&mut self, path: &Path) {
        self.changed = true;
        self.files.insert(path.to_string_lossy().into());
    }

    fn say(&mut self, line: impl AsRef<str>) {
        self.message.extend([line.as_ref(), "\n"]);
    }
}

/// One call of either command.
struct Switch {
    options: Common,
    libcrypto: Libcrypto,
    report: Report,
}

impl Switch {
    fn new(options: Common) -> Result<Self> {
        Ok(Self {
            libcrypto: Libcrypto::open(options.libcrypto.as_deref())?,
            options,
            report: Report::default(),
        })
    }

    fn scope(&self) -> Result<Scope> {
        match (&self.options.service, &self.options.config) {
            (Some(service), _) => Ok(Scope::Service(service.resolved())),
            (None, Some(config)) => Scope::of_config(config.clone(), self.libcrypto),
            (None, None) => Scope::of_config(Conf::default_path(self.libcrypto)?, self.libcrypto),
        }
    }

    /// Makes the edits, or shows them.
    fn finish(&mut self, scope: &Scope, edits: &[Edit], state: &str) -> Result<()> {
        edits.iter().for_each(|edit| self.report.add_file(edit.path()));
        if edits.is_empty() {
            self.report.say(format!("powm is already {state} in {scope}."));
        } else if self.options.dry_run {
            self.report.message.extend(edits.iter().map(Edit::diff));
        } else {
            edits.iter().try_for_each(Edit::apply)?;
            if let Scope::Service(_) = scope {
                systemd::reload_units();
            }
            self.report.say(format!("powm is now {state} in {scope}."));
        }
        Ok(())
    }

    fn has_written(&self) -> bool {
        self.report.changed && !self.options.dry_run
    }

    fn print(&self, out: &mut dyn Write) -> Result<()> {
        match self.options.json {
            true => Ok(writeln!(out, "{}", serde_json::to_string_pretty(&self.report)?)?),
            false => Ok(out.write_all(self.report.message.as_bytes())?),
        }
    }
}
