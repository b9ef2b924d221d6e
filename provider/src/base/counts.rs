//! Counting what we accelerate and what we leave to stock.

use super::{environment, once::Once};
use powm::internal::Error;
use powm_counts::{CounterBlock, Fallback, Operation, SIGNATURE};
use std::ffi::{OsStr, c_int};
use std::fs::OpenOptions;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::{ffi::OsStrExt, fs::FileExt, fs::OpenOptionsExt};

const SIZE: usize = size_of::<CounterBlock>();

static BLOCK: Once<Mapping> = Once::new();

struct Mapping(&'static CounterBlock);

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: only a mapping that lost a race is dropped, and no one has borrowed its block.
        unsafe { libc::munmap(std::ptr::from_ref(self.0).cast_mut().cast(), SIZE) };
    }
}

/// Chooses where the counters live. Without memory for them, nothing is counted.
pub fn open() {
    _ = BLOCK.get_or_try(|| {
        // SAFETY: new memory is all zeros.
        let in_memory = || unsafe { map(libc::MAP_ANONYMOUS, -1) };
        let in_file = environment::variable(c"POWM_COUNTS")?.and_then(|path| uncancelled(|| map_file(&path)));
        in_file.or_else(in_memory).map(Mapping).ok_or(Error::OutOfMemory)
    });
}

/// Opening, reading and closing a file would each act on a pending cancellation, and unwind through us.
fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    unsafe extern "C" {
        safe fn pthread_setcancelstate(new: c_int, old: &mut c_int) -> c_int;
    }
    let mut state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut state);
    let result = work();
    pthread_setcancelstate(state, &mut 0);
    result
}

pub fn label(kernel: &str) {
    if let Some(Mapping(block)) = BLOCK.get() {
        block.label(kernel);
    }
}

/// A mapping of its own is what lets `powm status` find the block. Forked children share it, so a
/// server's figures outlive its workers. The module never reads them, so a child can only miscount.
///
/// # Safety
///
/// The arguments name `SIZE` bytes whose storage is allocated.
unsafe fn map(flags: c_int, file: RawFd) -> Option<&'static CounterBlock> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the mapping is aligned, and touched only through atomics.
    unsafe {
        let map = libc::mmap(std::ptr::null_mut(), SIZE, access, libc::MAP_SHARED | flags, file, 0);
        (map != libc::MAP_FAILED).then(|| &*map.cast())
    }
}

/// Maps a new or empty file, or one that holds counters already. Any other is left alone.
fn map_file(path: &[u8]) -> Option<&'static CounterBlock> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    // A file that grows past that limit kills the process.
    if limit.rlim_cur < SIZE as libc::rlim_t {
        return None;
    }
    let mut options = OpenOptions::new();
    let file = options.read(true).write(true).create(true).mode(0o600).open(OsStr::from_bytes(path)).ok()?;
    let (metadata, mut header) = (file.metadata().ok()?, [[0; 8]; 2]);
    // Another process may be halfway through writing the header.
    let holds_counters = metadata.len() == SIZE as u64
        && file.read_exact_at(header.as_flattened_mut(), 0).is_ok()
        && header
            .map(u64::from_le_bytes)
            .into_iter()
            .zip(SIGNATURE)
            .all(|(found, ours)| found == ours || found == 0);
    if !metadata.is_file() || metadata.len() != 0 && !holds_counters {
        return None;
    }
    // SAFETY: the blocks are allocated first, so a full disk cannot raise SIGBUS.
    unsafe {
        if libc::posix_fallocate(file.as_raw_fd(), 0, SIZE as libc::off_t) != 0 {
            return None;
        }
        map(0, file.as_raw_fd())
    }
}

pub fn add(operation: Operation, outcome: Result<(), Fallback>) {
    if let Some(Mapping(block)) = BLOCK.get() {
        // SAFETY: it takes no arguments, and its -1 for "unknown" is as good a shard as any.
        block.add(unsafe { libc::sched_getcpu() } as usize, operation, outcome);
    }
}

/// Why an attempt to accelerate gave no result.
#[derive(Clone, Copy)]
pub struct Declined(pub Fallback);

impl From<Fallback> for Declined {
    fn from(reason: Fallback) -> Self {
        Self(reason)
    }
}

impl From<Error> for Declined {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::OutOfMemory => Fallback::OutOfMemory,
            Error::Fault => Fallback::Fault,
            Error::SelfTestFailed => Fallback::SelfTest,
            _ => Fallback::Unsupported,
        })
    }
}
