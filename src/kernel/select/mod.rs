//! The list of multipliers, and the choice among them.

mod choice;
mod list;
mod one_use;
mod pace;

pub use choice::Choice;
pub use list::self_test_failed;
pub use one_use::{routines, vectors_repay};
pub use pace::Pace;
