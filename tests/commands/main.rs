//! The `powm` command, run as a user runs it.

mod bench;
mod bystanders;
mod cache;
mod calls;
mod configs;
mod enable;
mod export;
mod numbers;
mod primes;
mod proofs;
mod run;
mod sqr;
mod status;
#[path = "../support/mod.rs"]
mod support;
mod system;
