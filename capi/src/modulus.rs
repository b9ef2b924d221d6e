//! A reusable modulus, and powers modulo it.

use std::ffi::{CStr, c_char};

use powm::internal::try_collect;
use powm::{Error, Kernel, Number, OddModulus};

use crate::boundary::{Output, Result, array, create, free, guard, number, object};
use crate::status::Status;

/// A modulus, set up once for any number of operations.
pub struct Modulus {
    parity: Parity,
    /// Bytes, without leading zeros.
    len: usize,
}

enum Parity {
    Odd(OddModulus),
    Even(powm::Modulus),
}

impl Modulus {
    pub(crate) fn new(bytes: &[u8], kernel: Option<Kernel>) -> Result<Self> {
        let n = Number::from_be_bytes(bytes)?;
        let odd = kernel.map_or_else(|| OddModulus::new(&n), |kernel| OddModulus::with_kernel(&n, kernel));
        let parity = match (odd, kernel) {
            (Err(Error::EvenModulus), None) => Parity::Even(powm::Modulus::new_vartime(&n)?),
            (Err(Error::EvenModulus), Some(kernel)) => {
                Parity::Even(powm::Modulus::with_kernel_vartime(&n, kernel)?)
            }
            (odd, _) => Parity::Odd(odd?),
        };
        Ok(Self { parity, len: bytes.iter().skip_while(|&&byte| byte == 0).count() })
    }

    pub(crate) fn odd(&self) -> Result<&OddModulus> {
        match &self.parity {
            Parity::Odd(modulus) => Ok(modulus),
            Parity::Even(_) => Err(Status::PowmErrEvenModulus),
        }
    }

    pub(crate) fn square_repeatedly_vartime(&self, base: &Number, count: u64) -> Result<Number> {
        Ok(match &self.parity {
            Parity::Odd(modulus) => modulus.square_repeatedly(base, count),
            Parity::Even(modulus) => modulus.square_repeatedly_vartime(base, count),
        }?)
    }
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
        Output::new(out, out_len, modulus.len)?.write(&operation(modulus, &number(base, base_len)?)?)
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
/// that one, or `n` is past its range, an integer kernel serves instead, never "fma".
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
            let name = CStr::from_ptr(kernel).to_bytes().trim_ascii();
            let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
            match Kernel::ALL.iter().copied().find(|kernel| is(kernel.as_str())) {
                None if !is("auto") => Err(Status::PowmErrUnknownKernel),
                kernel => Modulus::new(array(n, n_len)?, kernel),
            }
        })
    }
}

/// The name of the kernel that serves a modulus, as a static string: "ifma", "fma", "adx" or "portable".
/// For an even modulus, that of its odd part. Null for a null modulus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_modulus_kernel(modulus: *const Modulus) -> *const c_char {
    // SAFETY: the header's contract.
    unsafe { object(modulus) }.map_or(std::ptr::null(), |modulus| {
        let kernel = match &modulus.parity {
            Parity::Odd(modulus) => modulus.kernel(),
            Parity::Even(modulus) => modulus.kernel(),
        };
        let is_its_name = |name: &&CStr| name.to_bytes() == kernel.as_str().as_bytes();
        [c"ifma", c"fma", c"adx", c"portable"].into_iter().find(is_its_name).unwrap_or(c"unknown").as_ptr()
    })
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
            let exponent = number(exponent, exponent_len)?;
            Ok(match &modulus.parity {
                Parity::Odd(modulus) => modulus.pow_vartime(base, &exponent),
                Parity::Even(modulus) => modulus.pow_vartime(base, &exponent),
            }?)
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

/// As powm_invert, for any modulus.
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
            Ok(match &modulus.parity {
                Parity::Odd(modulus) => modulus.invert(value),
                Parity::Even(modulus) => modulus.invert_vartime(value),
            }?)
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
            modulus.square_repeatedly_vartime(base, count)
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
            let out = Output::new(power.out, power.out_len, modulus.len)?;
            let base = number(power.base, power.base_len)?;
            Ok((out, modulus.odd()?, base, number(power.exponent, power.exponent_len)?))
        }))?;
        let inputs = checked.iter().map(|(_, modulus, base, exponent)| Ok((*modulus, base, exponent)));
        let results = powm::pow_batch(&try_collect::<_, Status>(inputs)?)?;
        checked.iter().zip(&results).try_for_each(|((out, ..), result)| out.write(result))
    })
}
