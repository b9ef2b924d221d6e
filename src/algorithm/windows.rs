//! A public exponent, cut into windows that begin and end with a set bit.

use crate::kernel::words;

/// An odd `digit`, worth `digit 2^at` of an exponent.
#[derive(Clone, Copy)]
struct Window {
    at: usize,
    digit: usize,
}

/// The windows of an exponent, from the top.
pub struct Windows<'a> {
    exponent: &'a [u64],
    width: usize,
    cost: usize,
    next: Option<Window>,
}

impl<'a> Windows<'a> {
    pub fn new_vartime(exponent: &'a [u64]) -> Self {
        Self::up_to(6, exponent)
    }

    /// Windows of at most `widest` bits.
    #[inline]
    pub fn up_to(widest: usize, exponent: &'a [u64]) -> Self {
        let bits = words::bit_length_vartime(exponent);
        // The table costs `2^(width - 1)` multiplications, and saves some of one for each set bit.
        let ones: usize = exponent.iter().map(|word| word.count_ones() as usize).sum();
        let (mut width, mut cost) = (1, ones);
        for wider in (2..=widest).take_while(|wider| 1 << wider < ones) {
            (cost, width) = (cost, width).min(((1 << (wider - 1)) + bits / (wider + 1), wider));
        }
        let mut windows = Self { exponent, width, cost, next: None };
        windows.next = windows.first_below(bits);
        windows
    }

    /// About how many multiplications it takes, beside the squarings.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// How many odd powers the digits call for.
    pub fn entries(&self) -> usize {
        1 << (self.width - 1)
    }

    /// Where the next window ends.
    pub fn next_at(&self) -> Option<usize> {
        self.next.map(|window| window.at)
    }

    /// The digit of the window that ends at bit `at`, if the next one does.
    #[inline]
    pub fn take_at(&mut self, at: usize) -> Option<usize> {
        let window = self.next.filter(|window| window.at == at)?;
        self.next = self.first_below(at);
        Some(window.digit)
    }

    #[inline]
    fn first_below(&self, mut end: usize) -> Option<Window> {
        loop {
            let top = end.checked_sub(1)?;
            let below = self.exponent[top / 64] << (63 - top % 64);
            if below != 0 {
                end -= below.leading_zeros() as usize;
                break;
            }
            end = top / 64 * 64;
        }
        let start = end.saturating_sub(self.width);
        let digit = words::bits_at(self.exponent, start) as usize & ((1 << (end - start)) - 1);
        Some(Window { at: start + digit.trailing_zeros() as usize, digit: digit >> digit.trailing_zeros() })
    }
}
