//! A cache of a fixed number of values. A tag only suggests which value is wanted: whoever finds one
//! must still compare it with what it was made from.

use super::slot::{Claim, Pinned, Slot};
use powm::internal::{Error, try_box};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const WAYS: usize = 4;

/// Each tag, which is not zero, has one of `SETS` sets of slots.
pub struct Recent<T: Send + Sync, const SETS: usize> {
    sets: [[Slot<T>; WAYS]; SETS],
    /// Chooses what a full set gives up, and spares a walk over a cache that was never used.
    claims: AtomicUsize,
}

/// Spreads tags, such as addresses, evenly over `0..count`.
pub fn spread(tag: usize, count: usize) -> usize {
    ((tag as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % count
}

/// A value that is in a cache, or that found no place there.
pub enum Held<'a, T: Send + Sync> {
    Shared(Pinned<'a, T>),
    Own(Box<T>),
}

impl<T: Send + Sync> Held<'_, T> {
    pub fn own(value: T) -> Result<Self, Error> {
        try_box(value).map(Self::Own)
    }

    pub fn retire(self) {
        if let Self::Shared(value) = self {
            value.retire();
        }
    }
}

impl<T: Send + Sync> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Shared(value) => value,
            Self::Own(value) => value,
        }
    }
}

impl<T: Send + Sync, const SETS: usize> Recent<T, SETS> {
    pub const fn new() -> Self {
        Self { sets: [const { [const { Slot::new() }; WAYS] }; SETS], claims: AtomicUsize::new(0) }
    }

    fn tagged(&self, tag: usize) -> impl Iterator<Item = &Slot<T>> {
        self.sets[spread(tag, SETS)].iter().filter(move |slot| slot.tag() == tag)
    }

    pub fn find(&self, tag: usize) -> Option<Pinned<'_, T>> {
        self.tagged(tag).find_map(Slot::pin)
    }

    /// A slot for `tag`, unless it has one, or the value that would make way is in use.
    pub fn claim(&self, tag: usize) -> Option<Claim<'_, T>> {
        if self.tagged(tag).next().is_some() {
            return None;
        }
        let set = &self.sets[spread(tag, SETS)];
        let victim = &set[self.claims.fetch_add(1, SeqCst) % WAYS];
        set.iter().find_map(|slot| slot.claim(tag)).or_else(|| {
            victim.pin()?.retire();
            victim.claim(tag)
        })
    }

    pub fn keep(&self, tag: usize, value: T) -> Result<Held<'_, T>, Error> {
        let value = try_box(value)?;
        Ok(match self.claim(tag) {
            Some(claim) => Held::Shared(claim.fill(value)),
            None => Held::Own(value),
        })
    }

    /// Threads that race may each have kept a value.
    pub fn forget(&self, tag: usize) {
        self.tagged(tag).filter_map(Slot::pin).for_each(Pinned::retire);
    }

    pub fn all(&self) -> impl Iterator<Item = Pinned<'_, T>> {
        let used = if self.claims.load(SeqCst) == 0 { 0 } else { SETS };
        self.sets[..used].as_flattened().iter().filter_map(Slot::pin)
    }

    pub fn clear(&self) {
        self.all().for_each(Pinned::retire);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    /// The count of an `Arc` tells how many values are alive.
    type Cache = Recent<(usize, Arc<()>), 2>;

    #[test]
    fn a_retired_value_lives_until_its_last_reader_leaves() {
        let (cache, alive) = (Cache::new(), Arc::new(()));
        let first = cache.keep(7, (7, alive.clone())).unwrap();
        let second = cache.find(7).unwrap();
        cache.forget(7);
        assert!(cache.find(7).is_none());
        drop(first);
        assert_eq!((second.0, Arc::strong_count(&alive)), (7, 2));
        drop(second);
        assert_eq!(Arc::strong_count(&alive), 1);
    }

    #[test]
    fn a_claim_keeps_others_from_building_until_it_is_given_up() {
        let cache = Cache::new();
        let claim = cache.claim(7);
        assert!(claim.is_some() && cache.claim(7).is_none() && cache.find(7).is_none());
        drop(claim);
        assert!(cache.claim(7).is_some());
    }

    #[test]
    fn a_flood_keeps_to_the_size() {
        let (cache, alive) = (Cache::new(), Arc::new(()));
        for tag in 1..100 {
            cache.keep(tag, (tag, alive.clone())).unwrap();
            assert_eq!(cache.find(tag).unwrap().0, tag);
        }
        assert_eq!(Arc::strong_count(&alive), 1 + 2 * WAYS);
    }

    #[test]
    fn threads_that_fight_over_a_small_cache_free_each_value_once() {
        let (cache, alive) = (Cache::new(), Arc::new(()));
        std::thread::scope(|scope| {
            for thread in 0..8 {
                let (cache, alive) = (&cache, &alive);
                scope.spawn(move || {
                    for (i, tag) in (0..20_000).map(|i| (i, 1 + (i / 5 + thread) % 11)) {
                        match cache.find(tag) {
                            Some(value) if i % 7 == 0 => value.retire(),
                            Some(value) => assert!(Arc::ptr_eq(&value.1, alive)),
                            None => assert_eq!(cache.keep(tag, (tag, alive.clone())).unwrap().0, tag),
                        }
                    }
                });
            }
        });
        assert_eq!(Arc::strong_count(&alive), 1 + cache.all().count());
        cache.clear();
        assert_eq!(Arc::strong_count(&alive), 1);
    }
}
