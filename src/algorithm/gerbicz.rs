//! Squaring that notices hardware errors, by Gerbicz's check.
//!
//! A *stretch* is `k` blocks of `L` squarings, with the values `u[0]` to `u[k]` at their ends. Each is
//! the one before to the power `2^L`, so with `p = u[1] ... u[k-1]` it must be that
//! `(u[0] p)^(2^L) = p u[k]`. That costs one product for each block, and one more block.

use crate::error::Error;

/// The check's own block is 0.2% of a stretch of so many.
pub const MOST_BLOCKS: u64 = 512;
/// After so many failed checks, the machine counts as broken.
pub const MOST_FAILURES_IN_A_ROW: u32 = 5;

/// Arithmetic in place, modulo one number.
pub trait Squarer {
    type Value: ?Sized;

    fn square(&mut self, x: &mut Self::Value, count: u64) -> Result<(), Error>;
    fn multiply(&mut self, x: &mut Self::Value, y: &Self::Value) -> Result<(), Error>;
}

/// Works through one stretch. `first` and `last` both start as `u[0]`, and `product` as one. After each
/// block, `ends` gets the value and says whether that was the last. In the end `product` is `p`, and
/// `first` and `last` are the two sides of the equation.
///
/// The equation is blind modulo any factor that `p` shares with the modulus, and a fault that zeroes a
/// value makes it `0 = 0`. The caller must rule that out.
pub fn stretch<S: Squarer>(
    squarer: &mut S,
    [first, last, product]: [&mut S::Value; 3],
    block: u64,
    mut ends: impl FnMut(&mut S, &mut S::Value) -> bool,
) -> Result<(), Error> {
    squarer.square(last, block)?;
    while !ends(squarer, last) {
        squarer.multiply(product, last)?;
        squarer.square(last, block)?;
    }
    squarer.multiply(last, product)?;
    squarer.multiply(first, product)?;
    squarer.square(first, block)
}
