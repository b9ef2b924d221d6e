//! Under valgrind, secrets count as undefined, so a branch or address that depends on one is an error.

use std::arch::asm;

use powm::internal::{Choice, Multiplier};
use powm::{Error, PrimeKind};

use super::cases::{self, CONTROLS, Case, Pattern};
use super::primes;

/// From `valgrind.h` and `memcheck.h`.
const RUNNING_ON_VALGRIND: usize = 0x1001;
const COUNT_ERRORS: usize = 0x1201;
const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const GET_VBITS: usize = 0x4d43_0008;

fn request(code: usize, [a, b, c]: [usize; 3]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to two whole turns, and each caller passes its own buffers.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &[code, a, b, c, 0, 0], inout("rdx") answer, out("rdi") _,
        )
    };
    answer
}

pub fn is_under_valgrind() -> bool {
    request(RUNNING_ON_VALGRIND, [0; 3]) > 0
}

/// How many errors valgrind finds in the case, and its result.
fn watch(case: Case, multiplier: &'static Multiplier) -> (usize, Result<Vec<u8>, Error>) {
    let secrets = case.secrets(Pattern::Random);
    for secret in &secrets {
        request(MAKE_MEM_UNDEFINED, [secret.as_ptr().expose_provenance(), size_of_val(&**secret), 0]);
    }
    let before = request(COUNT_ERRORS, [0; 3]);
    let result = case.run(multiplier, &secrets);
    (request(COUNT_ERRORS, [0; 3]) - before, result)
}

/// Whether the taint has reached most of the bytes. If it had not, valgrind would have lost track.
fn is_tainted(bytes: &[u8]) -> bool {
    let mut undefined = vec![0u8; bytes.len()];
    let places =
        [bytes.as_ptr().expose_provenance(), undefined.as_mut_ptr().expose_provenance(), bytes.len()];
    request(GET_VBITS, places) == 1 && 2 * undefined.iter().filter(|&&bits| bits != 0).count() > bytes.len()
}

/// The public search is the control.
fn check_searches(multiplier: &'static Multiplier) {
    let watch = |kind, bits, is_public| {
        let taint = |bytes: &[u8]| {
            _ = request(MAKE_MEM_UNDEFINED, [bytes.as_ptr().expose_provenance(), bytes.len(), 0])
        };
        let before = request(COUNT_ERRORS, [0; 3]);
        let result = primes::search(Choice::Forced(multiplier), kind, bits, is_public, 1, taint);
        (request(COUNT_ERRORS, [0; 3]) - before, result)
    };
    for (kind, bits) in primes::SEARCHES {
        let (errors, result) = watch(kind, bits, false);
        assert_eq!(errors, 0, "the search for {kind:?} of {bits} bits leaks on {multiplier:?}");
        match result {
            Ok(bytes) => assert!(is_tainted(&bytes), "{kind:?} lost the taint on {multiplier:?}"),
            Err(error) => assert_eq!((multiplier.name, error), ("fma-256", Error::Cancelled), "{kind:?}"),
        }
    }
    assert!(watch(PrimeKind::Any, 128, true).0 > 0, "the public search went unnoticed");
}

pub fn check(name: &str) {
    assert!(is_under_valgrind(), "this check needs valgrind");
    // SAFETY: the process runs under valgrind.
    unsafe { powm::internal::admit_kernels_under_valgrind() };
    let multiplier = crate::named(name);
    let cases = cases::all(multiplier);
    for &case in &cases {
        let (errors, result) = watch(case, multiplier);
        assert_eq!(errors, 0, "{case:?} leaks on {name}");
        match result {
            Ok(bytes) => assert!(is_tainted(&bytes), "{case:?} lost the taint on {name}"),
            // Valgrind ignores this one's rounding mode, which an RSA key finds in its very last step.
            Err(error) => assert_eq!((name, error), ("fma-256", Error::Fault), "{case:?}"),
        }
    }
    check_searches(multiplier);
    for control in CONTROLS {
        assert!(watch(control, crate::named("portable")).0 > 0, "{control:?} went unnoticed");
    }
    println!(
        "{name}: no branch or address depends on a secret in {} cases",
        cases.len() + primes::SEARCHES.len()
    );
}
