//! Where a PEM file goes.

use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::files;

#[derive(clap::Args)]
pub struct OutOption {
    /// Write FILE, or replace it, in place of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// A file that can be written, or else standard output.
pub struct Destination(Option<PathBuf>);

impl OutOption {
    /// A file that cannot be written should show now, not after an hour's search. A symbolic link
    /// stays, and its target is written.
    pub fn check(&self) -> Result<Destination> {
        let check = |given: &Path| -> Result<_> {
            let path = given.canonicalize().or_else(|_| path::absolute(given))?;
            let is_directory = given.as_os_str().as_encoded_bytes().ends_with(b"/");
            let is_special = path.symlink_metadata().is_ok_and(|file| !file.is_file());
            ensure!(!is_directory && !is_special, "it is not a regular file");
            tempfile::tempfile_in(path.parent().context("it is not a file's path")?)?;
            Ok(path)
        };
        let file = self.out.as_deref().filter(|&given| given != "-");
        let checked =
            file.map(|given| check(given).with_context(|| format!("cannot write {}", given.display())));
        checked.transpose().map(Destination)
    }
}

impl Destination {
    pub fn write(self, pem: &str, mode: u32, out: &mut impl Write) -> Result<()> {
        let Some(path) = self.0 else { return Ok(out.write_all(pem.as_bytes())?) };
        // This is the command's last step, and a signal within it would leave the draft behind.
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        files::install(&path, pem.as_bytes(), mode)
    }
}
