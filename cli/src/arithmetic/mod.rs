//! The commands that compute: `exp`, `sqr`, `verify`, `calibrate`, and those for primes.

pub mod calibrate;
mod count;
pub mod exp;
mod input;
mod key_file;
mod modulus;
pub mod notation;
pub mod primes;
pub mod sqr;
pub mod verify;

use std::{error::Error, fmt};

/// A mistake in an argument, for which the command exits with 2.
#[derive(Debug)]
pub struct WrongCall(String);

impl WrongCall {
    fn new(argument: &str, cause: impl fmt::Display) -> Self {
        Self(format!("{argument}: {cause}"))
    }
}

impl fmt::Display for WrongCall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Error for WrongCall {}

pub const INPUT_HELP: &str = "\
In place of a number, @FILE reads it from a file and - from standard input. Hex may be wrapped over \
lines, or be OpenSSL's dump of bytes and colons. A modulus may also be an RSA key or certificate in PEM.

POWM_KERNEL chooses the kernel: auto, ifma, fma, adx, portable or off.";
