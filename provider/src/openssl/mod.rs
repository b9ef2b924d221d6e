//! The host's libcrypto: finding it, handles for its numbers and keys, and editing its tables.
//!
//! Unless it says more, an `unsafe fn` here needs what OpenSSL promises its callbacks: that each
//! pointer is null or live, and of the kind that its name says.

pub mod bignum;
pub mod callback;
pub mod dh_key;
pub mod dispatch;
pub mod host;
pub mod rsa_call;
pub mod rsa_key;
#[allow(dead_code)]
pub mod sys;
pub mod upcalls;

/// Runs `body`, and leaves the host's error queue as it was. libcrypto must be bound.
pub fn quietly<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: neither takes an argument.
    unsafe { sys::ERR_set_mark() };
    let result = body();
    // SAFETY: as above.
    unsafe { sys::ERR_pop_to_mark() };
    result
}
