//! Products of powers.

use powm::Number;
use powm::internal::try_collect;

use crate::boundary::{Bytes, Output, Result, guard, numbers, object};
use crate::{modulus::Modulus, status::Status};

unsafe fn product(
    modulus: *const Modulus,
    (out, out_len): (*mut u8, usize),
    (bases, exponents, count): (*const Bytes, *const Bytes, usize),
    operation: impl FnOnce(&Modulus, &[(&Number, &Number)]) -> Result<Number>,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let modulus = object(modulus)?;
        let out = Output::new(out, out_len, modulus.len())?;
        let (bases, exponents) = (numbers(bases, count)?, numbers(exponents, count)?);
        out.write(&operation(modulus, &try_collect(bases.iter().zip(&exponents).map(Ok::<_, Status>))?)?)
    })
}

/// `out` is the product of `bases[i]^exponents[i]` for each `i` below `count`, which share their
/// squarings. With a `count` of 0 it is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_multi_pow(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    bases: *const Bytes,
    exponents: *const Bytes,
    count: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        product(modulus, (out, out_len), (bases, exponents, count), |modulus, powers| {
            Ok(modulus.odd()?.multi_pow(powers)?)
        })
    }
}

/// As powm_multi_pow, for public exponents and any modulus. With an odd one, the bases may be secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_multi_pow_vartime(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    bases: *const Bytes,
    exponents: *const Bytes,
    count: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        product(modulus, (out, out_len), (bases, exponents, count), |modulus, powers| {
            Ok(modulus.0.multi_pow_vartime(powers)?)
        })
    }
}
