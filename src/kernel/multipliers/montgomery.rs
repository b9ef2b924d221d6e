//! What the multipliers on whole 64-bit words share. They serve one modulus.

use super::{MAX_MODULI, Ring, Sizes, descriptor::Built};
use crate::kernel::words::{self, Divisor, Words, try_box};

/// Montgomery's products modulo an odd `N` that is padded with zeros to `n` words, with `R = 2^(64 n)`.
///
/// The routines keep nothing, so a single power can use them with no set-up. `constants` is the padded
/// modulus and then `-1/N mod 2^64`. An operand is a result, or has no more words than `N` and is padded too.
/// `temp` has at least `2 n` words. A result is below `R`, and below `x y / R + N`. No branch or address
/// depends on any of them.
pub trait Montgomery: Sync + 'static {
    /// `n`, for a modulus of so many words.
    fn padded(&self, len: usize) -> usize {
        len
    }

    /// The plain `out = x y`, or without a `y`, `x x`. Their length is one that [`Self::padded`] gives.
    fn product(&self, out: &mut [u64], x: &[u64], y: Option<&[u64]>) {
        let out = &mut out[..2 * x.len()];
        let Some(y) = y else { return words::square_by_rows(out, x, words::add_multiple) };
        out.fill(0);
        words::add_product(out, x, &y[..x.len()]);
    }

    /// The same with only the low half of `out` right.
    fn low_product(&self, out: &mut [u64], x: &[u64], y: &[u64]) {
        words::multiply(&mut out[..x.len()], x, y);
    }

    /// `x = product / R`
    fn reduce(&self, x: &mut [u64], constants: &[u64], product: &mut [u64]) {
        words::reduce_by_rows(x, constants, product);
    }

    /// `x = x x / R`
    fn square(&self, x: &mut [u64], constants: &[u64], temp: &mut [u64]) {
        self.product(temp, x, None);
        self.reduce(x, constants, temp);
    }

    /// `x = x y / R`
    fn multiply(&self, x: &mut [u64], y: &[u64], constants: &[u64], temp: &mut [u64]) {
        self.product(temp, x, Some(y));
        self.reduce(x, constants, temp);
    }

    /// The words in an entry of a table, for numbers of `n` words.
    fn slot(&self, n: usize) -> usize {
        n
    }

    /// As [`Ring::select`].
    fn select(&self, x: &mut [u64], entries: &[u64], index: u64) {
        words::select(x, entries, index);
    }

    /// A ring for this modulus. It knows the type of its routines, which spares each product an indirect call.
    fn ring(&'static self, modulus: &Divisor) -> Built {
        let modulus = modulus.modulus();
        let mut constants = Words::zeroed(self.padded(modulus.len()) + 1)?;
        words::set_up_montgomery(&mut constants, modulus);
        let is_padded = constants.len() > modulus.len() + 1;
        Ok(try_box(WholeWords { routines: self, constants, is_padded })?)
    }
}

/// Such routines with their constants.
struct WholeWords<M: ?Sized + 'static> {
    routines: &'static M,
    constants: Words,
    is_padded: bool,
}

impl<M: Montgomery + ?Sized> Ring for WholeWords<M> {
    fn sizes(&self) -> Sizes {
        let n = self.constants.len() - 1;
        Sizes { slot: self.routines.slot(n), temp: 2 * n, radix_bits: 64 * n, long_result: 0 }
    }

    /// The padded length decides the width of the blocks.
    fn variant(&self) -> usize {
        2 * (self.constants.len() - 1) + usize::from(self.is_padded)
    }

    fn constants(&self) -> &[u64] {
        &self.constants
    }

    fn pack(&self, x: &mut [u64], _: usize, value: &[u64]) {
        words::copy(x, value);
    }

    fn unpack(&self, x: &[u64], _: usize, out: &mut [u64]) {
        words::copy(out, x);
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        self.routines.square(x, &self.constants, temp);
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        self.routines.multiply(x, y, &self.constants, temp);
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        self.routines.select(x, entries, index[0]);
    }
}
