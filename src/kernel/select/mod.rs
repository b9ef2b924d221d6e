//! The list of multipliers, and the choice among them.

mod choice;
mod list;
mod pace;

pub use choice::Choice;
pub use list::self_test_failed;
pub use pace::Pace;
