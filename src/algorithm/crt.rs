//! The RSA private operation by the Chinese remainder theorem, in constant time throughout.

use super::{pow, pow_vartime};
use crate::error::Error;
use crate::kernel::{Burst, Choice, Divisor, MAX_MODULI, Moduli, Words, declassify, try_collect, words};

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
pub struct CrtKey {
    groups: Vec<Moduli>,
    shares: Vec<Share>,
}

/// What a key keeps for one prime.
struct Share {
    exponent: Words,
    coefficient: Words,
    /// The product of the earlier primes, as long as all of them together.
    earlier: Words,
}

impl CrtKey {
    /// A key whose values do not fit together is found out by [`Self::pow`], not here.
    pub fn new(factors: &[Factor], choice: Choice) -> Result<Self, Error> {
        let burst = if factors.len() <= 2 { Burst::Brief } else { Burst::Long };
        let groups =
            Moduli::plan(&try_collect(factors.iter().map(|f| Ok::<_, Error>(f.prime)))?, choice, burst)?;
        let mut product = Words::resized(&[1], 1)?;
        let shares = try_collect(factors.iter().zip(primes(&groups)).map(|(factor, prime)| {
            let len = prime.modulus().len();
            let next = words::product(&product, prime.modulus())?;
            Ok::<_, Error>(Share {
                exponent: Words::resized(factor.exponent, len)?,
                coefficient: Words::resized(factor.coefficient, len)?,
                earlier: std::mem::replace(&mut product, next),
            })
        }))?;
        Ok(Self { groups, shares })
    }

    /// Whether the key was made of these numbers, none of which has more words than its prime. The
    /// time depends on lengths alone.
    pub fn is_made_of(&self, factors: &[Factor]) -> bool {
        let kept = primes(&self.groups).zip(&self.shares);
        let same = kept.zip(factors).fold(1, |same, ((prime, share), factor)| {
            same & words::are_equal(prime.modulus(), factor.prime)
                & words::are_equal(&share.exponent, factor.exponent)
                & words::are_equal(&share.coefficient, factor.coefficient)
        });
        factors.len() == self.shares.len() && declassify(same) == 1
    }

    /// `out = input^d` modulo `n`, released only if `out < n` and `out^e == input`.
    ///
    /// One wrong half would let anyone who sees the result factor `n`. The check works modulo `n`
    /// alone, so it shares no table with the halves.
    pub fn pow(&self, out: &mut [u64], input: &[u64], n: &Moduli, e: &[u64]) -> Result<(), Error> {
        let modulus = n.divisors()[0].modulus();
        assert!(out.len() >= modulus.len());
        let result = self.recombine(&mut self.residues(input)?)?;
        let candidate = &result[..modulus.len().min(result.len())];
        let mut check = Words::zeroed(modulus.len())?;
        pow_vartime(n, &mut check, candidate, e)?;
        if declassify(words::is_below(&result, modulus) & words::are_equal(&check, input)) == 0 {
            return Err(Error::Fault);
        }
        words::copy(out, candidate);
        Ok(())
    }

    /// Words of room for a remainder modulo any of the primes.
    fn room(&self) -> usize {
        primes(&self.groups).map(Divisor::room).fold(1, usize::max)
    }

    /// `input^d` modulo each prime, [`Self::room`] words apart.
    fn residues(&self, input: &[u64]) -> Result<Words, Error> {
        let mut residues = Words::zeroed(self.shares.len() * self.room())?;
        let mut remaining = residues.chunks_mut(self.room()).zip(&self.shares);
        for group in &self.groups {
            let count = group.divisors().len();
            let mut out: [&mut [u64]; MAX_MODULI] = Default::default();
            let mut exponents: [&[u64]; MAX_MODULI] = Default::default();
            for (k, (residue, share)) in remaining.by_ref().take(count).enumerate() {
                (out[k], exponents[k]) = (residue, &share.exponent);
            }
            pow(group, &mut out[..count], &[input; MAX_MODULI][..count], &exponents[..count], group.bits())?;
        }
        Ok(residues)
    }

    /// Garner's method: each prime adds the multiple of the earlier ones that corrects the result
    /// modulo itself.
    fn recombine(&self, residues: &mut [u64]) -> Result<Words, Error> {
        let room = self.room();
        let mut result = Words::resized(&residues[..room.min(residues.len())], 1 + residues.len())?;
        let mut temp = Words::zeroed(2 * room)?;
        let all = primes(&self.groups).zip(&self.shares).zip(residues.chunks_mut(room));
        for ((prime, share), residue) in all.skip(1) {
            let (len, digit) = (prime.modulus().len(), &mut residue[..prime.room()]);
            prime.remainder(&mut temp[..prime.room()], &result[..share.earlier.len()]);
            prime.subtract(digit, &temp);
            temp.fill(0);
            words::add_product(&mut temp, &digit[..len], &share.coefficient);
            prime.remainder(digit, &temp[..2 * len]);
            words::add_product(&mut result, &share.earlier, &digit[..len]);
        }
        Ok(result)
    }
}

fn primes(groups: &[Moduli]) -> impl Iterator<Item = &Divisor> {
    groups.iter().flat_map(Moduli::divisors)
}
