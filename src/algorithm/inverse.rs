//! Inverses in constant time, by Bernstein and Yang's *safegcd*.
//!
//! A *step* takes an odd `f` and any `g` to a pair with the same GCD, and looks at the low bits alone.
//! So 62 steps are found in single words, and then applied to the whole numbers as one matrix. From
//! `(f, g) = (N, x)`, the same matrices keep `d x = f` and `e x = g` modulo `N`. At the end `g` is
//! zero, and `f` is the GCD or its negative.
//!
//! The numbers here are signed *limbs*: 62 bits in each word, with the sign in the last.

use crate::error::Error;
use crate::kernel::words::{self, hide};
use crate::kernel::{Divisor, Guard, Moduli, Words, declassify};

const LIMB_BITS: usize = 62;
const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;

/// The rows that give the new `f` and `g` from the old, times two for each step. The magnitudes in a
/// row add up to at most that power of two.
type Matrix = [[i64; 2]; 2];

/// `out = 1 / value` modulo one modulus. Whether there is an inverse shows, and nothing else.
pub fn invert(guard: &Guard, modulus: &Moduli, out: &mut [u64], value: &[u64]) -> Result<(), Error> {
    let modulus = &modulus.divisors()[0];
    if declassify(modulus.modulus()[0] & 1) == 1 {
        invert_modulo_odd(guard, modulus, out, value)
    } else {
        invert_modulo_power_of_two(modulus.bits() - 1, out, value)
    }
}

fn invert_modulo_odd(guard: &Guard, modulus: &Divisor, out: &mut [u64], value: &[u64]) -> Result<(), Error> {
    // Its helpers stand in for a multiplier.
    guard.reach_with(1024);
    let len = modulus.bits() / LIMB_BITS + 1;
    let (mut limbs, mut plain) = (Words::zeroed(5 * len)?, Words::zeroed(modulus.room())?);
    let mut numbers = limbs.chunks_mut(len);
    let [n, f, g, d, e] = std::array::from_fn(|_| numbers.next().expect("there are five"));
    modulus.remainder(&mut plain, value);
    to_limbs(n, modulus.modulus());
    to_limbs(g, &plain);
    f.copy_from_slice(n);
    e[0] = 1;

    let mut balance = -1;
    for _ in 0..most_steps(modulus.bits()).div_ceil(LIMB_BITS) {
        let matrix = steps(f[0], g[0], &mut balance);
        let multiples = multiples(matrix, d, e, modulus.negated_inverse());
        apply(matrix, f, g, |_| [0; 2]);
        apply(matrix, d, e, |i| multiples.map(|multiple| product(multiple, n[i])));
    }

    let sign = sign_mask(f) | 1;
    to_words(&mut plain, f.iter().map(|&f| product(sign, f)));
    if declassify(words::are_equal(&plain, &[1])) == 0 {
        return Err(Error::NotInvertible);
    }
    to_words(&mut plain, d.iter().zip(&*n).map(|(&d, &n)| product(sign, d) + product(2, n)));
    modulus.reduce(&mut plain);
    words::copy(out, &plain);
    Ok(())
}

fn invert_modulo_power_of_two(exponent: usize, out: &mut [u64], value: &[u64]) -> Result<(), Error> {
    if declassify(words::word(value, 0) & 1) == 0 {
        return Err(Error::NotInvertible);
    }
    // A word at a time, add the multiple of the value that clears a word of -1.
    let (negated_inverse, len) = (words::inverse(value[0]).wrapping_neg(), exponent / 64 + 1);
    let (value, mut sum) = (Words::resized(value, len)?, Words::zeroed(len)?);
    sum.fill(u64::MAX);
    for i in 0..len {
        let multiple = sum[i].wrapping_mul(negated_inverse);
        words::add_multiple(&mut sum[i..], &value, multiple);
        sum[i] = multiple;
    }
    sum[len - 1] &= (1 << (exponent % 64)) - 1;
    words::copy(out, &sum);
    Ok(())
}

/// The proven bound for `0 <= g <= f <= 2^bits`, in the variant whose `delta` starts at a half.
fn most_steps(bits: usize) -> usize {
    ((45_907 * bits as u64 + 30_179) / 19_929) as usize
}

