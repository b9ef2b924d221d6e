//! `powm verify`: checks a proof from `powm sqr --prove`.

use std::io::Write;

use anyhow::Result;

use crate::input::{self, INPUT_HELP, delay::DelayOptions, not_an_option, notation::Radix};

const STATUS_HELP: &str = "\
It prints `valid` and exits with 0, or `invalid` and exits with 1. Whoever knows any factor of N can \
forge a proof.";

#[derive(clap::Args)]
#[command(after_help = format!("{STATUS_HELP}\n\n{INPUT_HELP}"))]
#[command(override_usage = "powm verify [OPTIONS] <t> --seed <TEXT> <YHEX> <PROOFHEX>\n       \
                            powm verify [OPTIONS] <t> <XHEX> <YHEX> <PROOFHEX>\n       \
                            powm verify [OPTIONS] --count <COUNT> <XHEX> <YHEX> <PROOFHEX>")]
pub struct Options {
    #[command(flatten)]
    delay: DelayOptions,
    /// The result: the first line from `powm sqr --prove`
    #[arg(value_name = "YHEX", allow_hyphen_values = true, value_parser = not_an_option)]
    y: Option<String>,
    /// The proof: the second line
    #[arg(value_name = "PROOFHEX", allow_hyphen_values = true, value_parser = not_an_option)]
    proof: Option<String>,
}

/// Returns whether the proof holds.
pub fn print(Options { delay, y, proof }: Options, out: &mut impl Write) -> Result<bool> {
    let hint = ". y and the proof are two arguments: for a saved answer, write $(cat FILE) without quotes";
    let (count, arguments) = delay.split(&[("YHEX", &y), ("PROOFHEX", &proof)], hint)?;
    let modulus = delay.modulus.for_proofs()?.1;
    let x = (&delay.x(arguments[0], |seed| modulus.base_from_seed(seed))?).into();
    let y = (&input::read("YHEX", arguments[1], Radix::OnlyHex)?).into();
    let proof = (&input::read("PROOFHEX", arguments[2], Radix::OnlyHex)?).into();
    let holds = modulus.verify_vartime(&x, count, &y, &proof)?;
    writeln!(out, "{}", if holds { "valid" } else { "invalid" })?;
    Ok(holds)
}
