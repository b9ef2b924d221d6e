//! powm inside each OpenSSL installation, compared with stock. See docs/testing.md.

mod cpus;
mod differential;
mod guest;
mod ifma;
mod layers;
mod loading;
mod speed;
#[path = "../support/mod.rs"]
mod support;
mod tls;
mod transcript;
mod unchanged;
