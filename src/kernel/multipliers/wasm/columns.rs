//! Eight neighbouring columns of a product at a time, and the carries between them.
//!
//! One factor is read as *rows*, which are its limbs. The other is spread into *pairs*: pair `j` is
//! limbs `j` and `j - 1`. The dot product of rows `i` and `i + 1` with pair `j` belongs to column
//! `i + j`, so one instruction makes eight products for four columns.

use super::lanes::Lanes;
use super::{Block, LIMB_BITS};

/// A number's limbs, after one spare block. For a square, that must be zeros.
#[derive(Clone, Copy)]
pub struct Rows<'a>(pub &'a [Block]);

/// A number's pairs, as [`spread`] writes them.
#[derive(Clone, Copy)]
pub struct Pairs<'a>(pub &'a [Block]);

/// Blocks that hold the pairs of a number of `len` blocks: from pair -16 to pair `8 len + 15`.
pub const fn pairs_len(len: usize) -> usize {
    2 * (len + 4)
}

#[inline(always)]
pub fn spread<'a>(out: &'a mut [Block], x: &[Block]) -> Pairs<'a> {
    let (zero, pairs) = (Lanes::splat(0), &mut out.as_chunks_mut::<2>().0[..x.len() + 4]);
    let mut below = zero;
    for (pairs, limbs) in pairs[2..].iter_mut().zip(x) {
        let limbs = Lanes::from_limbs(limbs);
        (*pairs, below) = (limbs.pairs(below).map(Lanes::limbs), limbs);
    }
    pairs[x.len() + 2] = zero.pairs(below).map(Lanes::limbs);
    (pairs[0], pairs[1], pairs[x.len() + 3]) = Default::default();
    Pairs(out)
}

/// A row, and the pair that takes it to the first of the eight columns.
#[derive(Clone, Copy)]
struct Cursor {
    row: *const i16,
    /// Sixteen pairs early, because a load instruction can add an offset but not subtract one.
    pair: *const i16,
}

impl Cursor {
    #[inline(always)]
    fn new(x: Rows, y: Pairs, block: usize, row: isize) -> Self {
        Self {
            row: x.0.as_ptr().cast::<i16>().wrapping_offset(8 + row),
            pair: y.0.as_ptr().cast::<i16>().wrapping_offset(2 * (8 * block as isize - row)),
        }
    }

    #[inline(always)]
    fn skip(self, rows: usize) -> Self {
        Self { row: self.row.wrapping_add(rows), pair: self.pair.wrapping_sub(2 * rows) }
    }

    /// Rows `row` and `row + 1` from here, and the pairs that take them to each half of the columns.
    ///
    /// # Safety
    ///
    /// Those rows and pairs must be stored, and the cursor's own pair must not be negative.
    #[inline(always)]
    unsafe fn factors(self, row: usize) -> (Lanes, [Lanes; 2]) {
        // SAFETY: the caller's promise.
        unsafe {
            let rows = Lanes::splat(self.row.add(row).cast::<i32>().read_unaligned());
            (rows, [self.pairs(16 - row), self.pairs(20 - row)])
        }
    }

    #[inline(always)]
    unsafe fn pairs(self, at: usize) -> Lanes {
        // SAFETY: the caller's promise.
        unsafe { Lanes::load(self.pair.add(2 * at)) }
    }

    /// The products of eight rows from `FIRST`. Only plain constants become offsets in the loads.
    #[inline(always)]
    unsafe fn tile<const FIRST: usize>(self) -> [Lanes; 2] {
        // SAFETY: the caller's promise, as for `factors`.
        let all = unsafe {
            [self.factors(FIRST), self.factors(FIRST + 2), self.factors(FIRST + 4), self.factors(FIRST + 6)]
        };
        [0, 1].map(|half| {
            let [a, b, c, d] = all.map(|(rows, pairs)| rows.dot(pairs[half]));
            a.add(b).add(c).add(d)
        })
    }
}

/// Eight sums that outgrow 32 bits. They arrive in *chunks* of at most 16 products, which do not.
#[derive(Clone, Copy)]
pub struct Columns {
    /// The sum of the chunks, modulo `2^32`.
    wrapped: [Lanes; 2],
    /// The sum of the chunks, each without its low 14 bits.
    high: [Lanes; 2],
}

