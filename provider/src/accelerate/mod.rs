//! RSA, DSA and DH on powm's arithmetic, and what is kept from one operation to the next.
//!
//! An application may change a key at any time, so nothing that is kept is used before it has been
//! compared with the key's own numbers.

#![forbid(unsafe_code)]

pub mod dh;
pub mod dsa;
mod moduli;
pub mod rsa;
mod rsa_keys;
pub mod state;
mod tables;

pub use rsa_keys::twin;

/// Frees and wipes all that is kept, but for what another thread has in hand.
pub fn forget_everything() {
    rsa_keys::forget_all();
    moduli::forget_all();
    tables::forget_all();
}
