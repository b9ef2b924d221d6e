//! Telling which things keep being asked for, in a fixed amount of memory.

use super::recent::spread;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A counter holds a tag above a count. The count is its low byte, and is zero if the counter is free.
const TAG_SHIFT: u32 = u8::BITS;

/// Counters in a set. With only one, two tags that share it and take turns would undo each other's counts.
const WAYS: usize = 4;

/// Each tag has one of `SETS` sets of counters.
pub struct Uses<const SETS: usize>([[AtomicUsize; WAYS]; SETS]);

fn count_in(counter: &AtomicUsize) -> u8 {
    counter.load(Relaxed) as u8
}

impl<const SETS: usize> Uses<SETS> {
    pub const fn new() -> Self {
        Self([const { [const { AtomicUsize::new(0) }; WAYS] }; SETS])
    }

    fn counter_of(&self, tag: usize) -> Option<&AtomicUsize> {
        let is_ours = |counter: &&AtomicUsize| counter.load(Relaxed) & !0xff == tag << TAG_SHIFT;
        self.0[spread(tag, SETS)].iter().find(is_ours)
    }

    /// Counts a use, and returns how many there have been since the last [`Self::reset`], up to `most`.
    /// A use that loses a race goes uncounted.
    pub fn count(&self, tag: usize, most: u8) -> u8 {
        let set = &self.0[spread(tag, SETS)];
        if let Some(counter) = self.counter_of(tag).or_else(|| set.iter().find(|&it| count_in(it) == 0)) {
            let uses = count_in(counter).saturating_add(1).min(most);
            counter.store(tag << TAG_SHIFT | usize::from(uses), Relaxed);
            return uses;
        }
        // A tag that finds no counter takes one use from another's. So a stream of tags that are each
        // seen now and then reaches no count, and one that recurs gets a counter in the end.
        let other = &set[spread(tag, SETS * WAYS) / SETS];
        _ = other.fetch_update(Relaxed, Relaxed, |old| (old as u8 > 0).then(|| old - 1));
        0
    }

    pub fn reset(&self, tag: usize) {
        self.counter_of(tag).inspect(|counter| counter.store(0, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use super::Uses;

    #[test]
    fn only_a_tag_that_recurs_reaches_its_count() {
        let uses = Uses::<256>::new();
        assert!((1..20_000).all(|tag| uses.count(tag, 3) <= 1));
        let counts = [(); 5].map(|()| uses.count(7, 3));
        assert!(counts == [1, 2, 3, 3, 3] || counts == [0, 1, 2, 3, 3], "{counts:?}");
        uses.reset(7);
        assert_eq!(uses.count(7, 3), 1);
    }

    #[test]
    fn tags_that_share_a_set_and_take_turns_are_all_counted() {
        let uses = Uses::<1>::new();
        for turn in 1..4 {
            assert!((1..=4).all(|tag| uses.count(tag, 9) == turn));
        }
    }
}
