//! Reading a running server's counters out of its memory, without stopping it.
//!
//! The process may belong to anyone, so nothing that it names is loaded or opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context as _, Error, Result, anyhow, bail};
use powm_counts::{Counts, OFF, Position};
use procfs::ProcError;
use procfs::process::{Process, StatFlags, all_processes};

use super::work::{self, Work};
use crate::module;
use crate::processes::{
    counters, has_started_library, is_deleted, mapped_file, mapped_file_name, named_config, switch_in,
};
use crate::switch::own_environment::Server;

const VERSION: &str = env!("CARGO_PKG_VERSION");

const REPLACED: &str = "its module has been replaced or removed since it started";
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

fn is_served(library: &str) -> bool {
    library.starts_with("libcrypto") && [".so.3", ".so.4"].iter().any(|version| library.contains(version))
}

#[derive(Default)]
pub struct Survey {
    /// By device and inode, so that a block which processes share counts once.
    blocks: BTreeMap<((i32, i32), u64), Counts>,
    /// The kernel of each process that has counters, or `OFF` if it has gone back to stock.
    kernels: BTreeMap<i32, String>,
    /// Those that link OpenSSL 3 or 4 and have no counters, each with whether it has used that library.
    pub without_powm: BTreeMap<i32, bool>,
    /// The names of the libcryptos of any version that they have loaded.
    libraries: BTreeSet<String>,
    /// The module's file, if some process has loaded it.
    pub module: Option<PathBuf>,
    has_replaced_module: bool,
    /// Whether some process keeps its counters in memory that no later child can share.
    has_unnamed_block: bool,
    /// Whether any process started with `OPENSSL_CONF`, unless it has written its title over that.
    has_variable: bool,
    server: Option<Server>,
}

impl Survey {
    /// Looks into these processes and their descendants. It is `None` if all of them have ended.
    pub fn of(roots: Vec<i32>) -> Result<Option<Self>> {
        // An exiting process gives its memory up before it becomes a zombie.
        let is_alive = |pid| {
            let stat = Process::new(pid).and_then(|process| process.stat());
            stat.is_ok_and(|stat| {
                !matches!(stat.state, 'Z' | 'X') && stat.flags & StatFlags::PF_EXITING.bits() == 0
            })
        };
        let (mut survey, mut has_any) = (Self::default(), false);
        for member in families(roots).context("cannot list the processes")? {
            match survey.visit(member) {
                // A process may end at any moment.
                _ if !is_alive(member) => (),
                Err(ProcError::PermissionDenied(_)) => {
                    bail!(
                        "no permission to look into process {member}; run this as root, with CAP_SYS_PTRACE"
                    )
                }
                visited => {
                    visited.with_context(|| format!("cannot look into process {member}"))?;
                    has_any = true;
                }
            }
        }
        Ok(has_any.then_some(survey))
    }

    fn visit(&mut self, pid: i32) -> Result<(), ProcError> {
        let process = Process::new(pid)?;
        let (maps, counters) = (process.maps()?.0, counters(&process)?);
        for map in maps.iter().filter(|map| map.offset == 0) {
            let Some(name) = mapped_file_name(map) else { continue };
            self.libraries.extend(name.starts_with("libcrypto").then(|| name.into()));
            if name == module::FILE_NAME {
                self.module = mapped_file(map).map(PathBuf::from);
                self.has_replaced_module |= is_deleted(map);
            } else if is_served(name) && counters.is_empty() {
                *self.without_powm.entry(pid).or_default() |= has_started_library(&process, &maps, map);
            }
        }
        if let Some(shared) = counters.first() {
            let mut module = maps.iter().filter(|map| mapped_file_name(map) == Some(module::FILE_NAME));
            let kernel = match module.find_map(|map| switch_in(&process, map)) {
                Some(Position::On { kernel }) => kernel,
                Some(Position::Off) => OFF.into(),
                None => shared.counts.kernel(),
            };
            self.kernels.insert(pid, kernel);
        }
        self.has_unnamed_block |= counters.iter().any(|block| !block.is_in_file);
        self.blocks.extend(counters.into_iter().map(|block| (block.identity, block.counts)));
        self.has_variable |= named_config(&process).is_some();
        self.server = self.server.or(Server::of_process(&process.stat()?.comm));
        Ok(())
    }

    /// It is `None` if no process has counters.
    pub fn kernel(&self) -> Option<Result<String>> {
        (!self.kernels.is_empty()).then(|| work::kernel(self.kernels.values().cloned()))
    }

    pub fn work(&self) -> Work {
        let mut work = Work::sum(&Vec::from_iter(self.blocks.values().cloned()));
        let off: Vec<_> = self.kernels.iter().filter(|it| it.1 == OFF).map(|it| it.0).collect();
        work.processes = Some(self.kernels.len() - off.len());
        if (1..self.kernels.len()).contains(&off.len()) {
            work.notes.push(format!("Gone back to stock since they loaded powm: the processes {off:?}."));
        }
        work.restart_due = match work.version.as_deref() {
            Some(VERSION) if self.has_replaced_module => Some(REPLACED.into()),
            Some(VERSION) | None => None,
            Some(other) => Some(format!("it runs powm {other}, and this command is {VERSION}")),
        };
        work.notes.extend(self.has_unnamed_block.then(|| UNCOUNTED.into()));
        work
    }

    /// Whether the processes have loaded a libcrypto, and none that powm serves.
    pub fn has_only_old_openssl(&self) -> bool {
        self.without_powm.is_empty() && self.libraries.iter().any(|name| name.starts_with("libcrypto.so"))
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

    pub fn why_inactive(&self) -> Error {
        if self.module.is_some() {
            anyhow!(
                "the process loaded the module, but it is inert; `powm status` with its config and environment says why"
            )
        } else if !self.without_powm.is_empty() {
            self.why_not_loaded()
        } else if let Some(name) = self.libraries.first() {
            anyhow!("the process uses {}, which is not OpenSSL 3 or 4", name.escape_debug())
        } else {
            anyhow!(
                "the process has no shared libcrypto; it uses a static one or another TLS library, or only children \
                 that are not running now use one"
            )
        }
    }
}
