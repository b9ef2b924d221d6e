use super::{Number, public, with_progress};
use crate::algorithm::primes::{self, Context, PrimeKind, Source};
use crate::error::Error;
use crate::kernel::{Choice, Guard, Kernel};
use std::ops::ControlFlow;

/// Whether `n` is prime. Whoever chose it, a composite passes with a chance of at most 2^-128. Up to
/// 64 bits the answer is certain, and takes no random bytes.
///
/// A prime of more than 32 bits may be secret: the time shows its bit length, and how many whole
/// 64-bit words of zeros `n - 1` ends in. For a composite it also shows which test failed.
///
/// ```
/// assert!(powm::is_prime(&"170141183460469231731687303715884105727".parse()?)?);
/// assert!(!powm::is_prime(&561.into())?);
/// # Ok::<(), powm::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::ModulusTooLarge`] past 65,536 bits, or [`Error::NoRandomness`].
pub fn is_prime(n: &Number) -> Result<bool, Error> {
    Primes::new().is_prime(n)
}

/// Whether a public `n` passes the Baillie-PSW test, which every prime does. No composite is known to pass
/// it, and none below 2^64 does.
///
/// It takes about three powers, where [`is_prime`] takes 65, and no random bytes. But it has no proven bound,
/// its time depends on `n`, and it wipes nothing.
///
/// ```
/// assert!(powm::is_probable_prime_vartime(&"170141183460469231731687303715884105727".parse()?)?);
/// assert!(!powm::is_probable_prime_vartime(&3_215_031_751.into())?);
/// # Ok::<(), powm::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::ModulusTooLarge`] past 65,536 bits.
pub fn is_probable_prime_vartime(n: &Number) -> Result<bool, Error> {
    public(|guard| primes::is_probable_prime_vartime(guard, &n.words))
}

/// A random secret prime of exactly `bits` bits, from 2 to 16,384. See [`Primes::generate`].
pub fn generate_prime(bits: usize) -> Result<Number, Error> {
    Primes::new().generate(bits, PrimeKind::Any)
}

/// A random secret prime `p` of exactly `bits` bits, from 3 to 16,384, with `(p - 1) / 2` prime too.
pub fn generate_safe_prime(bits: usize) -> Result<Number, Error> {
    Primes::new().generate(bits, PrimeKind::Safe)
}

/// As [`generate_prime`], for a prime that will be public. See [`Primes::generate_vartime`].
pub fn generate_prime_vartime(bits: usize) -> Result<Number, Error> {
    Primes::new().generate_vartime(bits, PrimeKind::Any)
}

/// As [`generate_safe_prime`], and several times as fast, for a prime that will be public.
pub fn generate_safe_prime_vartime(bits: usize) -> Result<Number, Error> {
    Primes::new().generate_vartime(bits, PrimeKind::Safe)
}

/// The secret primes `(p, q)` of an RSA modulus of exactly `bits` bits. See [`Primes::generate_rsa`].
///
/// ```
/// use powm::{CrtKey, OddModulus};
///
/// let (p, q) = powm::generate_rsa_primes(2048, false)?;
/// let key = CrtKey::from_primes(&OddModulus::new(&p)?, &OddModulus::new(&q)?, &65_537.into())?;
/// assert!(key.modulus().byte_len() == 256 && key.modulus().to_be_bytes()[0] >= 0x80);
/// # Ok::<(), powm::Error>(())
/// ```
pub fn generate_rsa_primes(bits: usize, safe: bool) -> Result<(Number, Number), Error> {
    Primes::new().generate_rsa(bits, safe)
}

/// Tests and searches with your own random bytes, a chosen kernel, or a way to cancel. Unlike the
/// crate's other types, it stays on the thread that made it.
///
/// ```
/// use powm::{Error, PrimeKind, Primes};
/// use std::ops::ControlFlow;
/// use std::time::Instant;
///
/// let start = Instant::now();
/// let mut watch = |_| if start.elapsed().as_millis() < 50 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
/// assert_eq!(Primes::new().watch(&mut watch).generate(16_384, PrimeKind::Safe), Err(Error::Cancelled));
/// ```
pub struct Primes<'a> {
    choice: Choice,
    source: Option<&'a mut Source<'a>>,
    watch: Option<&'a mut (dyn FnMut(f64) -> ControlFlow<()> + 'a)>,
}

