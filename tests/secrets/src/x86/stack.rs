//! Compares what is left below the stack pointer after an operation, between secrets.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{arch::asm, mem::zeroed, ptr::null_mut};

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

/// The words that depend on the secrets, other than words of a result that is no secret itself, by their depth.
fn residue(case: Case, multiplier: &'static Multiplier) -> Vec<(usize, [u64; 2])> {
    let [random, _, ones] = for_each_pattern(case, multiplier, |secrets| {
        let mut result = Vec::new();
        let left = left_by(&mut || result = case.run(multiplier, secrets).unwrap());
        [left, result.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()].concat()
    });
    let (left, result) = random.split_at(WORDS);
    let has_public_result =
        !matches!(case, Case::Search { .. } | Case::Inverse { .. } | Case::PrivateValues { .. });
    let is_result =
        |word: u64| has_public_result && (result.contains(&word) || result.contains(&word.swap_bytes()));
    // Two searches take different paths, so they leave different addresses and counts.
    let is_incidental = |word: u64| matches!(case, Case::Search { .. }) && word >> 47 == 0;
    let differing =
        (0..WORDS).filter(|&i| left[i] != ones[i] && !is_result(left[i]) && !is_incidental(left[i]));
    differing.map(|i| (8 * (WORDS - i), [left[i], ones[i]])).collect()
}

/// The words that a signal leaves, if it comes during a long power. The handler has a stack of its own, and
/// writes where the system would save the registers of a CPU with AVX-512.
fn left_by_signal(case: Case, multiplier: &'static Multiplier) -> usize {
    const MARK: u64 = 0x5151_5151_5151_5151;
    /// On a busy machine, the first signal may come before the power has begun.
    const EARLY_SIGNALS: u32 = 2;
    static SIGNALS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn handle(_: i32, _: *mut libc::siginfo_t, context: &libc::ucontext_t) {
        if SIGNALS.fetch_add(1, Relaxed) != EARLY_SIGNALS {
            return;
        }
        let below_red_zone = (context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize - 128) & !7;
        // SAFETY: that part of the main thread's stack is the system's to write.
        (1..=400).for_each(|i| unsafe { ((below_red_zone - 8 * i) as *mut u64).write_volatile(MARK) });
    }
    let [marks, ..] = for_each_pattern(case, multiplier, |secrets| {
        let room = vec![0u8; 1 << 16].leak();
        // SAFETY: zeros are valid for these structures, and `room` is never freed.
        let timer = unsafe {
            let stack = libc::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
            let (sa_sigaction, sa_flags) =
                (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART);
            libc::sigaltstack(&stack, null_mut());
            libc::sigaction(
                libc::SIGALRM,
                &libc::sigaction { sa_sigaction, sa_flags, ..zeroed() },
                null_mut(),
            );
            let period = libc::timeval { tv_sec: 0, tv_usec: 250 };
            libc::itimerval { it_value: period, it_interval: period }
        };
        let left = left_by(&mut || {
            // SAFETY: the pointer is valid.
            unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, null_mut()) };
            case.run(multiplier, secrets).unwrap();
            assert!(SIGNALS.load(Relaxed) > EARLY_SIGNALS, "the power ended before the signal");
        });
        left.into_iter().filter(|&word| word == MARK).collect()
    });
    marks.len()
}

pub fn check(multiplier: &'static Multiplier) {
    let cases = cases::with_traces(multiplier);
    let all = cases.iter().map(|&case| (case, residue(case, multiplier)));
    let leaks: Vec<_> = all.filter(|(_, residue)| !residue.is_empty()).collect();
    assert!(leaks.is_empty(), "{multiplier:?} leaves these words, at these depths: {leaks:x?}");
    assert!(!residue(Case::LeakyMemory, multiplier).is_empty(), "the control went unnoticed");
    let Case::Power { count, bits, .. } = cases[0] else { panic!("the first case is a power") };
    let long = Case::Power { count, bits, exponent_bits: 1 << 16 };
    assert_eq!(
        left_by_signal(long, multiplier),
        0,
        "{multiplier:?} leaves registers that a signal has saved"
    );
    println!("{multiplier:?}: nothing secret stays on the stack in {} cases", cases.len());
}
