//! Where each limb of a number lies in the vectors.
//!
//! A number is cut into `L` *chunks* of `V` limbs. Lane `l` holds chunk `l`, and vector `v` holds
//! limb `v` of every chunk. With `B = 2^limb_bits` and `X = 2^chunk_bits`, limb `(l, v)` weighs
//! `X^l B^v`, and the Montgomery radix is `R = X^L`. So moving a number by one limb renames the
//! vectors and shuffles only one, and a square can skip whole vectors below its diagonal.
//!
//! A lane is one word for each modulus, side by side.

use super::lanes::Lanes;
use crate::kernel::words::bits::{Cutter, Joiner};

#[derive(Clone, Copy)]
pub struct Layout {
    pub moduli: usize,
    pub chunks: usize,
    pub vectors: usize,
    pub limb_bits: usize,
    pub chunk_bits: usize,
}

impl Layout {
    /// Chunks that fall `slack` bits short of their limbs: room for a last carry.
    pub const fn new<S: Lanes>(vectors: usize, limb_bits: usize, slack: usize) -> Self {
        Self {
            moduli: S::MODULI,
            chunks: S::CHUNKS,
            vectors,
            limb_bits,
            chunk_bits: vectors * limb_bits - slack,
        }
    }

    pub fn vector_len(self) -> usize {
        self.moduli * self.chunks
    }

    pub fn slot_len(self) -> usize {
        self.vectors * self.vector_len()
    }

    pub fn radix_bits(self) -> usize {
        self.chunks * self.chunk_bits
    }

    /// The word of a slot that holds limb `v` of chunk `l` for modulus `k`.
    pub fn position(self, k: usize, l: usize, v: usize) -> usize {
        v * self.vector_len() + l * self.moduli + k
    }

    /// Visits the position and the width of each of modulus `k`'s limbs, lowest first.
    #[inline(always)]
    fn for_each_limb(self, k: usize, mut visit: impl FnMut(usize, usize)) {
        let last = self.vectors - 1;
        for l in 0..self.chunks {
            (0..last).for_each(|v| visit(self.position(k, l, v), self.limb_bits));
            visit(self.position(k, l, last), self.chunk_bits - last * self.limb_bits);
        }
    }

    pub fn pack(self, x: &mut [u64], k: usize, value: &[u64]) {
        let mut value = Cutter::new(value);
        self.for_each_limb(k, |position, width| x[position] = value.take(width));
    }

    /// Writes the low words of the number, whose limbs may exceed their widths.
    pub fn unpack(self, x: &[u64], k: usize, out: &mut [u64]) {
        let mut out = Joiner::new(out);
        self.for_each_limb(k, |position, width| out.push(x[position] as i64, width));
        out.finish();
    }
}
