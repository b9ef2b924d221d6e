//! Two doubles in a vector, for WebAssembly.
//!
//! An engine may round `relaxed_madd` twice, but must always do the same. [`Feature::Fma`] says that it
//! rounds once. Nothing else here is relaxed, and WebAssembly has only the default rounding mode.

use super::doubles::{Cells, Doubles, Memory, Sum};
use super::geometry::{RELAXED_SIMD, Registers};
use crate::kernel::cpu::Feature;
use crate::kernel::multipliers::{MAX_MODULI, Multiplier, Tuning};
use std::arch::wasm32::*;

pub static FMA_TABLE: Multiplier =
    Multiplier { tuning: Tuning { scan_cost: 7, ..Tuning::SCALAR }, ..super::TABLE };

#[derive(Clone, Copy)]
pub struct Vector(v128);

impl Vector {
    pub fn new() -> Self {
        assert!(Feature::Fma.is_present());
        Self(f64x2_splat(0.0))
    }
}

impl Doubles for Vector {
    type Word = u64;
    const REGISTERS: Registers = RELAXED_SIMD;

    #[inline(always)]
    fn constant(self, lanes: [f64; 4]) -> Self {
        Self(f64x2(lanes[0], lanes[1]))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(f64x2_add(self.0, other.0))
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(f64x2_sub(self.0, other.0))
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(f64x2_mul(self.0, other.0))
    }

    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self(f64x2_relaxed_madd(self.0, b.0, c.0))
    }

    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let whole = Self(f64x2_nearest(self.0));
        (whole, self.sub(whole))
    }

    #[inline(always)]
    fn up<const K: usize>(self, below: Self) -> Self {
        if K == 1 { Self(i64x2_shuffle::<1, 2>(below.0, self.0)) } else { below }
    }

    #[inline(always)]
    fn add_product(sum: &mut Sum<Self>, a: Self, b: Self) {
        let high = a.mul_add(b, sum.high);
        *sum = Sum { high, low: sum.low.add(a.mul_add(b, sum.high.sub(high))) };
    }

    #[inline(always)]
    fn add_crossed(sum: &mut Sum<Self>, h: [Self; 2], t: [Self; 2]) {
        Self::add_product(sum, h[0].add(t[1]), h[1].add(t[0]));
    }

    #[inline(always)]
    unsafe fn skip<W>(words: &[W], at: usize) -> &[W] {
        // SAFETY: the caller's promise.
        unsafe { words.get_unchecked(at..) }
    }

    #[inline(always)]
    unsafe fn load(self, words: &(impl Memory<u64> + ?Sized), at: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { v128_load(words.words().cast::<u64>().add(at).cast()) })
    }

    #[inline(always)]
    unsafe fn limb<const K: usize>(self, words: &(impl Memory<u64> + ?Sized), at: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match K {
                1 => Self(v128_load64_splat(words.words().cast::<u64>().add(at))),
                _ => self.load(words, at),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, words: &Cells<Self>, at: usize) {
        // SAFETY: the caller's promise, and cells may be written.
        unsafe { v128_store(words.as_ptr().add(at).cast_mut().cast(), self.0) }
    }
}

pub fn select<const K: usize>(x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
    crate::kernel::multipliers::wasm::select(x, entries, [index[0], index[K - 1]]);
}
