//! OpenSSL's terminated arrays: dispatch tables, algorithms and parameters.

use super::sys::{self, OSSL_DISPATCH, OSSL_PARAM};
use std::ffi::{CStr, c_int, c_void};

/// A function of any type, as a dispatch table holds it.
pub type Function = Option<unsafe extern "C" fn()>;

/// The entries of an array before the first for which `is_end` holds. Null counts as empty.
unsafe fn until<'a, T>(first: *const T, is_end: impl Fn(&T) -> bool) -> &'a [T] {
    if first.is_null() {
        return &[];
    }
    // SAFETY: the caller's array has such an end.
    unsafe { std::slice::from_raw_parts(first, (0..).take_while(|&i| !is_end(&*first.add(i))).count()) }
}

pub unsafe fn entry(table: *const OSSL_DISPATCH, id: c_int) -> Option<*const OSSL_DISPATCH> {
    // SAFETY: the caller gives a dispatch table.
    let index = unsafe { until(table, |entry| entry.function_id == 0) }
        .iter()
        .position(|entry| entry.function_id == id);
    Some(table.wrapping_add(index?))
}

/// The default provider's key management for each key type that is named. All library contexts
/// share these tables, so one of our own shows them, and the host's gain no provider.
pub fn key_management<const N: usize>(names: [&[u8]; N]) -> Option<[Option<*const OSSL_DISPATCH>; N]> {
    // SAFETY: the context is ours alone, and the provider's list and tables are constants.
    unsafe {
        let context = Some(sys::OSSL_LIB_CTX_new()).filter(|context| !context.is_null())?;
        let provider = sys::OSSL_PROVIDER_load(context, c"default".as_ptr());
        let list = (!provider.is_null()).then(|| {
            let list = sys::OSSL_PROVIDER_query_operation(provider, sys::OSSL_OP_KEYMGMT, &mut 0);
            sys::OSSL_PROVIDER_unload(provider);
            until(list, |algorithm| algorithm.algorithm_names.is_null())
        });
        sys::OSSL_LIB_CTX_free(context);
        let list = list?;
        Some(names.map(|name| {
            let first_name = |names| CStr::from_ptr(names).to_bytes().split(|&byte| byte == b':').next();
            Some(
                list.iter()
                    .find(|algorithm| first_name(algorithm.algorithm_names) == Some(name))?
                    .implementation,
            )
        }))
    }
}

pub const NO_MORE: OSSL_PARAM = OSSL_PARAM {
    key: std::ptr::null(),
    data_type: 0,
    data: std::ptr::null_mut(),
    data_size: 0,
    return_size: 0,
};

pub const fn param(key: &'static CStr, data_type: c_int, data: *mut c_void) -> OSSL_PARAM {
    OSSL_PARAM { key: key.as_ptr(), data_type: data_type as _, data, data_size: 0, return_size: usize::MAX }
}
