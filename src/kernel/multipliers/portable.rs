//! Word-by-word Montgomery multiplication in plain Rust: any CPU, one modulus of any length.
//!
//! With `n` words in the modulus, `R = 2^(64 n)`. Operands and results are below `R`.

use super::{Kernel, MAX_MODULI, Multiplier, Ring, Sizes, Tuning};
use crate::error::Error;
use crate::kernel::words::{self, Divisor, Words, add_multiple, mask, try_box};

pub static PORTABLE: Multiplier = Multiplier {
    name: "portable",
    kernel: Kernel::Portable,
    needs: &[],
    holds: |shape| shape.count == 1,
    suits: |_, _, _| true,
    pays: |_| true,
    stands_in: true,
    floating_point: false,
    tuning: Tuning::SCALAR,
    build: |moduli| Ok(try_box(Portable::new(&moduli[0])?)?),
};

pub struct Portable {
    /// The modulus, then `-1/N mod 2^64`.
    constants: Words,
}

impl Portable {
    pub fn new(modulus: &Divisor) -> Result<Self, Error> {
        let mut constants = Words::resized(modulus.modulus(), modulus.room())?;
        constants[modulus.room() - 1] = modulus.negated_inverse();
        Ok(Self { constants })
    }

    /// `x = product / R`. That is below `R + N`, so one subtraction brings it below `R`.
    fn reduce(&self, x: &mut [u64], product: &mut [u64]) {
        let (n, inverse) = (&self.constants[..x.len()], self.constants[x.len()]);
        let mut overflow = 0;
        for i in 0..n.len() {
            let quotient = product[i].wrapping_mul(inverse);
            let carry = add_multiple(&mut product[i..], n, quotient);
            let top = u128::from(product[i + n.len()]) + u128::from(carry) + u128::from(overflow);
            (product[i + n.len()], overflow) = (top as u64, (top >> 64) as u64);
        }
        x.copy_from_slice(&product[n.len()..]);
        words::subtract_masked(x, n, mask(overflow));
    }
}

impl Ring for Portable {
    fn sizes(&self) -> Sizes {
        let len = self.constants.len() - 1;
        Sizes { slot: len, temp: 2 * len, radix_bits: 64 * len, long_result: 0 }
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

    fn square(&self, x: &mut [u64], product: &mut [u64]) {
        // The products above the diagonal, then twice those plus the diagonal.
        product.fill(0);
        for (i, &word) in x.iter().enumerate() {
            product[i + x.len()] = add_multiple(&mut product[2 * i + 1..], &x[i + 1..], word);
        }
        let mut carry = 0;
        for (pair, &word) in product.as_chunks_mut::<2>().0.iter_mut().zip(x.iter()) {
            let square = u128::from(word) * u128::from(word);
            for (column, half) in pair.iter_mut().zip([square as u64, (square >> 64) as u64]) {
                let total = 2 * u128::from(*column) + u128::from(half) + carry;
                (*column, carry) = (total as u64, total >> 64);
            }
        }
        self.reduce(x, product);
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], product: &mut [u64]) {
        product.fill(0);
        words::add_product(product, x, y);
        self.reduce(x, product);
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        words::select(x, entries, index[0]);
    }
}
