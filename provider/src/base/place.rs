//! A place for one shared value, which its last reader frees.
//!
//! A forked child inherits the reservations and pins of threads that it does not have. So a state
//! names the generation of the process that counted them, and a later one disregards them.

use super::{AtomicPtr, AtomicU64, AtomicUsize, forks};
use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

/// The parts of a state, which is zero for an empty place. Whoever leaves it `TAKEN`, but neither
/// `OPEN` nor with a `READER`, empties it.
const TAKEN: u64 = 1;
const OPEN: u64 = 2;
const READER: u64 = 4;
const GENERATION: u64 = !0 << 32;

fn this_generation() -> u64 {
    u64::from(forks::generation()) << 32
}

fn is_inherited(state: u64) -> bool {
    state & GENERATION != this_generation()
}

pub struct Place<T: Send + Sync> {
    /// Which value this is, from its reservation until it is retired. Zero otherwise.
    tag: AtomicUsize,
    state: AtomicU64,
    value: AtomicPtr<T>,
}

impl<T: Send + Sync> Place<T> {
    pub const fn new() -> Self {
        Self { tag: AtomicUsize::new(0), state: AtomicU64::new(0), value: AtomicPtr::new(null_mut()) }
    }

    pub fn tag(&self) -> usize {
        self.tag.load(SeqCst)
    }

    /// The value, if there is one that has not been retired.
    pub fn pin(&self) -> Option<Pinned<'_, T>> {
        let add_reader = |state| {
            let ours = if is_inherited(state) { this_generation() | TAKEN | OPEN } else { state };
            (state & OPEN != 0).then_some(ours + READER)
        };
        self.state.fetch_update(SeqCst, SeqCst, add_reader).ok()?;
        Some(Pinned(self))
    }

    /// The right to fill the place, if it is empty.
    pub fn reserve(&self, tag: usize) -> Option<Reservation<'_, T>> {
        self.state.compare_exchange(0, this_generation() | TAKEN, SeqCst, SeqCst).ok()?;
        self.tag.store(tag, SeqCst);
        Some(Reservation(self))
    }

    /// Empties the place if only threads of an earlier generation could have done so.
    pub fn free_abandoned(&self) {
        let take_over = |state| {
            (state & (TAKEN | OPEN) == TAKEN && is_inherited(state)).then(|| this_generation() | TAKEN)
        };
        if self.state.fetch_update(SeqCst, SeqCst, take_over).is_ok() {
            // SAFETY: this call made the state what it is.
            unsafe { self.empty() }
        }
    }

    /// # Safety
    ///
    /// The caller has left the state `TAKEN` alone.
    unsafe fn empty(&self) {
        let value = self.value.swap(null_mut(), SeqCst);
        if !value.is_null() {
            // SAFETY: the box has no readers, and can get none.
            drop(unsafe { Box::from_raw(value) });
        }
        self.tag.store(0, SeqCst);
        self.state.store(0, SeqCst);
    }
}

pub struct Reservation<'a, T: Send + Sync>(&'a Place<T>);

impl<'a, T: Send + Sync> Reservation<'a, T> {
    pub fn fill(self, value: Box<T>) -> Pinned<'a, T> {
        let place = self.0;
        std::mem::forget(self);
        place.value.store(Box::into_raw(value), SeqCst);
        place.state.store(this_generation() | TAKEN | OPEN | READER, SeqCst);
        Pinned(place)
    }
}

impl<T: Send + Sync> Drop for Reservation<'_, T> {
    fn drop(&mut self) {
        // SAFETY: that is the state of a reserved place.
        unsafe { self.0.empty() }
    }
}

/// A value that lives for as long as this does.
pub struct Pinned<'a, T: Send + Sync>(&'a Place<T>);

impl<T: Send + Sync> Pinned<'_, T> {
    /// Lets no one else find the value.
    pub fn retire(self) {
        self.0.state.fetch_and(!OPEN, SeqCst);
        self.0.tag.store(0, SeqCst);
    }
}

impl<T: Send + Sync> Deref for Pinned<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a place with readers holds a box.
        unsafe { &*self.0.value.load(SeqCst) }
    }
}

impl<T: Send + Sync> Drop for Pinned<'_, T> {
    fn drop(&mut self) {
        if self.0.state.fetch_sub(READER, SeqCst) & !GENERATION == TAKEN | READER {
            // SAFETY: this was the last reader of a retired value.
            unsafe { self.0.empty() }
        }
    }
}
