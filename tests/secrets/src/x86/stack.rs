//! Compares what is left below the stack pointer after an operation, between secrets.

use std::arch::asm;

use powm::internal::Multiplier;

use super::cases::{self, Case};
use super::children::for_each_pattern;

const WORDS: usize = 8 << 10;

/// The stack that `work` has used. It starts with zeros there and in the registers, which it may save.
fn left_by(mut work: &mut dyn FnMut()) -> Vec<u64> {
    extern "sysv64" fn call(work: &mut &mut dyn FnMut()) {
        work();
    }
    let mut left = vec![0; WORDS];
    // SAFETY: without `nostack`, nothing live lies below the stack pointer, and the main thread's
    // stack grows on demand. The call follows the ABI, and `left` has room for the copy.
    unsafe {
        asm!(
            ".irp r, rbx, rbp, r12, r13, r14, r15, rsi, rdi",
            r"push \r",
            ".endr",
            ".irp r, rax, rbx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15",
            r"xor \r, \r",
            ".endr",
            "lea rdi, [rsp - 8 * {words}]", "mov ecx, {words}", "rep stosq",
            "mov rdi, [rsp]", "call {call}",
            "mov rdi, [rsp + 8]", "lea rsi, [rsp - 8 * {words}]", "mov ecx, {words}", "rep movsq",
            ".irp r, rdi, rsi, r15, r14, r13, r12, rbp, rbx",
            r"pop \r",
            ".endr",
            words = const WORDS,
            call = sym call,
            in("rdi") &mut work,
            in("rsi") left.as_mut_ptr(),
            clobber_abi("sysv64"),
        )
    };
    left
}

/// The words that depend on the secrets, other than words of the result, by their depth.
fn residue(case: Case, multiplier: &'static Multiplier) -> Vec<(usize, [u64; 2])> {
    let [random, _, ones] = for_each_pattern(case, multiplier, |secrets| {
        let mut result = Vec::new();
        let left = left_by(&mut || result = case.run(multiplier, secrets).unwrap());
        [left, result.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()].concat()
    });
    let (left, result) = random.split_at(WORDS);
    let is_result = |word: u64| result.contains(&word) || result.contains(&word.swap_bytes());
    // Two searches take different paths, so they leave different addresses and counts.
    let is_incidental = |word: u64| matches!(case, Case::Search { .. }) && word >> 47 == 0;
    let differing =
        (0..WORDS).filter(|&i| left[i] != ones[i] && !is_result(left[i]) && !is_incidental(left[i]));
    differing.map(|i| (8 * (WORDS - i), [left[i], ones[i]])).collect()
}

pub fn check(multiplier: &'static Multiplier) {
    let cases = cases::with_traces(multiplier);
    let all = cases.iter().map(|&case| (case, residue(case, multiplier)));
    let leaks: Vec<_> = all.filter(|(_, residue)| !residue.is_empty()).collect();
    assert!(leaks.is_empty(), "{multiplier:?} leaves these words, at these depths: {leaks:x?}");
    assert!(!residue(Case::LeakyMemory, multiplier).is_empty(), "the control went unnoticed");
    println!("{multiplier:?}: nothing secret stays on the stack in {} cases", cases.len());
}
