//! The floating-point mode, and the vector registers.

/// Rounding to nearest with every exception masked, as Rust assumes, and the flag of inexact results
/// raised already.
pub const DEFAULT_MXCSR: u32 = 0x1fa0;

/// The floating-point mode, or the default on other CPUs than x86-64.
#[inline]
pub fn mxcsr() -> u32 {
    let value = &mut { DEFAULT_MXCSR };
    // SAFETY: the pointer is valid.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut *value, options(nostack))
    };
    *value
}

/// Changes the mode, unless it is the same already.
#[inline]
pub fn switch_mxcsr(from: u32, to: u32) {
    if from != to {
        // SAFETY: the pointer is valid. The new mode is the default, or the one that the caller had.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("ldmxcsr [{}]", in(reg) &to, options(nostack))
        };
    }
}

#[cfg(target_arch = "x86_64")]
pub fn wipe_vector_registers() {
    use {super::Feature, std::arch::asm};
    // SAFETY: each instruction is tested for, and the clobbers cover every vector register.
    unsafe {
        if Feature::Avx512.is_present() {
            asm!(
                ".irp i, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                r"vpxord xmm\i, xmm\i, xmm\i",
                ".endr",
                clobber_abi("sysv64"),
            );
        }
        if Feature::Fma.is_present() {
            // Faster than `vzeroall`.
            asm!(
                ".irp i, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                r"vpxor xmm\i, xmm\i, xmm\i",
                ".endr",
                "vzeroupper",
                clobber_abi("sysv64")
            );
        } else {
            asm!(
                ".irp i, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                r"pxor xmm\i, xmm\i",
                ".endr",
                clobber_abi("sysv64")
            );
        }
    }
}

/// The low halves of `v8` to `v15` are the caller's, and get their values back. A write to a vector
/// register also zeroes the rest of its SVE register.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub fn wipe_vector_registers() {
    // SAFETY: the clobbers cover every vector register.
    #[cfg(target_feature = "neon")]
    unsafe {
        std::arch::asm!(
            ".irp i, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            r"movi v\i\().2d, #0",
            ".endr",
            clobber_abi("C"),
        );
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn wipe_vector_registers() {}
