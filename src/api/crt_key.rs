use super::{Number, OddModulus};
use crate::algorithm::{self, Factor};
use crate::error::Error;
use crate::kernel::{Burst, Divisor, Moduli, Words, declassify, try_collect, words};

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
pub struct CrtKey {
    crt: algorithm::CrtKey,
    n: Moduli,
    e: Words,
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
        if primes.len() < 2 || primes.iter().any(|prime| prime.moduli.bits() < 2) {
            return Err(Error::InvalidKey);
        }
        let mut product = Words::resized(&[1], 1)?;
        let values = try_collect(primes.iter().map(|prime| {
            let (p, len) = (prime.words(), prime.words().len());
            let next = words::product(&product, p)?;
            if words::modulus_bits(&next) > crate::kernel::MAX_BITS {
                return Err(Error::ModulusTooLarge);
            }
            let mut less = Words::resized(p, len)?;
            let (mut exponent, mut coefficient) = (Words::zeroed(len + 1)?, Words::zeroed(len)?);
            less[0] -= 1;
            Divisor::new(&less)?.remainder(&mut exponent, &d.words);
            algorithm::invert(&prime.moduli, &mut coefficient, &product)
                .map_err(|error| if error == Error::NotInvertible { Error::NotCoprime } else { error })?;
            product = next;
            Ok((p, exponent, coefficient))
        }))?;
        let factors =
            values.iter().map(|(prime, exponent, coefficient)| Ok(Factor { prime, exponent, coefficient }));
        Ok(Self {
            crt: algorithm::CrtKey::new(&try_collect::<_, Error>(factors)?, primes[0].choice)?,
            n: Moduli::for_bursts(&product, primes[0].choice, Burst::Brief)?,
            e: Words::resized(&e.words, e.words.len())?,
        })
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
        Number::compute(self.n.bits(), |out| self.crt.pow(out, input, &self.n, &self.e))
    }
}
