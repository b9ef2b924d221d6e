//! Inverses of public numbers, by Lehmer's form of Euclid's algorithm.
//!
//! From `(a, b) = (N, x)`, each step takes a multiple of one from the other, and both stay positive. The
//! cofactors keep `a = -u x` and `b = v x` modulo `N`, and `a v + b u = N`, so they never outgrow `N`.
//! The steps that take about 60 bits away are found in the leading words, and applied as one matrix.

use super::remainder_vartime;
use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, is_below_vartime, leading_bits, with_scratch};

/// `[[p, q], [r, s]]` takes `(a, b)` to `(p a - q b, s b - r a)`, and `(u, v)` to `(p u + q v, r u + s v)`.
/// No entry is above `2^63`, so two products and a carry fit 128 bits.
type Matrix = [[u64; 2]; 2];

const IDENTITY: Matrix = [[1, 0], [0, 1]];

/// `out = 1 / value mod modulus`, for an odd or even modulus and a value of any length.
pub fn invert_vartime(out: &mut [u64], value: &[u64], modulus: &[u64]) -> Result<(), Error> {
    if let &[n] = modulus {
        out[0] = invert_word(words::remainder_by_word_vartime(value, n), n).ok_or(Error::NotInvertible)?;
        return Ok(());
    }
    with_scratch([modulus.len(); 4], |[a, b, u, v]| {
        a.copy_from_slice(modulus);
        remainder_vartime(b, value, modulus)?;
        if words::trim_vartime(b).is_empty() {
            return Err(Error::NotInvertible);
        }
        v[0] = 1;
        let (mut len, mut used) = (modulus.len(), 1);
        let b_is_smaller = loop {
            len = words::trim_vartime(&a[..len]).len().max(words::trim_vartime(&b[..len]).len());
            let (a, b) = (&mut a[..len], &mut b[..len]);
            let matrix = if len == 1 { steps(a[0], b[0], 1) } else { leading_steps(a, b) };
            if matrix != IDENTITY {
                subtract(matrix, a, b);
                // A matrix adds at most a word.
                used = modulus.len().min(used + 1);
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

/// For an `x` below `n`. One matrix holds all the steps, and its second column is the cofactors.
fn invert_word(x: u64, n: u64) -> Option<u64> {
    let [[p, u], [r, v]] = steps(n, x, 1);
    let is_one = |a: u128, b: u128| a == b + 1;
    if is_one(times(v, x), times(r, n)) {
        Some(v)
    } else {
        is_one(times(p, n), times(u, x)).then(|| (n - u) % n)
    }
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

/// Euclid's steps on two words, for as long as both stay at least `floor`. So the last is never taken, and no
/// entry reaches `2^63`.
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
/// is more than any entry of their product, as those are at most `2^32 2^31`.
fn leading_steps(a: &[u64], b: &[u64]) -> Matrix {
    let shift = (a[a.len() - 1] | b[a.len() - 1]).leading_zeros();
    let (a, b) = (leading_bits(a, shift), leading_bits(b, shift));
    let [[p, q], [r, s]] = steps((a >> 64) as u64, (b >> 64) as u64, 1 << 32);
    let difference =
        |p: u64, a: u128, q: u64, b: u128| a.wrapping_mul(p.into()).wrapping_sub(b.wrapping_mul(q.into()));
    let (a, b) = (difference(p, a, q, b), difference(s, b, r, a));
    let shift = 64 - (a | b).leading_zeros().min(32);
    let [[w, x], [y, z]] = steps((a >> shift) as u64, (b >> shift) as u64, 1 << 33);
    [[w * p + x * r, w * q + x * s], [y * p + z * r, y * q + z * s]]
}

#[inline(always)]
fn times(a: u64, b: u64) -> u128 {
    u128::from(a) * u128::from(b)
}

fn subtract([[p, q], [r, s]]: Matrix, a: &mut [u64], b: &mut [u64]) {
    let (mut first, mut second) = (0, 0);
    for (a, b) in a.iter_mut().zip(b) {
        first = (first >> 64) + (times(p, *a) as i128 - times(q, *b) as i128);
        second = (second >> 64) + (times(s, *b) as i128 - times(r, *a) as i128);
        (*a, *b) = (first as u64, second as u64);
    }
}

fn add([[p, q], [r, s]]: Matrix, u: &mut [u64], v: &mut [u64]) {
    let (mut first, mut second) = (0, 0);
    for (u, v) in u.iter_mut().zip(v) {
        first = (first >> 64) + (times(p, *u) + times(q, *v));
        second = (second >> 64) + (times(r, *u) + times(s, *v));
        (*u, *v) = (first as u64, second as u64);
    }
}
