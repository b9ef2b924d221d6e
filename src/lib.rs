//! Fast modular exponentiation, on the best kernel that the CPU has.
//!
//! ```
//! use powm::{Number, OddModulus};
//!
//! let modulus = OddModulus::new(&Number::from(497))?;
//! let power = modulus.pow(&Number::from(4), &Number::from(13))?;
//! assert_eq!(power.to_be_bytes(), 445u16.to_be_bytes());
//! # Ok::<(), powm::Error>(())
//! ```
//!
//! | to do this | use |
//! |---|---|
//! | powers, inverses, products and repeated squaring, with secrets | [`OddModulus`] |
//! | the same for any modulus, with no secrets | [`Modulus`] |
//! | a formula of sums and products | [`Residue`] |
//! | many independent powers | [`pow_batch`] |
//! | a product of powers | [`OddModulus::multi_pow`] |
//! | powers modulo a product of known factors | [`CrtModulus`] |
//! | the RSA private operation | [`CrtKey`] |
//! | many powers of one base | [`FixedBase`], [`FixedBaseVartime`], [`ResidueSet`] |
//! | test and generate primes | [`is_prime`], [`generate_prime`], [`generate_safe_prime`], [`Primes`] |
//! | repeated squaring with a proof | [`OddModulus::prove_vartime`], [`Prover`] |
//! | plain products of a few words | [`comba`] |
//!
//! A modulus has 1 to 65,536 bits. Bases and exponents have any length.
//!
//! # Secrets
//!
//! The time of a function, its branches and its addresses depend only on the [lengths](Number) of
//! its numbers and on the position of each modulus's highest set bit, unless its name ends in
//! `_vartime`. Whatever the crate allocates is wiped when it is dropped.
//!
//! # Memory
//!
//! A function that returns a `Result` reports a failed allocation as [`Error::OutOfMemory`]. The others,
//! such as `Clone`, `From`, `Display` and the operators, allocate as a `Vec` does.
//!
//! # Features
//!
//! - `crypto-bigint`: conversions between [`Number`] and `Uint` or `BoxedUint`, in constant time.
//! - `num-bigint`: conversions between [`Number`] and `BigUint`, of version 0.4 or 0.5.
//! - `rug`: conversions between [`Number`] and `Integer`. `rug-system-gmp` links the system's GMP.
//! - `primes` and `proofs`, both on by default: those two rows above. They need `getrandom` and `sha2`.
//! - `rayon`: a power from a [`ResidueSet`] on several threads.

#![deny(unsafe_code)]

// Below the API a number is a slice of 64-bit words, least significant first.
mod algorithm;
#[deny(missing_docs)]
mod api;
#[deny(missing_docs)]
pub mod comba;
mod error;
#[allow(unsafe_code)]
mod kernel;
#[cfg(test)]
mod testing;

#[cfg(feature = "proofs")]
pub use api::proof::Prover;
pub use api::{CrtKey, CrtModulus, FixedBase, FixedBaseVartime, ResidueSet, pow_batch};
pub use api::{Modulus, Number, OddModulus, Residue};
pub use error::Error;
pub use kernel::KernelName as Kernel;
#[cfg(feature = "primes")]
pub use {
    algorithm::primes::PrimeKind,
    api::primes::{Primes, generate_prime, generate_safe_prime, is_prime},
    api::primes::{generate_prime_vartime, generate_safe_prime_vartime},
};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Guide;

/// What the rest of the workspace needs. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::algorithm::multiply_repeatedly;
    pub use crate::algorithm::{
        Comb, CrtKey, Exponents, Factor, jacobi_vartime, pow, pow_vartime, product_of_powers_vartime,
    };
    pub use crate::error::Error;
    #[cfg(feature = "internal-poll")]
    pub use crate::kernel::set_poll;
    pub use crate::kernel::{Burst, Choice, KernelName, Moduli, Words, try_box, try_collect, words};
    pub use crate::kernel::{Multiplier, Shape, admit_kernels_under_valgrind, checksum, self_test_failed};
}
