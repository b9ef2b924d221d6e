//! Between OpenSSL's numbers and words.

use super::sys::{self, BIGNUM};
use crate::base::counts::Declined;
use powm::internal::{Error, Words};
use powm_counts::Fallback;
use std::ffi::c_int;
use std::marker::PhantomData;

// Numbers pass to and from OpenSSL as the bytes of their words.
const _: () = assert!(cfg!(target_endian = "little"));

/// One of OpenSSL's numbers, which is there and is not negative.
#[derive(Clone, Copy)]
pub struct Bignum<'a>(*const BIGNUM, PhantomData<&'a BIGNUM>);

impl Bignum<'_> {
    pub unsafe fn new(number: *const BIGNUM) -> Result<Self, Fallback> {
        // SAFETY: the number is the caller's, and tested for null.
        let is_usable = !number.is_null() && unsafe { sys::BN_is_negative(number) } == 0;
        is_usable.then_some(Self(number, PhantomData)).ok_or(Fallback::Unsupported)
    }

    /// Where OpenSSL keeps it.
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn bits(self) -> usize {
        // SAFETY: the number is live.
        unsafe { sys::BN_num_bits(self.0) as usize }
    }

    /// The most that a copy takes, with OpenSSL's structure and the allocator's own share.
    pub fn heap_bytes(self) -> usize {
        self.bits() / 8 + 80
    }

    pub fn is_odd(self) -> bool {
        // SAFETY: the number is live.
        unsafe { sys::BN_is_odd(self.0) != 0 }
    }

    pub fn is(self, word: u64) -> bool {
        // SAFETY: the number is live.
        unsafe { sys::BN_is_word(self.0, word) != 0 }
    }

    /// A public number of at most so many bits.
    pub fn short_vartime(self, most: usize) -> Option<u64> {
        let mut word = [0];
        (self.bits() <= most && self.read_into(&mut word).is_ok()).then_some(word[0])
    }

    /// Whether OpenSSL has marked it as secret.
    pub fn is_flagged(self) -> bool {
        // SAFETY: the number is live.
        unsafe { sys::BN_get_flags(self.0, sys::BN_FLG_CONSTTIME) != 0 }
    }

    /// Some bits from the middle of a public number, which are far cheaper to get than all of them.
    pub fn sample_vartime(self) -> u64 {
        let bits = self.bits();
        // SAFETY: the number is live.
        let bit = |i| unsafe { sys::BN_is_bit_set(self.0, (bits / 2 + i) as c_int) } as u64;
        (0..20).fold(bits as u64, |sample, i| sample << 1 | bit(i))
    }

    pub fn compare_vartime(self, other: Bignum) -> std::cmp::Ordering {
        // SAFETY: both are live.
        unsafe { sys::BN_cmp(self.0, other.0) }.cmp(&0)
    }

    /// The number in as few words as hold it. Stock's time reveals that count too.
    pub fn read(self) -> Result<Words, Declined> {
        let mut words = Words::zeroed(self.bits().div_ceil(64))?;
        self.read_into(&mut words)?;
        Ok(words)
    }

    /// The number in as many words as hold `room` bits, which must be enough.
    pub fn read_padded(self, room: usize) -> Result<Words, Declined> {
        if self.bits() > room {
            return Err(Fallback::Unsupported.into());
        }
        let mut words = Words::zeroed(room.div_ceil(64))?;
        self.read_into(&mut words)?;
        Ok(words)
    }

    /// Fills `words`, which must be enough.
    pub fn read_into(self, words: &mut [u64]) -> Result<(), Fallback> {
        let length = c_int::try_from(size_of_val(words)).map_err(|_| Fallback::Unsupported)?;
        // SAFETY: the number is live, and the length is the buffer's.
        let written = unsafe { sys::BN_bn2lebinpad(self.0, words.as_mut_ptr().cast(), length) };
        (written == length).then_some(()).ok_or(Fallback::Unsupported)
    }
}

/// Where OpenSSL wants a result. It may be one of the operands.
pub struct Output(*mut BIGNUM);

impl Output {
    pub unsafe fn new(number: *mut BIGNUM) -> Self {
        Self(number)
    }

    pub fn set(self, value: &[u64]) -> Result<(), Declined> {
        self.write(64 * value.len(), |out| {
            out.copy_from_slice(value);
            Ok(())
        })
    }

    /// Sets it to what `compute` writes to as many words as hold `bits` bits.
    pub fn write(
        self,
        bits: usize,
        compute: impl FnOnce(&mut [u64]) -> Result<(), Error>,
    ) -> Result<(), Declined> {
        let len = bits.div_ceil(64);
        let mut words = Words::zeroed(len + 1)?;
        compute(&mut words[..len])?;
        // OpenSSL skips leading zero bytes one at a time, which would reveal how many a secret has. A
        // one on top prevents that, and clearing it reveals only whole zero words, as stock does.
        words[len] = 1;
        // SAFETY: the number is live, and the length lies within the buffer.
        unsafe {
            if sys::BN_lebin2bn(words.as_ptr().cast(), (8 * len + 1) as c_int, self.0).is_null() {
                return Err(Fallback::OutOfMemory.into());
            }
            sys::BN_clear_bit(self.0, (64 * len) as c_int);
        }
        Ok(())
    }
}

/// Our own copy of a number. OpenSSL compares two of its numbers ten times faster than it gives one out.
pub struct BignumCopy(*mut BIGNUM);

// SAFETY: nothing changes the copy.
unsafe impl Send for BignumCopy {}
// SAFETY: as above.
unsafe impl Sync for BignumCopy {}

impl BignumCopy {
    pub fn new(number: Bignum) -> Result<Self, Fallback> {
        // SAFETY: the number is live.
        let copy = super::quietly(|| unsafe { sys::BN_dup(number.0) });
        if copy.is_null() { Err(Fallback::OutOfMemory) } else { Ok(Self(copy)) }
    }

    pub fn equals_vartime(&self, other: Bignum) -> bool {
        self.get().compare_vartime(other).is_eq()
    }

    pub fn get(&self) -> Bignum<'_> {
        Bignum(self.0, PhantomData)
    }
}

impl Drop for BignumCopy {
    fn drop(&mut self) {
        // SAFETY: the copy is ours.
        unsafe { sys::BN_clear_free(self.0) }
    }
}
