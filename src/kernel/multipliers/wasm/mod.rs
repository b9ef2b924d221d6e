//! Montgomery multiplication for WebAssembly: one modulus of any length, on SIMD128's dot product
//! of 16-bit lanes. WebAssembly has no wide multiply, and on x86 this is one instruction for eight
//! products, where the 32-bit vector multiply takes three for two.
//!
//! A number is `n` signed limbs in radix `2^14`, and `R = 2^(14 n)` is at least `16 * 2^bits`.
//! Three half products follow one another, none with a chain of carries:
//!
//! 1. `t = x y mod R`
//! 2. `q = -t / N mod R`
//! 3. the high half of `x y + q N`
//!
//! Karatsuba's method could shorten only `x y`, and does not pay below about 15,000 bits.
//!
//! # Bounds
//!
//! Limbs are at most `L = 11,500` in magnitude, and those of constants at most `2^13`. Then a chunk
//! of 16 products fits in 32 bits, as `16 L^2 < 2^31`.
//!
//! A new limb is at most `2^13`, plus a carry. A product adds to that carry `2^-28` of a column,
//! and 1 for each chunk: under `0.556 n + 8` for `x y`, and under `0.414 n + 8` for a product with a
//! constant. With `n <= 4688`, steps 1 and 2 stay within `L`. So does step 3 up to [`SHORT`]
//! limbs; past that it stays within 12,800, and an exact pass of carries follows.
//!
//! Limbs within `L` make `|q| < 0.71 R`. Operands are below `2^bits` in magnitude, so a result is
//! below `N / 8 + 0.71 N`. It may be negative.
//!
//! Limbs within 12,800 stand for less than `0.79 R`. So where columns add up to within `R / 16` of
//! `k R`, the carry out of them is exactly `k`. That has two uses. Nothing is carried out of a
//! result. And the low half of `t + q N`, a multiple of `R`, gives its carry from its top eight
//! columns alone, since the others add up to less than `R / 2^80`.

mod columns;
mod lanes;
mod scan;
#[cfg(test)]
mod tests;

use super::{Kernel, MAX_MODULI, Multiplier, Ring, Sizes, portable::PORTABLE};
use crate::error::Error;
use crate::kernel::words::bits::{Cutter, Joiner};
use crate::kernel::words::{Divisor, Words, add_multiple, try_box};
use columns::{Carry, Columns, Pairs, Rows, pairs_len, spread};
use lanes::Lanes;
pub use scan::select;

pub static WASM: Multiplier = Multiplier {
    name: "wasm",
    kernel: Kernel::Wasm,
    build: |moduli| Ok(try_box(Wasm::new(&moduli[0])?)?),
    ..PORTABLE
};

const LIMB_BITS: u32 = 14;
const BLOCK_BITS: usize = 8 * LIMB_BITS as usize;
/// The most limbs at which a result needs no further carries.
const SHORT: usize = 3072;

/// The limbs of one vector, which take two words.
type Block = [i16; 8];

fn blocks(words: &[u64]) -> &[Block] {
    // SAFETY: the same bytes, as integers of a smaller alignment.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len() / 2) }
}

fn blocks_mut(words: &mut [u64]) -> &mut [Block] {
    // SAFETY: as in `blocks`.
    unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len() / 2) }
}

/// Carries exactly, modulo `R`, which leaves every limb from `-2^13` to below `2^13`.
fn balance(x: &mut [Block]) {
    x.as_flattened_mut().iter_mut().fold(0, |carry, limb| {
        let value = i32::from(*limb) + carry;
        let carry = (value + (1 << (LIMB_BITS - 1))) >> LIMB_BITS;
        *limb = (value - (carry << LIMB_BITS)) as i16;
        carry
    });
}

/// `x = value mod R`
fn split(x: &mut [Block], value: &[u64]) {
    let mut value = Cutter::new(value);
    x.as_flattened_mut().fill_with(|| value.take(LIMB_BITS as usize) as i16);
    balance(x);
}

pub struct Wasm {
    /// Blocks in a number.
    len: usize,
    /// The pairs of `N`, then those of `-1/N mod R`.
    constants: Words,
}

