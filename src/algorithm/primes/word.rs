//! A proof of primality for one word, in constant time for a prime.

use crate::kernel::words::{self, is_zero, mask};
use crate::kernel::{declassify, short_product};

/// No composite below `2^64` is a strong probable prime to all of these and 2. Jim Sinclair found them, and
/// checked that against Feitsma's list of the pseudoprimes to base 2. A base that `n` divides counts as passed.
const BASES: [u64; 6] = [325, 9375, 28178, 450_775, 9_780_504, 1_795_265_022];

pub fn is_prime(n: u64) -> bool {
    let bits = words::modulus_bits(&[n]);
    if bits < 2 || declassify(n & 1) == 0 {
        return bits == 2;
    }
    let inverse = words::inverse(n);
    let product = |x, y| short_product([x], [y], [n], inverse)[0];
    let double = |x: u64| {
        let (difference, borrow) = x.overflowing_sub(n.wrapping_sub(x));
        difference.wrapping_add(n & mask(borrow.into()))
    };
    // The time of the divide instruction depends on its operands.
    let one = (bits..=64).fold(1 << (bits - 1), |x, _| double(x));
    let radix = (0..6).fold(double(one), |x, _| product(x, x));
    let passes = |bases: &[u64]| declassify(are_strong(n, bits, one, bases, product)) == 1;
    passes(&[double(one)]) && passes(&BASES.map(|base| product(base, radix)))
}

/// Miller and Rabin's test on bases in Montgomery's form, side by side. It raises each to `n - 1` from the top
/// bit down. Once only zeros are left of that, it passes with -1, or with 1 at the first such place.
#[inline(always)]
fn are_strong(n: u64, bits: usize, one: u64, bases: &[u64], product: impl Fn(u64, u64) -> u64) -> u64 {
    let (mut powers, mut passed) = ([one; BASES.len()], [0; BASES.len()]);
    for at in (1..bits).rev() {
        let (bit, at_end) = (n >> at & 1, is_zero(n >> 1 & ((1 << (at - 1)) - 1)));
        for ((power, passed), &base) in powers.iter_mut().zip(&mut passed).zip(bases) {
            *power = product(product(*power, *power), one ^ (one ^ base) & mask(bit));
            *passed |= at_end & (is_zero(*power ^ n.wrapping_sub(one)) | bit & is_zero(*power ^ one));
        }
    }
    passed.iter().zip(bases).fold(1, |all, (passed, &base)| all & (passed | is_zero(base)))
}
