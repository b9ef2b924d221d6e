//! `powm genrsa`: an RSA key from random probable primes, as in FIPS 186-5, appendix A.1.3.

use std::io::Write;

use anyhow::{Context as _, Result, ensure};
use crypto_bigint::{BoxedUint, ConcatenatingMul as _, Lcm as _, NonZero, Resize as _};
use pkcs8::der::asn1::{OctetStringRef, UintRef};
use pkcs8::der::zeroize::Zeroizing;
use pkcs8::{LineEnding, PrivateKeyInfoRef, SecretDocument};
use powm::{CrtKey, Error, Kernel, Number, OddModulus, PrimeKind};

use super::{output::OutOption, search::Search};
use crate::{files, input::within};

const PUBLIC_EXPONENT: u64 = 65_537;

#[derive(clap::Args)]
pub struct Options {
    /// The modulus's length, from 2048 to 16384
    #[arg(default_value = "2048", allow_negative_numbers = true, value_parser = within(2048..=16_384))]
    bits: usize,
    #[command(flatten)]
    out: OutOption,
}

pub fn print(options: Options, out: &mut impl Write) -> Result<()> {
    let destination = options.out.check()?;
    let pem = {
        let search = Search::for_primes(2)?;
        let prime = |bits| search.run(|| false, |primes| primes.generate(bits, PrimeKind::RsaFactor));
        generate(options.bits, search.kernel, prime)?
    };
    destination.write(&pem, files::PRIVATE, out)
}

/// A new key in PEM, tested on `kernel`. `prime` finds a [`PrimeKind::RsaFactor`] of a given length.
pub fn generate(
    bits: usize,
    kernel: Option<Kernel>,
    mut prime: impl FnMut(usize) -> Result<Number, Error>,
) -> Result<Zeroizing<String>> {
    loop {
        if let Some(key) = Key::new(prime(bits.div_ceil(2))?, prime(bits / 2)?, bits)? {
            key.test(kernel).context("the new key failed its test; this machine computes wrongly")?;
            return key.encode();
        }
    }
}

/// The numbers of PKCS #1. All the arithmetic on them is in constant time.
struct Key {
    n: Number,
    d: Number,
    primes: [Number; 2],
    exponents: [Number; 2],
    coefficient: Number,
}

impl Key {
    /// `None` if the primes are too close or `d` is too small, which happens less than once in 2^90.
    fn new(p: Number, q: Number, bits: usize) -> Result<Option<Self>> {
        let half = bits.div_ceil(2) as u32;
        let [wide_p, wide_q] = [&p, &q].map(|prime| Zeroizing::new(BoxedUint::from(prime).resize(half)));
        let one = BoxedUint::one_with_precision(half);
        let gap = one.shl(half - 100);
        let distances = [wide_p.wrapping_sub(&*wide_q), wide_q.wrapping_sub(&*wide_p)].map(Zeroizing::new);
        if distances.iter().any(|distance| **distance <= gap) {
            return Ok(None);
        }

        let nonzero =
            |x: BoxedUint| NonZero::new(x).into_option().map(Zeroizing::new).context("a prime is 1");
        let orders = [nonzero(wide_p.wrapping_sub(&one))?, nonzero(wide_q.wrapping_sub(&one))?];
        let order = nonzero(orders[0].lcm(&orders[1]))?;
        let e = BoxedUint::from(PUBLIC_EXPONENT).resize(order.bits_precision());
        let d = Zeroizing::new(e.invert_mod(&order).into_option().context("e has no inverse")?);
        if *d <= BoxedUint::one_with_precision(d.bits_precision()).shl(half) {
            return Ok(None);
        }
        Ok(Some(Self {
            n: (&wide_p.concatenating_mul(&*wide_q)).into(),
            d: (&*d).into(),
            exponents: orders.map(|order| (&*Zeroizing::new(d.rem(&*order))).into()),
            // An inverse uses no kernel.
            coefficient: OddModulus::with_kernel(&p, Kernel::Portable)?.invert(&q)?,
            primes: [p, q],
        }))
    }

    /// Signs with each form of the private key, and checks with the public one.
    fn test(&self, kernel: Option<Kernel>) -> Result<()> {
        let Self { n, d, primes: [p, q], exponents: [dp, dq], coefficient } = self;
        let set_up =
            |n| kernel.map_or_else(|| OddModulus::new(n), |kernel| OddModulus::with_kernel(n, kernel));
        let (n, p, q) = (set_up(n)?, set_up(p)?, set_up(q)?);
        let (e, message) = (PUBLIC_EXPONENT.into(), 0x0123_4567_89ab_cdef.into());
        for key in [CrtKey::from_crt_values(&p, &q, dp, dq, coefficient, &e)?, CrtKey::new(&[&p, &q], d, &e)?]
        {
            ensure!(n.pow_vartime(&key.pow(&message)?, &e)? == message, "a signature is wrong");
        }
        Ok(())
    }

    /// PKCS #8, as OpenSSL 3 writes it.
    fn encode(&self) -> Result<Zeroizing<String>> {
        let Self { n, d, primes: [p, q], exponents: [dp, dq], coefficient } = self;
        let numbers = [n, &PUBLIC_EXPONENT.into(), d, p, q, dp, dq, coefficient];
        let bytes = numbers.map(|number| Zeroizing::new(number.to_be_bytes()));
        let field = |i: usize| UintRef::new(&bytes[i]);
        let key = SecretDocument::encode_msg(&pkcs1::RsaPrivateKeyRef {
            modulus: field(0)?,
            public_exponent: field(1)?,
            private_exponent: field(2)?,
            prime1: field(3)?,
            prime2: field(4)?,
            exponent1: field(5)?,
            exponent2: field(6)?,
            coefficient: field(7)?,
            other_prime_infos: None,
        })?;
        let info = PrivateKeyInfoRef::new(pkcs1::ALGORITHM_ID, OctetStringRef::new(key.as_bytes())?);
        Ok(SecretDocument::encode_msg(&info)?.to_pem("PRIVATE KEY", LineEnding::LF)?)
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;

    /// The first prime from `n` up that suits the exponent.
    fn prime_from(n: BigUint) -> Number {
        let odd = std::iter::successors(Some(n | BigUint::from(1u8)), |n| Some(n + 2u8));
        let mut suitable = odd.filter(|n| n % PUBLIC_EXPONENT != 1u8.into()).map(|n| Number::from(&n));
        suitable.find(|n| powm::is_prime(n).unwrap()).unwrap()
    }

    fn key(distance: BigUint, swapped: bool) -> Option<Key> {
        let low = BigUint::from(3u8) << 254;
        let [p, q] = [&low + distance, low].map(prime_from);
        (if swapped { Key::new(q, p, 512) } else { Key::new(p, q, 512) }).unwrap()
    }

    #[test]
    fn close_primes_make_no_key() {
        for swapped in [false, true] {
            let key = |distance: u32| key(BigUint::from(distance) << 146, swapped);
            assert!(key(0).is_none() && key(1023).is_none() && key(1025).is_some());
        }
    }

    #[test]
    fn the_test_finds_a_fault_in_any_number() {
        for i in 0..7 {
            let mut key = key(BigUint::from(1u8) << 200, false).unwrap();
            key.test(None).unwrap();
            let Key { n, d, primes: [p, q], exponents: [dp, dq], coefficient } = &mut key;
            let number = [n, d, p, q, dp, dq, coefficient].into_iter().nth(i).unwrap();
            *number = (&(BigUint::from(&*number) ^ BigUint::from(16u8))).into();
            assert!(key.test(None).is_err(), "{i}");
        }
    }
}