/// The matrix of 62 steps. `balance` is the paper's `-delta - 1/2`.
fn steps(mut f: u64, mut g: u64, balance: &mut i64) -> Matrix {
    let [a, b] = [(); 2].map(|()| {
        // Each row is one word, `u + 2^32 v`. After 31 steps, both are above `-2^31` and at most `2^31`.
        let (mut f_row, mut g_row) = (1u64, 1u64 << 32);
        for _ in 0..LIMB_BITS / 2 {
            // An odd `g` takes away `f` and replaces it if the balance is negative, and else adds it.
            let (negative, odd) = (hide((*balance >> 63) as u64), words::mask(g & 1));
            let swap = negative & odd;
            let step = |f: u64, g: u64| {
                (f ^ (f ^ g) & swap, g.wrapping_add((f ^ negative).wrapping_sub(negative) & odd))
            };
            ((f, g), (f_row, g_row)) = (step(f, g), step(f_row, g_row));
            (g, f_row, *balance) = (g >> 1, f_row << 1, (*balance ^ swap as i64) - 1);
        }
        [f_row, g_row].map(|row| {
            const OFFSET: i64 = (1 << 31) - 1;
            let row = row.wrapping_add((OFFSET << 32 | OFFSET) as u64);
            [row & 0xffff_ffff, row >> 32].map(|half| half as i64 - OFFSET)
        })
    });
    b.map(|[u, v]| [0, 1].map(|column| u * a[0][column] + v * a[1][column]))
}

/// For each row, the multiple of `N` that makes its sum divisible by `2^62`, and keeps the quotient
/// in `(-2 N, N)` where `d` and `e` are.
///
/// Adding `N` to each that is negative brings both within `N` of zero, and so the sum within
/// `2^62 N`. Clearing its low bits takes away less than `2^62 N`.
fn multiples(matrix: Matrix, d: &[u64], e: &[u64], negated_inverse: u64) -> [i64; 2] {
    matrix.map(|[u, v]| {
        let lift = (u & sign_mask(d)) + (v & sign_mask(e));
        let low = (product(u, d[0]) + product(v, e[0])) as u64;
        lift - ((lift as u64).wrapping_sub(low.wrapping_mul(negated_inverse)) & LIMB_MASK) as i64
    })
}

/// `(x, y) = (matrix (x, y) + addend) / 2^62`, where `addend` gives one limb's share.
#[inline(always)]
fn apply(matrix: Matrix, x: &mut [u64], y: &mut [u64], addend: impl Fn(usize) -> [i128; 2]) {
    let (y, mut sums) = (&mut y[..x.len()], [0; 2]);
    for i in 0..x.len() {
        let addend = addend(i);
        for (row, [u, v]) in matrix.into_iter().enumerate() {
            sums[row] = (sums[row] >> LIMB_BITS) + product(u, x[i]) + product(v, y[i]) + addend[row];
        }
        if i > 0 {
            [x[i - 1], y[i - 1]] = sums.map(|sum| sum as u64 & LIMB_MASK);
        }
    }
    [x[x.len() - 1], y[y.len() - 1]] = sums.map(|sum| (sum >> LIMB_BITS) as u64);
}

#[inline(always)]
fn product(factor: i64, limb: u64) -> i128 {
    i128::from(factor) * i128::from(limb as i64)
}

/// All ones for a negative number, else zero.
fn sign_mask(limbs: &[u64]) -> i64 {
    words::mask(limbs[limbs.len() - 1] >> 63) as i64
}

fn to_limbs(limbs: &mut [u64], value: &[u64]) {
    (0..).step_by(LIMB_BITS).zip(limbs).for_each(|(at, limb)| *limb = words::bits_at(value, at) & LIMB_MASK);
}

/// Writes a number that is not negative, from limbs that may be negative or too long.
fn to_words(out: &mut [u64], limbs: impl Iterator<Item = i128>) {
    out.fill(0);
    let mut sum = 0;
    for (at, limb) in (0..).step_by(LIMB_BITS).zip(limbs.chain([0])) {
        sum = (sum >> LIMB_BITS) + limb;
        let bits = u128::from(sum as u64 & LIMB_MASK) << (at % 64);
        out.iter_mut().skip(at / 64).zip([bits, bits >> 64]).for_each(|(word, bits)| *word |= bits as u64);
    }
}
