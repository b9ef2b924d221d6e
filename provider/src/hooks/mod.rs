//! The functions that go into stock's tables. Each borrows its arguments, tries ours, and else calls
//! stock's. They stay callable for good, as blinding objects and copied methods keep them.

mod dh;
mod dsa;
mod rsa;
mod serve;

use crate::openssl::host::{self, Unfit};
use crate::openssl::{callback::Edit, quietly};

/// Finds the callbacks, and edits none. It must not run under one of the core's locks.
pub fn prepare() -> Result<(), Unfit> {
    quietly(|| rsa::prepare().and_then(|()| dsa::prepare()).and_then(|()| dh::prepare()))
}

pub fn install() -> Result<(), Unfit> {
    dh::edits().chain(dsa::edits()).chain(rsa::edits()).try_for_each(Edit::apply)?;
    // All else gains without the peer check, whose page is read-only in every version.
    _ = dh::check_edits().try_for_each(Edit::apply);
    Ok(())
}

/// Gives the methods stock's functions back, in reverse order and up to the first that is refused.
///
/// A sandboxed program should not meet `mprotect` as it exits. So the peer check always stays, and
/// during `OPENSSL_cleanup` so do the methods, which are read-only from 4.0. They pass their work on.
pub fn uninstall() {
    if !host::is_cleaning_up() {
        _ = dh::edits().chain(dsa::edits()).chain(rsa::edits()).rev().try_for_each(Edit::undo);
    }
}
