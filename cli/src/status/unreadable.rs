//! Running processes that cannot read their config. OpenSSL gives them none, and says nothing.

use std::fs::Metadata;
use std::iter;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use procfs::process::{Process, Status};

use crate::libcrypto::system_config;
use crate::processes::{as_seen_by, named_config};
use crate::switch::{diversion, service};
use crate::{apparmor, files};

/// `right` is a bit of the mode for others.
fn mode_allows(file: &Metadata, user: &Status, right: u32) -> bool {
    let is_in_group = user.fgid == file.gid() || user.groups.contains(&file.gid());
    let shift = if user.fuid == file.uid() { 6 } else { 3 * u32::from(is_in_group) };
    user.fuid == 0 || file.mode() & right << shift != 0
}

/// The file is only looked up, as the process may name any.
fn ensure_reads(process: &Process, config: &Path) -> Result<()> {
    let (user, real) = (process.status()?, files::real_path(config)?);
    for file in [config, &real] {
        for (path, right) in file.ancestors().zip(iter::once(0o4).chain(iter::repeat(0o1))) {
            let found = as_seen_by(process, path).symlink_metadata().ok().context("it finds no such file")?;
            ensure!(mode_allows(&found, &user, right), "the mode of {path:?} keeps it out");
        }
    }
    if let Some(profile) = apparmor::denying(&apparmor::profiles_of(process.pid), &real)? {
        bail!("the AppArmor profile {} denies that", profile.escape_debug());
    }
    Ok(())
}

/// Fails if none of these processes can read its config, which is `given` where its environment does not tell.
/// One is enough, as a server's workers may lock themselves in once they have read it.
pub fn ensure_any_reads(pids: &[i32], given: Option<&Path>) -> Result<()> {
    let system = system_config().ok().filter(|file| file.exists());
    let real = system.as_ref().and_then(|file| diversion::real_config(file).ok());
    let verdict = |process: Process| {
        let config =
            named_config(&process).or(given.map(Path::to_owned)).filter(|config| config.is_absolute());
        // A service's config has the policy only through the system's.
        let is_services = config.as_ref().is_some_and(|config| service::is_config(config));
        let included = system.iter().chain(&real).filter(|_| is_services);
        config.iter().chain(included).try_for_each(|config| {
            let name = config.to_string_lossy().escape_debug().to_string();
            ensure_reads(&process, config).with_context(|| {
                format!("process {} cannot read its config {name}, and so has no TLS policy", process.pid)
            })
        })
    };
    pids.iter().flat_map(|&pid| Process::new(pid)).map(verdict).reduce(Result::or).unwrap_or(Ok(()))
}
