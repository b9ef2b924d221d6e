//! Bounds on the bytes that are kept.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Budget {
    limit: fn() -> usize,
    charged: AtomicUsize,
}

/// A part of a budget, which goes back to it on drop.
pub struct Charge(&'static Budget, usize);

impl Budget {
    pub const fn new(limit: fn() -> usize) -> Self {
        Self { limit, charged: AtomicUsize::new(0) }
    }

    /// How many bytes would have to be given up, for these to fit.
    pub fn shortfall(&self, bytes: usize) -> usize {
        (self.charged.load(Relaxed) + bytes).saturating_sub((self.limit)())
    }

    /// While the bytes do not fit, this calls `evict`, which tells whether it found something to give up.
    pub fn charge(&'static self, bytes: usize, mut evict: impl FnMut() -> bool) -> Option<Charge> {
        let limit = (self.limit)();
        let add = |charged: usize| Some(charged + bytes).filter(|&total| total <= limit);
        while self.charged.fetch_update(Relaxed, Relaxed, add).is_err() {
            (bytes <= limit && evict()).then_some(())?;
        }
        Some(Charge(self, bytes))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.charged.fetch_sub(self.1, Relaxed);
    }
}
