//! Whether a running process or service has powm, and whether a restart would change that.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, anyhow, ensure};
use bstr::ByteSlice;
use procfs::process::Process;

use super::survey::Survey;
use super::work::Work;
use super::{Status, Subject, unreadable};
use crate::config::{self, Probe, marked};
use crate::executable::Embedded;
use crate::libcrypto::{Libcrypto, system_config};
use crate::processes::{is_older_than, named_config};
use crate::switch::{own_environment, service};
use crate::systemd::{self, Service, Unit};
use crate::{files, module};

const IDLE: &str = "No process of the service has used OpenSSL yet. The next one to do so will get powm.";

/// The kernel that a process would get from `config`, or why none. The outer error means that this cannot
/// be told. Trying a config runs the modules that it names, so no process may choose one for us.
fn kernel_from(config: &Path) -> Result<Result<String>> {
    let is_known = service::is_config(config) || config == system_config()?;
    ensure!(is_known, "it is neither the system's config nor one that powm wrote; try it with --config");
    if !config.try_exists()? {
        return Ok(Err(anyhow!("there is no config at {}", config.display())));
    }
    files::ensure_safe(&config.canonicalize()?)?;
    Ok(Probe::all(Libcrypto::open(None)?, &config::read(config)?)?[0].kernel())
}

/// Whether `config` loads powm. One that cannot be tried is judged by its text, where that is clear.
fn loads_powm(config: &Path) -> Option<bool> {
    kernel_from(config).map(|kernel| kernel.is_ok()).ok().or_else(|| {
        // No other user may be able to swap it, and reading one of the kernel's own files can have effects.
        let real = config.canonicalize().ok()?;
        let is_kernels = ["/dev", "/proc", "/sys"].iter().any(|folder| real.starts_with(folder));
        let is_safe = config.is_absolute() && files::ensure_safe(&real).is_ok() && !is_kernels;
        let text = is_safe.then(|| config::read(&real))?.ok()?;
        let has_block = !marked::split(&text).ok()?.block.is_empty();
        (has_block || !text.contains_str(module::PROVIDER)).then_some(has_block)
    })
}

/// Running processes, and what they would read after a restart.
struct Running {
    survey: Survey,
    processes: Vec<Process>,
    /// It is `None` if that is not known.
    config: Option<PathBuf>,
    /// The other files that give them that config, or its settings.
    sources: Vec<PathBuf>,
}

fn pids(processes: &[Process]) -> Vec<i32> {
    Vec::from_iter(processes.iter().map(|process| process.pid).collect::<BTreeSet<_>>())
}

impl Running {
    fn predates(&self, file: &Path) -> bool {
        self.processes.iter().any(|process| is_older_than(process, file))
    }

    /// Those that have used OpenSSL without powm.
    fn on_stock(&self) -> Vec<i32> {
        pids(&self.processes)
            .into_iter()
            .filter(|pid| self.survey.without_powm.get(pid) == Some(&true))
            .collect()
    }

    /// Whether none has used OpenSSL yet. One that is built into a program does not show that.
    fn is_idle(&self) -> bool {
        let has_own = |process: &Process| {
            Embedded::in_file(format!("/proc/{}/exe", process.pid).as_ref()).is_ok_and(|own| own.is_some())
        };
        self.on_stock().is_empty()
            && self.survey.module.is_none()
            && !self.survey.has_only_old_openssl()
            && !self.processes.iter().any(has_own)
    }

    fn why_restart(&self, is_active: bool) -> Option<&'static str> {
        let has_changed = self.config.iter().chain(&self.sources).any(|file| self.predates(file));
        let config = self.config.as_ref().filter(|_| has_changed)?;
        match (is_active, loads_powm(config)?) {
            (false, true) if self.survey.module.is_none() => Some("powm has been enabled since it started"),
            (true, false) => Some("powm has been disabled since it started"),
            _ => None,
        }
    }

    fn kernel(&self, given: Option<&Path>) -> Result<String> {
        let others = Vec::from_iter(self.survey.without_powm.keys().copied());
        let why_not = || unreadable::ensure_any_reads(&others, given).and(Err(self.survey.why_inactive()));
        self.survey.kernel().unwrap_or_else(why_not)
    }

    fn status(&self, kernel: Result<String>, note: Option<String>) -> Status {
        let mut work = self.survey.work();
        work.restart_due = work.restart_due.or_else(|| self.why_restart(kernel.is_ok()).map(String::from));
        work.notes.extend(note);
        Status::new(kernel, Subject::Work(work))
    }
}

