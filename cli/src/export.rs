//! `powm export`: the module and a config in one folder, for an application in another container.

use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use crate::config::{self, Block, Probe, wrapper};
use crate::files;
use crate::libcrypto::{Conf, Libcrypto};

#[derive(clap::Args)]
pub struct Options {
    /// The folder, which the application must see at the same path. Whoever can write it runs code in the application
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The application's config, or a copy of it [default: $OPENSSL_CONF, else the system's]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where the application sees that config [default: at FILE]
    #[arg(long = "as", value_name = "PATH", requires = "config", value_parser = absolute)]
    seen_as: Option<PathBuf>,
}

fn absolute(text: &str) -> Result<PathBuf, &'static str> {
    text.starts_with('/').then(|| text.into()).ok_or("the path must be absolute")
}

/// A TLS policy may lie in a file that only the application has, as on RHEL. OpenSSL fails on the section
/// that is then empty, so for the trial each such section gets a setting.
fn stand_ins(probes: &[Probe]) -> String {
    let mut lines = String::new();
    for probe in probes {
        let lists = probe.init_entries().filter(|(key, _)| key.starts_with("ssl_conf"));
        let policies = lists.flat_map(|(_, list)| probe.entries(list)).map(|(_, policy)| policy);
        let empty = policies.filter(|&policy| probe.sections.get(policy).is_some_and(Vec::is_empty));
        lines.extend(empty.map(|policy| format!("{policy}::MinProtocol = None\n")));
    }
    lines
}

/// Puts the module in `directory`, and returns the block for a wrapper of the config whose text is `real`.
fn block_for(real: &[u8], directory: &Path) -> Result<Block> {
    config::ensure_not_fips_host()?;
    let (libcrypto, mut text) = (Libcrypto::open(None)?, wrapper::copying(real));
    let mut before = Probe::all(libcrypto, &text)?;
    let lines = stand_ins(&before);
    if !lines.is_empty() {
        text.extend(format!("\n\n{lines}").bytes());
        before = Probe::all(libcrypto, &text)?;
    }
    let block = Block::plan(&text, &before, directory)?;
    block.files().install_anywhere()?;
    if let Some(reason) = block.check(libcrypto, &text, &before)? {
        eprintln!("powm: warning: stock OpenSSL will do the work, because {reason}");
    }
    Ok(block)
}

pub fn print(options: Options, out: &mut dyn Write) -> Result<()> {
    let copy = options.config.map_or_else(|| Conf::default_path(Libcrypto::open(None)?), Ok)?;
    let real = config::read(&copy).with_context(|| format!("cannot read {}", copy.display()))?;
    let seen_as = options.seen_as.map_or_else(|| path::absolute(&copy), Ok)?;
    files::make_directory(&options.directory)?;
    let directory = options.directory.canonicalize()?;
    let path = directory.join("openssl.cnf");
    ensure!(
        files::real_path(&copy)? != path && seen_as != path,
        "{} would replace the application's config; give the copy another name",
        path.display()
    );

    let (mut text, mode) = wrapper::with_mode(&real, &copy, &seen_as)?;
    // The application will be given this file in any case, and must start with its own settings.
    match block_for(&real, &directory) {
        Ok(block) => text = block.add_to(&text),
        Err(reason) => eprintln!(
            "powm: warning: stock OpenSSL will do the work: cannot add powm to {}: {reason:#}",
            copy.display()
        ),
    }
    files::install(&path, &text, mode)?;
    Ok(writeln!(out, "Start the application with OPENSSL_CONF={}", path.display())?)
}
