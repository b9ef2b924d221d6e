//! Telling a forked child from its parent.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// From now on, each fork advances the child's [`generation`]. If memory is short, a later call tries again.
pub fn watch() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler takes no lock, and the module is never unmapped.
    if !IS_WATCHING.load(Relaxed) && unsafe { libc::pthread_atfork(None, None, Some(in_child)) } == 0 {
        IS_WATCHING.store(true, Relaxed);
    }
}

/// A number that no ancestor of this process had.
pub fn generation() -> u32 {
    GENERATION.load(Relaxed)
}
