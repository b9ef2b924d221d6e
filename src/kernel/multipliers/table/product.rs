//! Products, column by column.
//!
//! A square is one side of the diagonal, doubled in the carry, and a multiplication is both sides.
//! Low columns take the side `i < j` and upper ones `i > j`. So all the vectors of a block run out
//! at the same row, and only the end at the diagonal is ragged.

use super::doubles::{Arithmetic, Carry, Cells, Doubles, Sum, cells};
use crate::kernel::multipliers::unroll::unroll;

/// Two numbers, and the word at which each starts.
#[derive(Clone, Copy)]
struct Operands<'a, W> {
    a: &'a [W],
    b: &'a [W],
    origin: usize,
}

impl<D: Doubles, const K: usize> Arithmetic<D, K> {
    /// Limbs of each number in a vector.
    const LIMBS: usize = D::LANES / K;
    const BLOCK: usize = D::REGISTERS.block;
    const PAD: usize = D::REGISTERS.pad();

    /// Writes the `2 n + 2` limbs of `a b` to `out`. The `scale` is 1, but for a `SQUARE`, in which `b`
    /// is `a`: there it is 2, or 4 for twice the square.
    ///
    /// # Safety
    ///
    /// `out` has the length of a product, and the operands are slots. `copies` is the rest of the
    /// temporary space.
    #[inline(always)]
    pub unsafe fn product<const SQUARE: bool>(
        &self,
        out: &Cells<D>,
        [a, b]: [&[D::Word]; 2],
        scale: D,
        copies: &mut [D::Word],
    ) {
        let (limbs, block, slot) = (self.geometry.n + 1, Self::BLOCK * Self::LIMBS, a.len());
        let (mut c, carry) = (0, &mut self.no_carry());
        // SAFETY: the caller's promise.
        unsafe {
            // Blocks read past both ends of a number, so they work on copies between zeros. The
            // hidden index keeps this from becoming a `memcpy`, whose wider loads would stall.
            let mut at = 0;
            while at < slot {
                self.radix.load(a, at).store(cells(copies), Self::PAD + at);
                if !SQUARE {
                    self.radix.load(b, at).store(cells(copies), 2 * Self::PAD + slot + at);
                }
                at = D::hide_index(at + D::LANES);
            }
            let (first, second) = (&copies[..slot + 2 * Self::PAD], &copies[slot + Self::PAD..]);
            let padded = Operands { a: first, b: if SQUARE { first } else { second }, origin: Self::PAD };
            // The first block need not wait for the copies, and so overlaps the end of the last fold.
            let mut operands = if slot >= Self::PAD { Operands { a, b, origin: 0 } } else { padded };
            while c + block / 2 < limbs {
                self.whole_block::<SQUARE, false>(out, operands, c, scale, carry);
                (c, operands) = (c + block, padded);
            }
            while c + (Self::BLOCK - 1) * Self::LIMBS < 2 * limbs {
                self.whole_block::<SQUARE, true>(out, padded, c, scale, carry);
                c += block;
            }
            match (2 * limbs).saturating_sub(c).div_ceil(Self::LIMBS) {
                0 => {}
                1 => self.block::<SQUARE, true, 1>(out, padded, c, scale, carry),
                2 => self.block::<SQUARE, true, 2>(out, padded, c, scale, carry),
                3 => self.block::<SQUARE, true, 3>(out, padded, c, scale, carry),
                _ if const { Self::BLOCK == 4 } => unreachable!(),
                4 => self.block::<SQUARE, true, 4>(out, padded, c, scale, carry),
                _ => self.block::<SQUARE, true, 5>(out, padded, c, scale, carry),
            }
        }
    }

    #[inline(always)]
    unsafe fn whole_block<const SQUARE: bool, const UPPER: bool>(
        &self,
        out: &Cells<D>,
        operands: Operands<D::Word>,
        c: usize,
        scale: D,
        carry: &mut Carry<D>,
    ) {
        // SAFETY: as for `product`.
        unsafe {
            match Self::BLOCK {
                4 => self.block::<SQUARE, UPPER, 4>(out, operands, c, scale, carry),
                _ => self.block::<SQUARE, UPPER, 6>(out, operands, c, scale, carry),
            }
        }
    }

