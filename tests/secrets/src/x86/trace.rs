//! Single-steps the `ifma` kernel, which valgrind cannot run, and compares the address of each
//! instruction and of each memory operand between secrets.

use std::arch::asm;
use std::ffi::{c_int, c_void};
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use iced_x86::{Decoder, Instruction, Mnemonic, Register};
use powm::Kernel;

use super::cases::{self, CONTROLS, Case, Pattern, Secrets};

static HASH: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);
static MULTIPLICATIONS: AtomicU64 = AtomicU64::new(0);

/// Those three, at the end of a case.
type Trace = [u64; 3];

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
    MULTIPLICATIONS.fetch_add((instruction.mnemonic() == Mnemonic::Vpmadd52luq).into(), Relaxed);
}

#[inline(never)]
fn toggle_trap_flag() {
    // SAFETY: `check` has installed the handler.
    unsafe { asm!("pushfq", "xor qword ptr [rsp], 0x100", "popfq") };
}

/// Each trace is made in a child, so that all start from the same heap.
fn trace(case: Case, secrets: &Secrets, place: &mut Secrets) -> Trace {
    place.iter_mut().zip(secrets).for_each(|(place, secret)| place.copy_from_slice(secret));
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let mut trace = [[0; 8]; 3];
    // SAFETY: this program has one thread.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            toggle_trap_flag();
            let result = case.run(Kernel::Ifma, place);
            toggle_trap_flag();
            result.unwrap();
            trace = [&HASH, &STEPS, &MULTIPLICATIONS].map(|figure| figure.load(Relaxed).to_le_bytes());
            writer.write_all(trace.as_flattened()).unwrap();
            libc::_exit(0);
        }
        drop(writer);
        reader.read_exact(trace.as_flattened_mut()).expect("the child finishes");
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    trace.map(u64::from_le_bytes)
}

fn traces(case: Case) -> [Trace; 3] {
    let all = [Pattern::Random, Pattern::Zeros, Pattern::Ones].map(|pattern| case.secrets(pattern));
    let mut place = all[0].clone();
    // The first use of a shape runs its known-answer test.
    case.run(Kernel::Ifma, &place).unwrap();
    all.each_ref().map(|secrets| trace(case, secrets, &mut place))
}

/// A step costs microseconds, so these are a small key and the shapes of the usual ones.
pub fn usual_cases() -> Vec<Case> {
    let shapes = [(2, 1024), (2, 1536), (2, 2048), (3, 683), (1, 2048)];
    let powers = shapes.map(|(count, bits)| Case::Power { count, bits, exponent_bits: 4 });
    let rest = [
        Case::ProviderKey { prime_bits: 512 },
        Case::FixedBase { bits: 1024, exponent_bits: 16 },
        Case::Residues { bits: 512 },
    ];
    powers.into_iter().chain(rest).collect()
}

/// Each unrolled shape, each width of window, and a sum that carries between blocks.
pub fn all_cases() -> Vec<Case> {
    let at = |chunks: usize, vectors: &[usize]| -> Vec<_> {
        vectors.iter().map(|v| chunks * (52 * v - 3) - 8).collect()
    };
    let one = [at(4, &[3, 4, 5]), at(8, &[3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 30])].concat();
    cases::all(&[one, at(4, &[3, 4, 5, 6, 7, 8, 9, 10]), at(2, &[7]), at(2, &[5, 7, 8, 10])])
}

pub fn check(cases: &[Case]) {
    if !Kernel::Ifma.is_available() {
        return println!("SKIPPED: this CPU cannot run the ifma kernel");
    }
    // The decoder allocates its tables on first use, which a signal handler must not do.
    decode(&[0x90], 0);
    // SAFETY: all zeros is a valid action, and the handler has the signature that the flag asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (step as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()), 0);
    }
    for control in CONTROLS {
        let [random, zeros, _] = traces(control);
        assert_ne!(random, zeros, "{control:?} went unnoticed");
    }
    println!("both leaky controls were caught");

    let mut total = 0;
    for &case in cases {
        let [random, zeros, ones] = traces(case);
        assert!(random == zeros && random == ones, "{case:?} leaks: {random:?} {zeros:?} {ones:?}");
        let [_, steps, multiplications] = random;
        assert!(multiplications > 0, "{case:?} ran no IFMA instruction");
        total += steps;
    }
    println!("ifma: three sets of secrets give one trace in {} cases, of {total} steps in all", cases.len());
}
