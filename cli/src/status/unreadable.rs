//! Running processes that cannot read their config. OpenSSL gives them none, and says nothing.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use procfs::process::{Process, Status};

use crate::processes::named_config;
use crate::{apparmor, files};

fn mode_allows(file: &Metadata, user: &Status) -> bool {
    let is_in_group = user.fgid == file.gid() || user.groups.contains(&file.gid());
    let bit = if user.fuid == file.uid() {
        0o400
    } else if is_in_group {
        0o040
    } else {
        0o004
    };
    user.fuid == 0 || file.mode() & bit != 0
}

/// The file is only looked up, as the process may name any.
fn ensure_reads(process: &Process, config: &Path) -> Result<()> {
    let seen = Path::new(&format!("/proc/{}/root", process.pid)).join(config.strip_prefix("/")?);
    let file = seen.symlink_metadata().ok().context("it finds no such file")?;
    ensure!(process.status().is_ok_and(|user| mode_allows(&file, &user)), "the file's mode keeps it out");
    if let Some(profile) = apparmor::denying(&apparmor::profiles_of(process.pid), &files::real_path(config)?)?
    {
        bail!("the AppArmor profile {} denies that", profile.escape_debug());
    }
    Ok(())
}

/// Fails if none of these processes can read its config, which is `given` where its environment does not tell.
/// One is enough, as a server's workers may lock themselves in once they have read it.
pub fn ensure_any_reads(pids: &[i32], given: Option<&Path>) -> Result<()> {
    let verdict = |process: Process| {
        let config =
            named_config(&process).or(given.map(Path::to_owned)).filter(|config| config.is_absolute());
        config.map_or(Ok(()), |config| {
            let name = config.to_string_lossy().escape_debug().to_string();
            ensure_reads(&process, &config).with_context(|| {
                format!("process {} cannot read its config {name}, and so has no TLS policy", process.pid)
            })
        })
    };
    pids.iter().flat_map(|&pid| Process::new(pid)).map(verdict).reduce(Result::or).unwrap_or(Ok(()))
}