impl Columns {
    #[inline(always)]
    pub fn zero() -> Self {
        Self { wrapped: [Lanes::splat(0); 2], high: [Lanes::splat(0); 2] }
    }

    #[inline(always)]
    pub fn add_chunk(&mut self, chunk: [Lanes; 2]) {
        self.wrapped = [0, 1].map(|half| self.wrapped[half].wrapping_add(chunk[half]));
        self.high = [0, 1].map(|half| self.high[half].add(chunk[half].shift_right(LIMB_BITS)));
    }

    #[inline(always)]
    unsafe fn add_tiles(&mut self, mut at: Cursor, mut count: usize) {
        // A branch between the tiles keeps compilers from mixing them, which would spill registers.
        while count > 0 {
            // SAFETY: the caller's promise, for `count` tiles.
            let first = unsafe { at.tile::<0>() };
            if count == 1 {
                return self.add_chunk(first);
            }
            // SAFETY: as above.
            let second = unsafe { at.tile::<8>() };
            self.add_chunk([0, 1].map(|half| first[half].add(second[half])));
            (at, count) = (at.skip(16), count - 2);
        }
    }

    /// Adds columns `8 block` and up of `x y`.
    #[inline(always)]
    pub fn add_product(&mut self, x: Rows, y: Pairs, block: usize) {
        let len = x.0.len() - 1;
        assert!(y.0.len() == pairs_len(len) && block < 2 * len);
        let (first, end) = (block.saturating_sub(len), len.min(block + 1));
        // SAFETY: the rows are `x`'s own, and the pairs run from -6 to `8 len + 7` at most.
        unsafe { self.add_tiles(Cursor::new(x, y, block, 8 * first as isize), end - first) }
    }

    /// Columns `8 block` and up of the square of a number that is given in both forms.
    #[inline(always)]
    pub fn of_square(x: Rows, y: Pairs, block: usize) -> Self {
        let len = x.0.len() - 1;
        assert!(y.0.len() == pairs_len(len) && block < 2 * len);
        // Rows below `middle` meet only higher limbs, so they count twice.
        let (middle, count) = (4 * block as isize, block.min(2 * len - block).div_ceil(2));
        let mut sum = Self::zero();
        // SAFETY: the rows run from -4 to `8 len - 1`, and the pairs from -6 to `8 len + 11` at most.
        unsafe {
            sum.add_tiles(Cursor::new(x, y, block, middle - 8 * count as isize), count);
            sum.wrapped = sum.wrapped.map(|half| half.wrapping_add(half));
            sum.high = sum.high.map(|half| half.add(half));

            // The next four rows cross the diagonal: a product counts twice, once or not at all.
            let (at, weights) =
                (Cursor::new(x, y, block, middle), Lanes::from_limbs(&[1, 0, 2, 0, 2, 1, 2, 2]));
            let ((first, [low, high]), (second, [_, crossing])) = (at.factors(0), at.factors(2));
            let above = first.dot(high);
            sum.add_chunk([
                first.dot(low.scale(weights)),
                second.dot(crossing.scale(weights)).add(above).add(above),
            ]);
        }
        sum
    }
}

/// What the columns so far owe to the next, in the last lane of each vector.
#[derive(Clone, Copy)]
pub struct Carry {
    high: Lanes,
    excess: Lanes,
}

impl Carry {
    #[inline(always)]
    pub fn zero() -> Self {
        Self { high: Lanes::splat(0), excess: Lanes::splat(0) }
    }

    /// Both carries as one.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self { high: self.high.add(self.excess).add(other.high).add(other.excess), ..Self::zero() }
    }

    /// Turns the next columns into limbs, in two steps that each carry by one place only.
    #[inline(always)]
    pub fn limbs(&mut self, sum: Columns) -> Block {
        let mut limbs = |half: usize| {
            let high = sum.high[half];
            let value = sum.wrapped[half].less_shifted(high, LIMB_BITS).add(high.after(self.high));
            let excess = value.add(Lanes::splat(1 << (LIMB_BITS - 1))).shift_right(LIMB_BITS);
            let limbs = value.less_shifted(excess, LIMB_BITS).add(excess.after(self.excess));
            *self = Self { high, excess };
            limbs
        };
        Lanes::narrow([limbs(0), limbs(1)]).limbs()
    }
}
