//! The host's environment.

use powm::internal::{Error, try_collect};
use std::ffi::{CStr, c_char};

/// A copy of a variable, since the host may change it. A set-user-id process or the like has none.
pub fn variable(name: &CStr) -> Result<Option<Vec<u8>>, Error> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the result is null or a string.
    unsafe { copy_text(secure_getenv(name.as_ptr())) }
}

/// A copy of a string that is neither null nor empty.
///
/// # Safety
///
/// `text` is null or a string.
pub unsafe fn copy_text(text: *const c_char) -> Result<Option<Vec<u8>>, Error> {
    // SAFETY: the caller's promise.
    let bytes = if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() };
    (!bytes.is_empty()).then(|| try_collect(bytes.iter().copied().map(Ok))).transpose()
}
