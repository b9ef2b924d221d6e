//! A reusable modulus, and powers modulo it.

use std::ffi::{CStr, c_char};

use powm::internal::{Choice, try_collect};
use powm::{Number, OddModulus};

use crate::boundary::{Output, Result, array, create, free, guard, number, object};
use crate::status::Status;

/// A modulus, set up once for any number of operations.
pub struct Modulus(pub(crate) powm::Modulus);

impl Modulus {
    pub(crate) fn new(bytes: &[u8], choice: Choice) -> Result<Self> {
        Ok(Self(powm::Modulus::with_choice(&Number::from_be_bytes(bytes)?, choice)?))
    }

    pub(crate) fn odd(&self) -> Result<&OddModulus> {
        self.0.as_odd().ok_or(Status::PowmErrEvenModulus)
    }

    /// Bytes, without leading zeros.
    pub(crate) fn len(&self) -> usize {
        self.0.bits().div_ceil(8)
    }
}

/// Each pointer is null or valid.
pub(crate) unsafe fn odd_moduli(list: &[*const Modulus]) -> Result<Vec<&OddModulus>> {
    // SAFETY: the caller's promise.
    try_collect(list.iter().map(|&modulus| unsafe { object(modulus) }?.odd()))
}

/// Checks every pointer and the room for the result before any work starts.
unsafe fn compute(
    modulus: *const Modulus,
    (out, out_len): (*mut u8, usize),
    (base, base_len): (*const u8, usize),
    operation: impl FnOnce(&Modulus, &Number) -> Result<Number>,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let modulus = object(modulus)?;
        Output::new(out, out_len, modulus.len())?.write(&operation(modulus, &number(base, base_len)?)?)
    })
}

/// Sets up a modulus `n` of 1 to 65536 bits, on the fastest kernel. An odd one may be secret. An even
/// one may not, and only the _vartime functions take it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_modulus_new(modulus: *mut *mut Modulus, n: *const u8, n_len: usize) -> Status {
    // SAFETY: the header's contract.
    unsafe { powm_modulus_with_kernel(modulus, n, n_len, c"auto".as_ptr()) }
}

/// As powm_modulus_new, on the kernel "auto", "ifma", "fma", "adx" or "portable". Where the CPU lacks
/// that one, or `n` is past its range, an integer kernel serves instead, never "fma". A named kernel
/// that fails its known-answer test, as "fma" does under valgrind, is POWM_ERR_SELF_TEST_FAILED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_modulus_with_kernel(
    modulus: *mut *mut Modulus,
    n: *const u8,
    n_len: usize,
    kernel: *const c_char,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        create(modulus, || {
            object(kernel)?;
            Modulus::new(array(n, n_len)?, named_kernel(CStr::from_ptr(kernel))?)
        })
    }
}

/// A multiplier's name is for powm's own tests, and no part of this API.
pub(crate) fn named_kernel(name: &CStr) -> Result<Choice> {
    let choice = name.to_str().ok().and_then(|name| name.parse().ok());
    choice.filter(|choice| !matches!(choice, Choice::Forced(_))).ok_or(Status::PowmErrUnknownKernel)
}

/// The name of the kernel that serves a modulus, as a static string: "ifma", "fma", "adx" or "portable".
/// For an even modulus, that of its odd part. Null for a null modulus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_modulus_kernel(modulus: *const Modulus) -> *const c_char {
    // SAFETY: the header's contract.
    unsafe { object(modulus) }.map_or(std::ptr::null(), |modulus| modulus.0.kernel().as_c_str().as_ptr())
}

/// Wipes and frees a modulus. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_modulus_free(modulus: *mut Modulus) {
    // SAFETY: the header's contract.
    unsafe { free(modulus) }
}

/// `out = base^exponent`. Both may have any length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_pow(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponent: *const u8,
    exponent_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (base, base_len), |modulus, base| {
            Ok(modulus.odd()?.pow(base, &number(exponent, exponent_len)?)?)
        })
    }
}

/// As powm_pow, for a public exponent and any modulus. With an odd one, the base may be secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_pow_vartime(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponent: *const u8,
    exponent_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (base, base_len), |modulus, base| {
            Ok(modulus.0.pow_vartime(base, &number(exponent, exponent_len)?)?)
        })
    }
}

/// `out` is the number whose product with `value` is 1. If there is none, POWM_ERR_NOT_INVERTIBLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_invert(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    value: *const u8,
    value_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (value, value_len), |modulus, value| {
            Ok(modulus.odd()?.invert(value)?)
        })
    }
}

/// As powm_invert and several times as fast, for a public value and any public modulus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_invert_vartime(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    value: *const u8,
    value_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (value, value_len), |modulus, value| {
            Ok(modulus.0.invert_vartime(value)?)
        })
    }
}

/// `out = base^(2^count)`, by `count` squarings one after another. The count is public.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_square_repeatedly(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    count: u64,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (base, base_len), |modulus, base| {
            Ok(modulus.odd()?.square_repeatedly(base, count)?)
        })
    }
}

/// As powm_square_repeatedly, for any modulus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_square_repeatedly_vartime(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    count: u64,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        compute(modulus, (out, out_len), (base, base_len), |modulus, base| {
            Ok(modulus.0.square_repeatedly_vartime(base, count)?)
        })
    }
}

/// The arguments of one powm_pow.
#[repr(C)]
pub struct Power {
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponent: *const u8,
    exponent_len: usize,
}

/// powm_pow for each of `count` powers, several at a time in vector lanes. Neighbours share a vector
/// when their moduli are of about one length, and then take as long as the longest exponent among
/// them. All inputs are read before any result is written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_pow_batch(powers: *const Power, count: usize) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let checked = try_collect(array(powers, count)?.iter().map(|power| -> Result<_> {
            let modulus = object(power.modulus)?;
            let out = Output::new(power.out, power.out_len, modulus.len())?;
            let base = number(power.base, power.base_len)?;
            Ok((out, modulus.odd()?, base, number(power.exponent, power.exponent_len)?))
        }))?;
        let inputs = checked.iter().map(|(_, modulus, base, exponent)| Ok((*modulus, base, exponent)));
        let results = powm::pow_batch(&try_collect::<_, Status>(inputs)?)?;
        checked.iter().zip(&results).try_for_each(|((out, ..), result)| out.write(result))
    })
}
