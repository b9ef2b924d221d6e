//! The provider's settings: from the environment, else from its config section.

use crate::dispatch::{NO_MORE, Table, lookup, param};
use crate::{start::Inert, sys};
use powm::internal::{Choice, KernelName};
use powm_counts::Fallback;
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub struct Settings {
    choice: Choice,
    /// The most bytes that fixed-base tables may take.
    table_cache: usize,
}

const DEFAULT: Settings = Settings { choice: Choice::Auto, table_cache: 8 << 20 };

/// One for the whole process, as some of OpenSSL's hooks cannot tell which context calls them.
static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// A variable of the environment, unless the process is set-user-id or the like. The host may
/// change it, so use it at once.
pub fn variable<'a>(name: &CStr) -> Option<&'a [u8]> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the result is null or a string.
    unsafe { non_empty(secure_getenv(name.as_ptr())) }
}

unsafe fn non_empty<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller gives null or a string.
    Some(unsafe { CStr::from_ptr(text.as_ref().map(|_| text)?) }.to_bytes()).filter(|text| !text.is_empty())
}

/// A key of the provider's config section.
unsafe fn configured<'a>(
    handle: *const sys::OSSL_CORE_HANDLE,
    core: Table,
    key: &'static CStr,
) -> Option<&'a [u8]> {
    let mut value: *const c_char = std::ptr::null();
    let mut request = [param(key, sys::OSSL_PARAM_UTF8_PTR, (&raw mut value).cast(), 0), NO_MORE];
    // SAFETY: the core writes a pointer to a string that lives as long as the provider.
    unsafe {
        lookup!(core, OSSL_FUNC_CORE_GET_PARAMS: OSSL_FUNC_core_get_params_fn)?(handle, request.as_mut_ptr());
        non_empty(value)
    }
}

pub unsafe fn read(handle: *const sys::OSSL_CORE_HANDLE, core: Table) -> Result<Settings, Inert> {
    // SAFETY: the arguments are libcrypto's.
    let setting = |name, key| variable(name).or_else(|| unsafe { configured(handle, core, key) });
    let table_cache =
        setting(c"POWM_TABLE_CACHE", c"table_cache").map_or(Some(DEFAULT.table_cache), parse_size);
    Ok(Settings {
        choice: parse_kernel(setting(c"POWM_KERNEL", c"kernel"))?,
        table_cache: table_cache.ok_or(Inert::BadTableCache)?,
    })
}

/// Bytes, or a whole number of `K`, `M` or `G`, which are powers of 1024 with or without `B` or `iB`.
fn parse_size(text: &[u8]) -> Option<usize> {
    let text = text.trim_ascii();
    let (digits, unit) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let units = [["", "B", "bytes"], ["K", "KB", "KiB"], ["M", "MB", "MiB"], ["G", "GB", "GiB"]];
    let is_unit = |name: &&str| unit.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
    let power = units.iter().position(|names| names.iter().any(is_unit))?;
    std::str::from_utf8(digits).ok()?.parse::<usize>().ok()?.checked_mul(1 << (10 * power))
}

fn parse_kernel(text: Option<&[u8]>) -> Result<Choice, Inert> {
    let is = |name: &str| text.unwrap_or(b"auto").trim_ascii().eq_ignore_ascii_case(name.as_bytes());
    match KernelName::ALL.iter().copied().find(|name| is(name.as_str())) {
        Some(name) if name.is_available() => Ok(Choice::Only(name)),
        Some(_) => Err(Inert::MissingKernel),
        None if is("auto") && Choice::Auto.beats_stock() => Ok(Choice::Auto),
        None if is("auto") => Err(Inert::NoVectorKernel),
        None if is("off") => Err(Inert::Off),
        None => Err(Inert::UnknownKernel),
    }
}

/// A context that asks for one kernel is never served by another. The first sizes the cache.
pub fn adopt(settings: Settings) -> Result<(), Inert> {
    (SETTINGS.get_or_init(|| settings).choice == settings.choice).then_some(()).ok_or(Inert::OtherKernel)
}

pub fn choice() -> Choice {
    SETTINGS.get().unwrap_or(&DEFAULT).choice
}

pub fn table_cache() -> usize {
    SETTINGS.get().unwrap_or(&DEFAULT).table_cache
}

/// Whoever asks may do no arithmetic, so this sets up a modulus, which tests the kernel.
pub fn description() -> &'static CStr {
    _ = powm::internal::Moduli::new(&[u64::MAX; 32], choice());
    match choice().preferred() {
        _ if powm::internal::self_test_failed() => Inert::SelfTest.text(),
        KernelName::Ifma => c"kernel ifma",
        KernelName::Fma => c"kernel fma",
        KernelName::Adx => c"kernel adx",
        _ => c"kernel portable",
    }
}

/// Whether to take on moduli of these bit lengths. Left to choose, we decline what would fall to
/// the portable kernel.
pub fn accepts(lengths: &[usize]) -> Result<(), Fallback> {
    match choice() {
        _ if lengths.iter().sum::<usize>()
            > sys::OPENSSL_RSA_MAX_MODULUS_BITS as usize + lengths.len() - 1 =>
        {
            Err(Fallback::Unsupported)
        }
        Choice::Auto if !Choice::Auto.beats_stock_at(lengths) => Err(Fallback::NotFaster),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_as_people_type_them() {
        for text in ["8388608", "8M", "8m", " 8 MiB\r", "8MB", "8192k", "8388608 bytes"] {
            assert_eq!(parse_size(text.as_bytes()), Some(8 << 20), "{text:?}");
        }
        assert_eq!(parse_size(b"0"), Some(0));
        for text in ["M", "-1", "1.5M", "8,192", "8 T", "0x10", "99999999999999999999", "99999999999G"] {
            assert_eq!(parse_size(text.as_bytes()), None, "{text:?}");
        }
    }
}