    /// `WIDTH` vectors of the product, from the even column `c` up.
    ///
    /// A column has at most `n + 1` products, so it is `1.25 (n + 1) 2^w` with the `high` below. A
    /// square sums half of that in half-integers, which doubles to at most `2 * 2^w` more.
    #[inline(always)]
    unsafe fn block<const SQUARE: bool, const UPPER: bool, const WIDTH: usize>(
        &self,
        out: &Cells<D>,
        operands: Operands<D::Word>,
        c: usize,
        scale: D,
        carry: &mut Carry<D>,
    ) {
        let mut sums = [self.empty_sum(); WIDTH];
        // SAFETY: as for `product`.
        unsafe {
            self.side::<UPPER, WIDTH>(&mut sums, operands, c, if SQUARE { 0.5 } else { 1.0 });
            if !SQUARE {
                // If it saw the same column, the compiler would keep the first side's addresses on the stack.
                let (mirrored, c) = (Operands { a: operands.b, b: operands.a, ..operands }, D::hide_index(c));
                self.side::<UPPER, WIDTH>(&mut sums, mirrored, c, 0.0);
            }
            for (v, sum) in sums.into_iter().enumerate() {
                self.carry(carry, sum, self.bias, scale).store(out, c * K + D::LANES * v);
            }
        }
    }

    /// Adds the products `a[i] b[j]` on one side of the diagonal, and `diagonal` times those on it.
    #[inline(always)]
    unsafe fn side<const UPPER: bool, const WIDTH: usize>(
        &self,
        sums: &mut [Sum<D>; WIDTH],
        operands @ Operands { a, b, origin }: Operands<D::Word>,
        c: usize,
        diagonal: f64,
    ) {
        // SAFETY: as for `product`.
        unsafe {
            unroll!(STEP < WIDTH * Self::LIMBS / 2 => {
                self.ragged_row::<UPPER, WIDTH, STEP>(sums, operands, c, diagonal)
            });
            let mut rows =
                if UPPER { c / 2 + WIDTH * Self::LIMBS / 2..self.geometry.n + 1 } else { 0..c / 2 };
            while D::REGISTERS.two_rows && rows.start + 1 < rows.end {
                let (a, b) =
                    (D::skip(a, origin + rows.start * K), D::skip(b, origin + c * K - (rows.start + 1) * K));
                for turn in 0..2 {
                    let limb = self.radix.limb::<K>(a, turn * K);
                    for (v, sum) in sums.iter_mut().enumerate() {
                        D::add_product(sum, limb, limb.load(b, (1 - turn) * K + D::LANES * v));
                    }
                }
                rows.start += 2;
            }
            for i in rows {
                let limb = self.radix.limb::<K>(a, origin + i * K);
                for (v, sum) in sums.iter_mut().enumerate() {
                    D::add_product(sum, limb, limb.load(b, origin + c * K + D::LANES * v - i * K));
                }
            }
        }
    }

    /// One of the rows that meet the diagonal within the block. The emptiest come first.
    #[inline(always)]
    unsafe fn ragged_row<const UPPER: bool, const WIDTH: usize, const STEP: usize>(
        &self,
        sums: &mut [Sum<D>; WIDTH],
        Operands { a, b, origin }: Operands<D::Word>,
        c: usize,
        diagonal: f64,
    ) {
        let row = if UPPER { STEP } else { WIDTH * Self::LIMBS / 2 - 1 - STEP };
        // SAFETY: as for `product`.
        let limb = unsafe { self.radix.limb::<K>(a, origin + (c / 2 + row) * K) };
        // Rows overlap. If it could see that, the compiler would keep their vectors on the stack.
        let start = D::hide_index(origin + c / 2 * K + row).wrapping_sub(row + row * K);
        for (v, sum) in sums.iter_mut().enumerate() {
            // `j - i` in the vector's first limb.
            let above = (v * Self::LIMBS) as isize - 2 * row as isize;
            if if UPPER { above <= 0 } else { above > -(Self::LIMBS as isize) } {
                let weight = |lane: isize| match above + lane / K as isize {
                    0 => diagonal,
                    distance => f64::from((distance < 0) == UPPER),
                };
                let weights = limb.constant([weight(0), weight(1), weight(2), weight(3)]);
                // SAFETY: as for `product`.
                let limbs = unsafe {
                    match !UPPER && D::LANES * v < row * K {
                        // Its first lane, which has no weight, may lie before the number.
                        true => limb.load(b, start.wrapping_add(D::LANES * v + K)).up::<K>(limb),
                        false => limb.load(b, start.wrapping_add(D::LANES * v)),
                    }
                };
                D::add_product(sum, limb, limbs.mul(weights));
            }
        }
    }
}
