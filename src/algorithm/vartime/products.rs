//! Whole and half products of long public numbers, from shorter ones.

use crate::kernel::words::{self, add_masked, copy, subtract_masked};
use crate::kernel::{Montgomery, routines};

/// From these lengths in words, Karatsuba's three products of half the length beat one.
pub const LONG_SQUARE: usize = 56;
pub const LONG_PRODUCT: usize = 36;

/// [`Montgomery::product`] by Karatsuba's method. `out` has just twice the length, and `temp` four times.
pub fn product_vartime(
    routines: &dyn Montgomery,
    out: &mut [u64],
    x: &[u64],
    y: Option<&[u64]>,
    temp: &mut [u64],
) {
    if x.len() < if y.is_some() { LONG_PRODUCT } else { LONG_SQUARE } {
        return routines.product(out, x, y);
    }
    // The middle term is the sum of the outer two, less `(x0 - x1) (y0 - y1)`.
    let half = routines.padded(x.len().div_ceil(2));
    let ((cross, temp), (low, high)) = (temp.split_at_mut(2 * half), out.split_at_mut(2 * half));
    let (dx, dy) = low.split_at_mut(half);
    let x_is_negative = difference(dx, x);
    let is_negative = y.is_some_and(|y| difference(dy, y) != x_is_negative);
    product_vartime(routines, cross, dx, y.map(|_| &*dy), temp);
    product_vartime(routines, low, &x[..half], y.map(|y| &y[..half]), temp);
    product_vartime(routines, high, &x[half..], y.map(|y| &y[half..]), temp);

    let middle = &mut temp[..=2 * half];
    copy(middle, high);
    middle[2 * half] = add_masked(middle, low, u64::MAX);
    if is_negative {
        middle[2 * half] += add_masked(middle, cross, u64::MAX);
    } else {
        middle[2 * half] -= subtract_masked(middle, cross, u64::MAX);
    }
    let carry = add_masked(&mut out[half..], middle, u64::MAX);
    pass_on(carry, &mut out[half + middle.len()..], u64::overflowing_add);
}

/// Adds a carry, or takes away a borrow, as far up as it reaches. Returns what leaves the top.
pub fn pass_on(mut carry: u64, x: &mut [u64], step: impl Fn(u64, u64) -> (u64, bool)) -> u64 {
    for word in x {
        if carry == 0 {
            break;
        }
        let (result, overflows) = step(*word, 1);
        (*word, carry) = (result, overflows.into());
    }
    carry
}

/// Writes the size of the low half of `x` less its high half. Returns whether that is negative.
pub fn difference(out: &mut [u64], x: &[u64]) -> bool {
    let (low, high) = x.split_at(out.len());
    let is_negative = words::is_below_vartime(low, high);
    let (larger, smaller) = if is_negative { (high, low) } else { (low, high) };
    copy(out, larger);
    let borrow = subtract_masked(out, smaller, u64::MAX);
    pass_on(borrow, &mut out[smaller.len()..], u64::overflowing_sub);
    is_negative
}

/// Up to so many words, a half product is one piece. Longer ones have routines that serve many lengths.
const SHORT_HALF: usize = 16;

/// Products modulo a power of two.
#[derive(Clone, Copy)]
pub struct LowProducts(Option<&'static dyn Montgomery>);

impl LowProducts {
    /// For numbers of up to so many words.
    pub fn new(len: usize) -> Self {
        Self((len > SHORT_HALF).then(|| routines(len)))
    }

    /// The length at which it works on a number of so many words.
    pub fn padded(self, len: usize) -> usize {
        self.0.filter(|_| len > SHORT_HALF).map_or(len, |routines| routines.padded(len))
    }

    /// As [`words::low_product`], at such a length. `temp` has four times that.
    #[inline]
    pub fn product_vartime(self, x: &mut [u64], y: Option<&[u64]>, temp: &mut [u64]) {
        match self.0.filter(|_| x.len() > SHORT_HALF) {
            Some(routines) => low_product(routines, x, y, temp),
            None => words::low_product(x, y, temp),
        }
    }
}

/// [`LowProducts::product_vartime`] for more than [`SHORT_HALF`] words.
pub fn low_product(routines: &dyn Montgomery, x: &mut [u64], y: Option<&[u64]>, temp: &mut [u64]) {
    let len = x.len();
    if let Some(y) = y.filter(|_| len < 2 * LONG_PRODUCT) {
        routines.low_product(temp, x, y);
        return x.copy_from_slice(&temp[..len]);
    }
    // A whole product of the low halves, and the low halves of the two that lie above it.
    let half = routines.padded(len.div_ceil(2));
    let (whole, temp) = temp.split_at_mut(2 * half);
    let (low, high) = x.split_at(half);
    product_vartime(routines, whole, low, y.map(|y| &y[..half]), temp);
    let (first, second) = temp.split_at_mut(2 * high.len());
    routines.low_product(first, high, &y.unwrap_or(low)[..high.len()]);
    let second = y.map_or(&*first, |y| {
        routines.low_product(second, &y[half..], &low[..high.len()]);
        second
    });
    x[..half].copy_from_slice(&whole[..half]);
    let mut sum = 0;
    for (((word, &a), &b), &c) in x[half..].iter_mut().zip(&whole[half..]).zip(&*first).zip(second) {
        sum = (sum >> 64) + u128::from(a) + u128::from(b) + u128::from(c);
        *word = sum as u64;
    }
}
