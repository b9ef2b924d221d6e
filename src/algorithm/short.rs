//! Powers modulo one or two words, in constant time.
//!
//! So short a product mostly waits for its own results. From the exponent's low bit up, each multiplication
//! runs beside a squaring and fills those waits, so windows and tables would only cost time.

use crate::error::Error;
use crate::kernel::{Divisor, Guard, short_product, words};

/// Whether a modulus is this short, on a CPU that multiplies whole words.
pub fn serves(modulus: &[u64]) -> bool {
    usize::BITS == 64 && modulus.len() <= 2
}

/// `out = base^(exponent mod 2^bits)` modulo such an odd number.
#[inline(never)]
pub fn pow(
    guard: &Guard,
    modulus: &Divisor,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    bits: usize,
) -> Result<(), Error> {
    guard.reach_with(0);
    let (x, len) = (&mut [0; 3][..modulus.room()], modulus.modulus().len());
    modulus.remainder(x, base);
    modulus.shift_left(x, 64 * len);
    pow_from_form(guard, &mut x[..len], exponent, bits, modulus.modulus())?;
    words::copy(out, x);
    Ok(())
}

/// The same in place, where `x` starts as the base in Montgomery's form. It has as many words as the modulus.
pub fn pow_from_form(
    guard: &Guard,
    x: &mut [u64],
    exponent: &[u64],
    bits: usize,
    modulus: &[u64],
) -> Result<(), Error> {
    #[inline(always)]
    fn modulo<const N: usize>(
        guard: &Guard,
        x: &mut [u64],
        exponent: &[u64],
        bits: usize,
        n: [u64; N],
    ) -> Result<(), Error> {
        // Factors in Montgomery's form leave a plain number plain, and below the modulus.
        let (mut one, inverse) = ([0; N], words::inverse(n[0]));
        one[0] = words::is_below(&[1], &n);
        raise(guard, x, one, exponent, bits, |x, y| short_product(x, y, n, inverse))
    }
    match *modulus {
        [n] => modulo(guard, x, exponent, bits, [n]),
        _ => modulo(guard, x, exponent, bits, [modulus[0], modulus[1]]),
    }
}

/// `x = factor x^(exponent mod 2^bits)`, by any product.
#[inline(always)]
pub fn raise<const N: usize>(
    guard: &Guard,
    x: &mut [u64],
    mut factor: [u64; N],
    exponent: &[u64],
    bits: usize,
    product: impl Fn([u64; N], [u64; N]) -> [u64; N],
) -> Result<(), Error> {
    let mut base = std::array::from_fn(|i| x[i]);
    for at in (0..bits).step_by(64) {
        let mut word = words::word(exponent, at / 64);
        for _ in 0..64.min(bits - at) {
            let (square, multiple, wanted) =
                (product(base, base), product(factor, base), words::mask(word & 1));
            factor = std::array::from_fn(|i| multiple[i] & wanted | factor[i] & !wanted);
            (base, word) = (square, word >> 1);
        }
        guard.count(64 * N)?;
    }
    x.copy_from_slice(&factor);
    Ok(())
}
