//! A place for one shared value, which its last reader frees.
//!
//! A forked child inherits the claims and pins of threads that it does not have. That only keeps
//! their slots from being used again.

use std::ops::Deref;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};

/// The bits of a state, which is zero for an empty slot. Whoever leaves it `TAKEN` alone empties it.
const TAKEN: usize = 1;
const OPEN: usize = 2;
const READER: usize = 4;

pub struct Slot<T: Send + Sync> {
    /// Which value this is, from its claim until it is retired. Zero otherwise.
    tag: AtomicUsize,
    state: AtomicUsize,
    value: AtomicPtr<T>,
}

impl<T: Send + Sync> Slot<T> {
    pub const fn new() -> Self {
        Self { tag: AtomicUsize::new(0), state: AtomicUsize::new(0), value: AtomicPtr::new(null_mut()) }
    }

    pub fn tag(&self) -> usize {
        self.tag.load(SeqCst)
    }

    /// The value, if there is one that has not been retired.
    pub fn pin(&self) -> Option<Pinned<'_, T>> {
        self.state
            .fetch_update(SeqCst, SeqCst, |state| (state & OPEN != 0).then_some(state + READER))
            .ok()?;
        Some(Pinned(self))
    }

    /// The right to fill the slot, if it is empty.
    pub fn claim(&self, tag: usize) -> Option<Claim<'_, T>> {
        self.state.compare_exchange(0, TAKEN, SeqCst, SeqCst).ok()?;
        self.tag.store(tag, SeqCst);
        Some(Claim(self))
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

pub struct Claim<'a, T: Send + Sync>(&'a Slot<T>);

impl<'a, T: Send + Sync> Claim<'a, T> {
    pub fn fill(self, value: Box<T>) -> Pinned<'a, T> {
        let slot = self.0;
        std::mem::forget(self);
        slot.value.store(Box::into_raw(value), SeqCst);
        slot.state.store(TAKEN | OPEN | READER, SeqCst);
        Pinned(slot)
    }
}

impl<T: Send + Sync> Drop for Claim<'_, T> {
    fn drop(&mut self) {
        // SAFETY: that is the state of a claimed slot.
        unsafe { self.0.empty() }
    }
}

/// A value that lives for as long as this does.
pub struct Pinned<'a, T: Send + Sync>(&'a Slot<T>);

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
        // SAFETY: a slot with readers holds a box.
        unsafe { &*self.0.value.load(SeqCst) }
    }
}

impl<T: Send + Sync> Drop for Pinned<'_, T> {
    fn drop(&mut self) {
        if self.0.state.fetch_sub(READER, SeqCst) == TAKEN | READER {
            // SAFETY: this was the last reader of a retired value.
            unsafe { self.0.empty() }
        }
    }
}
