//! Modular multiplication behind one interface. All the crate's `unsafe` is in this layer.
//!
//! Each folder imports only from those before it:
//!
//! - [`cpu`]: what this CPU runs, and the guard that cleans up after work with secrets.
//! - [`words`]: numbers in memory, and schoolbook arithmetic.
//! - [`multipliers`]: the designs of multiplication.
//! - [`select`]: the list of multipliers, and the choice among them.
//! - [`modulus`]: moduli that are set up and tested, and work with them.

mod cpu;
mod modulus;
mod multipliers;
mod select;
#[cfg(test)]
mod tests;
pub mod words;

pub use cpu::{Feature, Guard, declassify, guard, unwiped, watched, withhold};
pub use modulus::{Moduli, Register, Session, Slot, Slots, SlotsMut, SlotsRef, admit_kernels_under_valgrind};
pub use multipliers::{Burst, Kernel, MAX_MODULI, Multiplier, Shape, Tuning};
pub use multipliers::{fixed::short_product, montgomery::Montgomery};
pub use select::{Choice, Pace, routines, self_test_failed, vectors_repay};
pub use words::{Divisor, MAX_BITS, Words, checksum, combine, out_of_memory, try_box, try_collect};