impl Wasm {
    pub fn new(modulus: &Divisor) -> Result<Self, Error> {
        let len = (modulus.bits() + 4).div_ceil(BLOCK_BITS);
        let words = (len * BLOCK_BITS).div_ceil(64);

        // Each word of the inverse clears one word of `1 + inverse N`, and takes its place.
        let (n, mut inverse) = (Words::resized(modulus.modulus(), words)?, Words::resized(&[1], words)?);
        for i in 0..words {
            let word = inverse[i].wrapping_mul(modulus.negated_inverse());
            add_multiple(&mut inverse[i..], &n, word);
            inverse[i] = word;
        }

        let (mut constants, mut limbs) = (Words::zeroed(4 * pairs_len(len))?, Words::zeroed(2 * len)?);
        for (pairs, value) in blocks_mut(&mut constants).chunks_mut(pairs_len(len)).zip([n, inverse]) {
            split(blocks_mut(&mut limbs), &value);
            spread(pairs, blocks(&limbs));
        }
        Ok(Self { len, constants })
    }

    /// `x = x y / R`, or `x x / R` with no `y`.
    #[inline(always)]
    fn montgomery(&self, x: &mut [Block], y: Option<&[Block]>, temp: &mut [Block]) {
        let len = self.len;
        let (modulus, inverse) = blocks(&self.constants).split_at(pairs_len(len));
        let (pairs, temp) = temp.split_at_mut(pairs_len(len));
        let (rows, temp) = temp.split_at_mut(len + 1);
        let (t, q) = temp.split_at_mut(len + 1);
        let (x, q) = (&mut x[..len], &mut q[..len + 1]);

        rows[0] = [0; 8];
        rows[1..].copy_from_slice(x);
        let (rows, pairs) = (Rows(rows), spread(pairs, y.unwrap_or(x)));

        let mut low = Carry::zero();
        for block in 0..len {
            t[block + 1] = low.limbs(first_product(rows, pairs, block, y.is_none()));
        }

        let mut carry = Carry::zero();
        for block in 0..len {
            let mut sum = Columns::zero();
            sum.add_product(Rows(t), Pairs(inverse), block);
            q[block + 1] = carry.limbs(sum);
        }

        let (mut carry, mut top) = (Carry::zero(), Columns::zero());
        top.add_chunk(Lanes::from_limbs(&t[len]).widen());
        top.add_product(Rows(q), Pairs(modulus), len - 1);
        carry.limbs(top);
        carry = carry.join(low);
        for (block, out) in (len..).zip(x.iter_mut()) {
            let mut sum = first_product(rows, pairs, block, y.is_none());
            sum.add_product(Rows(q), Pairs(modulus), block);
            *out = carry.limbs(sum);
        }
        if 8 * len > SHORT {
            balance(x);
        }
    }
}

/// Columns `8 block` and up of `x y`.
#[inline(always)]
fn first_product(x: Rows, y: Pairs, block: usize, is_square: bool) -> Columns {
    if is_square {
        return Columns::of_square(x, y, block);
    }
    let mut sum = Columns::zero();
    sum.add_product(x, y, block);
    sum
}

impl Ring for Wasm {
    fn sizes(&self) -> Sizes {
        let temp = pairs_len(self.len) + 3 * (self.len + 1);
        Sizes { slot: 2 * self.len, temp: 2 * temp, radix_bits: self.len * BLOCK_BITS, long_result: 0 }
    }

    fn constants(&self) -> &[u64] {
        &self.constants
    }

    fn pack(&self, x: &mut [u64], _: usize, value: &[u64]) {
        split(blocks_mut(x), value);
    }

    /// Adds `N`, which makes the value positive.
    fn unpack(&self, x: &[u64], _: usize, out: &mut [u64]) {
        let modulus = blocks(&self.constants)[4..].as_flattened().iter().step_by(2);
        let mut out = Joiner::new(out);
        for (&limb, &n) in blocks(x).as_flattened().iter().zip(modulus) {
            out.push(i64::from(limb) + i64::from(n), LIMB_BITS as usize);
        }
        out.finish();
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        self.montgomery(blocks_mut(x), None, blocks_mut(temp));
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        self.montgomery(blocks_mut(x), Some(blocks(y)), blocks_mut(temp));
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        select(x, entries, [index[0]; 2]);
    }
}
