//! Telling which things keep being asked for, in a fixed amount of memory.

use super::recent::spread;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const COUNTERS: usize = 1024;

/// A counter is a tag above a count in the low byte.
pub struct Uses([AtomicUsize; COUNTERS]);

impl Uses {
    pub const fn new() -> Self {
        Self([const { AtomicUsize::new(0) }; COUNTERS])
    }

    /// Counts a use, and tells whether there have been this many since the last [`Self::reset`].
    /// Tags that share a counter vote it down, so a stream of tags that are each seen now and then
    /// reaches nothing. A use that loses a race goes uncounted.
    pub fn reach(&self, tag: usize, needed: u8) -> bool {
        let counter = &self.0[spread(tag, COUNTERS)];
        let old = counter.load(Relaxed);
        let is_ours = old & !0xff == tag << 8 || old as u8 == 0;
        let uses = (old as u8).saturating_add(1).min(needed);
        counter.store(if is_ours { tag << 8 | usize::from(uses) } else { old - 1 }, Relaxed);
        is_ours && uses == needed
    }

    pub fn reset(&self, tag: usize) {
        self.0[spread(tag, COUNTERS)].store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::Uses;

    #[test]
    fn only_a_tag_that_recurs_reaches_its_count() {
        let uses = Uses::new();
        assert!((1..20_000).all(|tag| !uses.reach(tag, 3)));
        uses.reset(7);
        assert_eq!([(); 4].map(|()| uses.reach(7, 3)), [false, false, true, true]);
    }
}