impl<'a> Primes<'a> {
    /// With the fastest kernel, the operating system's random bytes, and no watcher.
    pub fn new() -> Self {
        Self { choice: Choice::Auto, source: None, watch: None }
    }

    /// Chooses the kernel, as [`OddModulus::with_kernel`](super::OddModulus::with_kernel) does.
    #[must_use]
    pub fn kernel(self, kernel: Kernel) -> Self {
        self.choice(Choice::Only(kernel))
    }

    /// For the workspace's own checks, which force one multiplier.
    #[doc(hidden)]
    pub fn choice(self, choice: Choice) -> Self {
        Self { choice, ..self }
    }

    /// Takes all random bytes from `source`, which fills a buffer or fails with
    /// [`Error::NoRandomness`]. It must be fit for keys, even for a test: whoever can predict the
    /// bases can make a composite pass. Which prime a given stream leads to depends on the kernel and
    /// the release, so a seed is no way to store a key.
    #[must_use]
    pub fn random(self, source: &'a mut (dyn FnMut(&mut [u8]) -> Result<(), Error> + 'a)) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Calls `watch` every few hundred squarings, so it should be quick. It runs in the caller's
    /// floating-point mode. A break ends the work with
    /// [`Error::Cancelled`].
    ///
    /// Its argument is the work done over the work expected. A search may end at any time, or go far
    /// past 1: however long it has run, the time still to be expected is the same.
    #[must_use]
    pub fn watch(self, watch: &'a mut (dyn FnMut(f64) -> ControlFlow<()> + 'a)) -> Self {
        Self { watch: Some(watch), ..self }
    }

    /// See [`is_prime`].
    pub fn is_prime(&mut self, n: &Number) -> Result<bool, Error> {
        self.with_context(|context| primes::is_prime(context, &n.words))
    }

    /// A prime of exactly `bits` bits, with the same chance for each of its kind. It is composite with
    /// a chance below 2^-128. From 33 bits up, no branch or address depends on it.
    ///
    /// # Errors
    ///
    /// [`Error::PrimeLength`] below the kind's least length or above 16,384 bits, [`Error::NoRandomness`]
    /// or [`Error::Cancelled`].
    pub fn generate(&mut self, bits: usize, kind: PrimeKind) -> Result<Number, Error> {
        self.with_context(|context| Number::cut(&primes::generate(context, bits, kind)?, bits))
    }

    /// Two secret primes `p > q` whose product has exactly `bits` bits, from 128 to 32,768. They are far
    /// apart and suit the public exponent 65537, as FIPS 186-5 asks. With `safe`, both are safe primes.
    ///
    /// The watcher's argument counts each prime as 1. The errors are those of [`Self::generate`].
    pub fn generate_rsa(&mut self, bits: usize, safe: bool) -> Result<(Number, Number), Error> {
        let kind = if safe { PrimeKind::SafeRsaFactor } else { PrimeKind::RsaFactor };
        self.with_context(|context| {
            let [p, q] = primes::generate_rsa(context, bits, kind)?;
            Ok((Number::cut(&p, bits.div_ceil(2))?, Number::cut(&q, bits / 2)?))
        })
    }

    /// As [`Self::generate`], but the first such prime after a random number. Its time gives the prime
    /// away, and one that follows a long gap is more likely.
    pub fn generate_vartime(&mut self, bits: usize, kind: PrimeKind) -> Result<Number, Error> {
        self.with_context(|context| Number::cut(&primes::generate_vartime(context, bits, kind)?, bits))
    }

    fn with_context<T>(&mut self, work: impl FnOnce(&mut Context) -> T) -> T {
        let mut source = |out: &mut [u8]| match &mut self.source {
            Some(source) => source(out),
            None => system_random(out),
        };
        let work = |guard: &Guard| work(&mut Context::new(guard, self.choice, &mut source));
        with_progress(self.watch.as_mut().map(|watch| watch as _), work)
    }
}

impl Default for Primes<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Primes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Primes").finish_non_exhaustive()
    }
}

#[cfg(any(unix, windows, target_os = "wasi"))]
fn system_random(out: &mut [u8]) -> Result<(), Error> {
    getrandom::fill(out).map_err(|_| Error::NoRandomness)
}

#[cfg(not(any(unix, windows, target_os = "wasi")))]
fn system_random(_: &mut [u8]) -> Result<(), Error> {
    Err(Error::NoRandomness)
}
