//! `powm exp`: one power.

use std::io::Write;

use anyhow::Result;
use num_bigint::BigUint;

use crate::input::{self, INPUT_HELP, modulus, not_an_option, notation::Radix};

const SECRETS_HELP: &str = "\
With an odd modulus the exponentiation is constant-time, and with an even one it is not. Reading and \
printing numbers never is, and other users can see a command's arguments.";

#[derive(clap::Args)]
#[command(after_help = format!("{SECRETS_HELP}\n\n{INPUT_HELP}"))]
pub struct Options {
    /// Decimal, or hex after 0x
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    base: String,
    /// Decimal, or hex after 0x
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    exponent: String,
    /// Decimal, or hex after 0x; odd or even, from 1 to 65536 bits
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    modulus: String,
    /// Print lower-case hex instead of decimal
    #[arg(long)]
    hex: bool,
}

pub fn print(options: Options, out: &mut impl Write) -> Result<()> {
    let read = |name, argument| input::read(name, argument, Radix::Decimal);
    let base = (&read("BASE", &options.base)?).into();
    let exponent = (&read("EXPONENT", &options.exponent)?).into();
    let n = modulus::read("MODULUS", &options.modulus, Radix::Decimal)?;
    let power = if n.bit(0) {
        modulus::odd("MODULUS", &n)?.pow(&base, &exponent)?
    } else {
        modulus::any("MODULUS", &n)?.pow_vartime(&base, &exponent)?
    };
    Ok(writeln!(out, "{}", BigUint::from(&power).to_str_radix(if options.hex { 16 } else { 10 }))?)
}
