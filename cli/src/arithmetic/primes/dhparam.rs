//! `powm dhparam`: a Diffie-Hellman group of one's own.

use std::f64::consts::LN_2;
use std::{io::Write, thread};

use anyhow::Result;
use pkcs8::der::{Encode as _, asn1::UintRef, pem};
use powm::{Number, PrimeKind};

use super::{output::OutOption, search::Search};
use crate::{files, input::within};

const GENERATOR: u8 = 2;

#[derive(clap::Args)]
pub struct Options {
    /// The prime's length, from 512 to 10000; below 2048 is too weak for real use
    #[arg(allow_negative_numbers = true, value_parser = within(512..=10_000))]
    bits: usize,
    #[command(flatten)]
    out: OutOption,
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = within(1..=1024))]
    threads: Option<usize>,
}

pub fn print(Options { bits, out: file, threads }: Options, out: &mut impl Write) -> Result<()> {
    let destination = file.check()?;
    let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let prime =
        Search::for_primes(1)?.race(threads, |primes| primes.generate_vartime(bits, PrimeKind::DhModulus))?;
    destination.write(&encode(&prime, bits)?, files::PUBLIC, out)
}

/// PKCS #3's `DHParameter`.
fn encode(prime: &Number, bits: usize) -> Result<String> {
    let (prime, length) = (prime.to_be_bytes(), private_length(bits).to_be_bytes());
    let fields = [UintRef::new(&prime)?, UintRef::new(&[GENERATOR])?, UintRef::new(&length)?];
    Ok(pem::encode_string("DH PARAMETERS", pem::LineEnding::LF, &fields.to_der()?)?)
}

/// The bits of a private key that OpenSSL recommends: twice the group's strength by the formula of
/// NIST SP 800-56B, appendix D, and then up to a multiple of 25, as RFC 7919's are.
fn private_length(bits: usize) -> u16 {
    let size = bits as f64 * LN_2;
    let strength = ((1.923 * (size * size.ln().powi(2)).cbrt() - 4.69) / LN_2) as u16;
    (2 * ((strength + 4) / 8 * 8)).next_multiple_of(25)
}

#[test]
fn private_lengths_are_those_of_openssl_and_rfc_7919() {
    let lengths = [512, 700, 1024, 2048, 3072, 4096, 6144, 8192].map(private_length);
    assert_eq!(lengths, [125, 150, 175, 225, 275, 325, 375, 400]);
}
