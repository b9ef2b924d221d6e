//! Inverses of public numbers, by Lehmer's form of Euclid's algorithm.
//!
//! From `(a, b) = (N, x)`, each step takes a multiple of one from the other, and both stay positive. The
//! cofactors keep `a = -u x` and `b = v x` modulo `N`, and `a v + b u = N`, so they never outgrow `N`.
//! The steps that take about 60 bits away are found in the leading words, and applied as one matrix.

use super::remainder_vartime;
use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, is_below_vartime, leading_bits, with_scratch};

/// `[[p, q], [r, s]]` takes `(a, b)` to `(p a - q b, s b - r a)`, and `(u, v)` to `(p u + q v, r u + s v)`.
type Matrix = [[u64; 2]; 2];

const IDENTITY: Matrix = [[1, 0], [0, 1]];

/// `out = 1 / value mod modulus`, for an odd or even modulus and a value of any length.
pub fn invert_vartime(out: &mut [u64], value: &[u64], modulus: &[u64]) -> Result<(), Error> {
    with_scratch([modulus.len(); 4], |[a, b, u, v]| {
        a.copy_from_slice(modulus);
        remainder_vartime(b, value, modulus)?;
        if words::trim_vartime(b).is_empty() {
            out.fill(0);
            return if modulus == [1] { Ok(()) } else { Err(Error::NotInvertible) };
        }
        v[0] = 1;
        let (mut len, mut used) = (modulus.len(), 1);
        let b_is_smaller = loop {
            len = words::trim_vartime(&a[..len]).len().max(words::trim_vartime(&b[..len]).len());
            let (a, b) = (&mut a[..len], &mut b[..len]);
            let matrix = if len == 1 { steps(a[0], b[0], 1) } else { leading_steps(a, b) };
            if matrix != IDENTITY {
                subtract(matrix, a, b);
                // A matrix adds at most a word and a bit.
                used = modulus.len().min(used + 2);
                add(matrix, &mut u[..used], &mut v[..used]);
            }
            if len == 1 || matrix == IDENTITY {
                let b_is_smaller = is_below_vartime(b, a);
                if len == 1 || !if b_is_smaller { divide(a, b, u, v)? } else { divide(b, a, v, u)? } {
                    break b_is_smaller;
                }
                used = modulus.len();
            }
            used = words::trim_vartime(&u[..used]).len().max(words::trim_vartime(&v[..used]).len());
        };
        // The smaller divides the larger, and so is the GCD.
        if words::trim_vartime(if b_is_smaller { b } else { a }) != [1] {
            return Err(Error::NotInvertible);
        }
        words::copy(out, if b_is_smaller { v } else { modulus });
        words::subtract_masked(out, if b_is_smaller { &[] } else { u }, u64::MAX);
        Ok(())
    })
}

/// One step on the whole numbers, for a quotient that the leading words cannot tell. It is not taken, and
/// the answer is no, if `smaller` divides `larger`.
fn divide(
    larger: &mut [u64],
    smaller: &[u64],
    its_cofactor: &mut [u64],
    other: &[u64],
) -> Result<bool, Error> {
    let smaller = words::trim_vartime(smaller);
    with_scratch([larger.len() + 1, other.len()], |[x, product]| {
        words::copy(x, larger);
        PublicDivisor::new_vartime(smaller).divide_vartime(x);
        let (remainder, quotient) = x.split_at(smaller.len());
        if words::trim_vartime(remainder).is_empty() {
            return Ok(false);
        }
        words::copy(larger, remainder);
        words::multiply(product, other, words::trim_vartime(quotient));
        words::add_masked(its_cofactor, product, u64::MAX);
        Ok(true)
    })
}

/// Euclid's steps on two words, for as long as both stay at least `floor`.
///
/// The entries of a column add up to at most `2^64 / floor`. Where the words lead longer numbers, what lies
/// below them changes a result by less than an entry. So with a floor from `2^32` up, those stay positive.
#[inline]
fn steps(mut a: u64, mut b: u64, floor: u64) -> Matrix {
    let [mut first, mut second] = IDENTITY;
    let step = |larger: &mut u64, smaller: u64, row: &mut [u64; 2], other: [u64; 2]| {
        let (quotient, remainder) = (*larger / smaller, *larger % smaller);
        (remainder >= floor)
            .then(|| (*larger, *row) = (remainder, [0, 1].map(|i| row[i] + quotient * other[i])))
    };
    if a.min(b) >= floor {
        while step(&mut a, b, &mut first, second).and_then(|()| step(&mut b, a, &mut second, first)).is_some()
        {
        }
    }
    [first, second]
}

/// Two rounds of [`steps`] on the leading 128 bits. They leave at least `(2^33 - 2^31) 2^32` of each, which
/// is more than any entry of their product, as those are then below `2^64`.
fn leading_steps(a: &[u64], b: &[u64]) -> Matrix {
    let shift = (a[a.len() - 1] | b[a.len() - 1]).leading_zeros();
    let (a, b) = (leading_bits(a, shift), leading_bits(b, shift));
    let first @ [[p, q], [r, s]] = steps((a >> 64) as u64, (b >> 64) as u64, 1 << 32);
    let difference =
        |p: u64, a: u128, q: u64, b: u128| a.wrapping_mul(p.into()).wrapping_sub(b.wrapping_mul(q.into()));
    let (a, b) = (difference(p, a, q, b), difference(s, b, r, a));
    let shift = 64 - (a | b).leading_zeros().min(32);
    let second = steps((a >> shift) as u64, (b >> shift) as u64, 1 << 33);
    second.map(|[x, y]| [0, 1].map(|i| x * first[0][i] + y * first[1][i]))
}

/// `factor x + carry + addend`, with the new carry left in place of the old.
#[inline(always)]
fn low_word(factor: u64, x: u64, addend: u64, carry: &mut u64) -> u64 {
    let sum = u128::from(factor) * u128::from(x) + u128::from(addend) + u128::from(*carry);
    *carry = (sum >> 64) as u64;
    sum as u64
}

/// Subtracting `q b` is adding `q (!b + 1)`.
fn subtract([[p, q], [r, s]]: Matrix, a: &mut [u64], b: &mut [u64]) {
    let [mut c0, mut c1, mut c2, mut c3] = [0, q, 0, r];
    for (a, b) in a.iter_mut().zip(b) {
        let new_a = low_word(q, !*b, low_word(p, *a, 0, &mut c0), &mut c1);
        (*a, *b) = (new_a, low_word(r, !*a, low_word(s, *b, 0, &mut c2), &mut c3));
    }
}

fn add([[p, q], [r, s]]: Matrix, u: &mut [u64], v: &mut [u64]) {
    let [mut c0, mut c1, mut c2, mut c3] = [0; 4];
    for (u, v) in u.iter_mut().zip(v) {
        let new_u = low_word(q, *v, low_word(p, *u, 0, &mut c0), &mut c1);
        (*u, *v) = (new_u, low_word(r, *u, low_word(s, *v, 0, &mut c2), &mut c3));
    }
}
