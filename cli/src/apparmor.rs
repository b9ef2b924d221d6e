//! What AppArmor lets a program read. The kernel answers, so no profile is parsed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::{ffi::OsStrExt, process::CommandExt};
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use rustix::process::{Pid, Signal, WaitOptions, set_parent_process_death_signal, waitpid};

const INTERFACE: &str = "/sys/kernel/security/apparmor";

/// The profiles that deny what they do not allow. A container sees none, and cannot load any.
pub fn enforced_profiles() -> Vec<String> {
    let list = fs::read_to_string(format!("{INTERFACE}/profiles")).unwrap_or_default();
    let name =
        |line: &str| line.strip_suffix(" (enforce)").or(line.strip_suffix(" (kill)")).map(str::to_owned);
    list.lines().filter_map(name).collect()
}

/// The file need not exist, but its path must have no symbolic link.
pub fn may_read(profile: &str, file: &Path) -> Result<bool> {
    const FILE_CLASS: u8 = 2;
    const READ: u32 = 4;
    let ask = || -> Result<bool> {
        let mut kernel = File::options().read(true).write(true).open(format!("{INTERFACE}/.access"))?;
        kernel.write_all(
            &[b"label\0", profile.as_bytes(), &[0, FILE_CLASS], file.as_os_str().as_bytes()].concat(),
        )?;
        let mut answer = String::new();
        kernel.read_to_string(&mut answer)?;
        let has_read = |kind: &str| -> Result<bool> {
            let mask =
                answer.lines().find_map(|line| line.strip_prefix(kind)).context("it gave no answer")?;
            Ok(u32::from_str_radix(mask, 16)? & READ != 0)
        };
        Ok(has_read("allow 0x")? && !has_read("deny 0x")?)
    };
    ask().with_context(|| format!("cannot ask AppArmor about the profile {profile}"))
}

/// The names of the profiles that confine a process.
pub fn profiles_of(pid: i32) -> Vec<String> {
    let read = |name| fs::read_to_string(format!("/proc/{pid}/attr/{name}"));
    // Before Linux 5.8 there is only the second.
    let label = read("apparmor/current").or_else(|_| read("current")).unwrap_or_default();
    label.rsplit_once(" (").iter().flat_map(|(names, _)| names.split("//&")).map(str::to_owned).collect()
}

/// Those that would confine `program`. Only the kernel knows which attach to a path, so the program is
/// loaded under a tracer, which stops it before its first instruction.
pub fn profiles_for(program: &Path) -> Result<Vec<String>> {
    let mut command = Command::new(program);
    let stop_at_start = || {
        // Left by its tracer, it would run on.
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // SAFETY: this request takes no pointer.
        match unsafe { libc::ptrace(libc::PTRACE_TRACEME, 0, 0, 0) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    // SAFETY: the closure only makes two system calls.
    unsafe { command.pre_exec(stop_at_start) };
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot find the AppArmor profile of {}", program.display()))?;
    let pid = Pid::from_child(&child);
    let profiles = waitpid(Some(pid), WaitOptions::empty()).map(|_| profiles_of(pid.as_raw_nonzero().get()));
    child.kill()?;
    child.wait()?;
    Ok(profiles?)
}

/// The first of `profiles` that is enforced and denies reading `file`.
pub fn denying<'a>(profiles: &'a [String], file: &Path) -> Result<Option<&'a str>> {
    let enforced = enforced_profiles();
    for profile in profiles.iter().filter(|profile| enforced.contains(profile)) {
        if !may_read(profile, file)? {
            return Ok(Some(profile));
        }
    }
    Ok(None)
}
