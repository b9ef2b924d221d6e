//! [`Lanes`] on AVX-IFMA: the 52-bit multiplier on AVX2's sixteen registers.
//!
//! Built with `--cfg avx_ifma_as_evex`, its two instructions take AVX-512's encoding, so that a CPU
//! with that can time it.

use super::avx2::{call, hide, integer_methods, repeat_256};
use super::lanes::{Lanes, methods};
use crate::kernel::{cpu::Feature, multipliers::MAX_MODULI};
use std::arch::{asm, x86_64::*};

/// Four words for one or two moduli.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vex<const K: usize>(__m256i);

// SAFETY: the type is one register, and the feature covers every instruction below.
unsafe impl<const K: usize> Lanes for Vex<K> {
    const MODULI: usize = K;
    const CHUNKS: usize = 4 / K;
    const BIAS: u64 = 0;

    #[inline(always)]
    fn is_available() -> bool {
        Feature::AvxIfma.is_present()
    }

    integer_methods!();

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

/// The limb comes from memory, as the columns take most of the registers.
///
/// # Safety
///
/// The CPU has AVX-IFMA.
#[inline]
#[target_feature(enable = "avx2,fma")]
unsafe fn multiply_add<const K: usize, const I: usize, const N: usize>(
    by: __m256i,
    limbs: &[Vex<K>; N],
    mut low: __m256i,
    mut high: __m256i,
) -> (__m256i, __m256i) {
    assert!(I < N);
    // SAFETY: it reads only `limbs[I]`.
    unsafe {
        asm!(
            "vmovdqa {limb}, [{limbs} + {at}]",
            ".if {evex}",
            "{{evex}} vpmadd52luq {low}, {by}, {limb}",
            "{{evex}} vpmadd52huq {high}, {by}, {limb}",
            ".else",
            "{{vex}} vpmadd52luq {low}, {by}, {limb}",
            "{{vex}} vpmadd52huq {high}, {by}, {limb}",
            ".endif",
            evex = const cfg!(avx_ifma_as_evex) as u8,
            limb = out(ymm_reg) _,
            low = inout(ymm_reg) low,
            high = inout(ymm_reg) high,
            by = in(ymm_reg) by,
            // From the middle, most offsets fit one byte.
            limbs = in(reg) limbs.as_ptr().wrapping_add(4),
            at = const (I as isize - 4) * 32,
            options(readonly, nostack, preserves_flags),
        )
    };
    (low, high)
}
