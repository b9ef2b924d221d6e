//! Library contexts and the providers in them.

use std::ffi::{CStr, CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result};

use super::ffi::{self, Object, Param};
use super::{Libcrypto, text};
use crate::module;

/// An `OSSL_LIB_CTX`. It is never freed, so keys cannot outlive it.
#[derive(Clone, Copy)]
pub struct Context {
    pub libcrypto: Libcrypto,
    pub(super) raw: Object,
}

// SAFETY: OpenSSL locks what threads share in a context.
unsafe impl Send for Context {}

impl Context {
    /// The process's default context, which is the one that a config sets up.
    pub fn global(libcrypto: Libcrypto) -> Self {
        Self { libcrypto, raw: null_mut() }
    }

    /// A new context with the default provider alone, whatever any config says.
    pub fn stock(libcrypto: Libcrypto) -> Result<Self> {
        // SAFETY: takes nothing.
        let context = Self { libcrypto, raw: libcrypto.object(unsafe { libcrypto.0.OSSL_LIB_CTX_new() })? };
        context.load(c"default")?;
        Ok(context)
    }

    /// Adds powm from its module in `directory`, and returns its kernel. It then serves the whole library.
    pub fn load_powm(self, directory: &Path) -> Result<String> {
        let (library, directory) = (self.libcrypto, CString::new(directory.as_os_str().as_bytes())?);
        // SAFETY: the context is live, and OpenSSL copies the string.
        library.status(unsafe {
            library.0.OSSL_PROVIDER_set_default_search_path(self.raw, directory.as_ptr())
        })?;
        self.load(c"powm")?;
        let powm = self.providers()?.into_iter().find(|(name, _)| name == module::PROVIDER);
        module::kernel(&powm.context("OpenSSL does not list the provider")?.1)
    }

    fn load(self, name: &CStr) -> Result<()> {
        // SAFETY: the context is live.
        self.libcrypto
            .object(unsafe { self.libcrypto.0.OSSL_PROVIDER_load(self.raw, name.as_ptr()) })
            .map(drop)
    }

    /// Whether the default property query asks for FIPS.
    pub fn wants_fips(self) -> bool {
        // SAFETY: the context is live.
        unsafe { self.libcrypto.0.EVP_default_properties_is_fips_enabled(self.raw) != 0 }
    }

    /// Each active provider's name and its "buildinfo" parameter, in OpenSSL's order.
    pub fn providers(self) -> Result<Vec<(String, String)>> {
        unsafe extern "C" fn collect(provider: Object, list: Object) -> c_int {
            // SAFETY: `list` is the vector below.
            unsafe { &mut *list.cast::<Vec<Object>>() }.push(provider);
            1
        }
        let (library, mut list) = (self.libcrypto, Vec::<Object>::new());
        // SAFETY: the context is live, and the vector outlives the call.
        let status = unsafe { library.0.OSSL_PROVIDER_do_all(self.raw, collect, (&raw mut list).cast()) };
        library.status(status)?;
        let describe = |provider| {
            let mut info: ffi::Text = null();
            let (key, data) = (c"buildinfo".as_ptr(), (&raw mut info).cast());
            let mut params =
                [Param { key, data_type: ffi::PARAM_UTF8_PTR, data, ..Param::default() }, Param::default()];
            // SAFETY: nothing unloads the provider. If it has no such parameter, `info` stays null.
            unsafe {
                library.0.OSSL_PROVIDER_get_params(provider, params.as_mut_ptr());
                (text(library.0.OSSL_PROVIDER_get0_name(provider)), text(info))
            }
        };
        Ok(list.into_iter().map(describe).collect())
    }
}
