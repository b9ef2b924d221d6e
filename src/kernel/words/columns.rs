//! Products of short numbers, added up a column at a time.

use super::hide;

/// Whether products of short numbers are unrolled. Where a product of two words takes many instructions, that
/// gains nothing. Without optimisation, it takes more stack than the guard wipes.
pub const UNROLLS: bool = usize::BITS == 64 && !cfg!(unoptimised);

/// The sum of one column of a product, with the carry from the columns before it. It has three words.
#[derive(Default)]
pub struct Column {
    low: u128,
    top: u64,
}

impl Column {
    #[inline(always)]
    fn add_wide(&mut self, low: u128, top: u64) {
        let (low, carry) = self.low.overflowing_add(low);
        // In plain sight, the compiler saves the carries up and adds them later, which is slower.
        *self = Self { low, top: hide(self.top.wrapping_add(top).wrapping_add(carry.into())) };
    }

    /// Adds `x y`.
    #[inline(always)]
    pub fn add(&mut self, x: u64, y: u64) {
        self.add_wide(u128::from(x) * u128::from(y), 0);
    }

    /// Adds column `k` of the product of two numbers of one length.
    #[inline(always)]
    pub fn add_product(&mut self, x: &[u64], y: &[u64], k: usize) {
        for i in (k + 1).saturating_sub(x.len())..x.len().min(k + 1) {
            self.add(x[i], y[k - i]);
        }
    }

    /// Adds column `k` of a square. The products of different words come in pairs.
    #[inline(always)]
    pub fn add_square(&mut self, x: &[u64], k: usize) {
        let mut half = Self::default();
        for i in (k + 1).saturating_sub(x.len())..k.div_ceil(2) {
            half.add(x[i], x[k - i]);
        }
        self.add_wide(half.low << 1, half.top << 1 | (half.low >> 127) as u64);
        if k.is_multiple_of(2) {
            self.add(x[k / 2], x[k / 2]);
        }
    }

    #[inline(always)]
    pub fn low(&self) -> u64 {
        self.low as u64
    }

    /// Returns the lowest word, and keeps the rest as the carry into the next column.
    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        let word = self.low();
        *self = Self { low: self.low >> 64 | u128::from(self.top) << 64, top: 0 };
        word
    }
}

/// Repeats a block for each column below a constant of at most 16. The compiler unrolls the loops in a
/// column only once that is a constant.
macro_rules! each_column {
    ($k:ident < $end:expr, $body:block) => {
        each_column!($k < $end, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($k:ident < $end:expr, $body:block, $($column:literal)*) => {{
        const { assert!($end <= 16) };
        $(if const { $column < $end } {
            let $k: usize = $column;
            $body
        })*
    }};
}
pub(crate) use each_column;
