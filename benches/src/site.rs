//! A directory from which real programs run on one OpenSSL, with powm or without.

use std::path::PathBuf;
use std::process::Command;
use std::{ffi::OsStr, fs};

use anyhow::{Context as _, Result, ensure};
use powm_cli::module;
use powm_counts::Counts;
use tempfile::TempDir;

use crate::setup;

const CONFIG: &str = include_str!("../../conf/powm.cnf");

pub struct Site {
    directory: TempDir,
    prefix: PathBuf,
}

impl Site {
    pub fn new(version: &str, with_powm: bool) -> Result<Self> {
        let site = Self { directory: TempDir::new()?, prefix: setup::prefix(version)? };
        fs::write(site.path(module::FILE_NAME), module::BYTES)?;
        fs::write(site.path("openssl.cnf"), if with_powm { CONFIG } else { "" })?;
        Ok(site)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).env("LD_LIBRARY_PATH", self.prefix.join("lib"));
        command.env("OPENSSL_CONF", self.path("openssl.cnf")).env("OPENSSL_MODULES", self.directory.path());
        command.env_remove("POWM_COUNTS");
        command
    }

    /// What `openssl` prints.
    pub fn openssl(&self, arguments: &str) -> Result<String> {
        let output = self.command(self.prefix.join("bin/openssl")).args(arguments.split(' ')).output()?;
        ensure!(output.status.success(), "openssl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn version(&self) -> Result<String> {
        Ok(self.openssl("version")?.split(' ').nth(1).context("no version number")?.into())
    }

    /// The counters of a command that had `POWM_COUNTS=counts`.
    pub fn counts(&self) -> Option<Counts> {
        Counts::read(&self.path("counts")).ok()
    }
}
