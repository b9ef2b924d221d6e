//! Reading one entry of a table by reading them all.

use super::lanes::Lanes;
use super::{Block, blocks, blocks_mut};
use crate::kernel::words::{hide, is_zero};

/// The scan of `Ring::select` for slots of whole vectors, with an index for each word of a vector.
pub fn select(x: &mut [u64], entries: &[u64], index: [u64; 2]) {
    // Positions have 32 bits, so a longer index must not wrap around to one.
    let index = index.map(hide).map(|index| index as i32 | (is_zero(index >> 32) as i32 - 1));
    let (x, entries, index) = (blocks_mut(x), blocks(entries), Lanes::halves(index));
    // With `ones` hidden, the compiler cannot tell that `wanted` is a mask, and so cannot branch on it.
    let ones = Lanes::splat(hide(u64::MAX) as i32);
    let mut at = 0;
    // Eight vectors fill the registers, and even shares leave no narrow one at the end.
    while at < x.len() {
        at += match x.len() - at {
            8 | 15.. => scan::<8>(x, entries, at, index, ones),
            7 | 13 | 14 => scan::<7>(x, entries, at, index, ones),
            6 | 11 | 12 => scan::<6>(x, entries, at, index, ones),
            5 | 9 | 10 => scan::<5>(x, entries, at, index, ones),
            4 => scan::<4>(x, entries, at, index, ones),
            3 => scan::<3>(x, entries, at, index, ones),
            2 => scan::<2>(x, entries, at, index, ones),
            _ => scan::<1>(x, entries, at, index, ones),
        };
    }
}

/// Scans the `WIDTH` vectors from `at` up, and returns that width.
#[inline(always)]
fn scan<const WIDTH: usize>(
    x: &mut [Block],
    entries: &[Block],
    at: usize,
    index: Lanes,
    ones: Lanes,
) -> usize {
    let (len, share) = (x.len(), x[at..].first_chunk_mut::<WIDTH>().expect("the slot has them"));
    let mut merged = share.each_ref().map(Lanes::from_limbs);
    let (mut left, mut rest) = (index, entries);
    while let Some((entry, later)) = rest.split_at_checked(len) {
        // SAFETY: an entry is as long as `x`.
        let entry = unsafe { &*entry.as_ptr().add(at).cast::<[Block; WIDTH]>() };
        let wanted = left.zeros().and(ones);
        for (merged, limbs) in merged.iter_mut().zip(entry) {
            *merged = merged.or(Lanes::from_limbs(limbs).and(wanted));
        }
        (left, rest) = (left.wrapping_add(ones), later);
    }
    *share = merged.map(Lanes::limbs);
    WIDTH
}
