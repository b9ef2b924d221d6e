//! The library contexts that have an instance. OpenSSL cannot be asked without reordering its providers.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Addresses, or zero. In a context that finds no room, the loader merely loads powm again.
static CONTEXTS: [AtomicUsize; 64] = [const { AtomicUsize::new(0) }; 64];

/// A place in the list, for as long as this lives.
pub struct Listed(&'static AtomicUsize);

impl Listed {
    pub fn new(context: usize) -> Option<Self> {
        let is_taken = |place: &&AtomicUsize| place.compare_exchange(0, context, SeqCst, SeqCst).is_ok();
        CONTEXTS.iter().filter(|_| context != 0).find(is_taken).map(Self)
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.store(0, SeqCst);
    }
}

pub extern "C" fn is_listed(context: *const c_void) -> c_int {
    CONTEXTS.iter().any(|place| place.load(SeqCst) == context.addr()).into()
}
