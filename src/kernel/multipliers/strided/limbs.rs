//! What the multipliers on 52-bit limbs share.
//!
//! Chunks have `52 V - 2` bits, so `B^V = 4 X`. A digit leaves as `digit / B^2 mod N`, two columns
//! higher, so the next digit does not wait for it. The last digit but one leaves by `1/B`, and the
//! last by a true Montgomery step. The last three each add under `4 N` to the result, and earlier
//! ones next to nothing. So operands below `13 N` give a result below `13 N` once `R >= 256 N`.

use super::lanes::{LIMB_MASK, Lanes};
use super::layout::Layout;

pub const FOLDS: usize = 2;
pub const SPARE_BITS: usize = 8;

pub fn layout<S: Lanes>(vectors: usize) -> Layout {
    Layout::new::<S>(vectors, 52, 2)
}

/// Whether `blocks` blocks, one for each chunk, leave every column below `2^64`.
///
/// In units of `B`: a column gets `4 V` halves of products and four times what the one `V` higher
/// gets, but a column and that partner get only `4 V + 4` halves between them. The two columns past
/// `2 V` get at most 3 and move down twice. A carry adds at most 1.
pub const fn cannot_overflow(vectors: usize, blocks: usize) -> bool {
    blocks * (4 * (4 * vectors + 4) + 16 * 3) + 2 <= 1 << 12
}

/// A limb of twice a chunk, without and with the bit that leaves the limb below.
#[inline(always)]
pub fn twice<S: Lanes>(limb: S, below: S) -> (S, S) {
    let alone = limb.add(limb).trim();
    (alone, alone.add(below.shr(51)))
}

/// The low 52 bits, and the carry.
#[inline(always)]
pub fn split<S: Lanes>(column: S) -> (S, S) {
    (column.and(column.splat(LIMB_MASK)), column.shr(52))
}

/// The carry out of a digit that a true Montgomery step rounds up to a multiple of `B`.
#[inline(always)]
pub fn rounded_carry<S: Lanes>(digit: S) -> S {
    digit.add(digit.splat(LIMB_MASK)).shr(52)
}

/// Turns columns into limbs, given the `carry` into the lowest. Each chunk hands its excess to the
/// next, where it ripples at most to the last limb. That stays below `2^50 + 2^12`, so its double
/// fits 52 bits.
#[inline(always)]
pub fn carry_into_limbs<S: Lanes>(x: &mut [S], columns: &[S], carry: S) {
    let last = x.len() - 1;
    let mut carry = columns[last].shr(50).up(carry);
    for (limb, column) in x[..last].iter_mut().zip(columns) {
        (*limb, carry) = split(column.add(carry));
    }
    x[last] = columns[last].and(carry.splat(LIMB_MASK >> 2)).add(carry);
}
