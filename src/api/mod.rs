//! The public types. They check their input, and own their numbers.

mod batch;
mod crt_key;
mod fixed_base;
mod foreign;
mod modulus;
mod number;
mod residue_set;
#[cfg(test)]
mod tests;
mod text;

pub use batch::pow_batch;
pub use crt_key::CrtKey;
pub use fixed_base::{FixedBase, FixedBaseVartime};
pub use modulus::{Modulus, OddModulus};
pub use number::Number;
pub use residue_set::ResidueSet;

/// Ends the process as a `Vec` would, for a function that has no way to report a failed allocation.
fn out_of_memory<T>(_: crate::Error) -> T {
    std::alloc::handle_alloc_error(std::alloc::Layout::new::<u64>())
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
opaque_debug!(CrtKey, FixedBase, FixedBaseVartime, Modulus, Number, OddModulus, ResidueSet<'_>);
