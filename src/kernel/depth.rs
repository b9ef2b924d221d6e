//! How deep a call goes into the stack. That depends on the compiler and its options, so it is measured.

use super::guard::{Guard, STACK_WORDS};
use super::{Words, declassify, words};
use crate::error::Error;
use std::arch::asm;

pub const PAINT: u64 = 0xa5a5_a5a5_a5a5_a5a5;
/// From another caller, frames that are aligned to a cache line may lie up to eight words lower.
const SLACK: usize = 16;

/// The words to wipe after `work`, which must always write to the same places.
pub fn measure(floating_point: bool, work: &mut dyn FnMut()) -> Result<usize, Error> {
    let (mut stack, _guard) = (Words::zeroed(STACK_WORDS)?, Guard::new(floating_point));
    // A wipe touches each page in turn, so a stack that is too short ends as it always does.
    drop(Guard::new(false));
    copy_stack_after(work, &mut stack);
    Ok(used(&stack) + SLACK)
}

/// From the deepest word that is not paint. What the others hold does not show.
fn used(stack: &[u64]) -> usize {
    let (mut untouched, mut count) = (1, 0u64);
    for &word in stack {
        untouched &= words::hide(words::is_zero(word ^ PAINT));
        count = count.wrapping_add(untouched);
    }
    stack.len() - declassify(count) as usize
}

/// Paints as much of the stack as `copy` holds, runs `work`, and copies that part, deepest word first.
#[inline(never)]
pub fn copy_stack_after(work: &mut dyn FnMut(), copy: &mut [u64]) {
    let (len, bytes) = (copy.len(), size_of_val(copy));
    // SAFETY: without `nostack`, nothing lives below the stack pointer, which each block restores.
    // `copy` has room.
    unsafe {
        asm!(
            "sub rsp, {0}", "mov rdi, rsp", "rep stosq", "add rsp, {0}",
            in(reg) bytes, out("rdi") _, inout("rcx") len => _, in("rax") PAINT,
        );
        std::hint::black_box(work)();
        asm!(
            "sub rsp, {0}", "mov rsi, rsp", "rep movsq", "add rsp, {0}",
            in(reg) bytes, out("rsi") _, inout("rcx") len => _, inout("rdi") copy.as_mut_ptr() => _,
        );
    }
}
