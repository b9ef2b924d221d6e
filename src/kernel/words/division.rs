//! Long division of public numbers, a word of the quotient at a time.

use super::{add_row, subtract_masked};

/// A divisor with a reciprocal of its leading 128 bits, after Möller and Granlund. That gives each word
/// of a quotient without a divide instruction, and very rarely one too large.
#[derive(Clone, Copy)]
pub struct PublicDivisor<'a> {
    words: &'a [u64],
    /// The leading zeros of its top word.
    shift: u32,
    top: u128,
    /// `(2^192 - 1) / top - 2^64`
    reciprocal: u64,
}

/// The top 64 bits of `(2^64 high + low) << shift`.
#[inline(always)]
fn shifted(high: u64, low: u64, shift: u32) -> u64 {
    (pair(high, low) << (shift % 64) >> 64) as u64
}

#[inline(always)]
fn pair(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// Word `i` from the top, or zero.
#[inline(always)]
fn from_top(x: &[u64], i: usize) -> u64 {
    super::word(x, x.len().wrapping_sub(i + 1))
}

/// The top 128 bits of `x << shift`, which has as many words as `x`.
#[inline(always)]
pub fn leading_bits(x: &[u64], shift: u32) -> u128 {
    let [a, b, c] = [0, 1, 2].map(|i| from_top(x, i));
    pair(shifted(a, b, shift), shifted(b, c, shift))
}

impl<'a> PublicDivisor<'a> {
    /// The top word is not zero.
    #[inline]
    pub fn new_vartime(words: &'a [u64]) -> Self {
        let shift = from_top(words, 0).leading_zeros();
        let top = leading_bits(words, shift);
        let (high, low) = ((top >> 64) as u64, top as u64);
        // The reciprocal of the high word alone is at most four too large.
        let mut reciprocal = (pair(!high, u64::MAX) / u128::from(high)) as u64;
        let times = |word: u64| u128::from(reciprocal) * u128::from(word);
        // What `(2^64 + reciprocal) top` has above its low word, less `2^128`.
        let (mut below, above) = (times(low) as u64, times(high) + (times(low) >> 64));
        let mut excess = above.wrapping_add(top) as i128;
        while excess >= 0 {
            let borrow;
            (below, borrow) = below.overflowing_sub(low);
            (excess, reciprocal) = (excess - i128::from(high) - i128::from(borrow), reciprocal - 1);
        }
        Self { words, shift, top, reciprocal }
    }

    pub fn words(&self) -> &'a [u64] {
        self.words
    }

    /// `(2^64 upper + lowest) / top`, or the largest word if that is less.
    #[inline(always)]
    fn quotient(&self, upper: u128, lowest: u64) -> u64 {
        if upper >= self.top {
            return u64::MAX;
        }
        let estimate = (u128::from(self.reciprocal) * (upper >> 64)).wrapping_add(upper);
        let quotient = ((estimate >> 64) as u64).wrapping_add(1);
        let rest = pair(upper as u64, lowest)
            .wrapping_sub(self.top.wrapping_mul(estimate >> 64))
            .wrapping_sub(self.top);
        // The first correction is as likely as not, and the second is rare.
        let is_over = (rest >> 64) as u64 >= estimate as u64;
        let rest = rest.wrapping_add(std::hint::select_unpredictable(is_over, self.top, 0));
        quotient.wrapping_sub(is_over.into()).wrapping_add((rest >= self.top).into())
    }

    /// Leaves the remainder in as many low words of `x` as the divisor has, and the quotient above them.
    /// The top word of `x` is zero, or else its leading words are below the divisor.
    pub fn divide_vartime(&self, x: &mut [u64]) {
        let len = self.words.len();
        // Adding to the complement of a number subtracts from it, and rows that add are the fastest.
        x.iter_mut().for_each(|word| *word = !*word);
        for at in (0..x.len().saturating_sub(len)).rev() {
            let window = &mut x[at..=at + len];
            let [a, b, c, d] = [0, 1, 2, 3].map(|i| len.checked_sub(i).map_or(0, |i| !window[i]));
            let upper = pair(shifted(a, b, self.shift), shifted(b, c, self.shift));
            let mut quotient = self.quotient(upper, shifted(c, d, self.shift));
            if quotient != 0 && add_row(window, self.words, quotient) > a {
                subtract_masked(window, self.words, u64::MAX);
                quotient -= 1;
            }
            window[len] = quotient;
        }
        x.iter_mut().take(len).for_each(|word| *word = !*word);
    }
}

/// `x mod divisor`, by the divide instruction.
#[inline]
pub fn remainder_by_word_vartime(x: &[u64], divisor: u64) -> u64 {
    x.iter().rfold(0, |rest, &word| (pair(rest, word) % u128::from(divisor)) as u64)
}
