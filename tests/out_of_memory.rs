//! The Rust functions that return a `Result` and that the C library's test of failed allocations lacks.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use powm::{CrtKey, Error, Number, OddModulus, Residue};

thread_local!(static UNTIL_FAILURE: Cell<i64> = const { Cell::new(-1) });

struct Failing;

#[global_allocator]
static ALLOCATOR: Failing = Failing;

// SAFETY: every block is the system's.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let fails = UNTIL_FAILURE.replace(UNTIL_FAILURE.get() - 1) == 0;
        // SAFETY: the caller's promise.
        if fails { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

fn fail_each_allocation<T>(work: impl Fn() -> Result<T, Error>) {
    let attempt = |allowed| {
        UNTIL_FAILURE.set(allowed);
        let error = work().err();
        (error, UNTIL_FAILURE.replace(-1) < 0)
    };
    let failures = (0..).take_while(|&allowed| attempt(allowed) == (Some(Error::OutOfMemory), true)).count();
    assert!(failures > 3 && attempt(failures as i64) == (None, false));
}

#[test]
fn every_failed_allocation_is_an_error() {
    let [p, q] = [61, 53].map(|prime| OddModulus::new(&prime.into()).unwrap());
    let (residue, e) = (Residue::new(&p, &2.into()), 17.into());
    fail_each_allocation(|| residue.invert());
    fail_each_allocation(|| CrtKey::private_values(&p, &q, &e));
}

#[test]
fn public_work_on_short_numbers_allocates_nothing() {
    let ones = [0xff; 64];
    for (len, twos, exponent_len) in
        (1..=64).flat_map(|len| (0..len).flat_map(move |twos| [1, 3, 64].map(|e| (len, twos, e))))
    {
        let (mut modulus, mut out) = (ones, [0; 64]);
        (modulus[0], modulus[len - 1]) = (0x77, 0x35);
        modulus[len - twos..].fill(0);
        UNTIL_FAILURE.set(0);
        let outcome = powm::mod_pow_vartime(&mut out, &[0xa7; 64], &ones[..exponent_len], &modulus[..len]);
        assert_eq!((UNTIL_FAILURE.replace(-1), outcome), (0, Ok(())), "{len} {twos} {exponent_len}");
    }
}

#[test]
fn a_failed_allocation_in_public_work_is_an_error() {
    let mut even = vec![0x95; 6000];
    even[3000..].fill(0);
    fail_each_allocation(|| powm::mod_pow_vartime(&mut [0; 6000], &[0xa7; 7000], &[3], &even));
    let mersenne = Number::from_be_bytes(&[&[7][..], &[0xff; 275]].concat()).unwrap();
    fail_each_allocation(|| powm::is_probable_prime_vartime(&mersenne));
}
