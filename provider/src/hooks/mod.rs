//! The functions that go into stock's tables. Each borrows its arguments, tries ours, and else calls
//! stock's. They stay callable for good, as blinding objects and copied methods keep them.

mod dh;
mod dsa;
mod rsa;
mod serve;

use crate::openssl::{host::Unfit, quietly};

/// Finds the callbacks, and edits none. It must not run under one of the core's locks.
pub fn prepare() -> Result<(), Unfit> {
    quietly(|| rsa::prepare().and_then(|()| dsa::prepare()).and_then(|()| dh::prepare()))
}

pub fn install() -> Result<(), Unfit> {
    dh::check_edits()
        .chain(dh::edits())
        .chain(dsa::edits())
        .chain(rsa::edits())
        .try_for_each(|edit| edit.apply())
}

/// Gives the methods stock's functions back, in reverse order and up to the first that is refused.
/// The peer check stays and passes its work on: its page is read-only in every version, and a
/// sandboxed program should not meet `mprotect` as it exits.
pub fn uninstall() {
    _ = dh::edits().chain(dsa::edits()).chain(rsa::edits()).rev().try_for_each(|edit| edit.undo());
}
