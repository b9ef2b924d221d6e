//! The interface and the descriptor of a multiplier, and then each design.

#[cfg(adx)]
pub mod adx;
pub mod descriptor;
pub mod fixed;
pub mod montgomery;
mod name;
pub mod portable;
pub mod power_of_two;
mod ring;
#[cfg(any(vectors, test))]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "the model takes minutes to compile"))]
pub mod strided;
#[cfg(any(vectors, relaxed_simd))]
pub mod table;
#[cfg(any(vectors, relaxed_simd, test))]
mod unroll;
#[cfg(any(target_feature = "simd128", all(test, target_endian = "little")))]
pub mod wasm;

pub use descriptor::{Burst, Multiplier, Shape, Tuning};
pub use name::Kernel;
pub use ring::{MAX_MODULI, Ring, Sizes};
