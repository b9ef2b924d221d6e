//! [`Lanes`] on AVX2, where two fused multiply-adds split a 104-bit product exactly.
//!
//! With rounding towards zero, `h = a b + 2^104` keeps the high 52 bits of `a b` as its mantissa.
//! Then `(h - 2^104 - 2^52) - a b` is exact, and has the low 52 bits as its mantissa. Both
//! exponents are fixed, so the bit patterns add up as integers. Digits are scaled by `2^-77`, at
//! which the sign and exponent fields of the two halves add up to zero modulo `2^64`: they cancel
//! in every column that gets one of each. No value is ever subnormal, infinite or not a number.

use super::lanes::{LIMB_MASK, Lanes, methods};
use crate::kernel::cpu::{Feature, registers::DEFAULT_MXCSR};
use crate::kernel::multipliers::MAX_MODULI;
use std::arch::{asm, x86_64::*};
use std::mem::ManuallyDrop;

/// The bits of the double `2^exponent`.
const fn two_to(exponent: i64) -> u64 {
    ((1023 + exponent) as u64) << 52
}

const SCALE: i64 = -77;
/// `2^104`, scaled: its last place is `2^52`.
const HIGH: u64 = two_to(104 + SCALE);
/// `2^52`, scaled: its last place is 1.
const LOW: u64 = two_to(52 + SCALE);
/// `2^52`, not scaled.
const INTEGER: u64 = two_to(52);

/// The methods of [`Lanes`] that do not depend on how a vector multiplies.
macro_rules! integer_methods {
    () => {
        #[inline(always)]
        fn enable<T>(self, code: impl FnOnce() -> T) -> T {
            // SAFETY: `self` proves that the CPU has the instructions.
            unsafe { call(code) }
        }

        methods! {
            fn splat(self, word: u64) { _mm256_set1_epi64x(word as i64) }
            fn splat_each(self, words: &[u64; MAX_MODULI]) { repeat_256::<K>(words.as_ptr()) }
            fn add(self, other: Self) { _mm256_add_epi64(self.0, other.0) }
            fn and(self, other: Self) { _mm256_and_si256(self.0, other.0) }
            fn or_and(self, a: Self, b: Self) { _mm256_or_si256(self.0, a.and(b).0) }
            fn shl(self, bits: u64) { _mm256_sllv_epi64(self.0, self.splat(bits).0) }
            fn shr(self, bits: u64) { _mm256_srlv_epi64(self.0, self.splat(bits).0) }
            fn equals(self, other: Self) { hide(_mm256_cmpeq_epi64(self.0, other.0)) }
            fn lane(&self, l: usize) { repeat_256::<K>((&raw const *self).cast::<u64>().add(l % Self::CHUNKS * K)) }
            fn down(self, fill: Self) {
                match K {
                    1 => _mm256_permute4x64_epi64::<0x39>(_mm256_blend_epi32::<0x03>(self.0, fill.0)),
                    _ => _mm256_permute2x128_si256::<0x21>(self.0, fill.0),
                }
            }
            fn up(self, fill: Self) {
                match K {
                    1 => _mm256_permute4x64_epi64::<0x93>(_mm256_blend_epi32::<0xc0>(self.0, fill.0)),
                    _ => _mm256_permute2x128_si256::<0x21>(fill.0, self.0),
                }
            }
        }
    };
}
pub(super) use integer_methods;

/// Four words for one or two moduli. The multiplication needs rounding towards zero.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Doubles<const K: usize>(__m256i);

// SAFETY: the type is one register, and the feature covers every instruction below.
unsafe impl<const K: usize> Lanes for Doubles<K> {
    const MODULI: usize = K;
    const CHUNKS: usize = 4 / K;
    const BIAS: u64 = {
        let negative_low = 1 << 63 | LOW;
        assert!(negative_low == HIGH.wrapping_neg());
        negative_low
    };

    #[inline(always)]
    fn is_available() -> bool {
        Feature::Fma.is_present()
    }

    #[inline(always)]
    fn enable_products(self, code: impl FnOnce()) {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe { call_truncating(code) }
    }

    integer_methods!();

    methods! {
        fn trim(self) { _mm256_and_si256(self.0, self.splat(LIMB_MASK).0) }
        fn digit(self) { to_double(self.0, self.splat(LOW).0) }
        fn factor(self) { to_double(self.0, self.splat(INTEGER).0) }
    }

