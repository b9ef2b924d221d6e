//! What running processes have loaded, as `/proc` shows it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use procfs::process::{MMapPath, MemoryMap, Process};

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

/// The libraries of any version of OpenSSL that a process has loaded. One may stand several times.
pub fn libcryptos(process: &Process) -> Vec<PathBuf> {
    let is_one = |map: &&MemoryMap| mapped_file_name(map).is_some_and(|name| name.starts_with("libcrypto"));
    let maps = process.maps().map(|maps| maps.0).unwrap_or_default();
    maps.iter().filter(is_one).filter_map(mapped_file).map(PathBuf::from).collect()
}

/// The `OPENSSL_CONF` that a process started with, unless it has written its title over that.
pub fn named_config(process: &Process) -> Option<PathBuf> {
    process.environ().ok()?.remove(OsStr::new("OPENSSL_CONF")).map(PathBuf::from)
}
