//! What running processes have loaded, as `/proc` shows it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use procfs::process::{MMapPath, MemoryMap};

const DELETED: &[u8] = b" (deleted)";

/// The file of a mapping, even if it has since been deleted or replaced.
pub fn mapped_file(map: &MemoryMap) -> Option<&Path> {
    let MMapPath::Path(path) = &map.pathname else { return None };
    let bytes = path.as_os_str().as_bytes();
    Some(OsStr::from_bytes(bytes.strip_suffix(DELETED).unwrap_or(bytes)).as_ref())
}

pub fn mapped_file_name(map: &MemoryMap) -> Option<&str> {
    mapped_file(map)?.file_name()?.to_str()
}

pub fn is_deleted(map: &MemoryMap) -> bool {
    matches!(&map.pathname, MMapPath::Path(path) if path.as_os_str().as_bytes().ends_with(DELETED))
}
