//! Montgomery multiplication in plain Rust for moduli of one to eight words, with no loop left.
//!
//! The product and the multiple of `N` that clears its low half are added up together, one column at a
//! time. So the sum stays in three registers, and each word of the result is written once.

use super::montgomery::Montgomery;
use crate::kernel::words::{self, Column, each_column, mask};

/// For a modulus of `N` words.
struct Fixed<const N: usize>;

/// The routines for a modulus of so many words, if there are any.
pub fn routines(len: usize) -> Option<&'static dyn Montgomery> {
    const ALL: &[&dyn Montgomery] = match words::UNROLLS {
        true => &[
            &Fixed::<1>,
            &Fixed::<2>,
            &Fixed::<3>,
            &Fixed::<4>,
            &Fixed::<5>,
            &Fixed::<6>,
            &Fixed::<7>,
            &Fixed::<8>,
        ],
        false => &[],
    };
    ALL.get(len - 1).copied()
}

impl<const N: usize> Fixed<N> {
    /// `x y / R`, or for a `SQUARE`, which ignores `y`, `x x / R`.
    #[inline(always)]
    fn reduced_product<const SQUARE: bool>(x: &[u64], y: &[u64], constants: &[u64]) -> [u64; N] {
        let (inverse, x, y, n) = (constants[N], &x[..N], &y[..N], &constants[..N]);
        if N <= 2 {
            let [x, y, n] = [x, y, n].map(|number| std::array::from_fn(|i| number[i]));
            return short_product(x, y, n, inverse.wrapping_neg());
        }
        let (mut quotient, mut result, mut sum) = ([0; N], [0; N], Column::default());
        each_column!(k < 2 * N, {
            if SQUARE {
                sum.add_square(x, k)
            } else {
                sum.add_product(x, y, k)
            }
            for i in (k + 1).saturating_sub(N)..N.min(k) {
                sum.add(quotient[i], n[k - i]);
            }
            if let Some(word) = quotient.get_mut(k) {
                *word = sum.low().wrapping_mul(inverse);
                sum.add(*word, n[0]);
            }
            result[k % N] = sum.next();
        });
        // The sum is below `R + N`, so one subtraction brings it below `R`.
        let overflow = mask(sum.low());
        words::subtract_masked(&mut result, &std::array::from_fn::<_, N, _>(|i| n[i] & overflow), u64::MAX);
        result
    }
}

/// `x y / R` for one or two words, from `1/n mod 2^64`. Taking the multiple of `n` away, in place of adding
/// one, leaves no carry to wait for. The result is below `n` if either factor is.
#[inline(always)]
pub fn short_product<const N: usize>(x: [u64; N], y: [u64; N], n: [u64; N], inverse: u64) -> [u64; N] {
    let wide = |x: u64, y: u64| u128::from(x) * u128::from(y);
    let low = wide(x[0], y[0]);
    let quotient = (low as u64).wrapping_mul(inverse);
    if N == 1 {
        let (difference, borrow) = ((low >> 64) as u64).overflowing_sub((wide(quotient, n[0]) >> 64) as u64);
        return [difference.wrapping_add(n[0] & mask(borrow.into())); N];
    }
    let [x1, y1, n1] = [x, y, n].map(|number| number[N - 1]);
    let first = wide(x1, y[0]).wrapping_add(low >> 64);
    let second = wide(x[0], y1).wrapping_add(u128::from(first as u64));
    let high = wide(x1, y1).wrapping_add(first >> 64).wrapping_add(second >> 64);
    // The multiple of `n` that ends in a word, without that word.
    let multiple = |quotient: u64| wide(quotient, n1).wrapping_add(wide(quotient, n[0]) >> 64);
    let lower = multiple(quotient);
    let (word, borrow) = (second as u64).overflowing_sub(lower as u64);
    let both = multiple(word.wrapping_mul(inverse))
        .wrapping_add(((lower >> 64) as u64).wrapping_add(borrow.into()).into());
    let (difference, borrow) = high.overflowing_sub(both);
    let wanted = mask(borrow.into());
    let result = difference.wrapping_add(u128::from(n1 & wanted) << 64 | u128::from(n[0] & wanted));
    std::array::from_fn(|i| (result >> (64 * i)) as u64)
}

impl<const N: usize> Montgomery for Fixed<N> {
    #[inline(always)]
    fn padded(&self, _: usize) -> usize {
        N
    }

    #[inline(always)]
    fn square(&self, x: &mut [u64], constants: &[u64], _: &mut [u64]) {
        let square = Self::reduced_product::<true>(x, x, constants);
        x[..N].copy_from_slice(&square);
    }

    #[inline(always)]
    fn multiply(&self, x: &mut [u64], y: &[u64], constants: &[u64], _: &mut [u64]) {
        let product = Self::reduced_product::<false>(x, y, constants);
        x[..N].copy_from_slice(&product);
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: u64) {
        words::select(&mut x[..N], entries, index);
    }
}
