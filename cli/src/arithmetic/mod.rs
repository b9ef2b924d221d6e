//! The commands that compute: `exp`, `sqr`, `verify`, `calibrate`, and those for primes.

pub mod calibrate;
pub mod exp;
pub mod primes;
pub mod sqr;
pub mod verify;
