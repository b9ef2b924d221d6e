//! The parts of the `powm` command. Only this repository uses them, and they change freely.

mod apparmor;
pub mod arithmetic;
pub mod assets;
pub mod bench;
mod cache;
pub mod config;
mod executable;
pub mod export;
mod files;
pub mod input;
pub mod libcrypto;
pub mod module;
mod processes;
pub mod run;
pub mod status;
pub mod switch;
mod systemd;
mod tool;
