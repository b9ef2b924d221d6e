//! The RSA private operation, in constant time throughout.

use super::{Crt, blinding::Blinded, product_of_powers_vartime};
use crate::error::Error;
use crate::kernel::{Burst, Choice, Guard, Moduli, Pace, Words, declassify, try_collect, words};

/// One prime of an RSA key. PKCS #1 implies the order `q`, `p`, then any further primes.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    pub prime: &'a [u64],
    /// `d mod (prime - 1)`
    pub exponent: &'a [u64],
    /// The inverse, modulo this prime, of the product of the earlier ones. Unused for the first.
    pub coefficient: &'a [u64],
}

/// The private half of an RSA key with any number of primes, of any lengths.
#[derive(Clone)]
pub struct CrtKey {
    crt: Crt,
    exponents: Vec<Words>,
}

impl CrtKey {
    /// A key whose values do not fit together is found out by [`Self::pow`], not here.
    pub fn new(guard: &Guard, factors: &[Factor], choice: Choice) -> Result<Self, Error> {
        // Past RSA-3072, one operation is a long burst by itself.
        let is_brief = factors.len() <= 2 && factors.iter().all(|f| words::modulus_bits(f.prime) <= 1600);
        let burst = if is_brief { Burst::Brief } else { Burst::Long };
        let primes = try_collect(factors.iter().map(|factor| Ok::<_, Error>(factor.prime)))?;
        let crt = Crt::new(guard, &primes, factors.iter().map(|factor| factor.coefficient), choice, burst)?;
        let exponents = (factors.iter().zip(crt.factors()))
            .map(|(factor, prime)| Words::resized(factor.exponent, prime.modulus().len()));
        Ok(Self { exponents: try_collect(exponents)?, crt })
    }

    /// The most that this holds on the heap.
    pub fn heap_bytes(&self) -> usize {
        self.crt.heap_bytes() + self.exponents.iter().map(|exponent| 8 * exponent.len() + 160).sum::<usize>()
    }

    /// `out = input^d` modulo `n`, released only if `out < n` and `out^e == input`.
    pub fn pow(
        &self,
        guard: &Guard,
        out: &mut [u64],
        input: &[u64],
        n: &Moduli,
        e: &[u64],
    ) -> Result<(), Error> {
        let pace = Pace::start(self.crt.adapts() || n.adapts());
        let result = self.crt.pow(guard, input, self.with_lengths(&self.exponents), &pace)?;
        release(guard, out, &result, input, n.at(guard, &pace), e)
    }

    /// The same, but the primes meet only a number that is as random as `random`. That is secret, serves
    /// once, and is 128 bits longer than `n`. The exponent is 2 or more.
    ///
    /// The check also fails if a prime divides `random`, so this is not for keys with a short prime.
    pub fn pow_blinded(
        &self,
        guard: &Guard,
        out: &mut [u64],
        input: &[u64],
        n: &Moduli,
        e: u64,
        random: &[u64],
    ) -> Result<(), Error> {
        let pace = Pace::start(self.crt.adapts() || n.adapts());
        let n = n.at(guard, &pace);
        let blinded = Blinded::new(guard, n, e, input, random)?;
        let exponents = self.exponents_less_one()?;
        let power = self.crt.pow(guard, &blinded.y, self.with_lengths(&exponents), &pace)?;
        release(guard, out, &blinded.unblind(guard, n, &power)?, input, n, &[e])
    }

    #[inline(never)]
    fn exponents_less_one(&self) -> Result<Vec<Words>, Error> {
        try_collect(self.exponents.iter().map(|exponent| {
            let mut less = Words::resized(exponent, exponent.len())?;
            less.iter_mut().fold(1, |borrow, word| {
                borrow & words::is_zero(std::mem::replace(word, word.wrapping_sub(borrow)))
            });
            Ok(less)
        }))
    }

    /// Each exponent with the bit length of its prime.
    fn with_lengths<'a>(&'a self, exponents: &'a [Words]) -> impl Iterator<Item = (&'a [u64], usize)> {
        exponents.iter().zip(self.crt.factors()).map(|(exponent, prime)| (&**exponent, prime.bits()))
    }
}

/// `out = result`, but only if `result < n` and `result^e == input`.
///
/// One wrong half would let anyone who sees the result factor `n`. The check works modulo `n`
/// alone, so it shares no table with the halves.
#[inline(never)]
fn release(
    guard: &Guard,
    out: &mut [u64],
    result: &[u64],
    input: &[u64],
    n: &Moduli,
    e: &[u64],
) -> Result<(), Error> {
    let modulus = n.modulus();
    assert!(out.len() >= modulus.len());
    let candidate = &result[..modulus.len().min(result.len())];
    let mut check = Words::zeroed(modulus.len())?;
    product_of_powers_vartime(guard, n, &mut check, [(candidate, e)])?;
    if declassify(words::is_below(result, modulus) & words::are_equal(&check, input)) == 0 {
        return Err(Error::Fault);
    }
    words::copy(out, candidate);
    Ok(())
}
