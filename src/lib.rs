#![cfg_attr(any(doc, doctest), doc = include_str!("../docs/rust.md"))]
#![deny(unsafe_code)]

// Below the API a number is a slice of 64-bit words, least significant first.
mod algorithm;
#[deny(missing_docs)]
mod api;
#[deny(missing_docs)]
pub mod comba;
mod error;
#[allow(unsafe_code)]
#[cfg_attr(not(feature = "proofs"), allow(dead_code, reason = "no feature changes what this layer has"))]
mod kernel;
#[cfg(test)]
mod testing;

#[cfg(feature = "proofs")]
pub use api::proof::Prover;
pub use api::{CrtKey, CrtModulus, FixedBase, FixedBaseVartime, ResidueSet, pow_batch};
pub use api::{Modulus, Number, OddModulus, Residue, mod_pow_vartime};
pub use error::Error;
pub use kernel::Kernel;
#[cfg(feature = "primes")]
pub use {
    algorithm::primes::PrimeKind,
    api::primes::{Primes, generate_prime, generate_rsa_primes, generate_safe_prime, is_prime},
    api::primes::{generate_prime_vartime, generate_safe_prime_vartime, is_probable_prime_vartime},
};

/// What the rest of the workspace needs. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::algorithm::{
        Comb, CrtKey, Exponents, Factor, gerbicz, jacobi_vartime, multiply_repeatedly,
    };
    pub use crate::algorithm::{pow, pow_vartime, product_of_powers_vartime};
    pub use crate::api::{lanes_repay, mod_invert_vartime, pow_batch_of_numbers, watch_every_call};
    pub use crate::error::Error;
    pub use crate::kernel::{Burst, Choice, Feature, Guard, Kernel, Moduli, Multiplier, Shape, Words, words};
    pub use crate::kernel::{admit_kernels_under_valgrind, checksum, guard, self_test_failed, withhold};
    pub use crate::kernel::{combine, declassify, try_box, try_collect};
}
