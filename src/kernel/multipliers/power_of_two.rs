//! Multiplication modulo a power of two, which needs no Montgomery form: `R = 1`.

use super::{MAX_MODULI, Ring, Sizes};
use crate::kernel::words;

/// Works modulo `2^(64 n)` for whole words, and drops the surplus bits on unpacking.
pub struct PowerOfTwo {
    pub exponent: usize,
}

impl Ring for PowerOfTwo {
    fn sizes(&self) -> Sizes {
        let len = self.exponent.div_ceil(64);
        Sizes { slot: len, temp: len, radix_bits: 0, long_result: 0 }
    }

    fn constants(&self) -> &[u64] {
        &[]
    }

    fn pack(&self, x: &mut [u64], _: usize, value: &[u64]) {
        words::copy(x, value);
    }

    fn unpack(&self, x: &[u64], _: usize, out: &mut [u64]) {
        words::copy(out, x);
        out[self.exponent / 64] &= (1 << (self.exponent % 64)) - 1;
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        words::low_product(x, None, temp);
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        words::low_product(x, Some(y), temp);
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        words::select(x, entries, index[0]);
    }
}
