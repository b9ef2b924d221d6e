use super::crt_modulus::product_and_coefficients;
use super::{Number, OddModulus};
use crate::algorithm::{self, Factor};
use crate::error::Error;
use crate::kernel::{Burst, Divisor, Moduli, Words, declassify, try_collect, wiping, words};

/// An RSA private key, which works modulo each prime and joins the results.
///
/// This is the bare operation. Padding and blinding are the caller's.
///
/// ```
/// use powm::{CrtKey, Number, OddModulus};
///
/// let (p, q) = (OddModulus::new(&61.into())?, OddModulus::new(&53.into())?);
/// let key = CrtKey::new(&[&p, &q], &Number::from(413), &Number::from(17))?;
/// assert_eq!(key.pow(&Number::from(2790))?, Number::from(65));
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct CrtKey {
    crt: algorithm::CrtKey,
    n: Moduli,
    e: Number,
}

impl CrtKey {
    /// A key from two or more distinct primes, in any order and of any lengths, with the private
    /// exponent `d` and the public exponent `e`. It uses the kernel that the first prime asked for,
    /// and costs about as much to set up as one operation.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidKey`] for fewer than two primes or one below 3, [`Error::NotCoprime`] for a
    /// repeated one, and [`Error::ModulusTooLarge`] for their product. Other damage shows in [`Self::pow`].
    pub fn new(primes: &[&OddModulus], d: &Number, e: &Number) -> Result<Self, Error> {
        wiping(|| Self::build(primes, std::iter::repeat(d), e)).map(|(key, _)| key)
    }

    /// A key from the five values that PKCS #1, JWK and OpenSSL keep for two primes, in their order:
    /// `dp = d mod (p - 1)`, `dq = d mod (q - 1)`, and `q_inv = 1/q mod p`.
    ///
    /// ```
    /// use powm::{CrtKey, Number, OddModulus};
    ///
    /// let (p, q) = (OddModulus::new(&61.into())?, OddModulus::new(&53.into())?);
    /// let key = CrtKey::from_crt_values(&p, &q, &53.into(), &49.into(), &38.into(), &17.into())?;
    /// assert_eq!(key.pow(&Number::from(2790))?, Number::from(65));
    /// # Ok::<(), powm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::new`], and [`Error::WrongCoefficient`] if `q_inv` is not that inverse.
    pub fn from_crt_values(
        p: &OddModulus,
        q: &OddModulus,
        dp: &Number,
        dq: &Number,
        q_inv: &Number,
        e: &Number,
    ) -> Result<Self, Error> {
        let (key, coefficients) = wiping(|| Self::build(&[q, p], [dq, dp].into_iter(), e))?;
        let is_right = declassify(words::are_equal(&coefficients[1], &q_inv.words)) == 1;
        is_right.then_some(key).ok_or(Error::WrongCoefficient)
    }

    /// The key, and each prime's coefficient.
    fn build<'a>(
        primes: &[&OddModulus],
        exponents: impl Iterator<Item = &'a Number>,
        e: &Number,
    ) -> Result<(Self, Vec<Words>), Error> {
        if primes.len() < 2 || primes.iter().any(|prime| prime.bits() < 2) {
            return Err(Error::InvalidKey);
        }
        let (product, coefficients) = product_and_coefficients(primes)?;
        let exponents = try_collect(primes.iter().zip(exponents).map(|(prime, d)| {
            let len = prime.words().len();
            let (mut order, mut exponent) = (Words::resized(prime.words(), len)?, Words::zeroed(len + 1)?);
            order[0] -= 1;
            Divisor::new(&order)?.remainder(&mut exponent, &d.words);
            Ok::<_, Error>(exponent)
        }))?;
        let factors =
            (primes.iter().zip(&exponents).zip(&coefficients)).map(|((prime, exponent), coefficient)| {
                Ok(Factor { prime: prime.words(), exponent, coefficient })
            });
        let key = Self {
            crt: algorithm::CrtKey::new(&try_collect::<_, Error>(factors)?, primes[0].choice)?,
            n: Moduli::for_bursts(&product, primes[0].choice, Burst::Brief)?,
            e: Number::cut(&e.words, e.bits())?,
        };
        Ok((key, coefficients))
    }

    /// The product of the primes.
    pub fn modulus(&self) -> Number {
        Number::from_words(self.n.divisors()[0].modulus(), self.n.bits().div_ceil(8))
    }

    /// `e`
    pub fn public_exponent(&self) -> &Number {
        &self.e
    }

    /// `input^d` modulo the product of the primes. The time depends on `e`, which checks the result.
    ///
    /// # Errors
    ///
    /// [`Error::InputTooLarge`] unless the input is below that product, as RFC 8017 requires.
    /// [`Error::Fault`] if the check fails, as a wrong result would give the key away.
    pub fn pow(&self, input: &Number) -> Result<Number, Error> {
        let n = self.n.divisors()[0].modulus();
        if declassify(words::is_below(&input.words, n)) == 0 {
            return Err(Error::InputTooLarge);
        }
        let input = &input.words[..n.len().min(input.words.len())];
        Number::compute(self.n.bits(), |out| self.crt.pow(out, input, &self.n, &self.e.words))
    }
}