fn ended(reason: Error) -> Status {
    let mut work = Work::sum(&[]);
    work.processes = Some(0);
    Status::new(Err(reason), Subject::Work(work))
}

/// The system's config, unless the module that is loaded shows that `powm run` or the like gave another.
fn usual_config(survey: &Survey) -> Option<PathBuf> {
    let libcrypto = Libcrypto::open(None).ok()?;
    let directory = libcrypto.module_directory().ok()?.canonicalize().ok()?;
    let is_usual = survey.module.as_ref().is_none_or(|module| module.parent() == Some(&directory));
    libcrypto.own_config().ok().filter(|_| is_usual)
}

/// A process that does not exist is an error, unless it `may_have_ended`.
pub fn of_process(pid: i32, may_have_ended: bool) -> Result<Status> {
    let (Some(survey), Ok(process)) = (Survey::of(vec![pid])?, Process::new(pid)) else {
        let reason = anyhow!("there is no process {pid}");
        return if may_have_ended { Ok(ended(reason)) } else { Err(reason) };
    };
    // A server that has written its title over its environment no longer shows which config it read.
    let is_intact = process.environ().is_ok_and(|variables| variables.contains_key(OsStr::new("PATH")));
    let config = named_config(&process).or_else(|| usual_config(&survey).filter(|_| is_intact));
    let running = Running { survey, processes: vec![process], config, sources: Vec::new() };
    let (kernel, others) = (running.kernel(None), Vec::from_iter(running.survey.without_powm.keys()));
    let note = (kernel.is_ok() && !others.is_empty()).then(|| {
        format!(
            "Without powm: the processes {others:?}, which link OpenSSL. Either they have not used it yet, or they \
             started before powm was enabled and need a restart."
        )
    });
    Ok(running.status(kernel, note))
}

/// What the next child of a service gets, which has the environment of the processes that run now.
fn kernel_of_next_child(running: &Running, holder: Option<&Service>) -> Result<Result<String>> {
    let is_passed_on = holder.is_none_or(|holder| own_environment::configs_passed_on(holder).is_ok());
    let has_old_environment = holder.is_some_and(|holder| running.predates(&service::drop_in(holder)));
    let inherited = running.processes.iter().find_map(named_config);
    let given = inherited.or(running.config.clone().filter(|_| !has_old_environment));
    let config = given.filter(|_| is_passed_on).map_or_else(system_config, Ok)?;
    let kernel = kernel_from(&config)
        .with_context(|| format!("cannot try {}", config.to_string_lossy().escape_debug()))?;
    let readable = unreadable::ensure_any_reads(&pids(&running.processes), Some(&config));
    Ok(readable.and(kernel.map_err(|reason| match holder {
        Some(_) if !is_passed_on => {
            anyhow!("it does not pass OPENSSL_CONF on; `powm enable --service` gives the line to add")
        }
        Some(_) if has_old_environment => anyhow!("it started before powm was enabled; restart it"),
        _ => reason,
    })))
}

/// A service is active if its processes that have used OpenSSL have powm, or if none has yet and the next would.
pub fn of_service(service: &Service) -> Result<Status> {
    ensure!(systemd::is_running(), "systemd is not running; use --pid");
    let service = service.resolved();
    let units = Unit::all_of(&service, service::has_instances(&service))?;
    let mut processes = Vec::new();
    for unit in &units {
        processes.extend(unit.processes()?);
    }
    let Some(survey) = Survey::of(pids(&processes))? else {
        return Ok(ended(anyhow!("{service} has no running process")));
    };

    let holder = service::holder(&service)?;
    let assigned = units[0].assignments()?.pop().map(|assignment| assignment.config);
    let given = assigned.or_else(|| holder.iter().flat_map(service::configs).find(|config| config.exists()));
    let config =
        given.clone().or_else(|| processes.iter().find_map(named_config)).or_else(|| usual_config(&survey));
    // A config that powm wrote passes the system's on, and outlives its drop-in.
    let mut sources = Vec::from(service::configs(&service));
    sources.extend(system_config().into_iter().chain(holder.as_ref().map(service::drop_in)));
    let running = Running { survey, processes, config, sources };

    if running.is_idle() {
        let kernel = kernel_of_next_child(&running, holder.as_ref())?;
        let note = kernel.is_ok().then(|| IDLE.into());
        return Ok(running.status(kernel, note));
    }
    let on_stock = running.on_stock();
    let kernel = running.kernel(given.as_deref()).and_then(|kernel| {
        ensure!(on_stock.is_empty(), "its processes {on_stock:?} use OpenSSL without powm");
        Ok(kernel)
    });
    Ok(running.status(kernel, None))
}
