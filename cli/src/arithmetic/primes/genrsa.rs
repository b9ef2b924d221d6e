//! `powm genrsa`: an RSA key from random probable primes, as in FIPS 186-5, appendix A.1.3.

use std::io::Write;

use anyhow::{Context as _, Result, ensure};
use pkcs8::der::asn1::{OctetStringRef, UintRef};
use pkcs8::der::zeroize::Zeroizing;
use pkcs8::{LineEnding, PrivateKeyInfoRef, SecretDocument};
use powm::{CrtKey, Kernel, Number, OddModulus, Primes};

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
        search.run(|| false, |primes| Ok(generate(options.bits, search.kernel, primes)))??
    };
    destination.write(&pem, files::PRIVATE, out)
}

/// A new key in PEM, tested on `kernel`.
pub fn generate(bits: usize, kernel: Option<Kernel>, primes: &mut Primes) -> Result<Zeroizing<String>> {
    loop {
        let key = Key::new(primes.generate_rsa(bits, false)?)?;
        // The standard refuses a `d` of half the length, which comes less than once in 2^900.
        if UintRef::new(&Zeroizing::new(key.0[2].to_be_bytes()))?.as_bytes().len() > bits / 16 + 2 {
            key.test(kernel).context("the new key failed its test; this machine computes wrongly")?;
            return key.encode();
        }
    }
}

/// The numbers of PKCS #1, in its order.
struct Key([Number; 8]);

impl Key {
    fn new((p, q): (Number, Number)) -> Result<Self> {
        // None of this arithmetic gains from another kernel.
        let set_up = |prime| OddModulus::with_kernel(prime, Kernel::Portable);
        let (odd_p, odd_q, e) = (set_up(&p)?, set_up(&q)?, PUBLIC_EXPONENT.into());
        let [d, dp, dq, coefficient] = CrtKey::private_values(&odd_p, &odd_q, &e)?;
        let n = CrtKey::new(&[&odd_p, &odd_q], &d, &e)?.modulus();
        Ok(Self([n, e, d, p, q, dp, dq, coefficient]))
    }

    /// Signs with each form of the private key, and checks with the public one.
    fn test(&self, kernel: Option<Kernel>) -> Result<()> {
        let [n, e, d, p, q, dp, dq, coefficient] = &self.0;
        let set_up =
            |n| kernel.map_or_else(|| OddModulus::new(n), |kernel| OddModulus::with_kernel(n, kernel));
        let (n, p, q) = (set_up(n)?, set_up(p)?, set_up(q)?);
        let message = 0x0123_4567_89ab_cdef.into();
        for key in [CrtKey::from_crt_values(&p, &q, dp, dq, coefficient, e)?, CrtKey::new(&[&p, &q], d, e)?] {
            ensure!(n.pow_vartime(&key.pow(&message)?, e)? == message, "a signature is wrong");
        }
        Ok(())
    }

    /// PKCS #8, as OpenSSL 3 writes it.
    fn encode(&self) -> Result<Zeroizing<String>> {
        let bytes = self.0.each_ref().map(|number| Zeroizing::new(number.to_be_bytes()));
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

#[test]
fn the_test_finds_a_fault_in_any_number() {
    let sound = Key::new(powm::generate_rsa_primes(512, false).unwrap()).unwrap();
    sound.test(None).unwrap();
    for i in 0..8 {
        let mut key = Key(sound.0.clone());
        key.0[i] = (&(num_bigint::BigUint::from(&key.0[i]) ^ num_bigint::BigUint::from(16u8))).into();
        assert!(key.test(None).is_err(), "{i}");
    }
}
