//! `powm run`: becomes a program whose `OPENSSL_CONF` is its usual config plus powm.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::{fs::MetadataExt, process::CommandExt};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Error, Result, anyhow, ensure};
use rustix::process::{getgid, getuid};

use crate::cache::Cache;
use crate::config::{self, Block, Probe, wrapper};
use crate::executable::{Embedded, Linkage, linkage, real_program};
use crate::files::{self, PRIVATE};
use crate::libcrypto::{Conf, Libcrypto, Sections};
use crate::module;
use crate::switch::own_environment::Server;

#[derive(clap::Args)]
pub struct Options {
    /// The config to add powm to [default: $OPENSSL_CONF, else that of the OpenSSL that CMD links, else the system's]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Exit with 1, instead of starting CMD on stock OpenSSL, wherever powm would do no work
    #[arg(long)]
    strict: bool,
    /// The program and its arguments
    #[arg(value_name = "CMD", required = true, last = true)]
    command: Vec<OsString>,
}

/// A config that loads powm.
struct Extended {
    path: PathBuf,
    /// Why powm will do no work all the same.
    idle: Option<Error>,
}

/// The config that the program would read without powm, where `own` is that of an OpenSSL built into it.
/// Like OpenSSL, takes a missing one as empty.
fn usual_config(libcrypto: Libcrypto, own: Option<Embedded>) -> Result<PathBuf> {
    let path = match own.filter(|_| env::var_os("OPENSSL_CONF").is_none()) {
        Some(own) => own.config.context("it has an OpenSSL of its own, which does not tell its config")?,
        None => Conf::default_path(libcrypto)?,
    };
    Ok(if matches!(path.try_exists(), Ok(false)) { config::NONE.into() } else { path })
}

/// Where to keep a block that has passed its checks, which spares the next start four child processes.
/// It is named by all that the checks depend on.
fn record_for(text: &[u8], sections: Sections, libcrypto: Libcrypto, cache: &Cache) -> Result<PathBuf> {
    let identity =
        |file: PathBuf| file.metadata().map(|it| (it.dev(), it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
    let code = [identity(libcrypto.file()?)?, identity("/proc/self/exe".into())?];
    let variables =
        ["POWM_KERNEL", "POWM_TABLE_CACHE", "OPENSSL_MODULES", "OPENSSL_ENGINES"].map(env::var_os);
    cache.private_path((text, sections, code, variables), "json")
}

/// Writes a config that is `base` plus powm.
fn extend(base: &Path, libcrypto: Libcrypto, cache: &Cache) -> Result<Extended> {
    let content = config::read(base)?;
    // With includes read and variables expanded.
    let sections = Conf::parse(libcrypto, &content)?.map_err(Error::msg)?.sections()?;
    let (text, mode) = wrapper::with_mode(&content, base, &path::absolute(base)?)?;
    let record = record_for(&text, sections, libcrypto, cache)?;
    let directory = cache.directory_for(crc32fast::hash(module::BYTES))?;
    let known: Option<Block> = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let (block, idle) = match known.filter(|block| block.directory == directory) {
        Some(block) => block.files().install().map(|()| (block, None))?,
        None => {
            let before = Probe::all(libcrypto, &text)?;
            let block = Block::plan(&text, &before, &directory)?;
            block.files().install()?;
            let idle = block.check(libcrypto, &text, &before)?;
            if idle.is_none() && directory.to_str().is_some() {
                files::install(&record, &serde_json::to_vec(&block)?, PRIVATE)?;
            }
            (block, idle)
        }
    };
    Ok(Extended { path: cache.store(&block.add_to(&text), mode)?, idle })
}

/// The libcrypto that `program` names, or else one that is built into it. Fails for a program that cannot gain.
fn openssl_of(program: &Path) -> Result<(Option<PathBuf>, Option<Embedded>)> {
    let file = program.metadata()?;
    let changes_id = file.mode() & 0o4000 != 0 && file.uid() != getuid().as_raw()
        || file.mode() & 0o2000 != 0 && file.gid() != getgid().as_raw();
    ensure!(!changes_id, "it changes its user or group id, so OpenSSL ignores OPENSSL_CONF in it");
    let shows_symbols = match linkage(program, true)? {
        Linkage::Library(library) => return Ok((Some(library), None)),
        Linkage::Unknown => return Ok((None, None)),
        Linkage::NoLibrary { shows_symbols } => shows_symbols,
    };
    // A program with no OpenSSL at all may start one that gains, as a container's init does.
    let own = Embedded::in_file(program)?;
    ensure!(own.is_none() || shows_symbols, "it has an OpenSSL of its own, which no module can reach");
    Ok((None, own))
}

fn prepare(base: Option<PathBuf>, program: &Path, command: &[OsString]) -> Result<Extended> {
    config::ensure_not_fips_host()?;
    let cannot_add = |path: &Path| format!("cannot add powm to {}", path.display());
    let words: Vec<_> = command.iter().map_while(|word| word.to_str()).collect();
    let real = real_program(&words).unwrap_or_else(|_| program.into());
    let (library, own) = openssl_of(&real).with_context(|| cannot_add(&real))?;
    let libcrypto = Libcrypto::open(library.as_deref()).with_context(|| cannot_add(&real))?;
    let base = base.map_or_else(|| usual_config(libcrypto, own), Ok).with_context(|| cannot_add(&real))?;
    let mut extended = extend(&base, libcrypto, &Cache::open()?).with_context(|| cannot_add(&base))?;
    if let Some(server) = Server::of_launcher(program) {
        extended.idle.get_or_insert(anyhow!("{}; see `powm enable --service`", server.advice()));
    }
    Ok(extended)
}

pub fn run(Options { config: base, strict, command }: Options) -> Result<Infallible> {
    let cannot_run = || format!("cannot run {}", command[0].display());
    let program = which::which(&command[0]).with_context(cannot_run)?;
    // OpenSSL would take a mistyped name for an empty config, and so drop the TLS policy.
    if let Some(base) = &base {
        let file = base.metadata().with_context(|| base.display().to_string())?;
        ensure!(!file.is_dir(), "{} is not a regular file", base.display());
    }
    let base = base.map(path::absolute).transpose()?;
    let (config, idle) = match prepare(base.clone(), &program, &command) {
        Ok(Extended { path, idle }) => (Some(path), idle),
        Err(reason) => (base, Some(reason)),
    };
    match idle {
        Some(reason) if strict => return Err(reason),
        // A closed standard error must not keep the program from starting.
        Some(reason) => {
            _ = writeln!(io::stderr(), "powm: warning: stock OpenSSL will do the work: {reason:#}")
        }
        None => (),
    }
    let variable = config.map(|path| ("OPENSSL_CONF", path));
    Err(Command::new(&command[0]).args(&command[1..]).envs(variable).exec()).with_context(cannot_run)
}
