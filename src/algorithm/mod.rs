//! The algorithms, written once for every kernel.

mod blinding;
mod buckets;
mod chain;
mod comb;
mod crt;
mod fixed_window;
pub mod gerbicz;
mod inverse;
mod jacobi;
mod multi_pow;
#[cfg(feature = "primes")]
pub mod primes;
mod private_exponent;
#[cfg(feature = "proofs")]
pub mod proof;
mod rsa;
mod short;
mod sliding_window;
mod split;
pub mod squares;
#[cfg(test)]
mod tests;
pub mod vartime;
mod windows;

pub use buckets::multi_pow_vartime;
pub use chain::{multiply, multiply_repeatedly, square_repeatedly};
pub use comb::{Comb, Exponents};
pub use crt::Crt;
pub use fixed_window::pow;
pub use inverse::invert;
pub use jacobi::jacobi_vartime;
pub use multi_pow::{Power, multi_pow};
pub use private_exponent::private_exponent;
pub use rsa::{CrtKey, Factor};
pub use sliding_window::{pow_vartime, product_of_powers_vartime};
pub use split::Split;
