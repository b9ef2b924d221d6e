//! Reading the numbers that commands take, from an argument, a file or standard input.

pub mod delay;
mod key_file;
pub mod modulus;
pub mod notation;

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, ops::RangeInclusive, path::Path};

use anyhow::{Context as _, Result, ensure};
use num_bigint::BigUint;

use notation::Radix;

/// A mistake in an argument, for which the command exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongCall(String);

impl WrongCall {
    pub fn new(argument: &str, cause: impl fmt::Display) -> Self {
        Self(format!("{argument}: {cause}"))
    }
}

pub const INPUT_HELP: &str = "\
In place of a number, @FILE reads it from a file and - from standard input. Hex may be wrapped over \
lines, or be OpenSSL's dump of bytes and colons. A modulus may also be an RSA key or certificate in PEM.

POWM_KERNEL chooses the kernel: auto, ifma, fma, adx, portable or off.";

/// The longest text of one number.
pub const MAX_BYTES: usize = 1 << 20;

/// For an argument that may start with a hyphen, so that `-0xa8` is refused as a negative number and
/// not as an option.
pub fn not_an_option(argument: &str) -> Result<String> {
    let word = argument.strip_prefix("--").or(argument.strip_prefix('-')).unwrap_or_default();
    let is_hex = word.chars().all(|c| c.is_ascii_hexdigit()) && !argument.starts_with("--");
    ensure!(is_hex || !word.starts_with(char::is_alphabetic), "there is no such option");
    Ok(argument.into())
}

/// A parser for an argument that takes a whole number in `range`.
pub fn within(range: RangeInclusive<usize>) -> impl Fn(&str) -> Result<usize> + Clone {
    move |text| {
        let number = usize::try_from(notation::parse(text, Radix::Decimal)?).ok();
        let (least, most) = (range.start(), range.end());
        number
            .filter(|number| range.contains(number))
            .with_context(|| format!("it must be from {least} to {most}"))
    }
}

/// The number that the argument `name` gives: itself, in `@FILE`, or for `-` on standard input.
pub fn read(name: &str, argument: &str, radix: Radix) -> Result<BigUint> {
    read_with(name, argument, |text| notation::parse(text, radix))
}

/// As [`read`], with another parser.
fn read_with(name: &str, argument: &str, parse: impl Fn(&str) -> Result<BigUint>) -> Result<BigUint> {
    static STDIN_IS_READ: AtomicBool = AtomicBool::new(false);
    let (name, bytes) = if let Some(path) = argument.strip_prefix('@') {
        (format!("{name} in {path:?}"), File::open(path).and_then(read_limited))
    } else if argument == "-" {
        ensure!(!STDIN_IS_READ.swap(true, Relaxed), WrongCall::new(name, "only one argument can be -"));
        (format!("{name} on standard input"), read_limited(io::stdin()))
    } else {
        (name.to_owned(), Ok(argument.into()))
    };
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= MAX_BYTES, WrongCall::new(&name, "the text is longer than 1 MiB"));
    parse(&decode(&bytes)).map_err(|cause| {
        let hint = if Path::new(argument).is_file() { "; to read the file, put @ before it" } else { "" };
        WrongCall::new(&name, format!("{cause:#}{hint}")).into()
    })
}

/// Stops one byte past the limit.
fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, unless a byte-order mark says otherwise.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
