//! The one guard, which stands at each public entry.
//!
//! Code below an entry is lent the guard and never makes one, so each call wipes once. The guard is
//! an argument and not a thread-local, since in a loaded module the first use of those can abort.

use super::registers::{DEFAULT_MXCSR, mxcsr, switch_mxcsr, wipe_vector_registers};
use super::stack;
use crate::error::Error;
use std::cell::Cell;
use std::ops::ControlFlow;

/// The bytes of stack that helpers use below a function that tells the guard where it is.
const HELPERS: usize = if cfg!(unoptimised) { 12 << 10 } else { 1536 };
/// A signal makes the system save every register below the stack pointer. With AVX-512 that takes 3.3 KB.
/// The helpers fit in the same room, as no more may be spent on the smallest thread.
const SIGNAL_FRAME: usize = if cfg!(unoptimised) { 13 << 10 } else { 3456 };
/// Words of operands between two calls of the watcher: a few hundred products at 2048 bits.
const UNWATCHED: usize = 1 << 14;

/// One call into the crate. On drop it wipes the vector registers and the stack that the call has used,
/// and gives the caller's floating-point mode back.
pub struct Guard<'a> {
    /// The lowest address of the stack that may hold a secret.
    lowest: Cell<usize>,
    /// The caller's floating-point mode, while ours is set.
    callers_mode: Cell<Option<u32>>,
    watch: Option<&'a (dyn Fn(f64) -> ControlFlow<()> + 'a)>,
    is_watched: Cell<bool>,
    progress: Cell<f64>,
    unwatched_words: Cell<usize>,
}

/// Runs `work` under a guard.
#[inline(always)]
pub fn guard<T>(work: impl FnOnce(&Guard) -> T) -> T {
    watched(None, work)
}

/// As [`guard`], with a watcher that hears of the progress of long work and may cancel it.
#[inline(always)]
pub fn watched<T>(watch: Option<&dyn Fn(f64) -> ControlFlow<()>>, work: impl FnOnce(&Guard) -> T) -> T {
    /// A guard wipes only below the function that holds it, so the work needs frames of its own.
    #[inline(never)]
    fn below<T>(guard: &Guard, work: impl FnOnce(&Guard) -> T) -> T {
        // Unoptimised, the frames of the guard's drop would cover secrets without wiping them.
        #[cfg(unoptimised)]
        std::hint::black_box(&mut [0u64; 64]);
        guard.reach();
        work(guard)
    }
    let mut guard = Guard::new();
    (guard.watch, guard.is_watched) = (watch, watch.is_some().into());
    below(&guard, work)
}

/// As [`watched`], for work on public numbers. The guard does nothing at the end, unless the work was long
/// enough to set a multiplier up.
#[inline(always)]
pub fn unwiped<T>(watch: Option<&dyn Fn(f64) -> ControlFlow<()>>, work: impl FnOnce(&Guard) -> T) -> T {
    let mut guard = Guard::new();
    (guard.watch, guard.is_watched) = (watch, watch.is_some().into());
    let result = work(&guard);
    if guard.lowest.get() == usize::MAX && guard.callers_mode.get().is_none() {
        std::mem::forget(guard);
    }
    result
}

impl Guard<'_> {
    /// For a function whose own frame holds no secret.
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            lowest: usize::MAX.into(),
            callers_mode: None.into(),
            watch: None,
            is_watched: false.into(),
            progress: 0.0.into(),
            unwatched_words: 0.into(),
        }
    }

    /// Notes that the calling function and its helpers work with secrets.
    #[inline(always)]
    pub fn reach(&self) {
        self.reach_exactly(HELPERS);
    }

    /// The same for work that is long enough to meet signals, and calls a multiplier that uses so many bytes.
    #[inline(always)]
    pub(crate) fn reach_with(&self, bytes: usize) {
        self.reach_exactly(bytes + SIGNAL_FRAME);
    }

    /// Notes that secrets get so many bytes below the calling function, and no further.
    #[inline(always)]
    pub(crate) fn reach_exactly(&self, bytes: usize) {
        self.lowest.set(self.lowest.get().min(stack::pointer().saturating_sub(bytes)));
    }

    /// Sets the default floating-point mode if that is `needed`. A host written in C may have another.
    #[inline(always)]
    pub(crate) fn set_default_mode(&self, needed: bool) {
        if needed && self.callers_mode.get().is_none() {
            let callers = mxcsr();
            self.callers_mode.set(Some(callers));
            switch_mxcsr(callers, DEFAULT_MXCSR);
        }
    }

    /// Readies the CPU for the caller's code. Returns whether the floating-point mode was ours.
    #[inline(always)]
    fn hand_over(&self) -> bool {
        // Under any kernel, since the C library copies memory through the widest registers.
        wipe_vector_registers();
        self.callers_mode.take().inspect(|&callers| switch_mxcsr(DEFAULT_MXCSR, callers)).is_some()
    }

    /// Runs the caller's own code, in the caller's floating-point mode. It may change that mode.
    pub fn outside<T>(&self, callback: impl FnOnce() -> T) -> T {
        self.reach();
        let was_ours = self.hand_over();
        let result = callback();
        self.set_default_mode(was_ours);
        result
    }

    /// Tells the watcher of the progress. This is the one way in which work is cancelled.
    pub(crate) fn report(&self, progress: f64) -> Result<(), Error> {
        self.progress.set(progress);
        match self.watch.filter(|_| self.is_watched.get()).map(|watch| self.outside(|| watch(progress))) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Counts a share of the expected work as done, and reports that.
    pub(crate) fn advance(&self, share: f64) -> Result<(), Error> {
        self.report(self.progress.get() + share)
    }

    /// Counts work on so many words of operands, and now and then gives the watcher a chance to cancel.
    #[inline]
    pub(crate) fn count(&self, words: usize) -> Result<(), Error> {
        let words = self.unwatched_words.get() + words;
        self.unwatched_words.set(if words < UNWATCHED { words } else { 0 });
        if words < UNWATCHED { Ok(()) } else { self.report(self.progress.get()) }
    }

    /// Runs work that must not be cancelled halfway.
    pub(crate) fn unwatched<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_watched = self.is_watched.replace(false);
        let result = work();
        self.is_watched.set(was_watched);
        result
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.hand_over();
        stack::wipe_down_to(self.lowest.get());
    }
}
