//! The CPU state that a kernel needs, and the traces that it leaves.

use std::{marker::PhantomData, mem::MaybeUninit};

/// More than the deepest kernel call uses, and a quarter of the stack of an OpenSSL async job.
/// Unoptimised frames are several times larger.
pub(super) const STACK_WORDS: usize = if cfg!(unoptimised) { 4096 } else { 1024 };

/// Rounding to nearest with every exception masked, as Rust assumes, and the flag of inexact results
/// raised already.
#[cfg(vectors)]
pub const DEFAULT_MXCSR: u32 = 0x1fa0;

/// On drop, wipes the vector registers and the stack below.
///
/// A host written in C may call with a floating-point environment that is not the default. For a
/// kernel that cares, the guard sets the default, and later restores the host's with its flags.
pub struct Guard {
    #[cfg(vectors)]
    callers_mxcsr: Option<u32>,
    stack_words: usize,
    _this_thread: PhantomData<*const ()>,
}

impl Guard {
    pub fn new(floating_point: bool) -> Self {
        Self::shallow(floating_point, STACK_WORDS)
    }

    /// For work that is known to stay within so many words of stack.
    #[inline(always)]
    #[cfg_attr(not(vectors), expect(unused_variables))]
    pub fn shallow(floating_point: bool, stack_words: usize) -> Self {
        Self {
            stack_words: stack_words.min(STACK_WORDS),
            #[cfg(vectors)]
            callers_mxcsr: (floating_point.then(mxcsr).filter(|&old| old != DEFAULT_MXCSR))
                .inspect(|_| set_mxcsr(DEFAULT_MXCSR)),
            _this_thread: PhantomData,
        }
    }
}

/// Past 2 KB, glibc's `memset` takes an instruction whose start costs more than a shallow wipe.
const PIECE_WORDS: usize = 192;

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        match self.stack_words {
            STACK_WORDS => wipe_all(),
            depth @ ..=PIECE_WORDS => wipe_one_piece(depth),
            depth => wipe_in_pieces(depth),
        }
        // Under any kernel, since the C library copies memory through the widest registers.
        wipe_vector_registers();
        #[cfg(vectors)]
        if let Some(callers) = self.callers_mxcsr {
            set_mxcsr(callers);
        }
    }
}

#[inline(never)]
fn wipe_all() {
    wipe(&mut [MaybeUninit::uninit(); STACK_WORDS]);
}

/// A small frame is quicker to enter.
#[inline(never)]
fn wipe_one_piece(depth: usize) {
    wipe(&mut [MaybeUninit::uninit(); PIECE_WORDS][PIECE_WORDS - depth..]);
}

#[inline(never)]
fn wipe_in_pieces(depth: usize) {
    [MaybeUninit::uninit(); STACK_WORDS][STACK_WORDS - depth..].chunks_mut(PIECE_WORDS).for_each(wipe);
}

#[inline(always)]
fn wipe(words: &mut [MaybeUninit<u64>]) {
    // SAFETY: the length is the slice's. Unlike `fill`, this is fast without optimisation.
    unsafe { words.as_mut_ptr().write_bytes(0, words.len()) };
    zeroize::optimization_barrier(words);
}

/// Runs `work` in frames of its own, and wipes those. A session's guard reaches only below the function
/// that holds it, whose own frame may keep a window of an exponent.
#[inline(always)]
pub fn wiping<T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn below<T>(work: impl FnOnce() -> T) -> T {
        // Unoptimised, the guard's own variables come first, and would cover secrets without wiping them.
        #[cfg(unoptimised)]
        std::hint::black_box(&mut [0u64; 64]);
        work()
    }
    let _guard = Guard::shallow(false, if cfg!(unoptimised) { STACK_WORDS } else { 384 });
    below(work)
}

#[cfg(vectors)]
fn mxcsr() -> u32 {
    let mut value = 0;
    // SAFETY: the pointer is valid.
    unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack)) };
    value
}

#[cfg(vectors)]
fn set_mxcsr(value: u32) {
    // SAFETY: the pointer is valid. The new mode is the default, or the one that the caller had.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &value, options(nostack)) };
}

#[cfg(target_arch = "x86_64")]
fn wipe_vector_registers() {
    use {super::cpu::Feature, std::arch::asm};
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
fn wipe_vector_registers() {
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
fn wipe_vector_registers() {}
