//! A cache that is bounded both in values and in bytes. A tag only suggests which value is wanted:
//! whoever finds one must still compare it with what it was made from.

use super::budget::{Budget, Charge};
use super::place::{Pinned, Place, Reservation};
use powm::internal::{Error, try_box};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const WAYS: usize = 4;

/// Each tag, which is not zero, has one of `SETS` sets of places.
pub struct Recent<T: Send + Sync, const SETS: usize> {
    sets: [[Place<Charged<T>>; WAYS]; SETS],
    /// Chooses what is evicted, and spares a walk over a cache that was never used.
    turn: AtomicUsize,
}

/// Spreads tags, such as addresses, evenly over `0..count`.
pub fn spread(tag: usize, count: usize) -> usize {
    ((tag as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % count
}

/// A value, and what its budget has been charged for it.
pub struct Charged<T> {
    pub value: T,
    pub charge: Option<Charge>,
}

/// A value that is in a cache, or that found no room there.
pub enum Held<'a, T: Send + Sync> {
    Shared(Pinned<'a, Charged<T>>),
    Own(Box<Charged<T>>),
}

impl<T: Send + Sync> Held<'_, T> {
    pub fn own(value: T) -> Result<Self, Error> {
        try_box(Charged { value, charge: None }).map(Self::Own)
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
            Self::Shared(shared) => &shared.value,
            Self::Own(own) => &own.value,
        }
    }
}

impl<T: Send + Sync, const SETS: usize> Recent<T, SETS> {
    pub const fn new() -> Self {
        Self { sets: [const { [const { Place::new() }; WAYS] }; SETS], turn: AtomicUsize::new(0) }
    }

    fn set(&self, tag: usize) -> &[Place<Charged<T>>; WAYS] {
        &self.sets[spread(tag, SETS)]
    }

    fn tagged(&self, tag: usize) -> impl Iterator<Item = &Place<Charged<T>>> {
        self.set(tag).iter().filter(move |place| place.tag() == tag)
    }

    fn places(&self) -> &[Place<Charged<T>>] {
        self.sets[..if self.turn.load(SeqCst) == 0 { 0 } else { SETS }].as_flattened()
    }

    pub fn find(&self, tag: usize) -> Option<Held<'_, T>> {
        self.tagged(tag).find_map(Place::pin).map(Held::Shared)
    }

    pub fn has_place_for(&self, tag: usize) -> bool {
        self.set(tag).iter().any(|place| place.tag() == 0)
    }

    /// A place for `tag`, unless it has one, or no value can make way for it.
    pub fn reserve(&self, tag: usize, may_evict: bool) -> Option<Reservation<'_, Charged<T>>> {
        let set = self.set(tag);
        set.iter().for_each(Place::free_abandoned);
        if self.tagged(tag).next().is_some() {
            return None;
        }
        let victim = &set[self.turn.fetch_add(1, SeqCst) % WAYS];
        set.iter().find_map(|place| place.reserve(tag)).or_else(|| {
            may_evict.then(|| victim.pin())??.retire();
            victim.reserve(tag)
        })
    }

    /// Moves a value into the cache if it finds a place, and `budget` has its `bytes` to spare.
    pub fn keep<'a>(
        &'a self,
        tag: usize,
        held: Held<'a, T>,
        (budget, bytes): (&'static Budget, usize),
        may_evict: bool,
    ) -> Held<'a, T> {
        let Held::Own(mut own) = held else { return held };
        let Some(reservation) = self.reserve(tag, may_evict) else { return Held::Own(own) };
        own.charge = budget.charge(size_of::<Charged<T>>() + bytes, || may_evict && self.evict_one());
        if own.charge.is_some() { Held::Shared(reservation.fill(own)) } else { Held::Own(own) }
    }

    /// Gives up some value, if there is one.
    pub fn evict_one(&self) -> bool {
        let (turn, places) = (self.turn.fetch_add(1, SeqCst), self.sets.as_flattened());
        let (earlier, later) = places.split_at(spread(turn, places.len()));
        later.iter().chain(earlier).find_map(Place::pin).map(Pinned::retire).is_some()
    }

    /// Threads that race may each have kept a value.
    pub fn forget(&self, tag: usize) {
        self.tagged(tag).filter_map(Place::pin).for_each(Pinned::retire);
        self.set(tag).iter().for_each(Place::free_abandoned);
    }

    pub fn all(&self) -> impl Iterator<Item = Held<'_, T>> {
        self.places().iter().filter_map(Place::pin).map(Held::Shared)
    }

    pub fn clear(&self) {
        self.all().for_each(Held::retire);
        self.places().iter().for_each(Place::free_abandoned);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    /// The count of an `Arc` tells how many values are alive.
    type Cache = Recent<(usize, Arc<()>), 2>;

    static AMPLE: Budget = Budget::new(|| usize::MAX / 2);

    fn keep<'a>(cache: &'a Cache, tag: usize, alive: &Arc<()>) -> Held<'a, (usize, Arc<()>)> {
        cache.keep(tag, Held::own((tag, alive.clone())).unwrap(), (&AMPLE, 0), true)
    }

    #[test]
    fn a_full_budget_gives_up_a_value_only_when_it_may() {
        static SMALL: Budget = Budget::new(|| 2500);
        let cache = Recent::<u8, 64>::new();
        let is_kept = |tag, bytes, may_evict| {
            cache.keep(tag, Held::own(0).unwrap(), (&SMALL, bytes), may_evict);
            cache.find(tag).is_some()
        };
        assert!(is_kept(1, 1000, false) && is_kept(2, 1000, false) && !is_kept(3, 1000, false));
        assert!(!is_kept(4, 3000, true) && cache.all().count() == 2);
        assert!(is_kept(5, 1000, true) && cache.all().count() == 2);
        assert!(is_kept(6, 2000, true) && cache.all().count() == 1);
        cache.clear();
        assert_eq!(SMALL.shortfall(2500), 0);
    }

    #[test]
    fn a_retired_value_lives_until_its_last_reader_leaves() {
        let (cache, alive) = (Cache::new(), Arc::new(()));
        let first = keep(&cache, 7, &alive);
        let second = cache.find(7).unwrap();
        cache.forget(7);
        assert!(cache.find(7).is_none());
        drop(first);
        assert_eq!((second.0, Arc::strong_count(&alive)), (7, 2));
        drop(second);
        assert_eq!(Arc::strong_count(&alive), 1);
    }

    #[test]
    fn a_reservation_keeps_others_from_building_until_it_is_given_up() {
        let cache = Cache::new();
        let reservation = cache.reserve(7, true);
        assert!(reservation.is_some() && cache.reserve(7, true).is_none() && cache.find(7).is_none());
        drop(reservation);
        assert!(cache.reserve(7, true).is_some());
    }

    #[test]
    fn a_flood_keeps_to_the_size() {
        let (cache, alive) = (Cache::new(), Arc::new(()));
        for tag in 1..100 {
            keep(&cache, tag, &alive);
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
                            None => assert_eq!(keep(cache, tag, alive).0, tag),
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
