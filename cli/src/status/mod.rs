//! `powm status`. The field names are those of `--json`, and so are public.

mod all;
mod config;
mod metrics;
mod process;
mod survey;
mod unreadable;
mod work;

use std::io::Write;
use std::{fmt, path::PathBuf};

use anyhow::{Error, Result};
use serde::Serialize;

use crate::systemd::Service;
use work::Work;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("work").conflicts_with_all(["config", "libcrypto"]))]
pub struct Options {
    /// Show what powm has done in this running process and its descendants
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..), group = "work")]
    pid: Option<i32>,
    /// The same for the processes of a systemd service
    #[arg(long, value_name = "UNIT", group = "work")]
    service: Option<Service>,
    /// The same for the programs that ran with this file as POWM_COUNTS
    #[arg(long, value_name = "FILE", group = "work")]
    counts: Option<PathBuf>,
    /// List the system's config and each service, where powm is enabled in them
    #[arg(long, conflicts_with_all = ["work", "config", "prometheus"])]
    all: bool,
    /// The config to try [default: $OPENSSL_CONF, else the system's]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The OpenSSL library to try it with [default: the system's]
    #[arg(long, value_name = "FILE")]
    libcrypto: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print metrics in Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
    /// The metrics' `service` label [default: the unit of --service, else none]
    #[arg(long, value_name = "NAME", requires = "prometheus")]
    label: Option<String>,
}

#[derive(Serialize)]
pub struct Status {
    /// `None` if that could not be checked.
    active: Option<bool>,
    kernel: Option<String>,
    /// Why powm is not active.
    reason: Option<String>,
    #[serde(flatten)]
    subject: Subject,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Subject {
    Config(config::Setup),
    Work(Work),
    Unknown {},
}

impl Status {
    fn new(kernel: Result<String>, subject: Subject) -> Self {
        let reason = kernel.as_ref().err().map(|error| format!("{error:#}"));
        Self { active: Some(kernel.is_ok()), kernel: kernel.ok(), reason, subject }
    }

    fn unknown(error: &Error) -> Self {
        Self { active: None, kernel: None, reason: Some(format!("{error:#}")), subject: Subject::Unknown {} }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.reason {
            None => writeln!(out, "powm is active."),
            Some(reason) => writeln!(out, "powm is not active: {reason}."),
        }?;
        let mut line = |label, value: &Option<String>| {
            value.iter().try_for_each(|value| writeln!(out, "{label:11}{value}"))
        };
        line("kernel", &self.kernel)?;
        match &self.subject {
            Subject::Unknown {} => Ok(()),
            Subject::Config(setup) => {
                line("OpenSSL", &setup.openssl)?;
                line("config", &setup.config)?;
                line("module", &setup.module)
            }
            Subject::Work(work) => {
                line("version", &work.version)?;
                line("processes", &work.processes.filter(|&count| count > 0).map(|count| count.to_string()))?;
                if work.version.is_some() {
                    writeln!(out, "\n{}", work.table())?;
                }
                let restart = work.restart_due.iter().map(|reason| format!("A restart is due: {reason}."));
                restart.chain(work.notes.clone()).try_for_each(|note| writeln!(out, "\n{note}"))
            }
        }
    }
}

/// Prints the status, and returns whether powm is active.
pub fn print(options: Options, out: &mut dyn Write) -> Result<bool> {
    if options.all {
        return all::print(options.libcrypto.as_deref(), options.json, out);
    }
    let found = match (options.pid, &options.service, &options.counts) {
        (Some(pid), ..) => process::of_process(pid, options.prometheus),
        (_, Some(service), _) => process::of_service(service),
        (_, _, Some(file)) => work::in_file(file),
        _ => config::status(options.libcrypto.as_deref(), options.config),
    };
    // A script or a collector must see a failed check as an answer, and not as silence.
    let (status, outcome) = match found {
        Ok(status) => (status, Ok(())),
        Err(error) => (Status::unknown(&error), Err(error)),
    };
    if options.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&status)?)?;
    } else if options.prometheus {
        let service = options.label.or(options.service.map(|service| service.to_string()));
        write!(out, "{}", metrics::text(&status, service)?)?;
    } else if outcome.is_ok() {
        write!(out, "{status}")?;
    }
    outcome.map(|()| status.active == Some(true))
}
