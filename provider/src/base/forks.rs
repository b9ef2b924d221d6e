//! Telling a forked child from its parent, and from its siblings.

use powm::internal::combine;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

static GENERATION: AtomicU32 = AtomicU32::new(0);
/// Those that this process and its ancestors have begun.
static FORKS: AtomicU64 = AtomicU64::new(0);
static LINEAGE: AtomicU64 = AtomicU64::new(0);

/// From now on, each fork changes the child's [`generation`] and [`lineage`]. If memory is short, a
/// later call tries again.
pub fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn before() {
        FORKS.fetch_add(1, Relaxed);
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        LINEAGE.store(combine([lineage(), FORKS.load(Relaxed)]), Relaxed);
    }
    // SAFETY: the handlers take no lock, and the module is never unmapped.
    if !IS_WATCHING.load(Relaxed) && unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) } == 0
    {
        IS_WATCHING.store(true, Relaxed);
    }
}

/// A number that no ancestor of this process had.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}

/// A number that siblings and cousins do not share, unless two threads forked them at once.
pub fn lineage() -> u64 {
    LINEAGE.load(Relaxed)
}
