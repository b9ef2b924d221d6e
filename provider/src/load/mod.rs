//! Being loaded and unloaded, the settings, and why powm is inert.

mod contexts;
mod cpu_mask;
pub mod describe;
pub mod inert;
pub mod instance;
mod process;
mod settings;
