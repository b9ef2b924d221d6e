//! The RSA private operation.

use crate::boundary::{Output, array, create, free, guard, number, object};
use crate::modulus::{Modulus, odd_moduli};
use crate::status::Status;

/// An RSA private key, which works modulo each prime and joins the results.
pub struct CrtKey(powm::CrtKey);

/// Makes a key from two or more distinct primes, in any order, the private exponent `d` and the public
/// exponent `e`. It uses the kernel that the first prime asked for. A repeated prime is
/// POWM_ERR_NOT_COPRIME.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_key_new(
    key: *mut *mut CrtKey,
    primes: *const *const Modulus,
    prime_count: usize,
    d: *const u8,
    d_len: usize,
    e: *const u8,
    e_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        create(key, || {
            let primes = odd_moduli(array(primes, prime_count)?)?;
            Ok(CrtKey(powm::CrtKey::new(&primes, &number(d, d_len)?, &number(e, e_len)?)?))
        })
    }
}

/// Makes a key from two distinct primes and the public exponent `e`, and works out the rest in constant
/// time. An `e` below 3, or with a divisor in common with `p - 1` or `q - 1`, is POWM_ERR_UNFIT_EXPONENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_key_from_primes(
    key: *mut *mut CrtKey,
    p: *const Modulus,
    q: *const Modulus,
    e: *const u8,
    e_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        create(key, || {
            Ok(CrtKey(powm::CrtKey::from_primes(object(p)?.odd()?, object(q)?.odd()?, &number(e, e_len)?)?))
        })
    }
}

/// Wipes and frees a key. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_key_free(key: *mut CrtKey) {
    // SAFETY: the header's contract.
    unsafe { free(key) }
}

/// `out = input^d` modulo the product of the primes. Padding and blinding are the caller's. An input
/// that is not below that product is POWM_ERR_INPUT_TOO_LARGE. A result that fails its check with `e` would
/// give the key away, so it is withheld: POWM_ERR_FAULT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_key_pow(
    key: *const CrtKey,
    out: *mut u8,
    out_len: usize,
    input: *const u8,
    input_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe { Output::new(out, out_len, 0)?.write(&object(key)?.0.pow(&number(input, input_len)?)?) })
}
