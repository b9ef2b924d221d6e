//! How many squarings: 2^t for a first argument t, or `--count` in its place.

use anyhow::{Result, bail};

use super::{WrongCall, not_an_option, notation::Radix};

pub const MAX_T: u64 = 63;

#[derive(clap::Args)]
pub struct CountOption {
    /// The count is 2^t; t is from 0 to 63
    #[arg(value_name = "t", allow_hyphen_values = true, value_parser = not_an_option)]
    t: Option<String>,
    /// The exact count of squarings, in place of t
    #[arg(long, allow_hyphen_values = true, value_parser = not_an_option)]
    count: Option<String>,
}

impl CountOption {
    /// The count, and the named arguments after t. Without t, each of those was parsed one place early:
    /// clap cannot skip a first argument where arguments may start with a hyphen. `hint` ends the error
    /// for too few. A `seed` takes the place of the first named argument.
    pub fn split<'a, const N: usize>(
        &'a self,
        seed: Option<&'a str>,
        rest: [(&str, &'a Option<String>); N],
        hint: &str,
    ) -> Result<(u64, [&'a str; N])> {
        let given: Vec<_> =
            self.t.iter().chain(rest.iter().flat_map(|pair| pair.1)).map(String::as_str).collect();
        let (first, names) =
            (usize::from(self.count.is_none()), &rest.map(|pair| pair.0)[seed.iter().len()..]);
        let (got, wanted) = (given.len(), first + names.len());
        if got > wanted {
            bail!(match seed {
                Some(_) => WrongCall::new(
                    "--seed",
                    format!("it takes the place of XHEX; got {got} arguments for {wanted}")
                ),
                None => WrongCall::new("t", "it cannot be used with --count"),
            });
        }
        if got < wanted && names.is_empty() {
            bail!(WrongCall::new("t", "required, unless --count is given"));
        }
        if got < wanted {
            let cause = format!("required, after t or with --count; got {got} of {wanted} arguments{hint}");
            bail!(WrongCall::new(&names.join(" "), cause));
        }
        let mut numbers = seed.iter().chain(&given[first..]);
        let numbers = [(); N].map(|()| *numbers.next().expect("they are counted"));
        let read = |name, argument, most: u64| -> Result<u64> {
            let number = u64::try_from(super::read(name, argument, Radix::Decimal)?).ok();
            Ok(number.filter(|&n| n <= most).ok_or(WrongCall::new(name, format!("the most is {most}")))?)
        };
        match &self.count {
            Some(count) => Ok((read("--count", count, u64::MAX)?, numbers)),
            None => Ok((1 << read("t", given[0], MAX_T)?, numbers)),
        }
    }
}
