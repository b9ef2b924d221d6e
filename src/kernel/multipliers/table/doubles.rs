//! Exact sums of products in vectors of four doubles.

use super::geometry::Geometry;
use crate::kernel::{cpu::Feature, multipliers::strided::methods};
use std::arch::{asm, x86_64::*};
use std::cell::Cell;

/// The operations that the multiplier is written in. A value proves that the CPU has them.
pub trait Doubles: Copy {
    /// One double in memory.
    type Word: Copy;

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

    /// # Safety
    ///
    /// The four words from `at` are inside `words`.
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
    down: D,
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
            keep: any.constant([0, 1, 2, 3].map(|lane| f64::from(row - 4 + lane < n * K))),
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

#[derive(Clone, Copy)]
pub struct Ymm(__m256d);

impl Ymm {
    pub fn new() -> Self {
        assert!(Feature::Fma.is_present());
        // SAFETY: any bits are a vector.
        Self(unsafe { std::mem::zeroed() })
    }
}

/// Defines the sum of a product in assembly, which keeps its order and its one temporary register.
/// Were it `pure`, the compiler would put sums off, and keep their operands on the stack.
macro_rules! accumulation {
    ($name:ident, $add:literal $($one:tt)*) => {
        #[inline]
        #[target_feature(enable = "avx2,fma")]
        fn $name(sum: &mut Sum<Ymm>, a: Ymm, b: Ymm) {
            // SAFETY: it touches only its operands, and the flag of inexact results is raised already.
            unsafe {
                asm!(
                    "vmovapd {dropped}, {high}",
                    "vfmadd231pd {high}, {a}, {b}",
                    "vsubpd {dropped}, {dropped}, {high}",
                    "vfmadd231pd {dropped}, {a}, {b}",
                    $add,
                    high = inout(ymm_reg) sum.high.0,
                    low = inout(ymm_reg) sum.low.0,
                    dropped = out(ymm_reg) _,
                    a = in(ymm_reg) a.0,
                    b = in(ymm_reg) b.0 $($one)*,
                    options(nomem, nostack, preserves_flags),
                )
            }
        }
    };
}

accumulation!(accumulate, "vaddpd {low}, {low}, {dropped}");
// Three operations on the multipliers and one on the adders, for a caller with two sums of its own.
accumulation!(accumulate_sparing_adders, "vfmadd231pd {low}, {dropped}, {one}", one = in(ymm_reg) _mm256_set1_pd(1.0));

impl Doubles for Ymm {
    type Word = u64;

    methods! {
        fn constant(self, lanes: [f64; 4]) { std::mem::transmute::<[f64; 4], __m256d>(lanes) }
        fn add(self, other: Self) { _mm256_add_pd(self.0, other.0) }
        fn sub(self, other: Self) { _mm256_sub_pd(self.0, other.0) }
        fn mul(self, other: Self) { _mm256_mul_pd(self.0, other.0) }
        fn mul_add(self, b: Self, c: Self) { _mm256_fmadd_pd(self.0, b.0, c.0) }
    }

    #[inline(always)]
    fn split(self) -> (Self, Self) {
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
        // SAFETY: `self` proves that the CPU has the instruction.
        let whole = Self(unsafe { _mm256_round_pd::<NEAREST>(self.0) });
        (whole, self.sub(whole))
    }

    #[inline(always)]
    fn up<const K: usize>(self, below: Self) -> Self {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe {
            let middle = _mm256_permute2f128_pd::<0x21>(below.0, self.0);
            match K {
                1 => Self(_mm256_shuffle_pd::<5>(middle, self.0)),
                2 => Self(middle),
                _ => below,
            }
        }
    }

    #[inline(always)]
    fn add_product(sum: &mut Sum<Self>, a: Self, b: Self) {
        // SAFETY: `a` proves that the CPU has the instructions.
        unsafe { accumulate(sum, a, b) }
    }

    #[inline(always)]
    fn add_crossed(sum: &mut Sum<Self>, h: [Self; 2], t: [Self; 2]) {
        // SAFETY: `h` proves that the CPU has the instructions.
        unsafe { accumulate_sparing_adders(sum, h[0].add(t[1]), h[1].add(t[0])) }
    }

    #[inline(always)]
    unsafe fn load(self, words: &(impl Memory<u64> + ?Sized), at: usize) -> Self {
        // SAFETY: `self` proves the CPU, and the caller the place.
        Self(unsafe { _mm256_loadu_pd(words.words().cast::<f64>().add(at)) })
    }

    #[inline(always)]
    unsafe fn limb<const K: usize>(self, words: &(impl Memory<u64> + ?Sized), at: usize) -> Self {
        // SAFETY: `self` proves the CPU, and the caller the place.
        unsafe {
            let limb = words.words().cast::<f64>().add(at);
            Self(match K {
                1 => _mm256_set1_pd(*limb),
                2 => _mm256_set_m128d(_mm_loadu_pd(limb), _mm_loadu_pd(limb)),
                _ => _mm256_loadu_pd(limb),
            })
        }
    }

    #[inline(always)]
    unsafe fn store(self, words: &Cells<Self>, at: usize) {
        // SAFETY: `self` proves the CPU, the caller the place, and cells may be written.
        unsafe { _mm256_storeu_pd(words.as_ptr().cast::<f64>().cast_mut().add(at), self.0) }
    }
}
