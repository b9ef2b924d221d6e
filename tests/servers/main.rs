//! Real programs under a config that `powm enable` edited, watched with `powm status --pid`.

#[allow(dead_code, reason = "the command's tests use the rest")]
#[path = "../commands/calls.rs"]
mod calls;
mod clients;
mod daemon;
mod haproxy;
mod nginx;
mod python;
#[path = "../support/mod.rs"]
mod support;
mod tokens;
