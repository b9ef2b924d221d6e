//! Arithmetic on public numbers. It branches and divides as it likes, and sets up only what one call repays.
//!
//! A modulus here has no leading zero word, and a result has as many words as its modulus.

mod inverse;
mod ladder;
mod odd;
mod power;
mod power_of_two;
mod products;
mod reduction;
#[cfg(test)]
mod tests;

pub use inverse::invert_vartime;
pub use power::{mod_pow_vartime, pow_modulo_power_of_two_vartime};
#[cfg(feature = "primes")]
pub(super) use {odd::OddRing, power::vectors_for};

use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, with_scratch};

/// The bytes of stack that a power modulo `2^k` uses, for a caller that wipes after one.
pub const STACK: usize = if cfg!(unoptimised) { 20 << 10 } else { 6 << 10 };

/// `out = value mod N`, for a value of any length.
fn remainder_vartime(out: &mut [u64], value: &[u64], modulus: &[u64]) -> Result<(), Error> {
    if words::is_below_vartime(value, modulus) {
        words::copy(out, value);
        return Ok(());
    }
    with_scratch([value.len() + 1], |[x]| {
        words::copy(x, value);
        PublicDivisor::new_vartime(modulus).divide_vartime(x);
        words::copy(out, &x[..modulus.len()]);
        Ok(())
    })
}
