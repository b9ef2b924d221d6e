//! Baillie and Wagstaff's test of a public number: a strong test to base 2, and a strong Lucas test with
//! Selfridge's parameters. No composite is known to pass both, and none below `2^64` does.

use super::{fermat, trial::TrialDivision};
use crate::algorithm::vartime::{OddRing, invert_vartime, mod_pow_vartime, vectors_for};
use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, with_scratch};
use crate::kernel::{Guard, MAX_BITS, Moduli, vectors_repay};

/// The odd primes whose product fits a word.
const FIRST_PRIMES: [u64; 15] = [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];
/// From this length, more trial division repays its tables.
const LONG_BITS: usize = 768;

pub fn is_probable_prime_vartime(guard: &Guard, n: &[u64]) -> Result<bool, Error> {
    let (n, bits) = (words::trim_vartime(n), words::bit_length_vartime(n));
    if bits > MAX_BITS {
        return Err(Error::ModulusTooLarge);
    }
    if bits < 2 || n[0] & 1 == 0 {
        return Ok(n == [2]);
    }
    let rest = words::remainder_by_word_vartime(n, FIRST_PRIMES.iter().product());
    if let Some(&p) = FIRST_PRIMES.iter().find(|&&p| rest.is_multiple_of(p)) {
        return Ok(n == [p]);
    }
    if matches!(n, &[n] if n < 59 * 59) {
        return Ok(true);
    }
    if bits >= LONG_BITS && !TrialDivision::below(bits as u32).passes(n, false)? {
        return Ok(false);
    }
    let vectors = vectors_for(guard, n, bits)?;
    // A vector multiplier subtracts slowly, so the Lucas test gains from one only at about five times the length.
    let lucas_vectors = vectors.as_ref().filter(|_| vectors_repay(bits / 5, bits));
    OddRing::with(&PublicDivisor::new_vartime(n), bits, |ring| {
        Ok(is_strong_to_base_two(guard, ring, vectors.as_ref(), n)?
            && is_strong_lucas(guard, ring, lucas_vectors, n)?)
    })
}

/// With `n - 1 = 2^s d`, whether `2^d = 1`, or `2^(2^j d) = -1` for some `j < s`.
pub(super) fn is_strong_to_base_two(
    guard: &Guard,
    ring: &mut OddRing,
    vectors: Option<&Moduli>,
    n: &[u64],
) -> Result<bool, Error> {
    with_scratch([ring.len(); 4], |[d, x, one, minus_one]| {
        words::copy(x, n);
        x[0] -= 1;
        let s = words::twos_vartime(x).expect("the number is above 1");
        words::shift_right(d, x, s);
        let bits = words::bit_length_vartime(d);
        ring.enter_vartime(one, &[1]);
        ring.subtract_vartime(minus_one, one);

        if vectors.is_some() || n.len() <= 3 {
            match vectors {
                Some(moduli) => fermat::powers_of_two(guard, moduli, &mut [&mut *x], &[d], bits)?,
                None => mod_pow_vartime(guard, &mut x[..n.len()], &[2], d, n)?,
            }
            d.copy_from_slice(x);
            ring.enter_vartime(x, d);
        } else {
            // The factor for six bits of the exponent is a shift by less than a word.
            x.copy_from_slice(one);
            for at in (0..bits).step_by(6).rev() {
                (at..at + 6).filter(|_| at + 6 < bits).for_each(|_| ring.product(x, None));
                ring.shift_and_reduce_vartime(x, words::bits_at(d, at) % 64);
                guard.count(6 * x.len())?;
            }
        }
        if x == one {
            return Ok(true);
        }
        reaches(guard, ring, x, minus_one, s, &[])
    })
}

/// Whether `wanted` is among so many terms from `x` on, where each is the square of the last less `less`.
fn reaches(
    guard: &Guard,
    ring: &mut OddRing,
    x: &mut [u64],
    wanted: &[u64],
    terms: usize,
    less: &[u64],
) -> Result<bool, Error> {
    for _ in 0..terms {
        ring.shift_and_reduce_vartime(x, 0);
        if x == wanted {
            return Ok(true);
        }
        ring.product(x, None);
        ring.subtract_vartime(x, less);
        guard.count(x.len())?;
    }
    Ok(false)
}

