//! One public power, with no object.

use powm::Error;

use crate::boundary::{Output, array, guard};
use crate::status::Status;

/// The bytes of the longest modulus, and of the longest for which nothing is allocated.
const LONGEST: usize = 8192;
const SHORT: usize = 64;

/// `out = base^exponent` modulo `n`, for public numbers. `n` has 1 to 65536 bits, and may be even.
///
/// This is the fastest way to one power, as it sets up only what that power repays. Its time depends on all
/// three numbers, and it wipes nothing. On a 64-bit CPU it allocates nothing while each has at most 64 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_mod_pow_vartime(
    out: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    exponent: *const u8,
    exponent_len: usize,
    n: *const u8,
    n_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let output = Output::new(out, out_len, 0)?;
        // `out` may overlap the inputs, so the result waits elsewhere.
        let (len, mut short, mut long) = (out_len.min(n_len).min(LONGEST), [0; SHORT], Vec::new());
        if len > SHORT {
            long.try_reserve_exact(len).map_err(Error::from)?;
            long.resize(len, 0);
        }
        let result = short.get_mut(..len).unwrap_or(&mut long);
        powm::mod_pow_vartime(
            result,
            array(base, base_len)?,
            array(exponent, exponent_len)?,
            array(n, n_len)?,
        )?;
        output.write_bytes(result);
        Ok(())
    })
}
