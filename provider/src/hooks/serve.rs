//! What every hook does around its work.

use crate::accelerate::{self, state::is_on};
use crate::base::boundary;
use crate::base::counts::{self, Declined};
use powm::internal::{Guard, guard};
use powm_counts::{Fallback, Operation};
use std::ffi::c_int;

/// Runs `ours` under the guard, which wipes what it leaves behind, and counts the outcome. If that
/// declines or panics, `stock` gives the answer.
pub fn serve(
    operation: impl Into<Option<Operation>>,
    ours: impl FnOnce(&Guard) -> Result<(), Declined>,
    stock: impl FnOnce() -> c_int,
) -> c_int {
    match attempt(operation, |guard| ours(guard).map(Some)) {
        Outcome::Done(()) => 1,
        Outcome::Declined | Outcome::Passed => boundary(0, stock),
    }
}

pub enum Outcome<T> {
    Done(T),
    /// It has been counted as a fallback.
    Declined,
    /// Nothing has been counted.
    Passed,
}

/// The first half of [`serve`], for work that has a value, or that may pass with `None`.
#[inline(always)]
pub fn attempt<T>(
    operation: impl Into<Option<Operation>>,
    ours: impl FnOnce(&Guard) -> Result<Option<T>, Declined>,
) -> Outcome<T> {
    if !is_on() {
        return Outcome::Passed;
    }
    let (outcome, counted) = match boundary(Err(Fallback::Internal.into()), || guard(ours)) {
        Ok(Some(value)) => (Outcome::Done(value), Some(Ok(()))),
        Ok(None) => (Outcome::Passed, None),
        Err(Declined(reason)) => (Outcome::Declined, Some(Err(reason))),
    };
    if let Some((operation, counted)) = operation.into().zip(counted) {
        counts::add(operation, counted);
    }
    if powm::internal::self_test_failed() {
        accelerate::state::show_kernel();
    }
    forget_if_unloaded();
    outcome
}

/// Another thread may have unloaded powm meanwhile, and have missed what this call kept.
pub fn forget_if_unloaded() {
    if !is_on() {
        boundary((), accelerate::forget_everything);
    }
}
