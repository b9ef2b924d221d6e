//! The Rust functions that return a `Result` and that the C library's test of failed allocations lacks.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use powm::{CrtKey, Error, OddModulus, Residue};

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
