use super::{long, out_of_memory};
use crate::error::Error;
use crate::kernel::{Guard, Words, declassify, guard, words};

/// A non-negative integer that is wiped on drop.
///
/// It has a *length* in bytes, leading zeros included, which is public: pad a secret to a fixed
/// length before making a number of it. A result has the length of its modulus without leading
/// zeros. Equality compares values, in constant time.
///
/// `Display` and `{:x}` print the value, and `Debug` hides it. Reading and printing show only how many
/// digits there are. In decimal, their time grows with the square of that.
///
/// ```
/// use powm::Number;
///
/// let number = Number::from_be_bytes(&[0, 1, 0, 1])?;
/// assert_eq!(number, Number::from(65537));
/// assert_eq!(number.to_be_bytes(), [0, 1, 0, 1]);
/// assert_eq!(number, "65537".parse()?);
/// assert_eq!(format!("{number} {number:#x} {number:?}"), "65537 0x10001 Number { .. }");
/// # Ok::<(), powm::Error>(())
/// ```
pub struct Number {
    pub(super) words: Words,
    len: usize,
}

impl Number {
    /// Reads bytes that have the most significant first. No bytes at all are zero.
    pub fn from_be_bytes(bytes: &[u8]) -> Result<Self, Error> {
        guard(|_| Ok(Self { words: Words::from_be_bytes(bytes)?, len: bytes.len() }))
    }

    /// Reads bytes that have the least significant first.
    pub fn from_le_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::compute(bytes.len().checked_mul(8).ok_or(Error::OutOfMemory)?, |_, words| {
            for (word, chunk) in words.iter_mut().zip(bytes.chunks(8)) {
                *word = chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            }
            Ok(())
        })
    }

    /// The same value with a length of `byte_len`, as for padding a secret.
    ///
    /// # Errors
    ///
    /// [`Error::NumberTooLarge`] if the value does not fit. That shows, and nothing else of it.
    pub fn resized(&self, byte_len: usize) -> Result<Self, Error> {
        guard(|_| {
            self.check_fits(byte_len)?;
            Ok(Self { words: Words::resized(&self.words, byte_len.div_ceil(8))?, len: byte_len })
        })
    }

    pub(super) fn check_fits(&self, byte_len: usize) -> Result<(), Error> {
        let excess =
            (byte_len..self.len).step_by(8).fold(0, |all, at| all | words::bits_at(&self.words, 8 * at));
        if declassify(words::is_zero(excess)) == 1 { Ok(()) } else { Err(Error::NumberTooLarge) }
    }

    /// The length in bytes, leading zeros included.
    pub fn byte_len(&self) -> usize {
        self.len
    }

    /// Fills `out`, most significant byte first, with leading zeros as needed.
    ///
    /// # Errors
    ///
    /// [`Error::OutputTooShort`] if `out` is shorter than [`Self::byte_len`], whatever the value.
    pub fn write_be_bytes(&self, out: &mut [u8]) -> Result<(), Error> {
        (out.len() >= self.len).then(|| self.fill(out)).ok_or(Error::OutputTooShort)
    }

    /// [`Self::byte_len`] bytes, most significant first. They are the caller's to wipe.
    pub fn to_be_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.fill(&mut bytes);
        bytes
    }

    /// As [`Self::write_be_bytes`], least significant byte first.
    pub fn write_le_bytes(&self, out: &mut [u8]) -> Result<(), Error> {
        self.write_be_bytes(out).map(|()| guard(|_| out.reverse()))
    }

    /// As [`Self::to_be_bytes`], least significant byte first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = self.to_be_bytes();
        guard(|_| bytes.reverse());
        bytes
    }

    fn fill(&self, out: &mut [u8]) {
        guard(|_| words::write_be_bytes(out, &self.words));
    }

    pub(super) fn bits(&self) -> usize {
        8 * self.len
    }

    /// The number of up to `bits` bits that `write` puts in as many zeroed words as hold them.
    /// This is an entry: it makes the guard.
    pub(super) fn compute(
        bits: usize,
        write: impl FnOnce(&Guard, &mut [u64]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut words = Words::zeroed(bits.div_ceil(64))?;
        long(|guard| write(guard, &mut words))?;
        Ok(Self { words, len: bits.div_ceil(8) })
    }

    /// `value`, which is below `2^bits` and may have any number of leading zeros.
    pub(super) fn cut(value: &[u64], bits: usize) -> Result<Self, Error> {
        Ok(Self { words: Words::resized(value, bits.div_ceil(64))?, len: bits.div_ceil(8) })
    }

    /// The same as an entry, for a function that cannot report an error.
    pub(super) fn from_words(value: &[u64], bits: usize) -> Self {
        guard(|_| Self::cut(value, bits)).unwrap_or_else(out_of_memory)
    }
}

impl Clone for Number {
    fn clone(&self) -> Self {
        Self::from_words(&self.words, self.bits())
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        guard(|_| words::are_equal(&self.words, &other.words)) == 1
    }
}

impl Eq for Number {}

/// The length is eight bytes.
impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self::from_words(&[value], 64)
    }
}
