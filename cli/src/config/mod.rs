//! Adding powm to an OpenSSL config without changing anything else.
//!
//! OpenSSL drops a whole file, TLS policy included, over one bad line and says nothing. So a
//! change has three steps: probe the config, plan a block to add, and probe the result, which
//! must differ by that block and by powm alone.

mod block;
mod lines;
pub mod marked;
mod part;
pub mod probe;
pub mod wrapper;

use std::{fs, path::Path};

use anyhow::{Result, ensure};

use crate::files;
pub use block::{Block, SETTINGS_SECTION};
pub use lines::include;
pub use probe::Probe;

/// The configs that distributions ship have under 16 KB.
const MOST_BYTES: u64 = 1 << 20;

/// OpenSSL reads it as an empty config.
pub const NONE: &str = "/dev/null";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    // A pipe could be read only once.
    ensure!(path.metadata()?.is_file() || path == Path::new(NONE), "it is not a regular file");
    let text = files::read_start(path, MOST_BYTES + 1)?;
    ensure!(text.len() as u64 <= MOST_BYTES, "it is larger than 1 MiB, the limit for a config");
    Ok(text)
}

/// A mark that lacks its partner counts, as the lines beside it may still load powm.
pub fn has_block(path: &Path) -> bool {
    read(path).is_ok_and(|text| !marked::split(&text).is_ok_and(|parts| parts.block.is_empty()))
}

/// Some systems load their FIPS provider whenever the kernel says so, whatever the config says.
pub fn ensure_not_fips_host() -> Result<()> {
    let is_fips = fs::read("/proc/sys/crypto/fips_enabled").is_ok_and(|text| text.trim_ascii() == b"1");
    ensure!(!is_fips, "this host's kernel is in FIPS mode, and powm is not a validated module");
    Ok(())
}