/// With `n + 1 = 2^s d`, whether `U(d) = 0`, or `V(2^j d) = 0` for some `j < s`, where `P = 1`.
///
/// It follows `W(k) = V(2 k) / Q^k`, which takes only two products for a bit: `W(2 k) = W(k)^2 - 2`, and
/// `W(2 k + 1) = W(k) W(k + 1) - W(1)`. With `d = 2 m + 1`, the difference of `W(m + 1)` and `W(m)` is a unit
/// times `U(d)`, and their sum is one times `V(d)`.
pub(super) fn is_strong_lucas(
    guard: &Guard,
    ring: &mut OddRing,
    vectors: Option<&Moduli>,
    n: &[u64],
) -> Result<bool, Error> {
    with_scratch([ring.len(); 6], |[a, b, first, two, zero, plain]| {
        if !inverse_of_q(ring, &mut plain[..n.len()], n)? {
            return Ok(false);
        }
        ring.enter_vartime(two, &[2]);
        ring.enter_vartime(first, plain);
        ring.subtract_vartime(first, two);

        // `n` ends in `s` ones, and above the zero before them stands `m`.
        let s = (0..).find(|&at| words::bits_at(n, at) & 1 == 0).expect("zeros follow the end");
        let bits = (s + 1..words::bit_length_vartime(n)).rev().map(|at| n[at / 64] >> (at % 64) & 1 == 1);
        if let Some(moduli) = vectors {
            let (mut slots, mut session) = (moduli.slots(4)?, moduli.session(guard)?);
            let ([x, y, first, two], _) = slots.split();
            session.load_and_enter(two, &[&[2]]);
            session.load_and_enter(first, &[plain]);
            session.subtract(first, two);
            x.copy_from(two);
            y.copy_from(first);
            chain(bits, x, y, |squared, multiplied| {
                session.multiply(multiplied, squared);
                session.subtract(multiplied, first);
                session.square(squared);
                session.subtract(squared, two);
                session.count(2)
            })?;
            for (slot, term) in [(x, &mut *a), (y, &mut *b)] {
                session.leave_and_store(&mut [plain], slot);
                ring.enter_vartime(term, plain);
            }
        } else {
            a.copy_from_slice(two);
            b.copy_from_slice(first);
            chain(bits, a, b, |squared, multiplied| {
                ring.product(multiplied, Some(squared));
                ring.product(squared, None);
                ring.subtract_vartime(multiplied, first);
                ring.subtract_vartime(squared, two);
                guard.count(2 * squared.len())
            })?;
        }

        ring.shift_and_reduce_vartime(a, 0);
        ring.shift_and_reduce_vartime(b, 0);
        plain.fill(0);
        ring.subtract_vartime(plain, b);
        if a == b || a == plain {
            return Ok(true);
        }
        ring.product(a, Some(b));
        ring.subtract_vartime(a, first);
        reaches(guard, ring, a, zero, s - 1, two)
    })
}

/// Takes `(W(0), W(1))` to `(W(m), W(m + 1))`, given the bits of `m` from the top.
fn chain<T: ?Sized>(
    mut bits: impl Iterator<Item = bool>,
    a: &mut T,
    b: &mut T,
    mut step: impl FnMut(&mut T, &mut T) -> Result<(), Error>,
) -> Result<(), Error> {
    bits.try_for_each(|bit| if bit { step(b, a) } else { step(a, b) })
}

/// Writes `1 / Q` for the first `D = 1 - 4 Q` of 5, -7, 9, -11, ... with `(D / n) = -1`. The answer is no if
/// the search shows `n` to be composite.
fn inverse_of_q(ring: &OddRing, out: &mut [u64], n: &[u64]) -> Result<bool, Error> {
    // By reciprocity the symbol is `(n / |D|)`. Only for a square is it never -1, and by Bach's bound, which
    // rests on Riemann's hypothesis, it is so well before the end of this range.
    let mut sizes = (5..4 * (words::bit_length_vartime(n) as u64).pow(2)).step_by(2);
    let symbol = |size| jacobi(words::remainder_by_word_vartime(n, size), size);
    let Some(size) = sizes.find(|&size| symbol(size) != 1).filter(|&size| symbol(size) == -1) else {
        return Ok(false);
    };
    with_scratch([ring.len(); 2], |[q, magnitude]| {
        magnitude[0] = (size + 1) / 4;
        if size % 4 == 1 {
            ring.subtract_vartime(q, magnitude)
        } else {
            q[0] = magnitude[0]
        }
        match invert_vartime(out, q, n) {
            Err(Error::NotInvertible) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    })
}

/// `(a / b)`, for an odd `b`.
fn jacobi(mut a: u64, mut b: u64) -> i8 {
    let mut flips = 0;
    while a != 0 {
        let twos = a.trailing_zeros();
        a >>= twos;
        // Two is no square modulo 3 or 5 of 8, and reciprocity flips the sign if both are 3 modulo 4.
        flips ^= u64::from(twos) & (b >> 1 ^ b >> 2) ^ (a & b) >> 1;
        (a, b) = (b % a, a);
    }
    if b == 1 { 1 - 2 * (flips & 1) as i8 } else { 0 }
}
