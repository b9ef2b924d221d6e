//! [`Lanes`] on AVX-512 IFMA, at 512 and 256 bits.

use super::avx2::repeat_256;
use super::lanes::{Ifma, Lanes, Registers, methods};
use crate::kernel::{cpu::Feature, multipliers::MAX_MODULI};
use std::arch::{asm, x86_64::*};

pub struct Avx512;

impl Registers for Avx512 {
    type Ymm<const K: usize> = Ymm<K>;
    type Zmm<const K: usize> = Zmm<K>;
}

/// Defines a multiplication in assembly, which keeps it in the order of the source: the compiler's
/// order is 7 to 20% slower. `zmm_reg` serves both widths, as `ymm_reg` offers only 16 registers.
macro_rules! multiplication {
    ($name:ident, $instruction:literal, $raw:ty, $width:literal) => {
        #[inline]
        #[target_feature(enable = "avx512vl,avx512dq,avx512ifma")]
        fn $name(mut sum: $raw, a: $raw, b: $raw) -> $raw {
            // SAFETY: it touches only its operands.
            unsafe {
                asm!(
                    concat!($instruction, " {:", $width, "}, {:", $width, "}, {:", $width, "}"),
                    inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
                    options(nomem, nostack, preserves_flags),
                )
            };
            sum
        }
    };
}

macro_rules! vector {
    ($name:ident($raw:ty), $words:literal, $width:literal,
     $splat:ident, $add:ident, $sub:ident, $and:ident, $logic:ident, $shl:ident, $shr:ident, $sar:ident,
     $equal:ident, $spread:ident, $align:ident, $repeat:ident) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<const K: usize>($raw);

        impl<const K: usize> $name<K> {
            multiplication!(low, "vpmadd52luq", $raw, $width);
            multiplication!(high, "vpmadd52huq", $raw, $width);

            #[inline]
            #[target_feature(enable = "avx512vl,avx512dq,avx512ifma")]
            fn hide(mut vector: $raw) -> $raw {
                // SAFETY: the assembly is empty.
                unsafe {
                    asm!(
                        concat!("/* {:", $width, "} */"),
                        inout(zmm_reg) vector,
                        options(pure, nomem, nostack, preserves_flags),
                    )
                };
                vector
            }

            #[inline(never)]
            #[target_feature(enable = "avx512vl,avx512dq,avx512ifma")]
            fn call<T>(code: impl FnOnce() -> T) -> T {
                code()
            }
        }

        // SAFETY: the type is one register, and the feature covers every intrinsic below.
        unsafe impl<const K: usize> Lanes for $name<K> {
            const MODULI: usize = K;
            const CHUNKS: usize = $words / K;
            const BIAS: u64 = 0;

            #[inline(always)]
            fn is_available() -> bool {
                Feature::Ifma.is_present()
            }

            #[inline(always)]
            fn enable<T>(self, code: impl FnOnce() -> T) -> T {
                // SAFETY: `self` proves that the CPU has the instructions.
                unsafe { Self::call(code) }
            }

            methods! {
                fn splat(self, word: u64) { $splat(word as i64) }
                fn splat_each(self, words: &[u64; MAX_MODULI]) { $repeat::<K>(words.as_ptr()) }
                fn add(self, other: Self) { $add(self.0, other.0) }
                fn and(self, other: Self) { $and(self.0, other.0) }
                fn or_and(self, a: Self, b: Self) { $logic::<0xf8>(self.0, a.0, b.0) }
                fn shl(self, bits: u64) { $shl(self.0, $splat(bits as i64)) }
                fn shr(self, bits: u64) { $shr(self.0, $splat(bits as i64)) }
                fn equals(self, other: Self) { Self::hide($spread($equal(self.0, other.0))) }
                fn lane(&self, l: usize) {
                    $repeat::<K>((&raw const *self).cast::<u64>().add(l % Self::CHUNKS * K))
                }
                fn down(self, fill: Self) {
                    match K {
                        1 => $align::<1>(fill.0, self.0),
                        2 => $align::<2>(fill.0, self.0),
                        _ => $align::<4>(fill.0, self.0),
                    }
                }
                fn up(self, fill: Self) {
                    match K {
                        1 => $align::<{ $words - 1 }>(self.0, fill.0),
                        2 => $align::<{ $words - 2 }>(self.0, fill.0),
                        _ => $align::<{ $words - 4 }>(self.0, fill.0),
                    }
                }
            }

            #[inline(always)]
            fn multiply_add<const I: usize, const N: usize>(self, limbs: &[Self; N], low: Self, high: Self) -> (Self, Self) {
                (low.add_low(self, limbs[I]), high.add_high(self, limbs[I]))
            }
        }

        impl<const K: usize> Ifma for $name<K> {
            methods! {
                fn add_low(self, a: Self, b: Self) { Self::low(self.0, a.0, b.0) }
                fn add_high(self, a: Self, b: Self) { Self::high(self.0, a.0, b.0) }
                fn sub(self, other: Self) { $sub(self.0, other.0) }
                fn shr_signed(self, bits: u64) { $sar(self.0, $splat(bits as i64)) }
            }
        }
    };
}

vector! {
    Zmm(__m512i), 8, "z",
    _mm512_set1_epi64, _mm512_add_epi64, _mm512_sub_epi64, _mm512_and_si512, _mm512_ternarylogic_epi64,
    _mm512_sllv_epi64, _mm512_srlv_epi64, _mm512_srav_epi64, _mm512_cmpeq_epi64_mask, _mm512_movm_epi64,
    _mm512_alignr_epi64, repeat_512
}

vector! {
    Ymm(__m256i), 4, "y",
    _mm256_set1_epi64x, _mm256_add_epi64, _mm256_sub_epi64, _mm256_and_si256, _mm256_ternarylogic_epi64,
    _mm256_sllv_epi64, _mm256_srlv_epi64, _mm256_srav_epi64, _mm256_cmpeq_epi64_mask, _mm256_movm_epi64,
    _mm256_alignr_epi64, repeat_256
}

/// The `K` words at `words`, repeated.
///
/// # Safety
///
/// The words are readable, and the CPU has AVX-512 F and DQ.
#[inline(always)]
unsafe fn repeat_512<const K: usize>(words: *const u64) -> __m512i {
    // SAFETY: the caller's promise.
    unsafe {
        match K {
            1 => _mm512_set1_epi64(*words as i64),
            2 => _mm512_broadcast_i64x2(_mm_loadu_si128(words.cast())),
            _ => _mm512_broadcast_i64x4(_mm256_loadu_si256(words.cast())),
        }
    }
}
