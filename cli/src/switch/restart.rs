//! Who has to restart. A process reads its config once, and no reload loads providers again.

use std::collections::BTreeSet;

use anyhow::Result;
use procfs::process::{MemoryMap, Process, all_processes};
use rustix::process::geteuid;

use super::Target;
use crate::module;
use crate::processes::{mapped_file, mapped_file_name};

/// The system service that a control group belongs to.
fn service_of(group: &str) -> Option<&str> {
    group.strip_prefix("/system.slice/")?.split('/').find(|part| part.ends_with(".service"))
}

fn name(process: &Process) -> Result<String> {
    let groups = process.cgroups().map(|groups| groups.0).unwrap_or_default();
    Ok(match groups.iter().find_map(|group| service_of(&group.pathname)) {
        Some(service) => service.into(),
        None => format!("{} (pid {})", process.stat()?.comm.escape_debug(), process.pid),
    })
}

/// The services, and other processes, that have such a mapping. A forked worker goes with its parent.
fn users(wanted: impl Fn(&MemoryMap) -> bool) -> Result<BTreeSet<String>> {
    let uses = |process: &Process| process.maps().is_ok_and(|maps| maps.iter().any(&wanted));
    let is_worker = |process: &Process| -> Result<bool> {
        let parent = Process::new(process.stat()?.ppid)?;
        Ok(parent.exe()? == process.exe()? && uses(&parent))
    };
    let myself = Process::myself()?.pid;
    let found = all_processes()?.flatten().filter(|process| process.pid != myself && uses(process));
    Ok(found
        .filter(|process| !is_worker(process).unwrap_or(false))
        .flat_map(|process| name(&process))
        .collect())
}

/// Who reads the system's config, or `None` for any other config.
fn readers(target: &Target, enabled: bool) -> Result<Option<BTreeSet<String>>> {
    if !target.is_whole_system()? {
        return Ok(None);
    }
    let libcrypto = target.libcrypto.file()?;
    let wanted = |map: &MemoryMap| match enabled {
        true => mapped_file(map) == Some(&libcrypto),
        false => mapped_file_name(map) == Some(module::FILE_NAME),
    };
    users(wanted).map(Some)
}

pub(super) fn advice(target: &Target, enabled: bool) -> String {
    if let Some(service) = &target.options.service {
        return format!(
            "Restart it, as a reload is not enough: systemctl restart {}",
            service.to_string().replace('\\', r"\\")
        );
    }
    // Only root can see into every process.
    match readers(target, enabled).ok().flatten().filter(|_| geteuid().is_root()) {
        None => "Restart the programs that read it. A reload is not enough.".into(),
        Some(names) if names.is_empty() => "No running program needs a restart.".into(),
        Some(names) => names.iter().fold(
            "These change over when they next restart. A reload is not enough.".into(),
            |text, name| format!("{text}\n  {name}"),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::service_of;

    #[test]
    fn only_system_services_are_named() {
        assert_eq!(service_of("/system.slice/nginx.service"), Some("nginx.service"));
        assert_eq!(service_of("/system.slice/system-db.slice/db@15.service/main"), Some("db@15.service"));
        assert_eq!(service_of("/user.slice/user-1000.slice/user@1000.service/app.slice"), None);
        assert_eq!(service_of("/system.slice/docker-1f.scope"), None);
    }
}
