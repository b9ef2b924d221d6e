//! Being loaded and unloaded, the settings, and why powm is inert.

mod contexts;
pub mod describe;
pub mod inert;
pub mod instance;
mod process;
mod settings;
