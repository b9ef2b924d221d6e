//! Measuring and wiping the stack. Only x86-64 measures: other targets wipe more than a call uses.

/// The most that [`depth_of`] returns, which is over twice what any multiplier uses.
pub const DEEPEST: usize = 127 * 64;

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "wasm32", not(unoptimised)))))]
pub use other::*;
#[cfg(all(target_arch = "wasm32", not(unoptimised)))]
pub use wasm::*;
#[cfg(target_arch = "x86_64")]
pub use x86::*;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use crate::kernel::cpu::{Feature, declassify};
    use std::arch::asm;

    pub const PAINT: u64 = 0xa5a5_a5a5_a5a5_a5a5;
    /// A frame may have places that a call does not write, but none as long as this.
    const GAP: usize = 1536;

    #[inline(always)]
    pub fn pointer() -> usize {
        let pointer;
        // SAFETY: it only reads a register. Without `nostack`, the function's frame is in place.
        unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, preserves_flags)) };
        pointer
    }

    /// Zeroes the stack from the calling function's frame down to `lowest`, a page after another.
    #[inline(always)]
    pub fn wipe_down_to(lowest: usize) {
        macro_rules! wipe {
            ($zero:literal, $store:literal, $register:literal, $offsets:literal) => {
                asm!(
                    $zero,
                    "mov {top}, rsp",
                    "mov qword ptr [rsp - 8], 0", "mov qword ptr [rsp - 16], 0",
                    "and rsp, -32",
                    "2: sub rsp, 64",
                    concat!(".irp at, ", $offsets), concat!($store, r" [rsp + \at], ", $register), ".endr",
                    "cmp rsp, {lowest}",
                    "ja 2b",
                    "mov rsp, {top}",
                    top = out(reg) _, lowest = in(reg) lowest, out("xmm0") _,
                )
            };
        }
        // SAFETY: without `nostack`, nothing lives below the stack pointer, which the block restores.
        // That pointer is aligned to 16 bytes, and the feature includes AVX.
        unsafe {
            if Feature::Fma.is_present() {
                wipe!("vpxor xmm0, xmm0, xmm0", "vmovups", "ymm0", "32, 0")
            } else {
                wipe!("pxor xmm0, xmm0", "movups", "xmm0", "48, 32, 16, 0")
            }
        }
    }

    /// The bytes of stack that `work` uses, in whole cache lines. That depends on the compiler and its
    /// options. `work` runs several times, and must always write to the same places.
    pub fn depth_of(work: &mut dyn FnMut()) -> usize {
        // The paint goes only a gap past the work, so that a small stack can afford it.
        let mut painted = GAP;
        loop {
            let used = used_of(painted, work).next_multiple_of(64);
            if used + GAP <= painted || used >= super::DEEPEST {
                // From another caller, a frame that is aligned to a cache line may lie one lower.
                return super::DEEPEST.min(used + 64);
            }
            painted = used + GAP;
        }
    }

    /// Paints so many bytes of stack, runs `work`, and finds the deepest word that has changed. It takes
    /// no branch on those words, which valgrind holds to be undefined.
    #[inline(never)]
    fn used_of(bytes: usize, work: &mut dyn FnMut()) -> usize {
        let mut used = 0;
        // SAFETY: without `nostack`, nothing lives below the stack pointer, which each block restores.
        unsafe {
            asm!(
                "mov {top}, rsp", "2: push {paint}", "sub {left}, 8", "ja 2b", "mov rsp, {top}",
                top = out(reg) _, left = inout(reg) bytes => _, paint = in(reg) PAINT,
            );
            std::hint::black_box(work)();
            asm!(
                "2: sub rsp, 8", "add {depth}, 8", "cmp [rsp], {paint}", "cmovne {used}, {depth}",
                "cmp {depth}, {bytes}", "jb 2b", "add rsp, {depth}",
                depth = inout(reg) 0usize => _, used = inout(reg) used, bytes = in(reg) bytes, paint = in(reg) PAINT,
            );
        }
        declassify(used) as usize
    }
}

/// This stack holds only what has an address. Other values lie on the engine's, which is out of reach.
#[cfg(all(target_arch = "wasm32", not(unoptimised)))]
mod wasm {
    use std::mem::MaybeUninit;

    /// A frame of its own lies below all of its caller's.
    #[inline(never)]
    pub fn pointer() -> usize {
        std::hint::black_box(&MaybeUninit::<u8>::uninit()).as_ptr().addr()
    }

    #[inline(never)]
    pub fn wipe_down_to(lowest: usize) {
        let mut frame = [MaybeUninit::<u8>::uninit(); 2 * super::DEEPEST.next_multiple_of(1024)];
        let start = lowest.saturating_sub(frame.as_ptr().addr()).min(frame.len());
        frame[start..].fill(MaybeUninit::new(0));
        zeroize::optimization_barrier(&frame);
    }

    /// Nothing spills to this stack, so a multiplier uses only a few arrays of vectors.
    pub fn depth_of(_: &mut dyn FnMut()) -> usize {
        1024
    }
}

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "wasm32", not(unoptimised)))))]
mod other {
    pub fn pointer() -> usize {
        0
    }

    #[inline(never)]
    pub fn wipe_down_to(_: usize) {
        // Unoptimised frames are several times larger.
        let mut frame = [0u64; if cfg!(unoptimised) { 4096 } else { 1024 }];
        zeroize::optimization_barrier(frame.as_mut_slice());
    }

    pub fn depth_of(_: &mut dyn FnMut()) -> usize {
        0
    }
}
