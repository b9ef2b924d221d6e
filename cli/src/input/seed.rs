//! The x of a delay: a number as it is, or the hash of `--seed`.

use anyhow::{Result, ensure};
use num_bigint::BigUint;
use powm::{Error, Number};

use super::{WrongCall, notation::Radix};

#[derive(clap::Args)]
pub struct SeedOption {
    /// Hash TEXT to x, in place of XHEX; an x that someone can choose or foresee gives no delay
    #[arg(long, value_name = "TEXT")]
    seed: Option<String>,
}

impl SeedOption {
    /// The seed, which stands in for XHEX among a command's arguments.
    pub fn text(&self) -> Option<&str> {
        self.seed.as_deref()
    }

    /// `argument` is XHEX, or the seed if there is one.
    pub fn x(
        &self,
        argument: &str,
        radix: Radix,
        hash: impl Fn(&[u8]) -> Result<Number, Error>,
    ) -> Result<BigUint> {
        if self.seed.is_none() {
            return super::read("XHEX", argument, radix);
        }
        // A shell variable that is not set would otherwise give the same x every time.
        ensure!(!argument.is_empty(), WrongCall::new("--seed", "it is empty"));
        Ok((&hash(argument.as_bytes())?).into())
    }
}
