use super::public;
use crate::algorithm::vartime;
use crate::error::Error;
use crate::kernel::MAX_BITS;
use crate::kernel::words::{self, with_scratch};

/// Writes `base^exponent mod modulus` to `out`, for public numbers. The modulus may be even.
///
/// All four have the most significant byte first. The inputs may have leading zeros, and no bytes at all
/// are zero. The result fills `out`, with leading zeros as needed. `0^0` is 1, and any power modulo 1 is 0.
///
/// This is the fastest way to one power, as it sets up only what that power repays. Its time depends on
/// all three numbers, and it wipes nothing. On a 64-bit CPU it allocates nothing while each has at most
/// 512 bits.
///
/// ```
/// let mut out = [0; 2];
/// powm::mod_pow_vartime(&mut out, &[2], &[20], &1000u16.to_be_bytes())?;
/// assert_eq!(u16::from_be_bytes(out), 576);
/// # Ok::<(), powm::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::ZeroModulus`], [`Error::ModulusTooLarge`] past 65,536 bits, or [`Error::OutputTooShort`] if `out`
/// is shorter than the modulus without its leading zeros. After an error, `out` is as it was.
pub fn mod_pow_vartime(out: &mut [u8], base: &[u8], exponent: &[u8], modulus: &[u8]) -> Result<(), Error> {
    with_words(out, [base, exponent, modulus], |out, [base, exponent, modulus]| {
        public(|guard| vartime::mod_pow_vartime(guard, out, base, exponent, modulus))
    })
}

/// [`Modulus::invert_vartime`](super::Modulus::invert_vartime) from bytes to bytes, likewise.
pub fn mod_invert_vartime(out: &mut [u8], value: &[u8], modulus: &[u8]) -> Result<(), Error> {
    with_words(out, [value, &[], modulus], |out, [value, _, modulus]| {
        vartime::invert_vartime(out, value, modulus)
    })
}

/// Checks the modulus, which is the last of the numbers, and converts them and the result.
#[inline]
fn with_words(
    out: &mut [u8],
    numbers: [&[u8]; 3],
    work: impl FnOnce(&mut [u64], [&[u64]; 3]) -> Result<(), Error>,
) -> Result<(), Error> {
    let numbers @ [.., modulus] = numbers.map(without_leading_zeros);
    match modulus.len() {
        0 => return Err(Error::ZeroModulus),
        len if len > MAX_BITS / 8 => return Err(Error::ModulusTooLarge),
        len if len > out.len() => return Err(Error::OutputTooShort),
        _ => {}
    }
    let [first_len, second_len, len] = numbers.map(|bytes| bytes.len().div_ceil(8));
    with_scratch([first_len, second_len, len, len], |[first, second, modulus, result]| {
        words::read_be_bytes(first, numbers[0]);
        words::read_be_bytes(second, numbers[1]);
        words::read_be_bytes(modulus, numbers[2]);
        work(result, [first, second, modulus])?;
        words::write_be_bytes(out, result);
        Ok(())
    })
}

fn without_leading_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().position(|&byte| byte != 0).unwrap_or(bytes.len())..]
}
