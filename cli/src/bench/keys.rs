//! Throwaway keys of any size, made from a fixed seed in a second or less.
//!
//! A search for one 8192-bit prime takes a minute, and a row with a new group for each call needs
//! thousands. But no operation that we time tests its modulus, and none gets cheaper when that is
//! composite. So large moduli are products, built so that every answer can still be checked.

use std::collections::HashMap;
use std::ffi::CStr;

use anyhow::{Context as _, Result};
use num_bigint::BigUint;
use pkcs8::der::{Any, Decode as _, Encode as _, EncodeValue, Tagged, asn1::Uint};

use super::row::USUAL_EXPONENT;

/// RSA factors up to this size are prime, so that other libraries accept the usual keys.
const LARGEST_PRIME: u64 = 2048;

/// An RSA or DSA key, in the algorithm's own DER structures.
#[derive(Clone)]
pub struct KeyPair {
    pub algorithm: &'static CStr,
    pub private: Vec<u8>,
    pub public: Vec<u8>,
}

/// A prime `p`, and a `g` whose order modulo `p` is the 256-bit prime `q`.
#[derive(Clone)]
struct Subgroup {
    p: BigUint,
    q: BigUint,
    g: BigUint,
}

pub struct Keys {
    random: fastrand::Rng,
    rsa: HashMap<(u64, u64, u32), KeyPair>,
    subgroup: Option<Subgroup>,
}

fn any(value: &(impl Tagged + EncodeValue)) -> Any {
    Any::encode_from(value).expect("a key is shorter than DER's limit")
}

fn integers(numbers: &[&BigUint]) -> Vec<Any> {
    numbers.iter().map(|number| any(&Uint::new(&number.to_bytes_be()).expect("it has digits"))).collect()
}

fn der(numbers: &[&BigUint]) -> Vec<u8> {
    integers(numbers).to_der().expect("a key is shorter than DER's limit")
}

fn inverse(number: &BigUint, modulus: &BigUint) -> Result<BigUint> {
    number.modinv(modulus).context("two factors of a throwaway key are not coprime")
}

/// Splits `bits` into `count` sizes that differ by one at most, the larger first.
fn split(bits: u64, count: u64) -> impl Iterator<Item = u64> {
    (0..count).rev().map(move |index| (bits + index) / count)
}

impl Default for Keys {
    fn default() -> Self {
        Self { random: fastrand::Rng::with_seed(1), rsa: HashMap::new(), subgroup: None }
    }
}

impl Keys {
    /// A source of other new groups than this one's, for a contestant to own.
    pub fn fork(&mut self) -> Self {
        Self { random: self.random.fork(), subgroup: self.subgroup.clone(), rsa: HashMap::new() }
    }

    /// A number that is 1 modulo `step`. About six top bits are set, so that the size of a product
    /// of up to 20 is the sum of their sizes: (62/64)^20 > 1/2.
    fn number(&mut self, bits: u64, step: &BigUint) -> BigUint {
        let mut bytes = vec![0; bits.div_ceil(8) as usize];
        self.random.fill(&mut bytes);
        let number = BigUint::from_bytes_le(&bytes) >> (8 * bytes.len() as u64 - bits);
        (number | (BigUint::from(63u8) << (bits - 6))) / step * step + 1u8
    }

    /// One that suits the public exponent `e`.
    fn prime(&mut self, bits: u64, step: &BigUint, e: u32) -> Result<BigUint> {
        loop {
            let candidate = self.number(bits, step);
            if &candidate % e != 1u8.into() && powm::is_probable_prime_vartime(&(&candidate).into())? {
                return Ok(candidate);
            }
        }
    }

    /// An RSA factor and its totient.
    fn factor(&mut self, bits: u64, e: u32) -> Result<(BigUint, BigUint)> {
        let count = if bits <= LARGEST_PRIME { 1 } else { bits.div_ceil(1024) };
        let primes: Vec<_> =
            split(bits, count).map(|bits| self.prime(bits, &2u8.into(), e)).collect::<Result<_>>()?;
        Ok((primes.iter().product(), primes.iter().map(|prime| prime - 1u8).product()))
    }

