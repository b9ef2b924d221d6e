//! Single-steps a multiplier, and compares the address of each instruction and of each memory
//! operand between secrets. It runs on the real CPU, so it takes what valgrind cannot.

use std::arch::asm;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use iced_x86::{Decoder, Instruction, Mnemonic, Register};
use powm::internal::Multiplier;

use super::cases::{CONTROLS, Case};
use super::children::for_each_pattern;

static HASH: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);

/// For a given state, different values give different states, so one differing step always shows.
fn record(value: u64) {
    HASH.store((HASH.load(Relaxed) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29), Relaxed);
}

fn decode(code: &[u8], at: u64) -> Instruction {
    Decoder::with_ip(64, code, at, 0).decode()
}

/// Runs before each instruction while the trap flag is set.
extern "C" fn step(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    use libc::*;
    const GENERAL: [c_int; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10,
        REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    // SAFETY: the kernel passes the context, and the decoder reads no further than the instruction.
    let (registers, instruction) = unsafe {
        let registers = &(*context.cast::<ucontext_t>()).uc_mcontext.gregs;
        let at = registers[REG_RIP as usize] as u64;
        (registers, decode(std::slice::from_raw_parts(at as *const u8, 15), at))
    };
    assert!(!instruction.is_invalid() && !instruction.is_vsib(), "{instruction:?}");
    record(instruction.ip());
    record(registers[REG_RSP as usize] as u64);
    let value = |register: Register, _, _| match register.is_segment_register() {
        true => Some(0),
        false => Some(registers[GENERAL[register.full_register().number()] as usize] as u64),
    };
    // These two have the form of a memory operand, and touch no memory.
    if !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) {
        (0..instruction.op_count()).filter_map(|i| instruction.virtual_address(i, 0, value)).for_each(record);
    }
    STEPS.fetch_add(1, Relaxed);
}

#[inline(never)]
fn toggle_trap_flag() {
    // SAFETY: `check` has installed the handler.
    unsafe { asm!("pushfq", "xor qword ptr [rsp], 0x100", "popfq") };
}

/// The hash and the count of the steps, for each pattern of secrets.
fn traces(case: Case, multiplier: &'static Multiplier) -> [Vec<u64>; 3] {
    for_each_pattern(case, multiplier, |secrets| {
        toggle_trap_flag();
        let result = case.run(multiplier, secrets);
        toggle_trap_flag();
        result.unwrap();
        vec![HASH.load(Relaxed), STEPS.load(Relaxed)]
    })
}

/// A step costs microseconds, so these are the shapes of the usual keys, and perhaps a small key.
pub fn usual_cases(multiplier: &Multiplier) -> Vec<Case> {
    let (shapes, rest): (&[_], &[_]) = match multiplier.name {
        "ifma-512" => (
            &[(2, 1024), (2, 2048), (3, 683), (1, 2048)],
            &[
                Case::ProviderKey { prime_bits: 512 },
                Case::BlindedKey { prime_bits: 512 },
                Case::OneUse { bits: 512 },
                Case::FixedBase { bits: 1024, exponent_bits: 16 },
                Case::Residues { bits: 512 },
            ],
        ),
        "ifma-winograd" => (&[(2, 1536)], &[]),
        "adx" | "portable" => (&[(1, 128)], &[]),
        _ => (&[(2, 1024)], &[]),
    };
    let powers = shapes.iter().map(|&(count, bits)| Case::Power { count, bits, exponent_bits: 4 });
    powers.chain(rest.iter().copied()).collect()
}

pub fn check(multiplier: &'static Multiplier, cases: &[Case]) {
    // The decoder allocates its tables on first use, which a signal handler must not do.
    decode(&[0x90], 0);
    // SAFETY: all zeros is a valid action, and the handler has the signature that the flag asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (step as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()), 0);
    }
    for control in CONTROLS {
        let [random, zeros, _] = traces(control, crate::named("portable"));
        assert_ne!(random, zeros, "{control:?} went unnoticed");
    }
    let mut total = 0;
    for &case in cases {
        let [random, zeros, ones] = traces(case, multiplier);
        assert!(random == zeros && random == ones, "{case:?} leaks: {random:?} {zeros:?} {ones:?}");
        total += random[1];
    }
    println!(
        "{multiplier:?}: three sets of secrets give one trace in {} cases, of {total} steps",
        cases.len()
    );
}
