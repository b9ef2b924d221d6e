//! Constant-time long division for set-up and for entering and leaving a kernel.

use super::Words;
use super::arithmetic::{self as words, bits_at, hide};
use crate::error::Error;

/// The longest modulus.
pub const MAX_BITS: usize = 65_536;
/// Bits that one step of the division takes in.
const STEP: usize = 56;

/// A modulus `N`, with a reciprocal of its leading bits.
///
/// The remainders that the methods work on have [`Self::room`] words.
pub struct Divisor {
    /// The modulus, one word of zero, and `2^122 / top`, where `top` is the leading 60 bits of `N`,
    /// plus one. That reciprocal is as secret as those bits, so it too lies where it is wiped.
    words: Words,
    bits: usize,
}

/// [`bits_at`] for a position that may be negative: zeros lie below bit 0.
#[inline(always)]
fn bits_around(x: &[u64], at: isize) -> u64 {
    usize::try_from(at).map_or_else(|_| x[0] << at.unsigned_abs(), |at| bits_at(x, at))
}

/// `2^122 / top`, for a `top` above `2^59` and at most `2^60`. The divide instruction's time would depend on it.
///
/// Newton's steps start less than half short, square that share each time, and never overshoot. Their rounding
/// leaves the last one less than 3 short.
fn reciprocal(top: u64) -> u64 {
    let rest = |x: u64| (1u128 << 122).wrapping_sub(u128::from(x) * u128::from(top));
    let step = |x: u64| x.wrapping_add(((u128::from(x) * u128::from((rest(x) >> 58) as u64)) >> 64) as u64);
    let near = (0..6).fold(1 << 62, |x, _| step(x));
    (1..=2).fold(near, |x, k| {
        x.wrapping_add(1 ^ hide((rest(near) as u64).wrapping_sub(top.wrapping_mul(k))) >> 63)
    })
}

impl Divisor {
    pub fn new(modulus: &[u64]) -> Result<Self, Error> {
        let bits = words::modulus_bits(modulus);
        if bits > MAX_BITS {
            return Err(Error::ModulusTooLarge);
        }
        if bits == 0 {
            return Err(Error::ZeroModulus);
        }
        let room = bits.div_ceil(64) + 1;
        let mut words = Words::resized(modulus, room + 1)?;
        words[room] = reciprocal(bits_around(modulus, bits as isize - 60) + 1);
        Ok(Self { words, bits })
    }

    /// The modulus and one word of zero.
    fn padded(&self) -> &[u64] {
        &self.words[..self.room()]
    }

    /// The modulus, with no leading zero word.
    pub fn modulus(&self) -> &[u64] {
        &self.words[..self.room() - 1]
    }

    pub fn checksum(&self) -> u64 {
        super::combine([super::checksum(&self.words), self.bits as u64])
    }

    pub fn bits(&self) -> usize {
        self.bits
    }

    /// Words in a remainder: one more than in the modulus.
    pub fn room(&self) -> usize {
        self.words.len() - 1
    }

    /// `-1/N mod 2^64`, for an odd `N`.
    pub fn negated_inverse(&self) -> u64 {
        words::inverse(self.words[0]).wrapping_neg()
    }

    /// Replaces `x 2^shift + low`, which must be below `2^57 N`, by a congruent `x` below `2 N`.
    ///
    /// The quotient is never too large. It falls short by under 1/4 for `top`, 1/32 for the
    /// reciprocal, 1/8 for the bits of `x` left out, and 1 for rounding down.
    #[inline(always)]
    fn step(&self, x: &mut [u64], shift: usize, low: u64) {
        let from = self.bits as isize - 4;
        let leading = bits_around(x, from - shift as isize) | bits_around(&[low], from);
        let quotient = ((u128::from(leading) * u128::from(self.words[self.room()])) >> 66) as u64;
        // Subtracting `q N` is adding `q (!N + 1)`, which needs only one chain of carries.
        let (mut incoming, mut carry) = (low, quotient);
        for (word, &n) in x.iter_mut().zip(self.padded()) {
            let shifted = *word << shift | incoming;
            let total = u128::from(quotient) * u128::from(!n) + u128::from(shifted) + u128::from(carry);
            (incoming, *word, carry) = (*word >> 1 >> (63 - shift), total as u64, (total >> 64) as u64);
        }
    }

    /// Reduces `x < 2^57 N` fully.
    pub fn reduce(&self, x: &mut [u64]) {
        self.step(x, 0, 0);
        self.subtract_once(x);
    }

    /// Reduces `x < 2 N` fully.
    pub fn subtract_once(&self, x: &mut [u64]) {
        self.subtract(x, self.padded());
    }

    /// `x = value mod N`, for a value of any length.
    pub fn remainder(&self, x: &mut [u64], value: &[u64]) {
        self.remainder_of_bits(x, value, 64 * value.len());
    }

    /// The same for a value below `2^bits`.
    pub fn remainder_of_bits(&self, x: &mut [u64], value: &[u64], bits: usize) {
        // What lies above `unread` has no more bits than `N`, so it is below `2 N`.
        let mut unread = bits.saturating_sub(self.bits);
        words::shift_right(x, value, unread);
        while unread > 0 {
            let shift = unread.min(STEP);
            unread -= shift;
            self.step(x, shift, bits_at(value, unread) & ((1 << shift) - 1));
        }
        self.subtract_once(x);
    }

    /// `x = 2^exponent mod N`, for an exponent of at least `N`'s bit length.
    pub fn power_of_two(&self, x: &mut [u64], exponent: usize) {
        let start = self.bits - 1;
        x.fill(0);
        x[start / 64] = 1 << (start % 64);
        self.shift_left(x, exponent - start);
    }

    /// `x = x 2^bits mod N`, for `x < 2 N`.
    pub fn shift_left(&self, x: &mut [u64], bits: usize) {
        (0..bits).step_by(STEP).for_each(|done| self.step(x, (bits - done).min(STEP), 0));
        self.subtract_once(x);
    }

    /// `x = x / 2^shift mod N`, for an odd `N`, `x <= N` and a shift below 64.
    #[cfg(any(vectors, test))]
    pub fn halve(&self, x: &mut [u64], shift: usize) {
        let quotient = x[0].wrapping_mul(self.negated_inverse()) & ((1 << shift) - 1);
        words::add_multiple(x, self.padded(), quotient);
        (0..x.len()).for_each(|i| x[i] = bits_at(x, 64 * i + shift));
    }

    /// `x = x - y mod N`, for a difference from `-N` to below `N`.
    pub fn subtract(&self, x: &mut [u64], y: &[u64]) {
        let borrow = words::subtract_masked(x, y, u64::MAX);
        words::add_masked(x, self.padded(), words::mask(borrow));
    }
}

#[test]
fn the_reciprocal_is_exact() {
    let (mut rng, least) = (fastrand::Rng::with_seed(1), 1u64 << 59);
    for distance in (0..1000).chain((0..200_000).map(|i| rng.u64(..least) >> (i % 59))) {
        for top in [least + 1 + distance, 2 * least - distance] {
            assert_eq!(u128::from(reciprocal(top)), (1 << 122) / u128::from(top), "{top}");
        }
    }
}
