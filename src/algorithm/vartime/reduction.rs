//! Montgomery's reduction of long public numbers, by two products that each cost less than a whole one.
//!
//! With `B = 2^64`, a half product gives the `q` for which `q N` has the same `n` low words as the number.
//! Only its other words are wanted then, and those follow from `q N` modulo `B^m - 1`, for any `m >= n`.

use super::products::{difference, low_product, pass_on, product_vartime};
use crate::kernel::Montgomery;
use crate::kernel::words::{self, add_masked, copy, subtract_masked};

/// A shorter product is not worth splitting.
const SPLIT: usize = 24;

pub struct LongReduction<'a> {
    routines: &'static dyn Montgomery,
    /// `N`, in `m` words.
    modulus: &'a [u64],
    /// `1 / N mod B^n`
    inverse: &'a [u64],
    temp: &'a mut [u64],
}

impl<'a> LongReduction<'a> {
    /// Whether it beats a reduction by rows, for so many words and so many products. A length that halves
    /// evenly gains sooner.
    pub fn pays(len: usize, products: usize) -> bool {
        products >= 8 && len >= if len.is_multiple_of(32) { 96 } else { 160 }
    }

    /// `m` is the least length from `len` up whose halves need no padding.
    fn cycle(routines: &dyn Montgomery, len: usize) -> usize {
        2 * routines.padded(len.div_ceil(2))
    }

    /// The words that it needs: the inverse, the modulus, `q`, `q N`, and five times `m` for their product.
    pub fn room(routines: &dyn Montgomery, len: usize) -> usize {
        len + 8 * Self::cycle(routines, len)
    }

    /// The modulus is odd and padded, and the room is zeros.
    pub fn new(routines: &'static dyn Montgomery, n: &[u64], room: &'a mut [u64]) -> Self {
        let (inverse, room) = room.split_at_mut(n.len());
        let (modulus, temp) = room.split_at_mut(Self::cycle(routines, n.len()));
        copy(modulus, n);
        // The multiple of `N` that takes -1 to 0, a word at a time.
        let (rest, factor) = (&mut temp[..n.len()], words::inverse(n[0]).wrapping_neg());
        rest.fill(u64::MAX);
        for (i, word) in inverse.iter_mut().enumerate() {
            *word = rest[i].wrapping_mul(factor);
            words::add_row(&mut rest[i..], n, *word);
        }
        Self { routines, modulus, inverse, temp }
    }

    /// As [`Montgomery::reduce`].
    pub fn reduce_vartime(&mut self, x: &mut [u64], product: &[u64]) {
        let (low, high) = product.split_at(x.len());
        let (quotient, temp) = self.temp.split_at_mut(self.modulus.len());
        copy(quotient, low);
        low_product(self.routines, &mut quotient[..x.len()], Some(self.inverse), temp);

        let (multiple, temp) = temp.split_at_mut(self.modulus.len());
        cyclic_product(self.routines, multiple, quotient, self.modulus, temp);
        add_around(multiple, 0, low, true);
        // All ones are another form of zero. The high words of `q N` are below `N`, so they never are that.
        if multiple.iter().all(|&word| word == u64::MAX) {
            multiple.fill(0);
        }
        // What is left is the high words times `B^n`, and a rotation divides by that.
        multiple.rotate_left(x.len());
        x.copy_from_slice(high);
        if subtract_masked(x, multiple, u64::MAX) == 1 {
            add_masked(x, self.modulus, u64::MAX);
        }
    }
}

/// Adds `y B^at` to `x`, or takes it away, modulo `B^m - 1`. A carry out of the top enters at the bottom.
fn add_around(x: &mut [u64], at: usize, y: &[u64], is_negative: bool) {
    let carry = if is_negative { subtract_masked } else { add_masked }(&mut x[at..], y, u64::MAX);
    let step = if is_negative { u64::overflowing_sub } else { u64::overflowing_add };
    pass_on(pass_on(carry, &mut x[at + y.len()..], step), x, step);
}

/// `out = x mod B^m - 1`, for an `x` of `2 m` words.
fn wrap(out: &mut [u64], x: &[u64]) {
    let (low, high) = x.split_at(out.len());
    out.copy_from_slice(low);
    add_around(out, 0, high, false);
}

/// `out = x y mod B^m - 1`, where each has `m` words. `temp` has five times as many.
fn cyclic_product(routines: &dyn Montgomery, out: &mut [u64], x: &[u64], y: &[u64], temp: &mut [u64]) {
    let (len, half) = (x.len(), x.len() / 2);
    if len < SPLIT || 2 * routines.padded(half) != len {
        let (whole, temp) = temp.split_at_mut(2 * len);
        product_vartime(routines, whole, x, Some(y), temp);
        return wrap(out, whole);
    }
    // The product is `s` modulo `B^half - 1`.
    let (a, temp) = temp.split_at_mut(half);
    let (b, temp) = temp.split_at_mut(half);
    wrap(a, x);
    wrap(b, y);
    cyclic_product(routines, &mut out[..half], a, b, temp);

    // It is `t` modulo `B^half + 1`, where a number is worth its low half less its high half.
    let (whole, temp) = temp.split_at_mut(len);
    let is_negative = difference(a, x) != difference(b, y);
    product_vartime(routines, whole, a, Some(b), temp);
    let (is_negative, t) = (is_negative != difference(a, whole), a);

    // Twice the product is then `(s + t) + (s - t) B^half`, and halving is a rotation by one bit.
    whole[..half].copy_from_slice(&out[..half]);
    whole[half..].copy_from_slice(&out[..half]);
    add_around(whole, 0, t, is_negative);
    add_around(whole, half, t, !is_negative);
    words::shift_right(out, whole, 1);
    out[len - 1] |= whole[0] << 63;
}
