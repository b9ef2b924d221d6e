//! `powm prime`: tests a number, or generates a prime.

use std::io::Write;

use anyhow::{Context as _, Result, ensure};
use powm::{Error, PrimeKind};

use super::search::Search;
use crate::input::{INPUT_HELP, WrongCall, modulus, not_an_option, notation::Radix, within};

const STATUS_HELP: &str = "\
A test prints `prime` and exits with 0, or `composite` and exits with 1. Whoever chose the number, a \
composite passes with a chance of at most 2^-128.";

#[derive(clap::Args)]
#[command(after_help = format!("{STATUS_HELP}\n\n{INPUT_HELP}"))]
#[command(override_usage = "powm prime <NUMBER>\n       powm prime --generate --bits <N> [--safe] [--hex]")]
pub struct Options {
    /// Decimal, or hex after 0x; of at most 65536 bits
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    #[arg(required_unless_present = "generate", conflicts_with_all = ["generate", "bits", "safe", "hex"])]
    number: Option<String>,
    /// Print a random prime, found by a search that is fit for secrets
    #[arg(long, requires = "bits")]
    generate: bool,
    /// Its exact length, from 2 to 16384
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = within(2..=16_384))]
    bits: Option<usize>,
    /// Make (p - 1) / 2 prime too
    #[arg(long)]
    safe: bool,
    /// Print lower-case hex instead of decimal
    #[arg(long)]
    hex: bool,
}

/// Returns whether the number is prime.
pub fn print(options: Options, out: &mut impl Write) -> Result<bool> {
    if let Some(argument) = &options.number {
        let n = (&modulus::read("NUMBER", argument, Radix::Decimal)?).into();
        let verdict = Search::for_test()?.run(|| false, |primes| primes.is_prime(&n));
        ensure!(
            verdict != Err(Error::ModulusTooLarge),
            WrongCall::new("NUMBER", "it has more than 65536 bits")
        );
        writeln!(out, "{}", if verdict? { "prime" } else { "composite" })?;
        return Ok(verdict?);
    }
    let bits = options.bits.context("--bits is required")?;
    ensure!(!options.safe || bits > 2, WrongCall::new("--bits", "a safe prime has at least 3"));
    let kind = if options.safe { PrimeKind::Safe } else { PrimeKind::Any };
    let prime = Search::for_primes(1)?.run(|| false, |primes| primes.generate(bits, kind))?;
    if options.hex { writeln!(out, "{prime:x}") } else { writeln!(out, "{prime}") }?;
    Ok(true)
}
