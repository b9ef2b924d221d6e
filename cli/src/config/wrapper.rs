//! A config of powm's own that includes the real one, which so stays as it is.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use bstr::ByteSlice;

use super::marked::BYTE_ORDER_MARK;
use super::{include, read};
use crate::files::{PRIVATE, PUBLIC, anyone_can_read};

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

/// The wrapper of a config whose text is in `copy`, and its mode. One that cannot be included at `seen_as`
/// is copied, which must not expose a PIN or password.
pub fn with_mode(text: &[u8], copy: &Path, seen_as: &Path) -> Result<(Vec<u8>, u32)> {
    Ok(match text.starts_with(BYTE_ORDER_MARK) {
        true => (copying(text), if anyone_can_read(copy)? { PUBLIC } else { PRIVATE }),
        false => (naming(seen_as), PUBLIC),
    })
}

fn naming(real: &Path) -> Vec<u8> {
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

/// The file that a wrapper includes, if its name needed no escapes.
pub fn included(text: &[u8]) -> Option<PathBuf> {
    let name = text.lines().find_map(|line| line.strip_prefix(b".include = \"")?.strip_suffix(b"\""))?;
    name.to_path().ok().filter(|_| !name.contains(&b'\\')).map(PathBuf::from)
}

/// What the owner has added to a wrapper.
pub fn additions(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines_with_terminator().skip(2).filter(|line| !line.trim_ascii().is_empty())
}
