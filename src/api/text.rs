//! Numbers as text. No branch or address depends on the value of a digit.

use super::{Number, out_of_memory};
use crate::error::Error;
use crate::kernel::words::{self, hide, mask};
use crate::kernel::{Guard, Words, declassify, guard};
use std::{fmt, str::FromStr};
use zeroize::Zeroizing;

impl Number {
    /// Reads hex digits in either case, with or without `0x`, and ignores space around them. Each two
    /// digits are a byte of the length.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidDigit`], also if there is no digit at all.
    pub fn from_hex(text: &str) -> Result<Self, Error> {
        let text = trim(text)?;
        from_hex_digits(after_hex_prefix(text).unwrap_or(text))
    }
}

/// Reads decimal digits, or hex after `0x`, and ignores space around them. The length is the bytes that
/// hold any number of so many digits, which [`Number::resized`] can change.
impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = trim(text)?;
        after_hex_prefix(text).map_or_else(|| from_decimal_digits(text), from_hex_digits)
    }
}

/// 1 if `low <= byte <= high`, else 0.
fn is_within(byte: u8, low: u8, high: u8) -> u64 {
    hide(byte.wrapping_sub(low).into()).wrapping_sub((high - low + 1).into()) >> 63
}

/// The text without the space and the byte-order mark around it.
fn trim(text: &str) -> Result<&[u8], Error> {
    let is_visible = |&byte: &u8| declassify(is_within(byte, b'!', b'~')) == 1;
    let bytes = text.as_bytes();
    let start = bytes.iter().position(is_visible).ok_or(Error::InvalidDigit)?;
    let end = 1 + bytes.iter().rposition(is_visible).ok_or(Error::InvalidDigit)?;
    let is_blank = |margin: &[u8]| {
        str::from_utf8(margin)
            .is_ok_and(|margin| margin.chars().all(|c| c.is_whitespace() || c == '\u{feff}'))
    };
    if is_blank(&bytes[..start]) && is_blank(&bytes[end..]) {
        Ok(&bytes[start..end])
    } else {
        Err(Error::InvalidDigit)
    }
}

fn after_hex_prefix(text: &[u8]) -> Option<&[u8]> {
    let (&[zero, x], digits) = text.split_first_chunk()?;
    (declassify(is_within(zero, b'0', b'0') & is_within(x | 0x20, b'x', b'x')) == 1).then_some(digits)
}

fn check_digits(digits: &[u8], is_digit: impl Fn(u8) -> u64) -> Result<(), Error> {
    let valid = digits.iter().fold(u64::from(!digits.is_empty()), |valid, &byte| valid & is_digit(byte));
    if declassify(valid) == 1 { Ok(()) } else { Err(Error::InvalidDigit) }
}

fn from_hex_digits(digits: &[u8]) -> Result<Number, Error> {
    check_digits(digits, |byte| is_within(byte, b'0', b'9') | is_within(byte | 0x20, b'a', b'f'))?;
    // Only letters have bit 6, and their low bits count from 1.
    let value = |byte: u8| u64::from(byte & 15) + (9 & mask((byte >> 6).into()));
    Number::compute(digits.len().checked_mul(4).ok_or(Error::OutOfMemory)?, |_, out| {
        for (word, chunk) in out.iter_mut().zip(digits.rchunks(16)) {
            *word = chunk.iter().fold(0, |word, &byte| word << 4 | value(byte));
        }
        Ok(())
    })
}

fn from_decimal_digits(digits: &[u8]) -> Result<Number, Error> {
    /// The most digits that always fit a word.
    const CHUNK: usize = 19;
    check_digits(digits, |byte| is_within(byte, b'0', b'9'))?;
    // Just over `log2(10)` bits for each digit.
    let bits = (digits.len() as u64).saturating_mul(3_321_929).div_ceil(1_000_000);
    Number::compute(bits.try_into().map_err(|_| Error::OutOfMemory)?, |_, out| {
        for (used, chunk) in (1..).zip(digits.rchunks(CHUNK).rev()) {
            let mut carry = chunk.iter().fold(0, |value, &byte| 10 * value + u64::from(byte & 15));
            for word in out.iter_mut().take(used) {
                let total = u128::from(*word) * 10u128.pow(CHUNK as u32) + u128::from(carry);
                (*word, carry) = (total as u64, (total >> 64) as u64);
            }
        }
        Ok(())
    })
}

/// The quotient and the remainder of `x < 2^62` by a divisor of at most `2^30`, by multiplying: the time
/// of the divide instruction depends on its operands.
fn divide<const DIVISOR: u64>(x: u64) -> (u64, u64) {
    let shift = const { 63 + DIVISOR.ilog2() };
    let reciprocal = const { (1u128 << (63 + DIVISOR.ilog2())).div_ceil(DIVISOR as u128) };
    let quotient = ((u128::from(x) * reciprocal) >> shift) as u64;
    (quotient, x - quotient * DIVISOR)
}

/// Writes the values of `count` digits, which come lowest first. Leading zeros are left out, so how
/// many digits the number has shows in the time as it does in the text.
fn write_digits(
    guard: &Guard,
    f: &mut fmt::Formatter<'_>,
    (prefix, ten): (&str, u8),
    count: usize,
    digits: impl Iterator<Item = u64>,
) -> fmt::Result {
    let mut text = Zeroizing::new(vec![b'0'; count.max(1)]);
    for (byte, digit) in text.iter_mut().rev().zip(digits) {
        let to_letter = u64::from(ten - b'0' - 10) & mask(is_within(digit as u8, 10, 15));
        // With the top bit known to be clear, the check for UTF-8 learns nothing.
        *byte = hide(u64::from(b'0') + digit + to_letter) as u8 & 0x7f;
    }
    let zeros =
        text[..text.len() - 1].iter().take_while(|&&byte| declassify(is_within(byte, b'0', b'0')) == 1);
    let text = str::from_utf8(&text[zeros.count()..]).map_err(|_| fmt::Error)?;
    guard.outside(|| f.pad_integral(true, prefix, text))
}

fn write_hex(number: &Number, f: &mut fmt::Formatter<'_>, ten: u8) -> fmt::Result {
    let digits = (0..).step_by(4).map(|at| words::bits_at(&number.words, at) & 15);
    guard(|guard| write_digits(guard, f, ("0x", ten), 2 * number.byte_len(), digits))
}

fn write_decimal(guard: &Guard, number: &Number, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // Groups of nine digits, lowest first. Each holds more than 29 bits.
    let groups_for = |halves: usize| (32 * halves).div_ceil(29);
    let mut groups = Words::zeroed(groups_for(2 * number.words.len())).unwrap_or_else(out_of_memory);
    let halves = number.words.iter().rev().flat_map(|word| [word >> 32, word & 0xffff_ffff]);
    for (used, mut carry) in (1..).zip(halves) {
        for group in &mut groups[..groups_for(used)] {
            (carry, *group) = divide::<1_000_000_000>(*group << 32 | carry);
        }
    }
    let digits = groups.iter().flat_map(|&group| {
        (0..9).scan(group, |rest, _| {
            let digit;
            (*rest, digit) = divide::<10>(*rest);
            Some(digit)
        })
    });
    write_digits(guard, f, ("", b'a'), 9 * groups.len(), digits)
}

/// Decimal, without leading zeros. The text is the caller's to wipe.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        guard(|guard| write_decimal(guard, self, f))
    }
}

impl fmt::LowerHex for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(self, f, b'a')
    }
}

impl fmt::UpperHex for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_hex(self, f, b'A')
    }
}
