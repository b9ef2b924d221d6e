//! A config of powm's own that includes the real one, which so stays as it is.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::marked::BYTE_ORDER_MARK;
use super::{include, read};

const HEADER: &[u8] = b"# powm wrote this file. Make your changes in the real config.\n";

/// Whether these are the lines of a wrapper, without its block.
pub fn is_one(text: &[u8]) -> bool {
    text.starts_with(HEADER)
}

/// The wrapper of the file at the absolute path `real`, which need not exist.
pub fn including(real: &Path) -> Result<Vec<u8>> {
    let name = real.display();
    let text = real.try_exists()?.then(|| read(real)).transpose().with_context(|| name.to_string())?;
    let is_marked = text.is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
    ensure!(!is_marked, "{name} starts with a byte-order mark, so OpenSSL cannot include it");
    Ok(naming(real))
}

/// The same for a file that cannot be looked at from here.
pub fn naming(real: &Path) -> Vec<u8> {
    [HEADER, &include(real)].concat()
}

/// A wrapper that holds the real config's lines themselves.
pub fn copying(real: &[u8]) -> Vec<u8> {
    [HEADER, real.strip_prefix(BYTE_ORDER_MARK).unwrap_or(real)].concat()
}

/// A service's config of block format 2 or earlier starts with an include that old parsers fail on.
pub fn migrate(text: &[u8]) -> Vec<u8> {
    text.strip_prefix(b".include \"").map_or(text.into(), |rest| [HEADER, b".include = \"", rest].concat())
}

/// What the owner has added to a wrapper.
pub fn additions(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').skip(2).filter(|line| !line.trim_ascii().is_empty())
}
