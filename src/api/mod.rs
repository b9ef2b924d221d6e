//! The public types. They check their input, and own their numbers.

mod batch;
mod crt_key;
mod crt_modulus;
mod fixed_base;
mod foreign;
mod modulus;
mod number;
mod one_call;
#[cfg(feature = "primes")]
pub(crate) mod primes;
#[cfg(feature = "proofs")]
pub(crate) mod proof;
mod residue;
mod residue_set;
#[cfg(test)]
mod tests;
mod text;

pub use batch::{lanes_repay, pow_batch, pow_batch_of_numbers};
pub use crt_key::CrtKey;
pub use crt_modulus::CrtModulus;
pub use fixed_base::{FixedBase, FixedBaseVartime};
pub use modulus::{Modulus, OddModulus};
pub use number::Number;
pub use one_call::{mod_invert_vartime, mod_pow_vartime};
pub use residue::Residue;
pub use residue_set::ResidueSet;

use crate::kernel::{Guard, out_of_memory, unwiped, watched};
use std::{ops::ControlFlow, sync::OnceLock};

static WATCH: OnceLock<fn(f64) -> ControlFlow<()>> = OnceLock::new();

/// Gives a watcher to every long call that has none of its own, for a binding that must be able to cancel
/// any. Only the first call counts. The functions that return no `Result` must not be cancelled.
pub fn watch_every_call(watch: fn(f64) -> ControlFlow<()>) {
    WATCH.get_or_init(|| watch);
}

/// Runs work that may be long under a guard.
#[inline(always)]
fn long<T>(work: impl FnOnce(&Guard) -> T) -> T {
    watched(WATCH.get().map(|watch| watch as _), work)
}

/// The same for work on public numbers, which wipes nothing.
#[inline(always)]
fn public<T>(work: impl FnOnce(&Guard) -> T) -> T {
    unwiped(WATCH.get().map(|watch| watch as _), work)
}

/// As [`long`], for work that estimates its progress, with the caller's watcher if there is one. The estimate is
/// in floating point, which would trap in a host that has unmasked exceptions.
#[cfg(feature = "primes")]
fn with_progress<T>(
    watch: Option<&mut dyn FnMut(f64) -> ControlFlow<()>>,
    work: impl FnOnce(&Guard) -> T,
) -> T {
    let work = |guard: &Guard| {
        guard.set_default_mode(true);
        work(guard)
    };
    match watch.map(std::cell::RefCell::new) {
        Some(watch) => watched(Some(&|progress| watch.borrow_mut()(progress)), work),
        None => long(work),
    }
}

/// Implements a `Debug` that shows the type's name and none of its secrets.
macro_rules! opaque_debug {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl std::fmt::Debug for $name $(<$lifetime>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
opaque_debug!(
    CrtKey,
    CrtModulus,
    FixedBase,
    FixedBaseVartime,
    Modulus,
    Number,
    OddModulus,
    Residue<'_>,
    ResidueSet<'_>
);
