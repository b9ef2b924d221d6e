//! RSA, DSA and DH on powm's arithmetic, and what is kept from one operation to the next.
//!
//! An application may change a key at any time, so nothing that is kept is used before it has been
//! compared with the key's own numbers.

#![forbid(unsafe_code)]

pub mod dh;
pub mod dsa;
mod moduli;
mod private_keys;
mod public_keys;
pub mod rsa;
pub mod state;
mod tables;

pub use private_keys::stock_key;

/// Frees and wipes all that is kept, but for what another thread has in hand.
pub fn forget_everything() {
    private_keys::forget_all();
    public_keys::forget_all();
    moduli::forget_all();
    tables::forget_all();
}