    #[inline(always)]
    fn multiply_add<const I: usize, const N: usize>(
        self,
        limbs: &[Self; N],
        low: Self,
        high: Self,
    ) -> (Self, Self) {
        // SAFETY: `self` proves that the CPU has the instructions.
        let (low, high) = unsafe { multiply_add::<K, I, N>(self.0, limbs, low.0, high.0) };
        (Self(low), Self(high))
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
pub fn call<T>(code: impl FnOnce() -> T) -> T {
    code()
}

/// Calls `code` under rounding towards zero. One block of assembly changes the mode and restores the
/// default, which the guard has ensured, so no other code ever meets it.
///
/// # Safety
///
/// The CPU has AVX2 and FMA.
#[inline(always)]
unsafe fn call_truncating<F: FnOnce()>(code: F) {
    #[target_feature(enable = "avx2,fma")]
    unsafe extern "sysv64" fn run<F: FnOnce()>(code: *const F) {
        // SAFETY: the caller gives the closure up.
        unsafe { code.read()() }
    }
    static MODES: [u32; 2] = [DEFAULT_MXCSR | 0x6000, DEFAULT_MXCSR];
    let code = ManuallyDrop::new(code);
    // SAFETY: the call follows the ABI, which preserves `r12`.
    unsafe {
        asm!(
            "ldmxcsr [r12]",
            "call {run}",
            "ldmxcsr [r12 + 4]",
            run = in(reg) run::<F> as unsafe extern "sysv64" fn(*const F),
            in("rdi") &raw const *code,
            in("r12") &MODES,
            clobber_abi("sysv64"),
        )
    }
}

// The floating point is all assembly, because compiled code may assume rounding to nearest.

/// Reading the limb twice saves a copy, and one temporary leaves ten registers for columns.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn multiply_add<const K: usize, const I: usize, const N: usize>(
    by: __m256i,
    limbs: &[Doubles<K>; N],
    mut low: __m256i,
    mut high: __m256i,
) -> (__m256i, __m256i) {
    assert!(I < N);
    // SAFETY: it reads only `limbs[I]`. It raises the flag of inexact results, so preserves no flags.
    unsafe {
        asm!(
            "vmovapd {half}, [{limbs} + {at}]",
            "vfmadd213pd {half}, {by}, {offset}",
            "vpaddq {high}, {high}, {half}",
            "vsubpd {half}, {half}, {offsets}",
            "vfnmadd231pd {half}, {by}, [{limbs} + {at}]",
            "vpaddq {new_low}, {low}, {half}",
            half = out(ymm_reg) _,
            low = in(ymm_reg) low,
            new_low = lateout(ymm_reg) low,
            high = inout(ymm_reg) high,
            by = in(ymm_reg) by,
            // From the middle, most offsets fit one byte. Long code is bound by decoding.
            limbs = in(reg) limbs.as_ptr().wrapping_add(4),
            at = const (I as isize - 4) * 32,
            offset = in(ymm_reg) _mm256_set1_epi64x(HIGH as i64),
            offsets = in(ymm_reg) _mm256_set1_epi64x(HIGH as i64 + 1),
            options(readonly, nostack),
        )
    };
    (low, high)
}

/// `limb`, below `2^52`, as a double in units of the last place of `power`.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn to_double(limb: __m256i, power: __m256i) -> __m256i {
    let double;
    // SAFETY: it touches only its operands. The difference is exact under any rounding.
    unsafe {
        asm!(
            "vsubpd {}, {}, {}",
            lateout(ymm_reg) double,
            in(ymm_reg) _mm256_or_si256(limb, power),
            in(ymm_reg) power,
            options(pure, nomem, nostack, preserves_flags),
        )
    };
    double
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub fn hide(mut vector: __m256i) -> __m256i {
    // SAFETY: the assembly is empty.
    unsafe { asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags)) };
    vector
}

/// The `K` words at `words`, repeated.
///
/// # Safety
///
/// The words are readable, and the CPU has AVX2.
#[inline(always)]
pub unsafe fn repeat_256<const K: usize>(words: *const u64) -> __m256i {
    // SAFETY: the caller's promise.
    unsafe {
        match K {
            1 => _mm256_set1_epi64x(*words as i64),
            2 => _mm256_broadcastsi128_si256(_mm_loadu_si128(words.cast())),
            _ => _mm256_loadu_si256(words.cast()),
        }
    }
}
