//! Who has to restart. A process reads its config once, and no reload loads providers again.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use procfs::process::{MemoryMap, Process, all_processes};
use rustix::process::geteuid;

use super::{diversion, scope::Scope, service};
use crate::libcrypto::Libcrypto;
use crate::module;
use crate::processes::{groups, mapped_file, mapped_file_name, named_config};
use crate::systemd::Service;

/// The system service that a control group belongs to.
fn service_of(group: &str) -> Option<&str> {
    group.strip_prefix("/system.slice/")?.split('/').find(|part| part.ends_with(".service"))
}

/// The processes that have such a mapping. A forked worker goes with its parent.
fn users(wanted: impl Fn(&MemoryMap) -> bool) -> Result<Vec<Process>> {
    let uses = |process: &Process| process.maps().is_ok_and(|maps| maps.iter().any(&wanted));
    let is_worker = |process: &Process| -> Result<bool> {
        let parent = Process::new(process.stat()?.ppid)?;
        Ok(parent.exe()? == process.exe()? && uses(&parent))
    };
    let myself = Process::myself()?.pid;
    let found = all_processes()?.flatten().filter(|process| process.pid != myself && uses(process));
    Ok(found.filter(|process| !is_worker(process).unwrap_or(false)).collect())
}

/// The name of a process's service or its own, and what decides on powm for it if the system's config does not.
fn describe(process: &Process, system: &Path) -> Result<(String, Option<String>)> {
    let service = groups(process).find_map(|group| service_of(&group)?.parse::<Service>().ok());
    let name = match &service {
        Some(service) => service.to_string(),
        None => format!("{} (pid {})", process.stat()?.comm.escape_debug(), process.pid),
    };
    let decider = match service.as_ref().map(service::holder).transpose()?.flatten() {
        Some(holder) => Some(format!("until you run `{}`", Scope::Service(holder).undoing()?)),
        None => other_config(process, system),
    };
    Ok((name, decider))
}

/// A service's config only passes the system's on, once it has lost its own block.
fn other_config(process: &Process, system: &Path) -> Option<String> {
    let config = named_config(process)?;
    let is_systems =
        service::is_config(&config) || diversion::real_config(&config).is_ok_and(|real| real == system);
    (!is_systems).then(|| format!("as it reads {}", config.to_string_lossy().escape_debug()))
}

fn for_system(libcrypto: Libcrypto, enabled: bool) -> Result<String> {
    let (library, system) = (libcrypto.file()?, diversion::real_config(&libcrypto.own_config()?)?);
    let wanted = |map: &MemoryMap| match enabled {
        true => mapped_file(map) == Some(&library),
        false => mapped_file_name(map) == Some(module::FILE_NAME),
    };
    let found: BTreeSet<_> = users(wanted)?.iter().flat_map(|process| describe(process, &system)).collect();
    let (mut changing, mut keeping) = (String::new(), String::new());
    for (name, decider) in found {
        match decider {
            None => changing += &format!("\n  {name}"),
            Some(decider) if !enabled => keeping += &format!("\n{name} keeps powm, {decider}."),
            Some(_) => (),
        }
    }
    Ok(match &*changing {
        "" => format!("No running program needs a restart.{keeping}"),
        names => format!("These change over when they next restart. A reload is not enough.{names}{keeping}"),
    })
}

pub(super) fn advice(scope: &Scope, libcrypto: Libcrypto, enabled: bool) -> String {
    if let Scope::Service(service) = scope {
        let units = if service.is_template() { service.with_instance("*") } else { service.to_string() };
        let units = shlex::try_quote(&units).unwrap_or_default();
        return format!("Restart it, as a reload is not enough: systemctl restart {units}");
    }
    // Only root can see into every process.
    let is_known = geteuid().is_root() && scope.is_whole_system(libcrypto).unwrap_or(false);
    let known = is_known.then(|| for_system(libcrypto, enabled).ok()).flatten();
    known.unwrap_or_else(|| "Restart the programs that read it. A reload is not enough.".into())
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
