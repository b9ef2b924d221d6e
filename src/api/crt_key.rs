use super::crt_modulus::product_and_coefficients;
use super::{Number, OddModulus, long};
use crate::algorithm::{self, Factor};
use crate::error::Error;
use crate::kernel::{Burst, Choice, Divisor, Guard, Moduli, Words, declassify, try_collect, words};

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
        let choice = primes.first().ok_or(Error::InvalidKey)?.moduli.choice;
        long(|guard| Ok(Self::build(guard, primes, std::iter::repeat(&*d.words), e, choice)?.0))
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
        long(|guard| {
            let (key, coefficients) =
                Self::build(guard, &[q, p], [&*dq.words, &dp.words].into_iter(), e, p.moduli.choice)?;
            let is_right = declassify(words::are_equal(&coefficients[1], &q_inv.words)) == 1;
            is_right.then_some(key).ok_or(Error::WrongCoefficient)
        })
    }

    /// A key from two distinct primes and the public exponent, such as those of
    /// [`generate_rsa_primes`](crate::generate_rsa_primes) and 65537. It works out the rest in constant time.
    ///
    /// ```
    /// use powm::{CrtKey, Number, OddModulus};
    ///
    /// let (p, q) = (OddModulus::new(&61.into())?, OddModulus::new(&53.into())?);
    /// assert_eq!(CrtKey::from_primes(&p, &q, &17.into())?.pow(&2790.into())?, Number::from(65));
    /// assert_eq!(CrtKey::private_values(&p, &q, &17.into())?, [413, 53, 49, 38].map(Number::from));
    /// # Ok::<(), powm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::new`], and [`Error::UnfitExponent`] unless `e` is at least 3 and coprime to `p - 1` and `q - 1`.
    pub fn from_primes(p: &OddModulus, q: &OddModulus, e: &Number) -> Result<Self, Error> {
        long(|guard| {
            let d = private_exponent(guard, p, q, e)?;
            Ok(Self::build(guard, &[q, p], std::iter::repeat(&*d), e, p.moduli.choice)?.0)
        })
    }

    /// What a file holds of the key that [`Self::from_primes`] makes: `[d, dp, dq, q_inv]`, in constant time.
    /// `d` is the inverse of `e` modulo `lcm(p - 1, q - 1)`, as FIPS 186-5 asks.
    pub fn private_values(p: &OddModulus, q: &OddModulus, e: &Number) -> Result<[Number; 4], Error> {
        long(|guard| {
            let d = private_exponent(guard, p, q, e)?;
            let (n, coefficients) = product_and_coefficients(guard, &[q, p])?;
            Ok([
                Number::cut(&d, words::modulus_bits(&n))?,
                Number::cut(&reduced_for(p, &d)?, p.bits())?,
                Number::cut(&reduced_for(q, &d)?, q.bits())?,
                Number::cut(&coefficients[1], p.bits())?,
            ])
        })
    }

    /// The key, and each prime's coefficient.
    fn build<'a>(
        guard: &Guard,
        primes: &[&OddModulus],
        exponents: impl Iterator<Item = &'a [u64]>,
        e: &Number,
        choice: Choice,
    ) -> Result<(Self, Vec<Words>), Error> {
        if primes.len() < 2 || primes.iter().any(|prime| prime.bits() < 2) {
            return Err(Error::InvalidKey);
        }
        let (product, coefficients) = product_and_coefficients(guard, primes)?;
        let exponents = try_collect(primes.iter().zip(exponents).map(|(prime, d)| reduced_for(prime, d)))?;
        let factors =
            (primes.iter().zip(&exponents).zip(&coefficients)).map(|((prime, exponent), coefficient)| {
                Ok(Factor { prime: prime.words(), exponent, coefficient })
            });
        let key = Self {
            crt: algorithm::CrtKey::new(guard, &try_collect::<_, Error>(factors)?, choice)?,
            n: Moduli::for_bursts(guard, &product, choice, Burst::Brief)?,
            e: Number::cut(&e.words, e.bits())?,
        };
        Ok((key, coefficients))
    }

    /// The product of the primes.
    pub fn modulus(&self) -> Number {
        Number::from_words(self.n.modulus(), self.n.bits())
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
        Number::compute(self.n.bits(), |guard, out| {
            if declassify(words::is_below(&input.words, self.n.modulus())) == 0 {
                return Err(Error::InputTooLarge);
            }
            let input = &input.words[..out.len().min(input.words.len())];
            self.crt.pow(guard, out, input, &self.n, &self.e.words)
        })
    }
}

/// `d mod (prime - 1)`
fn reduced_for(prime: &OddModulus, d: &[u64]) -> Result<Words, Error> {
    let len = prime.words().len();
    let (mut order, mut exponent) = (Words::resized(prime.words(), len)?, Words::zeroed(len + 1)?);
    order[0] -= 1;
    Divisor::new(&order)?.remainder(&mut exponent, d);
    Ok(exponent)
}

fn private_exponent(guard: &Guard, p: &OddModulus, q: &OddModulus, e: &Number) -> Result<Words, Error> {
    if p.bits() < 2 || q.bits() < 2 {
        return Err(Error::InvalidKey);
    }
    if words::bit_length_vartime(&e.words) < 2 {
        return Err(Error::UnfitExponent);
    }
    algorithm::private_exponent(guard, p.words(), q.words(), &e.words).map_err(|error| match error {
        Error::EvenModulus | Error::NotInvertible => Error::UnfitExponent,
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kernel;

    #[test]
    fn a_key_takes_the_kernel_that_p_asked_for() {
        let (choice, e) = (Choice::Only(Kernel::Portable), Number::from(17));
        let (p, q) =
            (OddModulus::with_choice(&61.into(), choice).unwrap(), OddModulus::new(&53.into()).unwrap());
        let from_values = CrtKey::from_crt_values(&p, &q, &53.into(), &49.into(), &38.into(), &e);
        for key in [CrtKey::new(&[&p, &q], &413.into(), &e), CrtKey::from_primes(&p, &q, &e), from_values] {
            assert!(key.unwrap().n.choice == choice);
        }
    }
}
