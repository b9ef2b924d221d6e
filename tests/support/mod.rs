//! What the integration tests share. Each test binary includes this module by path.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part of it")]

mod compiler;
pub mod config;
mod counters;
mod installations;
mod kernels;
mod keys;
mod process;
mod sandbox;
mod server;

pub use compiler::compile;
pub use counters::Work;
pub use installations::{OpenSsl, installations, newest, system};
pub use kernels::fastest_kernel;
pub(crate) use kernels::for_each_kernel;
pub use powm_counts::{Fallback, Operation};
pub use process::{Printed, succeed};
pub use sandbox::Sandbox;
pub use server::Server;
