//! The public types. They check their input, and own their numbers.

mod batch;
mod crt_key;
mod crt_modulus;
mod fixed_base;
mod foreign;
mod modulus;
mod number;
#[cfg(feature = "primes")]
pub(crate) mod primes;
#[cfg(feature = "proofs")]
pub(crate) mod proof;
mod residue;
mod residue_set;
#[cfg(test)]
mod tests;
mod text;

pub use batch::pow_batch;
pub use crt_key::CrtKey;
pub use crt_modulus::CrtModulus;
pub use fixed_base::{FixedBase, FixedBaseVartime};
pub use modulus::{Modulus, OddModulus};
pub use number::Number;
pub use residue::Residue;
pub use residue_set::ResidueSet;

use crate::kernel::out_of_memory;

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
