//! Reading one entry of a table by reading them all.

use super::lanes::Lanes;
use crate::kernel::{multipliers::MAX_MODULI, words::hide};

/// The scan of `Ring::select`, a few vectors of every entry at a time.
#[inline(always)]
pub fn select<S: Lanes>(x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
    let any = S::first();
    let (x, entries) = (any.view_mut(x), any.view(entries));
    any.enable(
        #[inline(always)]
        || {
            // Word by word, as they were just stored: one wider load would wait for the last square.
            let (index, mut at) = (x[0].splat_each(&index.map(hide)), 0);
            while at < x.len() {
                at += match x.len() - at {
                    6 | 11 | 12 => block::<S, 6>(x, entries, at, index),
                    10.. => block::<S, 10>(x, entries, at, index),
                    8.. => block::<S, 8>(x, entries, at, index),
                    5.. => block::<S, 5>(x, entries, at, index),
                    4 => block::<S, 4>(x, entries, at, index),
                    3 => block::<S, 3>(x, entries, at, index),
                    2 => block::<S, 2>(x, entries, at, index),
                    _ => block::<S, 1>(x, entries, at, index),
                };
            }
        },
    );
}

/// Scans the `WIDTH` vectors from `at` up, and returns that width.
#[inline(always)]
fn block<S: Lanes, const WIDTH: usize>(x: &mut [S], entries: &[S], at: usize, index: S) -> usize {
    let mut merged: [S; WIDTH] = x[at..][..WIDTH].try_into().expect("the length is WIDTH");
    let (mut position, mut rest) = (index.splat(0), entries);
    while let Some((entry, later)) = rest.split_at_checked(x.len()) {
        let wanted = index.equals(position);
        for (merged, &vector) in merged.iter_mut().zip(&entry[at..][..WIDTH]) {
            *merged = merged.or_and(wanted, vector);
        }
        (position, rest) = (position.add(index.splat(1)), later);
    }
    x[at..][..WIDTH].copy_from_slice(&merged);
    WIDTH
}
