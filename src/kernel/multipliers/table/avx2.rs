//! Four doubles in a vector, for AMD cores, which have two pipes for floating-point sums beside the two
//! for products. Intel's have two in all, and run the strided multiplier faster.

use super::doubles::{Cells, Doubles, Memory, Sum};
use super::geometry::{AVX2, Registers};
use crate::kernel::cpu::Feature;
use crate::kernel::multipliers::strided::methods;
use crate::kernel::multipliers::{Multiplier, Shape, Tuning};
use crate::kernel::words::hide;
use std::arch::{asm, x86_64::*};

pub use crate::kernel::multipliers::strided::select_with_avx2 as select;

pub static FMA_TABLE: Multiplier = Multiplier {
    // On half-width vectors, the strided multiplier overtakes it sooner.
    suits: |cpu, Shape { count, bits }, _| {
        cpu.has(Feature::Amd) && !(cpu.has(Feature::HalfWidth) && count * bits >= 6144 && count < 4)
    },
    pays: |Shape { count, bits }| bits > [576, 384, 0, 0][count - 1],
    tuning: Tuning { wide_windows: true, ..Tuning::SCALAR },
    ..super::TABLE
};

/// Puts the caller's frame on a cache line, so that no vector that it spills lies across two.
#[inline(always)]
pub fn align_stack() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code)] u8);
    std::hint::black_box(&std::mem::MaybeUninit::<Line>::uninit());
}

#[derive(Clone, Copy)]
pub struct Vector(__m256d);

impl Vector {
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
        fn $name(sum: &mut Sum<Vector>, a: Vector, b: Vector) {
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

impl Doubles for Vector {
    type Word = u64;
    const REGISTERS: Registers = AVX2;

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
    fn hide_index(index: usize) -> usize {
        hide(index as u64) as usize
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
