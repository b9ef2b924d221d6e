//! The C API. cbindgen turns the doc comments of exported items into `include/powm.h`.

#![allow(clippy::missing_safety_doc, reason = "the top of powm.h states one contract for all functions")]

mod boundary;
mod crt_key;
mod crt_modulus;
mod fixed_base;
mod modulus;
mod multi_pow;
mod one_call;
mod primes;
mod proof;
/// cbindgen:ignore
mod sqrlib;
mod status;
