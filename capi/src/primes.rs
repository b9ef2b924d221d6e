//! Testing and generating primes.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::ControlFlow;

use powm::{Error, Number, PrimeKind, Primes};

use crate::boundary::{Output, Result, guard, number, object};
use crate::{modulus::named_kernel, status::Status};

/// What `getentropy` gives in one call.
const MOST_RANDOM_BYTES: usize = 256;

/// Hears the work done over the work expected, every few milliseconds or sooner. Any result but 0 ends
/// the call with POWM_ERR_CANCELLED.
pub type Watch = Option<unsafe extern "C" fn(data: *mut c_void, progress: f64) -> c_int>;

/// `watch` may be called with `data`.
pub unsafe fn watcher(watch: Watch, data: *mut c_void) -> impl FnMut(f64) -> ControlFlow<()> {
    // SAFETY: the caller's promise.
    move |progress| match watch.map(|watch| unsafe { watch(data, progress) }) {
        None | Some(0) => ControlFlow::Continue(()),
        Some(_) => ControlFlow::Break(()),
    }
}

/// The pointer to these, and each of them, may be null.
#[repr(C)]
pub struct PrimeOptions {
    /// Fills `out` with bytes fit for keys, and returns 0. `len` is at most 256. The default is the
    /// operating system.
    random: Option<unsafe extern "C" fn(data: *mut c_void, out: *mut u8, len: usize) -> c_int>,
    watch: Watch,
    /// Goes to both functions.
    data: *mut c_void,
    /// As for powm_modulus_with_kernel.
    kernel: *const c_char,
}

/// `options` is null or valid.
unsafe fn with_options<T>(
    options: *const PrimeOptions,
    work: impl FnOnce(&mut Primes) -> std::result::Result<T, Error>,
) -> Result<T> {
    // SAFETY: the caller's promise, which covers the functions and the string.
    unsafe {
        let Some(&PrimeOptions { random, watch, data, kernel }) = options.as_ref() else {
            return Ok(work(&mut Primes::new())?);
        };
        let mut watch = watcher(watch, data);
        let mut source = random.map(|random| {
            move |out: &mut [u8]| {
                let mut pieces = out.chunks_mut(MOST_RANDOM_BYTES);
                let is_filled = pieces.all(|piece| random(data, piece.as_mut_ptr(), piece.len()) == 0);
                is_filled.then_some(()).ok_or(Error::NoRandomness)
            }
        });
        let mut primes = Primes::new().watch(&mut watch);
        if let Some(source) = &mut source {
            primes = primes.random(source);
        }
        if !kernel.is_null() {
            primes = primes.choice(named_kernel(CStr::from_ptr(kernel))?);
        }
        Ok(work(&mut primes)?)
    }
}

/// Sets `*is_prime` to 1 if `n` is prime, and to 0 if not or after an error. Whoever chose `n`, a
/// composite passes with a chance of at most 2^-128. It has at most 65536 bits.
///
/// A prime of more than 32 bits may be secret: the time shows its bit length, and how many whole 64-bit
/// words of zeros `n - 1` ends in. For a composite it also shows which test failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_is_prime(
    is_prime: *mut c_int,
    n: *const u8,
    n_len: usize,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { test(is_prime, (n, n_len), |n| with_options(options, |primes| primes.is_prime(n))) }
}

/// As powm_is_prime, by the Baillie-PSW test, for a public `n`. No composite is known to pass, and none below
/// 2^64 does. It takes about three powers, where powm_is_prime takes 65, and no random bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_is_probable_prime_vartime(
    is_prime: *mut c_int,
    n: *const u8,
    n_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { test(is_prime, (n, n_len), |n| Ok(powm::is_probable_prime_vartime(n)?)) }
}

/// The pointers are null or valid.
unsafe fn test(
    is_prime: *mut c_int,
    (n, n_len): (*const u8, usize),
    verdict: impl FnOnce(&Number) -> Result<bool>,
) -> Status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        object(is_prime)?;
        let verdict = number(n, n_len).and_then(|n| verdict(&n));
        is_prime.write((verdict == Ok(true)).into());
        verdict.map(drop)
    })
}

/// Checks the room for the result before any work starts.
unsafe fn generate(
    (out, out_len): (*mut u8, usize),
    bits: usize,
    options: *const PrimeOptions,
    search: impl FnOnce(&mut Primes) -> std::result::Result<Number, Error>,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe { Output::new(out, out_len, bits.div_ceil(8))?.write(&with_options(options, search)?) })
}

/// A random prime of exactly `bits` bits, from 2 to 16384, with the same chance for each. From 33 bits
/// up, no branch or address depends on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_generate_prime(
    out: *mut u8,
    out_len: usize,
    bits: usize,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { generate((out, out_len), bits, options, |primes| primes.generate(bits, PrimeKind::Any)) }
}

/// As powm_generate_prime, from 3 bits, and `(p - 1) / 2` is prime too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_generate_safe_prime(
    out: *mut u8,
    out_len: usize,
    bits: usize,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { generate((out, out_len), bits, options, |primes| primes.generate(bits, PrimeKind::Safe)) }
}

/// Two secret primes `p > q` whose product has exactly `bits` bits, from 128 to 32768. They are far apart
/// and suit the public exponent 65537, as FIPS 186-5 asks. Unless `safe` is 0, both are safe primes.
/// `p` and `q` each have `len` bytes, which must hold half of `bits`, rounded up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_generate_rsa_primes(
    p: *mut u8,
    q: *mut u8,
    len: usize,
    bits: usize,
    safe: c_int,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let places = (Output::new(p, len, bits.div_ceil(16))?, Output::new(q, len, bits.div_ceil(16))?);
        let primes = with_options(options, |primes| primes.generate_rsa(bits, safe != 0))?;
        places.0.write(&primes.0).and_then(|()| places.1.write(&primes.1))
    })
}

/// As powm_generate_prime, for a prime that will be public: the first after a random number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_generate_prime_vartime(
    out: *mut u8,
    out_len: usize,
    bits: usize,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { generate((out, out_len), bits, options, |primes| primes.generate_vartime(bits, PrimeKind::Any)) }
}

/// As powm_generate_safe_prime, and faster, for a prime that will be public.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_generate_safe_prime_vartime(
    out: *mut u8,
    out_len: usize,
    bits: usize,
    options: *const PrimeOptions,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        generate((out, out_len), bits, options, |primes| primes.generate_vartime(bits, PrimeKind::Safe))
    }
}
