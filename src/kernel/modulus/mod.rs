//! Moduli that are set up and tested, and work with them.

mod moduli;
mod register;
mod self_test;
mod session;
mod slot;
mod twin;

pub use moduli::Moduli;
pub use register::Register;
pub use self_test::admit_kernels_under_valgrind;
pub use session::Session;
pub use slot::{Slot, Slots, SlotsMut, SlotsRef};