    /// The same key for the same size, in the form of RFC 8017, A.1.
    pub fn rsa(&mut self, bits: u64, primes: u64, e: u32) -> Result<KeyPair> {
        let name = (bits, primes, e);
        if let Some(key) = self.rsa.get(&name) {
            return Ok(key.clone());
        }
        let (factors, totients): (Vec<_>, Vec<_>) =
            split(bits, primes).map(|bits| self.factor(bits, e)).collect::<Result<_>>()?;
        let (n, e) = (factors.iter().product(), e.into());
        let d = inverse(&e, &totients.iter().product())?;
        let exponents: Vec<_> = totients.iter().map(|totient| &d % totient).collect();
        let q_inverse = inverse(&factors[1], &factors[0])?;
        let other = |i: usize| {
            let coefficient = inverse(&factors[..i].iter().product(), &factors[i])?;
            Ok(integers(&[&factors[i], &exponents[i], &coefficient]))
        };
        let others: Vec<_> = (2..factors.len()).map(other).collect::<Result<_>>()?;
        let (version, [p, q]) = (u8::from(primes > 2).into(), [&factors[0], &factors[1]]);
        let mut fields = integers(&[&version, &n, &e, &d, p, q, &exponents[0], &exponents[1], &q_inverse]);
        fields.extend((primes > 2).then(|| any(&others)));
        let private = fields.to_der()?;
        let key = KeyPair { algorithm: c"RSA", private, public: der(&[&n, &e]) };
        Ok(self.rsa.entry(name).or_insert(key).clone())
    }

    fn subgroup(&mut self) -> Result<Subgroup> {
        if let Some(subgroup) = &self.subgroup {
            return Ok(subgroup.clone());
        }
        let q = self.prime(256, &2u8.into(), USUAL_EXPONENT)?;
        let p = self.prime(512, &(&q * 2u8), USUAL_EXPONENT)?;
        let g = BigUint::from(2u8).modpow(&(&p / &q), &p);
        Ok(self.subgroup.insert(Subgroup { p, q, g }).clone())
    }

    /// A new key in a new group. The modulus is the subgroup's prime times a random cofactor,
    /// modulo which the generator is 1, so its order is still `q`.
    pub fn dsa(&mut self, bits: u64) -> Result<KeyPair> {
        let Subgroup { p: prime, q, g } = self.subgroup()?;
        let cofactor = self.number(bits - prime.bits(), &(&q * 2u8));
        let cofactor_inverse = inverse(&cofactor, &prime)?;
        let lift = |residue: BigUint| (residue - 1u8) * &cofactor_inverse % &prime * &cofactor + 1u8;
        let x = self.number(512, &1u8.into()) % &q;
        let (y, g, p) = (lift(g.modpow(&x, &prime)), lift(g), &prime * &cofactor);
        let private = der(&[&BigUint::ZERO, &p, &q, &g, &y, &x]);
        Ok(KeyPair { algorithm: c"DSA", private, public: der(&[&y, &p, &q, &g]) })
    }

    /// New PKCS #3 parameters with generator 2. The modulus is 23 modulo 24, as `openssl dhparam` makes it.
    pub fn dh(&mut self, bits: u64) -> Vec<u8> {
        der(&[&(self.number(bits, &24u8.into()) - 2u8), &2u8.into()])
    }
}

/// The integers at the start of a DER sequence.
pub fn numbers(der: &[u8]) -> Result<Vec<BigUint>> {
    let items = Vec::<Any>::from_der(der).context("not a DER sequence")?;
    let integers = items.iter().map_while(|item| item.decode_as::<Uint>().ok());
    Ok(integers.map(|integer| BigUint::from_bytes_be(integer.as_bytes())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rsa_keys_have_the_named_size_and_full_length_exponents() {
        let mut keys = Keys::default();
        for (bits, primes) in [(512, 2), (513, 5), (1031, 3), (4099, 2)] {
            let key = numbers(&keys.rsa(bits, primes, 3).unwrap().private).unwrap();
            let [_, n, _, _, p, q, dp, dq, _] = &key[..] else { panic!("not PKCS #1") };
            assert_eq!(n.bits(), bits);
            for (factor, exponent) in [(p, dp), (q, dq)] {
                assert!(factor.bits().abs_diff(bits / primes) <= 1);
                assert!(exponent.bits() + 17 >= factor.bits());
                assert_eq!(
                    powm::is_probable_prime_vartime(&factor.into()).unwrap(),
                    factor.bits() <= LARGEST_PRIME
                );
            }
        }
    }

    #[test]
    fn each_group_is_new_and_has_the_named_size() {
        let mut keys = Keys::default();
        for bits in [1024, 2049] {
            let [first, second] = [(); 2].map(|()| numbers(&keys.dsa(bits).unwrap().public).unwrap());
            let [y, p, q, g] = &first[..] else { panic!("not a DSA key") };
            assert_ne!(p, &second[1]);
            assert_eq!((p.bits(), q.bits()), (bits, 256));
            assert!(g.bits().min(y.bits()) > bits - 20);
            assert_eq!(g.modpow(q, p), 1u8.into());

            assert_ne!(keys.dh(bits), keys.dh(bits));
            assert_eq!(numbers(&keys.dh(bits)).unwrap()[0].bits(), bits);
        }
    }
}
