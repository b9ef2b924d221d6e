//! What this CPU runs, and the guard that cleans up after work with secrets.

mod features;
mod guard;
pub mod registers;
pub mod stack;
mod valgrind;

pub use features::{Cpu, Feature, withhold};
pub use guard::{Guard, guard, unwiped, watched};
pub use valgrind::declassify;
