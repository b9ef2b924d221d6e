//! Reading one entry of a table by reading them all.

use super::lanes::Lanes;
use super::{Block, blocks, blocks_mut};
use crate::kernel::words::is_zero;

/// The scan of `Ring::select` for slots of whole vectors, with an index for each word of a vector.
pub fn select(x: &mut [u64], entries: &[u64], index: [u64; 2]) {
    // Positions have 32 bits, so a longer index must not wrap around to one.
    let index = index.map(|index| index as i32 | (is_zero(index >> 32) as i32 - 1));
    let (x, entries, index) = (blocks_mut(x), blocks(entries), Lanes::halves(index));
    let mut at = 0;
    // Eight vectors fill the registers, and even shares leave no narrow one at the end.
    while at < x.len() {
        at += match x.len() - at {
            8 | 15.. => scan::<8>(x, entries, at, index),
            7 | 13 | 14 => scan::<7>(x, entries, at, index),
            6 | 11 | 12 => scan::<6>(x, entries, at, index),
            5 | 9 | 10 => scan::<5>(x, entries, at, index),
            4 => scan::<4>(x, entries, at, index),
            3 => scan::<3>(x, entries, at, index),
            2 => scan::<2>(x, entries, at, index),
            _ => scan::<1>(x, entries, at, index),
        };
    }
}

/// Scans the `WIDTH` vectors from `at` up, and returns that width.
#[inline(always)]
fn scan<const WIDTH: usize>(x: &mut [Block], entries: &[Block], at: usize, index: Lanes) -> usize {
    let (len, share) = (x.len(), x[at..].first_chunk_mut::<WIDTH>().expect("the slot has them"));
    let mut merged = share.each_ref().map(Lanes::from_limbs);
    // With `ones` hidden, the compiler cannot tell that `wanted` is a mask, and so cannot branch on it.
    let [mut left, step, ones] = std::hint::black_box([index, Lanes::splat(-1), Lanes::splat(-1)]);
    for entry in entries.chunks_exact(len) {
        // SAFETY: an entry is as long as `x`.
        let entry = unsafe { &*entry.as_ptr().add(at).cast::<[Block; WIDTH]>() };
        let wanted = left.zeros().and(ones);
        for (merged, limbs) in merged.iter_mut().zip(entry) {
            *merged = merged.or(Lanes::from_limbs(limbs).and(wanted));
        }
        left = left.wrapping_add(step);
    }
    *share = merged.map(Lanes::limbs);
    WIDTH
}
