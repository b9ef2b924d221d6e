//! Numbers in memory, and schoolbook arithmetic on them.

mod arithmetic;
#[cfg(any(vectors, target_feature = "simd128", test))]
pub(super) mod bits;
mod checksum;
mod columns;
mod division;
mod divisor;
mod memory;
mod rows;

pub use arithmetic::*;
pub use checksum::{checksum, combine};
pub(super) use columns::{Column, UNROLLS, each_column};
pub use division::{PublicDivisor, leading_bits, remainder_by_word_vartime};
pub use divisor::{Divisor, MAX_BITS};
pub use memory::{Wiped, Words, out_of_memory, try_box, try_collect, with_scratch};
pub use rows::{add_row, low_product, multiply};
