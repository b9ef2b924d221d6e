//! What `sqr` and `verify` both take: how many squarings, of which x, modulo what.

use anyhow::{Result, bail, ensure};
use num_bigint::BigUint;
use powm::{Error, Number};

use super::{WrongCall, modulus::ModulusOption, not_an_option, notation::Radix};

pub const MAX_T: u64 = 63;

#[derive(clap::Args)]
pub struct DelayOptions {
    /// The count is 2^t; t is from 0 to 63
    #[arg(value_name = "t", allow_hyphen_values = true, value_parser = not_an_option)]
    t: Option<String>,
    /// The exact count of squarings, in place of t
    #[arg(long, allow_hyphen_values = true, value_parser = not_an_option)]
    count: Option<String>,
    /// The number x, in hex
    #[arg(value_name = "XHEX", allow_hyphen_values = true, value_parser = not_an_option)]
    x: Option<String>,
    /// Hash TEXT to x, in place of XHEX; an x that someone can choose or foresee gives no delay
    #[arg(long, value_name = "TEXT")]
    seed: Option<String>,
    #[command(flatten)]
    pub modulus: ModulusOption,
}

fn read_at_most(most: u64, name: &str, argument: &str) -> Result<u64> {
    let number = u64::try_from(super::read(name, argument, Radix::Decimal)?).ok();
    Ok(number.filter(|&n| n <= most).ok_or(WrongCall::new(name, format!("the most is {most}")))?)
}

impl DelayOptions {
    /// The count, and then XHEX or the seed, and the named arguments after that. Without t or XHEX, each of
    /// those was parsed too early: clap cannot skip an argument where arguments may start with a hyphen.
    /// `hint` ends the error for too few.
    pub fn split<'a>(
        &'a self,
        rest: &[(&str, &'a Option<String>)],
        hint: &str,
    ) -> Result<(u64, Vec<&'a str>)> {
        let arguments = [&self.t, &self.x].into_iter().chain(rest.iter().map(|pair| pair.1));
        let given: Vec<_> = arguments.flatten().map(String::as_str).collect();
        let names: Vec<_> =
            self.seed.is_none().then_some("XHEX").into_iter().chain(rest.iter().map(|pair| pair.0)).collect();
        let first = usize::from(self.count.is_none());
        let (got, wanted) = (given.len(), first + names.len());
        if got > wanted {
            let cause = format!("it takes the place of XHEX; got {got} arguments for {wanted}");
            ensure!(self.seed.is_none(), WrongCall::new("--seed", cause));
            bail!(WrongCall::new("t", "it cannot be used with --count"));
        }
        if got < wanted {
            ensure!(!names.is_empty(), WrongCall::new("t", "required, unless --count is given"));
            let cause = format!("required, after t or with --count; got {got} of {wanted} arguments{hint}");
            bail!(WrongCall::new(&names.join(" "), cause));
        }
        let count = match &self.count {
            Some(count) => read_at_most(u64::MAX, "--count", count)?,
            None => 1 << read_at_most(MAX_T, "t", given[0])?,
        };
        Ok((count, self.seed.as_deref().into_iter().chain(given.into_iter().skip(first)).collect()))
    }

    /// The argument that gives x.
    pub fn name_of_x(&self) -> &'static str {
        if self.seed.is_some() { "--seed" } else { "XHEX" }
    }

    /// `argument` is XHEX, or the seed if there is one.
    pub fn x(&self, argument: &str, hash: impl Fn(&[u8]) -> Result<Number, Error>) -> Result<BigUint> {
        if self.seed.is_none() {
            return super::read("XHEX", argument, self.modulus.radix());
        }
        // A shell variable that is not set would otherwise give the same x every time.
        ensure!(!argument.is_empty(), WrongCall::new("--seed", "it is empty"));
        Ok((&hash(argument.as_bytes())?).into())
    }
}
