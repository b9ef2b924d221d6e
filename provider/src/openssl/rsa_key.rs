//! A borrowed `RSA`, and a copy of one on which stock's own code runs.

use super::bignum::Bignum;
use super::sys::{self, BIGNUM};
use powm_counts::Fallback;
use std::ptr::{null, null_mut};

/// OpenSSL's `RSA_MAX_PRIME_NUM`.
pub const MAX_PRIMES: usize = 5;

/// The numbers of a key that has CRT values. Any may be null or negative.
#[derive(Clone, Copy)]
pub struct RsaKey<'a> {
    key: &'a sys::RSA,
    count: usize,
    /// `n`, `e` and `d`. Then for `q`, `p` and any further prime: itself, its exponent and its
    /// coefficient, of which `q` has none.
    rows: [[*const BIGNUM; 3]; 1 + MAX_PRIMES],
}

impl<'a> RsaKey<'a> {
    /// `None` for a key on which stock gives up at once, or that no public function can make.
    pub unsafe fn new(key: *mut sys::RSA) -> Option<Self> {
        // SAFETY: the key is the caller's, and the arrays have room for its further primes.
        unsafe {
            let is_multi_prime = sys::RSA_get_version(key) == sys::RSA_ASN1_VERSION_MULTI;
            let further = if is_multi_prime { sys::RSA_get_multi_prime_extra_count(key) as usize } else { 0 };
            let mut rows = [[null(); 3]; 1 + MAX_PRIMES];
            rows[0] = [sys::RSA_get0_n(key), sys::RSA_get0_e(key), sys::RSA_get0_d(key)];
            rows[1] = [sys::RSA_get0_q(key), sys::RSA_get0_dmq1(key), null()];
            rows[2] = [sys::RSA_get0_p(key), sys::RSA_get0_dmp1(key), sys::RSA_get0_iqmp(key)];
            if is_multi_prime {
                (1..=MAX_PRIMES - 2).contains(&further).then_some(())?;
                let [mut primes, mut exponents, mut coefficients] = [[null(); MAX_PRIMES - 2]; 3];
                sys::RSA_get0_multi_prime_factors(key, primes.as_mut_ptr());
                sys::RSA_get0_multi_prime_crt_params(key, exponents.as_mut_ptr(), coefficients.as_mut_ptr());
                (0..further).for_each(|i| rows[3 + i] = [primes[i], exponents[i], coefficients[i]]);
            }
            let mut needed =
                rows[..2].iter().flat_map(|row| &row[..2]).chain(rows[2..3 + further].as_flattened());
            needed.all(|number| !number.is_null()).then_some(Self { key: &*key, count: 2 + further, rows })
        }
    }

    /// Where OpenSSL keeps it.
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.key).addr()
    }

    fn number(&self, row: usize, column: usize) -> Result<Bignum<'a>, Fallback> {
        // SAFETY: the key is live, and owns its numbers.
        unsafe { Bignum::new(self.rows[row][column]) }
    }

    pub fn n(&self) -> Result<Bignum<'a>, Fallback> {
        self.number(0, 0)
    }

    pub fn e(&self) -> Result<Bignum<'a>, Fallback> {
        self.number(0, 1)
    }

    pub fn prime_count(&self) -> usize {
        self.count
    }

    pub fn prime(&self, i: usize) -> Result<Bignum<'a>, Fallback> {
        self.number(1 + i, 0)
    }

    /// Prime `i` in the order of PKCS #1, then its exponent, and for all but the first its coefficient.
    pub fn factor(&self, i: usize) -> impl Iterator<Item = Result<Bignum<'a>, Fallback>> {
        (0..if i == 0 { 2 } else { 3 }).map(move |column| self.number(1 + i, column))
    }

    /// Every number, or `None` where the key has none. It is an error if one is negative.
    pub fn numbers(&self) -> impl Iterator<Item = Option<Result<Bignum<'a>, Fallback>>> {
        // SAFETY: the key is live, and owns its numbers.
        self.rows
            .as_flattened()
            .iter()
            .map(|&number| (!number.is_null()).then(|| unsafe { Bignum::new(number) }))
    }
}

/// A copy of a key with stock's unedited method. Stock's CRT keeps to its constant-time path only
/// on a key whose `bn_mod_exp` is stock's too.
pub struct StockKey(*mut sys::RSA);

// SAFETY: OpenSSL's keys may be used and freed by any thread.
unsafe impl Send for StockKey {}
// SAFETY: as above.
unsafe impl Sync for StockKey {}

/// A copy of stock's method from before the edit. It is never freed.
#[derive(Clone, Copy)]
pub struct StockMethod(&'static sys::RSA_METHOD);

impl StockMethod {
    /// The table must not have been edited yet.
    pub fn copy() -> Option<Self> {
        // SAFETY: the table is libcrypto's.
        unsafe { sys::RSA_meth_dup(sys::RSA_PKCS1_OpenSSL()).as_ref() }.map(Self)
    }
}

impl StockKey {
    /// `None` if memory is short.
    pub fn new(key: &RsaKey, method: StockMethod) -> Option<Self> {
        // SAFETY: each copy is freed here unless a setter has taken it. A copy of a number in the
        // secure heap lies there too.
        unsafe {
            let new = Self(Some(sys::RSA_new()).filter(|new| !new.is_null())?);
            sys::RSA_set_method(new.0, method.0);
            let mut copies = key.rows.map(|row| row.map(|number| sys::BN_dup(number)));
            let is_whole = copies
                .as_flattened()
                .iter()
                .zip(key.rows.as_flattened())
                .all(|(a, b)| a.is_null() == b.is_null());
            let is_filled = is_whole && new.take(&mut copies, key.count - 2);
            copies.as_flattened().iter().for_each(|&copy| sys::BN_clear_free(copy));
            is_filled.then_some(new)
        }
    }

    /// Moves the numbers in, and leaves null in their place.
    unsafe fn take(&self, rows: &mut [[*mut BIGNUM; 3]; 1 + MAX_PRIMES], further: usize) -> bool {
        let [[n, e, d], [q, dq, _], [p, dp, coefficient], rest @ ..] = *rows;
        let [mut primes, mut exponents, mut coefficients] =
            [0, 1, 2].map(|column| rest.map(|row| row[column]));
        // SAFETY: the first three refuse only nulls, and the last takes its numbers only if it succeeds.
        unsafe {
            sys::RSA_set0_key(self.0, n, e, d);
            sys::RSA_set0_factors(self.0, p, q);
            sys::RSA_set0_crt_params(self.0, dp, dq, coefficient);
            rows[..3].fill([null_mut(); 3]);
            let [primes, exponents, coefficients] =
                [&mut primes, &mut exponents, &mut coefficients].map(|all| all.as_mut_ptr());
            let taken = further == 0
                || sys::RSA_set0_multi_prime_params(self.0, primes, exponents, coefficients, further as _)
                    != 0;
            if taken {
                rows.fill([null_mut(); 3]);
            }
            taken
        }
    }

    pub fn key(&self) -> Option<RsaKey<'_>> {
        // SAFETY: the key is live.
        unsafe { RsaKey::new(self.0) }
    }

    pub fn as_ptr(&self) -> *mut sys::RSA {
        self.0
    }
}

impl Drop for StockKey {
    fn drop(&mut self) {
        // SAFETY: the key is ours.
        unsafe { sys::RSA_free(self.0) }
    }
}
