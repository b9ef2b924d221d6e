//! Reading a running server's counters out of its memory, without stopping it.
//!
//! The process may belong to anyone, so nothing that it names is loaded or opened.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
use powm_counts::{Block, Counts};
use procfs::ProcError;
use procfs::process::{MMPermissions, MemoryMap, Process, all_processes};

use super::work::{self, Work};
use super::{Status, Subject, unreadable};
use crate::module;
use crate::processes::{is_deleted, mapped_file, mapped_file_name};
use crate::switch::{own_environment::Server, service};
use crate::systemd::{self, Service, Unit};

const UNCOUNTED: &str = "Not counted: children that ran a program anew and have ended, as sshd's do for each login. \
    To count those too, start the server with POWM_COUNTS=FILE.";

/// These processes, then their descendants.
fn families(mut family: Vec<i32>) -> Result<Vec<i32>> {
    let stats: Vec<_> = all_processes()?.flatten().flat_map(|process| process.stat()).collect();
    let mut done = 0;
    while let Some(&parent) = family.get(done) {
        let is_new = |&pid: &i32| !family.contains(&pid) && pid as u32 != std::process::id();
        let children: Vec<_> =
            stats.iter().filter(|stat| stat.ppid == parent).map(|stat| stat.pid).filter(is_new).collect();
        family.extend(children);
        done += 1;
    }
    Ok(family)
}

fn may_hold_counters(map: &MemoryMap) -> bool {
    let size = size_of::<Block>().next_multiple_of(procfs::page_size() as usize);
    // Reading a device's memory can have effects. Anonymous shared memory shows as /dev/zero.
    let is_device =
        |file: &Path| file.starts_with("/dev") && !file.starts_with("/dev/shm") && file != "/dev/zero";
    map.perms.contains(MMPermissions::SHARED | MMPermissions::WRITE)
        && map.address.1 - map.address.0 == size as u64
        && !mapped_file(map).is_some_and(is_device)
}

fn is_served(library: &str) -> bool {
    library.starts_with("libcrypto") && [".so.3", ".so.4"].iter().any(|version| library.contains(version))
}

#[derive(Default)]
struct Survey {
    /// By device and inode, so that a block which processes share counts once.
    blocks: BTreeMap<((i32, i32), u64), Counts>,
    processes: usize,
    /// Those that have OpenSSL 3 or 4, and no counters.
    on_stock: Vec<i32>,
    file_names: BTreeSet<String>,
    has_replaced_module: bool,
    /// Whether some process keeps its counters in memory that no later child can share.
    has_unnamed_block: bool,
    /// Whether any process started with `OPENSSL_CONF`, unless it has written its title over that.
    has_variable: bool,
    server: Option<Server>,
}

impl Survey {
    fn visit(&mut self, pid: i32) -> Result<(), ProcError> {
        let process = Process::new(pid)?;
        let (mut is_active, mut has_openssl) = (false, false);
        for map in process.maps()? {
            self.file_names.extend(mapped_file_name(&map).map(str::to_owned));
            has_openssl |= mapped_file_name(&map).is_some_and(is_served);
            self.has_replaced_module |= mapped_file_name(&map) == Some(module::FILE_NAME) && is_deleted(&map);
            if may_hold_counters(&map) {
                let mut bytes = vec![0; size_of::<Block>()];
                let read = process.mem()?.read_exact_at(&mut bytes, map.address.0);
                if let Ok(counts) = read.and_then(|()| Counts::parse(&bytes)) {
                    self.blocks.insert((map.dev, map.inode), counts);
                    self.has_unnamed_block |= mapped_file(&map) == Some("/dev/zero".as_ref());
                    is_active = true;
                }
            }
        }
        self.processes += usize::from(is_active);
        self.on_stock.extend((has_openssl && !is_active).then_some(pid));
        self.has_variable |= process.environ()?.contains_key(OsStr::new("OPENSSL_CONF"));
        self.server = self.server.or(Server::of_process(&process.stat()?.comm));
        Ok(())
    }

