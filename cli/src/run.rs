//! `powm run`: becomes a program whose `OPENSSL_CONF` is its usual config plus powm.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::{fs::MetadataExt, process::CommandExt};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow};

use crate::cache::Cache;
use crate::config::{self, Block, Probe, marked::BYTE_ORDER_MARK};
use crate::executable::linked_libcrypto;
use crate::files::{self, PRIVATE, PUBLIC, anyone_can_read};
use crate::libcrypto::{Conf, Libcrypto, Sections};
use crate::module;
use crate::switch::own_environment;

/// The config that the program would read without powm. Like OpenSSL, takes a missing one as empty.
fn usual_config(libcrypto: Libcrypto) -> Result<PathBuf> {
    let path = Conf::default_path(libcrypto)?;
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

/// Writes a config that is `base` plus powm, and returns its path.
fn extend(base: &Path, library: Option<&Path>, libcrypto: Libcrypto, cache: &Cache) -> Result<PathBuf> {
    let content = config::read(base)?;
    // With includes read and variables expanded.
    let sections = Conf::parse(libcrypto, &content)?.map_err(|reason| anyhow!(reason))?.sections()?;
    // A config with that mark cannot be included. A copy must not expose a PIN or password.
    let (text, mode) = match content.starts_with(BYTE_ORDER_MARK) {
        true => (content, if anyone_can_read(base)? { PUBLIC } else { PRIVATE }),
        false => (config::including(&path::absolute(base)?), PUBLIC),
    };
    let (record, directory) = (
        record_for(&text, sections, libcrypto, cache)?,
        cache.directory_for(crc32fast::hash(module::BYTES))?,
    );
    let known: Option<Block> = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let block = match known.filter(|block| block.directory == directory) {
        Some(block) => block.files().install().map(|()| block)?,
        None => {
            let (block, after) = Block::install(library, &text, &Probe::all(library, &text)?, &directory)?;
            if after.kernel().is_ok() && directory.to_str().is_some() {
                files::install(&record, &serde_json::to_vec(&block)?, PRIVATE)?;
            }
            block
        }
    };
    cache.store(&block.add_to(&text), mode)
}

pub fn run(base: Option<PathBuf>, program: &OsStr, arguments: &[OsString]) -> Result<Infallible> {
    let cannot_run = || format!("cannot run {}", program.display());
    let file = which::which(program).with_context(cannot_run)?;
    let library = linked_libcrypto(&file).with_context(cannot_run)?;
    let libcrypto = Libcrypto::open(library.as_deref())?;
    let base = base.map_or_else(|| usual_config(libcrypto), Ok)?;
    let config = extend(&base, library.as_deref(), libcrypto, &Cache::open()?)
        .with_context(|| format!("cannot add powm to {}", base.display()))?;
    own_environment::warn_of_launcher(&file);
    Err(Command::new(program).args(arguments).env("OPENSSL_CONF", config).exec()).with_context(cannot_run)
}
