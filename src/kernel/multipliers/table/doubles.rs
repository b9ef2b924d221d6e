//! Exact sums of products in vectors of doubles.

use super::geometry::{Geometry, Registers};
use std::cell::Cell;

/// The operations that the multiplier is written in. A value proves that the CPU has them.
pub trait Doubles: Copy {
    /// One double in memory.
    type Word: Copy;
    const REGISTERS: Registers;
    const LANES: usize = Self::REGISTERS.lanes;

    /// A vector of the first [`Self::LANES`] values.
    fn constant(self, lanes: [f64; 4]) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// `self b + c`, rounded once.
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// The nearest integer, and what is left.
    fn split(self) -> (Self, Self);
    /// Moves up one limb of `K` words, and the top limb of `below` enters.
    fn up<const K: usize>(self, below: Self) -> Self;

    /// Adds `a b`.
    fn add_product(sum: &mut Sum<Self>, a: Self, b: Self);
    /// Adds `(h[0] + t[1]) (h[1] + t[0])`, which is `h[0] t[0] + h[1] t[1]` and two terms to cancel.
    fn add_crossed(sum: &mut Sum<Self>, h: [Self; 2], t: [Self; 2]);
    /// Adds one of those terms.
    #[inline(always)]
    fn add_cancelled(sum: &mut Sum<Self>, a: Self, b: Self) {
        Self::add_product(sum, a, b);
    }

    /// The same index, hidden from a compiler that would otherwise join the accesses around it.
    #[inline(always)]
    fn hide_index(index: usize) -> usize {
        index
    }
    /// The words from `at` on. A constant index into them can become part of a load instruction.
    ///
    /// # Safety
    ///
    /// There are at least `at` words.
    #[inline(always)]
    unsafe fn skip<W>(words: &[W], at: usize) -> &[W] {
        &words[at..]
    }

    /// # Safety
    ///
    /// A vector of words from `at` is inside `words`.
    unsafe fn load(self, words: &(impl Memory<Self::Word> + ?Sized), at: usize) -> Self;
    /// The `K` words from `at`, repeated.
    ///
    /// # Safety
    ///
    /// They are inside `words`.
    unsafe fn limb<const K: usize>(self, words: &(impl Memory<Self::Word> + ?Sized), at: usize) -> Self;
    /// # Safety
    ///
    /// As for [`Self::load`].
    unsafe fn store(self, words: &Cells<Self>, at: usize);

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        self.constant([value; 4])
    }
}

/// Words that may be read and written through several slices at once, as a fold in place needs.
pub type Cells<D> = [Cell<<D as Doubles>::Word>];

#[inline(always)]
pub fn cells<W>(words: &mut [W]) -> &[Cell<W>] {
    Cell::from_mut(words).as_slice_of_cells()
}

/// A slice of words or of cells.
pub trait Memory<W> {
    fn words(&self) -> *const [W];
}

impl<W> Memory<W> for [W] {
    #[inline(always)]
    fn words(&self) -> *const [W] {
        self
    }
}

impl<W> Memory<W> for [Cell<W>] {
    #[inline(always)]
    fn words(&self) -> *const [W] {
        std::ptr::from_ref(self) as *const [W]
    }
}

/// An exact sum, worth `high - bias + low`. The bias of `1.5 * 2^(53 + w)` fixes the exponent of
/// `high`, so that each product is rounded at bit `w + 1`, and `low` collects what that drops.
///
/// `high` may move by `2 C` products of `2^(2w - 2)`. Each adds at most `2^w` to `low`, and a double
/// holds `C` times that.
#[derive(Clone, Copy)]
pub struct Sum<D> {
    pub high: D,
    pub low: D,
}

/// What one vector of columns hands to the next, in units of `2^w`.
pub struct Carry<D> {
    pub high: D,
    pub excess: D,
}

/// The constants for `K` moduli. Its methods are in `product`, `fold` and `division`.
pub struct Arithmetic<D, const K: usize> {
    pub geometry: Geometry,
    /// `2^w`
    pub radix: D,
    /// `2^-w`
    pub down: D,
    pub bias: D,
    /// 1 in the limbs below `n` of a row's last vector, and 0 in the rest.
    pub keep: D,
}

impl<D: Doubles, const K: usize> Arithmetic<D, K> {
    #[inline(always)]
    pub fn new(any: D, geometry: Geometry) -> Self {
        let Geometry { w, n, row, .. } = geometry;
        let two_to = |exponent: isize| f64::from_bits(((1023 + exponent) as u64) << 52);
        Self {
            geometry,
            radix: any.splat(two_to(w as isize)),
            down: any.splat(two_to(-(w as isize))),
            bias: any.splat(1.5 * two_to(53 + w as isize)),
            keep: any.constant([0, 1, 2, 3].map(|lane| f64::from(row - D::LANES + lane < n * K))),
        }
    }

    #[inline(always)]
    pub fn zero(&self) -> D {
        self.radix.splat(0.0)
    }

    #[inline(always)]
    pub fn one(&self) -> D {
        self.radix.splat(1.0)
    }

    #[inline(always)]
    pub fn empty_sum(&self) -> Sum<D> {
        Sum { high: self.bias, low: self.zero() }
    }

    #[inline(always)]
    pub fn no_carry(&self) -> Carry<D> {
        Carry { high: self.zero(), excess: self.zero() }
    }

    /// Turns columns worth `scale (high - bias + low)` into limbs. A column, which is its `low` and
    /// the `high` of the one below, must be at most `2^53`, or twice that in a doubled square. It then
    /// hands on at most `C`, or `2 C`.
    #[inline(always)]
    pub fn carry(&self, carry: &mut Carry<D>, sum: Sum<D>, bias: D, scale: D) -> D {
        let down = self.down.mul(scale);
        let twice_down = down.mul(self.down);
        let high = sum.high.mul_add(twice_down, self.zero().sub(bias.mul(twice_down)));
        let (excess, rest) = sum.low.mul_add(down, high.up::<K>(carry.high)).split();
        let limbs = rest.mul_add(self.radix, excess.up::<K>(carry.excess));
        *carry = Carry { high, excess };
        limbs
    }
}
