//! Reduction by the table, two rows to a multiplication.
//!
//! With `j = i + pairs`, Winograd's identity is
//! `h[i] T[i] + h[j] T[j] = (h[i] + T[j]) (h[j] + T[i]) - h[i] h[j] - T[i] T[j]`.
//! The sums start at minus the last terms, and the middle ones are the same in every column.

use super::doubles::{Arithmetic, Carry, Cells, Doubles, Sum};
use super::geometry::{Geometry, POWERS, START};

/// A fold in progress.
struct Fold<'a, D: Doubles> {
    out: &'a Cells<D>,
    limbs: &'a Cells<D>,
    table: &'a [D::Word],
    /// The sum of the terms `h[i] h[j]`.
    common: Sum<D>,
    carry: Carry<D>,
}

impl<D: Doubles, const K: usize> Arithmetic<D, K> {
    /// Reduces a product, which it overwrites, to a residue.
    ///
    /// # Safety
    ///
    /// The three have the lengths of a slot, a product and the table.
    #[inline(always)]
    pub unsafe fn reduce(&self, out: &Cells<D>, product: &Cells<D>, table: &[D::Word]) {
        for pass in (0..self.geometry.passes).rev() {
            let limbs = &product[pass * (2 * self.geometry.pairs - 1) * K..];
            // SAFETY: the caller's promise.
            unsafe { self.fold(if pass == 0 { out } else { limbs }, limbs, table) }
        }
    }

    /// Folds `n + 2 pairs` limbs into `n + 1`, perhaps in place. The sum is below
    /// `0.3 * 2^(w (n + 1))` in size, so the words that it stores past those limbs are zeros.
    #[inline(always)]
    pub unsafe fn fold(&self, out: &Cells<D>, limbs: &Cells<D>, table: &[D::Word]) {
        let fold = &mut Fold { out, limbs, table, common: self.empty_sum(), carry: self.no_carry() };
        let row = self.geometry.row;
        // SAFETY: as for `reduce`.
        unsafe {
            let mut at = self.fold_block::<true, 3>(fold, 0);
            while at < row {
                // It takes three sums to hide the latency of `high`.
                at = match (row - at) / D::LANES {
                    1 => self.fold_block::<false, 1>(fold, at),
                    2 => self.fold_block::<false, 2>(fold, at),
                    3 | 5 | 6 | 9 => self.fold_block::<false, 3>(fold, at),
                    _ => self.fold_block::<false, 4>(fold, at),
                };
            }
            if row == self.geometry.n * K {
                self.zero().up::<K>(fold.carry.high.mul_add(self.radix, fold.carry.excess)).store(out, row);
            }
        }
    }

    /// Folds into the `WIDTH` vectors from word `at` up, and returns their end.
    ///
    /// `high` moves by at most `3 pairs` products. In units of `2^w`, a column is at most `pairs`
    /// from the loop, `pairs` from the common terms, `pairs / 2` from the `high` below and 2 from the
    /// start, and `2 pairs <= n + 3`.
    #[inline(always)]
    unsafe fn fold_block<const FIRST: bool, const WIDTH: usize>(
        &self,
        fold: &mut Fold<D>,
        at: usize,
    ) -> usize {
        let (Geometry { n, row, pairs, .. }, any) = (self.geometry, self.radix);
        let (limbs, table, mut sums) = (fold.limbs, fold.table, [self.empty_sum(); WIDTH]);
        // SAFETY: as for `reduce`.
        unsafe {
            for (v, sum) in sums.iter_mut().enumerate() {
                let (low, start) = (any.load(limbs, at + D::LANES * v), START * row + at + D::LANES * v);
                let low =
                    if v == WIDTH - 1 && at + D::LANES * WIDTH == row { low.mul(self.keep) } else { low };
                *sum = Sum { high: any.load(table, start), low: low.add(any.load(table, start + row)) };
            }
            let (mut rows, mut power) = (0..pairs, POWERS * row + at);
            while D::REGISTERS.two_rows && rows.start + 1 < rows.end {
                let upper = [n, n + pairs].map(|first| D::skip(limbs, (first + rows.start) * K));
                for turn in 0..2 {
                    let h = [any.limb::<K>(upper[0], turn * K), any.limb::<K>(upper[1], turn * K)];
                    if FIRST {
                        D::add_cancelled(&mut fold.common, h[0], h[1]);
                    }
                    let t = [D::skip(table, power), D::skip(table, power + pairs * row)];
                    for (v, sum) in sums.iter_mut().enumerate() {
                        D::add_crossed(sum, h, [any.load(t[0], D::LANES * v), any.load(t[1], D::LANES * v)]);
                    }
                    power += row;
                }
                rows.start += 2;
            }
            for i in rows {
                let h = [any.limb::<K>(limbs, (n + i) * K), any.limb::<K>(limbs, (n + i + pairs) * K)];
                if FIRST {
                    D::add_cancelled(&mut fold.common, h[0], h[1]);
                }
                for (v, sum) in sums.iter_mut().enumerate() {
                    let first = (POWERS + i) * row + at + D::LANES * v;
                    D::add_crossed(sum, h, [any.load(table, first), any.load(table, first + pairs * row)]);
                }
            }
            for (v, sum) in sums.into_iter().enumerate() {
                let sum = Sum { high: sum.high, low: sum.low.sub(fold.common.low) };
                self.carry(&mut fold.carry, sum, fold.common.high, self.one())
                    .store(fold.out, at + D::LANES * v);
            }
        }
        at + D::LANES * WIDTH
    }
}
