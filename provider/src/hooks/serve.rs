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
    if !is_on() {
        return boundary(0, stock);
    }
    let outcome = boundary(Err(Fallback::Internal), || guard(ours).map_err(|declined| declined.0));
    if let Some(operation) = operation.into() {
        counts::add(operation, outcome);
    }
    if powm::internal::self_test_failed() {
        accelerate::state::show_kernel();
    }
    let status = if outcome.is_ok() { 1 } else { boundary(0, stock) };
    // Another thread has unloaded powm meanwhile, and may have missed what this call kept.
    if !is_on() {
        boundary((), accelerate::forget_everything);
    }
    status
}
