//! Numbers in memory, and schoolbook arithmetic on them.

mod arithmetic;
#[cfg(any(vectors, target_feature = "simd128", test))]
pub(super) mod bits;
mod checksum;
mod divisor;
mod memory;

pub use arithmetic::*;
pub use checksum::{checksum, combine};
pub use divisor::{Divisor, MAX_BITS};
pub use memory::{Wiped, Words, out_of_memory, try_box, try_collect};
