//! A usual call of `RSA_private_encrypt` or `RSA_public_decrypt`: its buffers and its padding.

use super::bignum::Bignum;
use super::{host, quietly, sys};
use powm::internal::{Error, Words};
use std::ffi::c_int;

/// The flags that stock gives to every key, or that tell only its type.
const USUAL_FLAGS: c_int = sys::RSA_FLAG_CACHE_PUBLIC | sys::RSA_FLAG_CACHE_PRIVATE | sys::RSA_FLAG_TYPE_MASK;

pub struct RsaCall<'a> {
    pub n: Bignum<'a>,
    pub e: Bignum<'a>,
    /// The two may overlap.
    from: *const [u8],
    to: *mut u8,
    is_padded: bool,
    /// The bytes of `n`, for which `to` has room.
    size: usize,
}

/// The last `size` bytes of `words`, which hold a number of that size when it is reversed.
fn tail(words: &mut [u64], size: usize) -> &mut [u8] {
    // SAFETY: any words are bytes, and any bytes are words.
    let bytes = unsafe { words.align_to_mut::<u8>().1 };
    let start = bytes.len() - size;
    &mut bytes[start..]
}

/// Between a number's words and its big-endian bytes, either way.
fn reverse(words: &mut [u64]) {
    words.reverse();
    words.iter_mut().for_each(|word| *word = word.swap_bytes());
}

impl RsaCall<'_> {
    /// `None` unless the padding is that of PKCS #1 or none, the key has no flags of its own, the input
    /// is no longer than the modulus, and the release is a known one.
    pub unsafe fn new(
        length: c_int,
        from: *const u8,
        to: *mut u8,
        key: *const sys::RSA,
        padding: c_int,
    ) -> Option<Self> {
        // SAFETY: the key is the caller's.
        let (n, e, own_flags) = unsafe {
            let [n, e] = [sys::RSA_get0_n(key), sys::RSA_get0_e(key)].map(|number| Bignum::new(number).ok());
            (n?, e?, sys::RSA_test_flags(key, !USUAL_FLAGS))
        };
        let (length, size) = (usize::try_from(length).ok()?, n.bits().div_ceil(8));
        let is_padded = padding == sys::RSA_PKCS1_PADDING;
        let is_usual = (is_padded || padding == sys::RSA_NO_PADDING)
            && host::is_known()
            && own_flags == 0
            && (1..=size).contains(&length)
            && !from.is_null()
            && !to.is_null();
        let from = std::ptr::slice_from_raw_parts(from, length);
        is_usual.then_some(Self { n, e, from, to, is_padded, size })
    }

    /// Whether stock would take an input of this length to sign.
    pub fn fits_a_signature(&self) -> bool {
        let spare = self.size - self.from.len();
        if self.is_padded { spare >= sys::RSA_PKCS1_PADDING_SIZE as usize } else { spare == 0 }
    }

    /// Whether the key is within stock's limits for a public operation.
    pub fn fits_a_verification(&self) -> bool {
        let bits = self.n.bits() as c_int;
        bits <= sys::OPENSSL_RSA_MAX_MODULUS_BITS
            && self.e.compare_vartime(self.n).is_lt()
            && (bits <= sys::OPENSSL_RSA_SMALL_MODULUS_BITS
                || self.e.bits() as c_int <= sys::OPENSSL_RSA_MAX_PUBEXP_BITS)
    }

    /// Zeros, as long as the modulus.
    pub fn room(&self) -> Result<Words, Error> {
        Words::zeroed(self.size.div_ceil(8))
    }

    /// The input as a number.
    pub fn input(&self) -> Result<Words, Error> {
        // SAFETY: the input is the caller's, and nothing writes to it meanwhile.
        Words::from_be_bytes(unsafe { &*self.from })
    }

    /// The input as a number after stock has padded it, or `None` if stock refuses.
    #[inline(never)]
    pub fn padded_input(&self) -> Result<Option<Words>, Error> {
        if !self.is_padded {
            return self.input().map(Some);
        }
        let (mut words, length) = (self.room()?, self.from.len() as c_int);
        let padded = tail(&mut words, self.size).as_mut_ptr();
        // SAFETY: each length is its buffer's.
        let status = quietly(|| unsafe {
            sys::RSA_padding_add_PKCS1_type_1(padded, self.size as c_int, self.from.cast(), length)
        });
        reverse(&mut words);
        Ok((status > 0).then_some(words))
    }

    /// Writes a result that was made in [`Self::room`], and returns the bytes that it takes.
    pub fn write(&self, mut result: Words) -> c_int {
        reverse(&mut result);
        // SAFETY: the caller's buffer has room for a number as long as the modulus.
        unsafe { self.to.copy_from_nonoverlapping(tail(&mut result, self.size).as_ptr(), self.size) };
        self.size as c_int
    }

    /// The same, after stock has taken the padding off. If that is wrong, it gives the result back and
    /// has written nothing.
    pub fn write_unpadded(&self, mut result: Words) -> Result<c_int, Words> {
        if !self.is_padded {
            return Ok(self.write(result));
        }
        reverse(&mut result);
        let (padded, size) = (tail(&mut result, self.size).as_ptr(), self.size as c_int);
        // SAFETY: these are the arguments that stock passes.
        match quietly(|| unsafe { sys::RSA_padding_check_PKCS1_type_1(self.to, size, padded, size, size) }) {
            length @ 0.. => Ok(length),
            _ => {
                reverse(&mut result);
                Err(result)
            }
        }
    }
}
