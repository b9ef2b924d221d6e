//! `powm prime`, `genrsa` and `dhparam`.

pub mod dhparam;
pub mod genrsa;
mod output;
pub mod prime;
mod search;

use std::ops::RangeInclusive;

use anyhow::{Context as _, Result};

use super::notation::{self, Radix};

/// A parser for an argument that takes a whole number in `range`.
fn within(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize> + Clone {
    move |text| {
        let number = usize::try_from(notation::parse(text, Radix::Decimal)?).ok();
        let (least, most) = (range.start(), range.end());
        number
            .filter(|number| range.contains(number))
            .with_context(|| format!("it must be from {least} to {most}"))
    }
}