    fn why_not_loaded(&self) -> Error {
        if self.has_variable {
            return anyhow!(
                "the process has not loaded the module; check its OPENSSL_CONF with `powm status --config`, and restart it"
            );
        }
        let remedy = match self.server {
            Some(server) => format!("{}, so a restart alone will not help; `powm enable --service` gives the line to add", server.advice()),
            None => "If powm has been enabled since it started, restart it. If it was started by `powm run` or with \
                     that variable, its launcher has cleared the environment, and a restart will not help".into(),
        };
        anyhow!(
            "the process has not loaded the module, and shows no OPENSSL_CONF in its environment. {remedy}"
        )
    }

    fn why_inactive(&self) -> Error {
        let libraries: Vec<_> = self.file_names.iter().filter(|name| name.starts_with("libcrypto")).collect();
        if self.file_names.contains(module::FILE_NAME) {
            anyhow!(
                "the process loaded the module, but it is inert; `powm status` with its config and environment says why"
            )
        } else if !self.on_stock.is_empty() {
            self.why_not_loaded()
        } else if let Some(name) = libraries.first() {
            anyhow!("the process uses {}, which is not OpenSSL 3 or 4", name.escape_debug())
        } else {
            anyhow!(
                "the process has no shared libcrypto; it uses a static one or another TLS library, or only children \
                 that are not running now use one"
            )
        }
    }
}

/// `None` if all of them have ended. `config` is what they were given as `OPENSSL_CONF`, if that is known.
fn survey(roots: Vec<i32>, config: Option<PathBuf>) -> Result<Option<Status>> {
    let is_alive = |pid| Process::new(pid).is_ok_and(|process| process.is_alive());
    let (mut survey, mut has_any) = (Survey::default(), false);
    for member in families(roots).context("cannot list the processes")? {
        match survey.visit(member) {
            // A process may end at any moment.
            _ if !is_alive(member) => (),
            Err(ProcError::PermissionDenied(_)) => {
                bail!("no permission to look into process {member}; run this as root, with CAP_SYS_PTRACE")
            }
            visited => {
                has_any =
                    visited.map(|()| true).with_context(|| format!("cannot look into process {member}"))?
            }
        }
    }
    let blocks: Vec<_> = survey.blocks.values().cloned().collect();
    let mut work = Work::sum(&blocks);
    work.processes = Some(survey.processes);
    work.judge_version(survey.has_replaced_module);
    work.notes.extend(survey.has_unnamed_block.then(|| UNCOUNTED.into()));
    if !blocks.is_empty() && !survey.on_stock.is_empty() {
        work.notes.push(format!(
            "Without powm: the processes {:?}, which link OpenSSL. Either they have not used it yet, or they \
             started before powm was enabled and need a restart.",
            survey.on_stock
        ));
    }
    let kernel = match blocks.is_empty() {
        true => {
            unreadable::ensure_any_reads(&survey.on_stock, config.as_deref()).and(Err(survey.why_inactive()))
        }
        false => work::kernel(&blocks),
    };
    Ok(has_any.then(|| Status::new(kernel, Subject::Work(work))))
}

fn ended(reason: Error) -> Status {
    let mut work = Work::sum(&[]);
    work.processes = Some(0);
    Status::new(Err(reason), Subject::Work(work))
}

/// A process that does not exist is an error, unless it `may_have_ended`.
pub fn of_process(pid: i32, may_have_ended: bool) -> Result<Status> {
    let reason = anyhow!("there is no process {pid}");
    match survey(vec![pid], None)? {
        Some(status) => Ok(status),
        None if may_have_ended => Ok(ended(reason)),
        None => Err(reason),
    }
}

pub fn of_service(service: &Service) -> Result<Status> {
    ensure!(systemd::is_running(), "systemd is not running; use --pid");
    let service = service.resolved();
    let mut members = BTreeSet::new();
    for unit in Unit::all_of(&service, service::has_instances(&service))? {
        members.extend(unit.processes()?.iter().map(|process| process.pid));
    }
    let config = service::holder(&service)?
        .map(|holder| service::configs(&holder))
        .and_then(|configs| configs.into_iter().find(|file| file.exists()));
    let reason = anyhow!("{service} has no running process");
    Ok(survey(members.into_iter().collect(), config)?.unwrap_or_else(|| ended(reason)))
}
