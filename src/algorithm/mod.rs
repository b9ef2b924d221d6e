//! The algorithms, written once for every kernel.

mod chain;
mod comb;
mod crt;
mod fixed_window;
mod inverse;
mod jacobi;
mod sliding_window;
mod split;
pub mod squares;
#[cfg(test)]
mod tests;

pub use chain::{multiply, square_repeatedly};
pub use comb::{Comb, Exponents};
pub use crt::{CrtKey, Factor};
pub use fixed_window::pow;
pub use inverse::invert;
pub use jacobi::jacobi_vartime;
pub use sliding_window::{pow_vartime, product_of_powers_vartime};
pub use split::Split;
