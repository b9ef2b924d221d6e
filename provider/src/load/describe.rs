//! The parameters that `openssl list -providers -verbose` shows. This calls nothing in libcrypto, so
//! it also works where binding to that failed.

use super::contexts::is_listed;
use crate::openssl::dispatch::{NO_MORE, param};
use crate::openssl::sys::{self, OSSL_PARAM};
use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;

pub const GETTABLE: &[OSSL_PARAM] = &[
    param(c"name", sys::OSSL_PARAM_UTF8_PTR, null_mut()),
    param(c"version", sys::OSSL_PARAM_UTF8_PTR, null_mut()),
    param(c"buildinfo", sys::OSSL_PARAM_UTF8_PTR, null_mut()),
    param(c"status", sys::OSSL_PARAM_INTEGER, null_mut()),
    NO_MORE,
];

/// Fills in what is asked for. The `powm-` parameters are for the loader, which says why it needs them.
pub unsafe fn describe(mut params: *mut OSSL_PARAM, state: impl Fn() -> &'static CStr, release: usize) {
    // SAFETY: the array is terminated, and each write is of the type and size that its parameter states.
    unsafe {
        let text = |param: &mut OSSL_PARAM, text: &'static CStr| {
            *param.data.cast::<*const c_char>() = text.as_ptr();
            param.return_size = text.count_bytes();
        };
        let integer = |param: &mut OSSL_PARAM, value: usize| {
            let bytes = std::slice::from_raw_parts_mut(param.data.cast::<u8>(), param.data_size);
            bytes
                .iter_mut()
                .zip(value.to_le_bytes().into_iter().chain(std::iter::repeat(0)))
                .for_each(|(to, from)| *to = from);
            param.return_size = param.data_size;
        };
        while let Some(param) = params.as_mut().filter(|param| !param.key.is_null()) {
            params = params.add(1);
            match (CStr::from_ptr(param.key).to_bytes(), param.data_type as c_int) {
                _ if param.data.is_null() => (),
                (b"name", sys::OSSL_PARAM_UTF8_PTR) => text(param, c"powm"),
                (b"version", sys::OSSL_PARAM_UTF8_PTR) => {
                    text(param, CStr::from_ptr(concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()));
                }
                (b"buildinfo", sys::OSSL_PARAM_UTF8_PTR) => text(param, state()),
                (b"status", sys::OSSL_PARAM_INTEGER | sys::OSSL_PARAM_UNSIGNED_INTEGER) => integer(param, 1),
                (b"powm-release", sys::OSSL_PARAM_UNSIGNED_INTEGER) => integer(param, release),
                (b"powm-is-in", sys::OSSL_PARAM_UNSIGNED_INTEGER) => {
                    integer(param, is_listed as *const () as usize)
                }
                _ => (),
            }
        }
    }
}
