//! Where a PEM file goes.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::{fs::Metadata, iter::successors, sync::Arc};

use anyhow::{Context as _, Result, ensure};
use rustix::process::geteuid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::files;

#[derive(clap::Args)]
pub struct OutOption {
    /// Write FILE, or replace it, in place of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// A file that can be written, or else standard output.
#[derive(Default)]
pub struct Destination {
    path: Option<PathBuf>,
    /// The file that was there at the check.
    old: Option<Metadata>,
}

impl OutOption {
    /// A file that cannot be written should show now, not after an hour's search. A symbolic link
    /// stays, and its target is written.
    pub fn check(&self) -> Result<Destination> {
        let check = |given: &Path| -> Result<_> {
            ensure!(descriptor(given).is_none(), "it names an open file, which cannot be replaced; use >");
            let is_directory = given.as_os_str().as_encoded_bytes().ends_with(b"/");
            let is_special = given.metadata().is_ok_and(|file| !file.is_file());
            ensure!(!is_directory && !is_special, "it is not a regular file");
            let given = path::absolute(given)?;
            let path = match given.canonicalize() {
                Err(error) if error.kind() == ErrorKind::NotFound => given.clone(),
                path => path?,
            };
            ensure!(!path.is_symlink(), "it is a link to nothing");
            tempfile::tempfile_in(path.parent().context("it is not a file's path")?)?;
            Ok(Destination { old: replaceable(&given)?.and(replaceable(&path)?), path: Some(path) })
        };
        let is_stdout =
            |given| descriptor(given).is_some_and(|it| Some(it) == descriptor("/dev/stdout".as_ref()));
        match self.out.as_deref().filter(|&given| given != "-" && !is_stdout(given)) {
            Some(given) => check(given).with_context(|| format!("cannot write {}", given.display())),
            None => Ok(Destination::default()),
        }
    }
}

/// The entry in /proc for the open file that `path` stands for, as /dev/stdout does. A new file in the
/// place of that one would lose all that the shell had put there.
fn descriptor(path: &Path) -> Option<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let real = |link: PathBuf| Some(link.parent()?.canonicalize().ok()?.join(link.file_name()?));
    // Linux follows no more links than this.
    let mut links = successors(path::absolute(path).ok(), follow).take(40).filter_map(real);
    links.find(|link| link.starts_with("/proc") && link.parent().is_some_and(|list| list.ends_with("fd")))
}

/// What is at `path`. In a folder such as /tmp, only root can replace another user's file, and would
/// then hand the key to whoever took that name first.
fn replaceable(path: &Path) -> Result<Option<Metadata>> {
    let (Ok(file), Some(directory)) = (path.symlink_metadata(), path.parent()) else { return Ok(None) };
    let is_shared = directory.metadata()?.mode() & files::STICKY != 0;
    ensure!(!is_shared || file.uid() == geteuid().as_raw(), "it is another user's, in a sticky folder");
    Ok(Some(file))
}

impl Destination {
    pub fn write(self, pem: &str, mode: u32, out: &mut impl Write) -> Result<()> {
        let Some(path) = self.path else { return Ok(out.write_all(pem.as_bytes())?) };
        // This is the command's last step, and a signal within it would leave the draft behind.
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        let saved = files::install_over(&path, pem.as_bytes(), mode, self.old.as_ref()).map(drop);
        // The search may have taken hours. A key is never printed, as the output may be a log.
        if saved.is_err() && mode == files::PUBLIC && out.write_all(pem.as_bytes()).is_ok() {
            return saved.context("the result went to standard output");
        }
        saved
    }
}
