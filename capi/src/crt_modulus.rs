//! Powers modulo a product of known factors.

use powm::internal::try_collect;

use crate::boundary::{Bytes, Output, array, create, free, guard, number, numbers, object};
use crate::modulus::{Modulus, odd_moduli};
use crate::status::Status;

/// A product of known coprime odd factors, which may be secret. Nothing checks its results, so for RSA
/// use a powm_crt_key.
pub struct CrtModulus(powm::CrtModulus);

/// Takes one or more factors, in any order and of any lengths, and uses the kernel that the first asked
/// for. Two that share a divisor are POWM_ERR_NOT_COPRIME.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_modulus_new(
    modulus: *mut *mut CrtModulus,
    factors: *const *const Modulus,
    count: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        create(modulus, || Ok(CrtModulus(powm::CrtModulus::new(&odd_moduli(array(factors, count)?)?)?)))
    }
}

/// Wipes and frees a product of factors. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_modulus_free(modulus: *mut CrtModulus) {
    // SAFETY: the header's contract.
    unsafe { free(modulus) }
}

/// `out = base^exponent` modulo the product of the factors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_modulus_pow(
    modulus: *const CrtModulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponent: *const u8,
    exponent_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (modulus, out) = (&object(modulus)?.0, Output::new(out, out_len, 0)?);
        out.write(&modulus.pow(&number(base, base_len)?, &number(exponent, exponent_len)?)?)
    })
}

/// `out` is the number that is `base^exponents[i]` modulo factor `i`. A `count` that is not the number of
/// factors is POWM_ERR_FACTOR_COUNT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_crt_modulus_pow_each(
    modulus: *const CrtModulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponents: *const Bytes,
    count: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (modulus, out) = (&object(modulus)?.0, Output::new(out, out_len, 0)?);
        let exponents = numbers(exponents, count)?;
        let exponents = try_collect(exponents.iter().map(Ok::<_, Status>))?;
        out.write(&modulus.pow_each(&number(base, base_len)?, &exponents)?)
    })
}
