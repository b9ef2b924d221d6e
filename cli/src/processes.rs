//! What running processes have loaded, as `/proc` shows it.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::{ffi::OsStrExt, fs::FileExt, fs::MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use elf::{abi::PT_LOAD, segment::SegmentTable};
use powm_counts::{CounterBlock, Counts, Position, Switch};
use procfs::ProcResult;
use procfs::process::{MMPermissions, MMapPath, MemoryMap, Process};
use rustix::time::{ClockId, clock_gettime};

use crate::executable::header;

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

/// The control groups that a process is in.
pub fn groups(process: &Process) -> impl Iterator<Item = String> + use<> {
    process.cgroups().into_iter().flatten().map(|group| group.pathname)
}

/// The way to what a process finds at an absolute path, whatever its root and its mounts.
pub fn as_seen_by(process: &Process, path: &Path) -> PathBuf {
    Path::new(&format!("/proc/{}/root", process.pid)).join(path.strip_prefix("/").unwrap_or(path))
}

/// Whether a file, or a link at its path, has been changed or put in place since a process started.
pub fn is_older_than(process: &Process, file: &Path) -> bool {
    let seconds = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default().as_secs_f64();
    let boot = seconds(ClockId::Realtime) - seconds(ClockId::Boottime);
    process.stat().is_ok_and(|stat| {
        let start = boot + stat.starttime as f64 / procfs::ticks_per_second() as f64;
        let mut versions = [file.metadata(), file.symlink_metadata()].into_iter().flatten();
        versions.any(|file| file.ctime() as f64 + file.ctime_nsec() as f64 / 1e9 > start)
    })
}

/// Reads at most 1 MiB of a process's `memory`, as the process may have chosen the length.
fn read(memory: &File, address: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length.min(1 << 20) as usize];
    memory.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
}

/// One set of powm's counters in a process's memory.
pub struct Counters {
    /// The device and the inode, which are the same in all processes that share them.
    pub identity: ((i32, i32), u64),
    pub counts: Counts,
    pub is_in_file: bool,
}

fn may_hold_counters(map: &MemoryMap) -> bool {
    let size = size_of::<CounterBlock>().next_multiple_of(procfs::page_size() as usize);
    // Reading a device's memory can have effects. Anonymous shared memory shows as /dev/zero.
    let is_device =
        |file: &Path| file.starts_with("/dev") && !file.starts_with("/dev/shm") && file != "/dev/zero";
    map.perms.contains(MMPermissions::SHARED | MMPermissions::WRITE)
        && map.address.1 - map.address.0 == size as u64
        && !mapped_file(map).is_some_and(is_device)
}

pub fn counters(process: &Process) -> ProcResult<Vec<Counters>> {
    let mut found = Vec::new();
    for map in process.maps()?.iter().filter(|map| may_hold_counters(map)) {
        let bytes = read(&process.mem()?, map.address.0, size_of::<CounterBlock>() as u64);
        if let Some(counts) = bytes.and_then(|bytes| Counts::parse(&bytes).ok()) {
            let is_in_file = mapped_file(map) != Some("/dev/zero".as_ref());
            found.push(Counters { identity: (map.dev, map.inode), counts, is_in_file });
        }
    }
    Ok(found)
}

/// Whether powm is on in this very process, if `map` is the writable data of a module that can tell.
pub fn switch_in(process: &Process, map: &MemoryMap) -> Option<Position> {
    map.perms.contains(MMPermissions::PRIVATE | MMPermissions::WRITE).then_some(())?;
    Switch::find(&read(&process.mem().ok()?, map.address.0, map.address.1 - map.address.0)?)
}

/// The variables that start as zeros, of the library whose first mapping this is.
fn zeroed_variables(process: &Process, first: &MemoryMap) -> Option<Vec<u8>> {
    let memory = process.mem().ok()?;
    let page = read(&memory, first.address.0, 4096)?;
    let header = header(&page)?;
    let table = SegmentTable::new(header.endianness, header.class, page.get(header.e_phoff as usize..)?);
    let data = table.iter().take(header.e_phnum.into()).filter(|segment| segment.p_type == PT_LOAD).last()?;
    let start = first.address.0.checked_add(data.p_vaddr)?.checked_add(data.p_filesz)?;
    read(&memory, start & !7, data.p_memsz.checked_sub(data.p_filesz)?)
}

/// Whether a process has called the libcrypto whose first mapping this is, and not only linked it. Its first
/// call makes locks, and until then none of its variables holds an address. In doubt, the answer is yes.
pub fn has_started_library(process: &Process, maps: &[MemoryMap], first: &MemoryMap) -> bool {
    let is_address = |word: u64| maps.iter().any(|map| (map.address.0..map.address.1).contains(&word));
    zeroed_variables(process, first)
        .is_none_or(|bytes| bytes.as_chunks().0.iter().any(|&word| is_address(u64::from_ne_bytes(word))))
}
