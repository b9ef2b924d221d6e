//! Adding powm to an OpenSSL config without changing anything else.
//!
//! OpenSSL drops a whole file, TLS policy included, over one bad line and says nothing. So a
//! change has three steps: probe the config, plan a block to add, and probe the result, which
//! must differ by that block and by powm alone.

mod block;
pub mod marked;
pub mod probe;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

pub use block::Block;
pub use probe::Probe;

/// The configs that distributions ship have under 16 KB.
const MOST_BYTES: u64 = 1 << 20;

/// OpenSSL reads it as an empty config.
pub const NONE: &str = "/dev/null";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    // A pipe could be read only once.
    ensure!(path.metadata()?.is_file() || path == Path::new(NONE), "it is not a regular file");
    let mut text = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut text)?;
    ensure!(text.len() as u64 <= MOST_BYTES, "it is larger than 1 MiB, the limit for a config");
    Ok(text)
}

/// The text of a config that only includes the file at the absolute path `config`.
pub fn including(config: &Path) -> Vec<u8> {
    [block::include(config), b"\n".into()].concat()
}
