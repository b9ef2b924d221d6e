//! Config files, as OpenSSL's own parser reads them.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_ulong};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::{null, null_mut};

use anyhow::{Error, Result, ensure};

use super::ffi::{ConfValue, Object};
use super::{Libcrypto, text};

/// Each section's keys and values in order, with includes read and variables expanded.
pub type Sections = BTreeMap<String, Vec<(String, String)>>;

/// A `CONF`.
pub struct Conf {
    libcrypto: Libcrypto,
    raw: Object,
}

impl Conf {
    /// The file that `libcrypto` reads by itself: `$OPENSSL_CONF`, else its own. Empty means none.
    pub fn default_path(libcrypto: Libcrypto) -> Result<PathBuf> {
        // SAFETY: OpenSSL hands over a string, or null.
        unsafe {
            let string = libcrypto.object(libcrypto.0.CONF_get1_default_config_file().cast())?;
            let path = OsStr::from_bytes(CStr::from_ptr(string.cast()).to_bytes()).into();
            libcrypto.0.CRYPTO_free(string, c"".as_ptr(), 0);
            Ok(path)
        }
    }

    /// The inner error is OpenSSL's reason for rejecting the text.
    pub fn parse(libcrypto: Libcrypto, text: &[u8]) -> Result<Result<Self, String>> {
        // SAFETY: a null method is the default one.
        let this = Self { libcrypto, raw: libcrypto.object(unsafe { libcrypto.0.NCONF_new(null_mut()) })? };
        let mut line = 0;
        // SAFETY: the object is live, and the BIO is freed before the text that it borrows.
        let (status, is_starved) = unsafe {
            let input =
                libcrypto.object(libcrypto.0.BIO_new_mem_buf(text.as_ptr(), text.len().try_into()?))?;
            let status = libcrypto.0.NCONF_load_bio(this.raw, input, &mut line);
            let is_starved = io::Error::last_os_error().kind() == ErrorKind::OutOfMemory;
            libcrypto.0.BIO_free(input);
            (status, is_starved)
        };
        if let Err(error) = libcrypto.status(status) {
            ensure!(!is_starved, "OpenSSL ran out of memory at line {line}");
            return Ok(Err(format!("OpenSSL cannot parse line {line}: {error}")));
        }
        // A missing include is no failure, but leaves an error that would be taken for the next one's cause.
        // SAFETY: takes nothing.
        unsafe { libcrypto.0.ERR_clear_error() };
        Ok(Ok(this))
    }

    /// Whether the library knows the config module `engines`. Its functions can be stubs, so they do not tell.
    pub fn has_engines(libcrypto: Libcrypto) -> Result<bool> {
        const NO_DSO: c_ulong = 8;
        let text = b"openssl_conf = init\n[none]\n[init]\nengines = none\n";
        let this = Self::parse(libcrypto, text)?.map_err(Error::msg)?;
        // SAFETY: the object is live, and a null name stands for `openssl_conf`.
        Ok(libcrypto.status(unsafe { libcrypto.0.CONF_modules_load(this.raw, null(), NO_DSO) }).is_ok())
    }

    pub fn sections(&self) -> Result<Sections> {
        let functions = self.libcrypto.0;
        // SAFETY: the names are a stack of strings, and a section a stack of `CONF_VALUE`. All but
        // the first stack itself belong to the config.
        unsafe {
            let items = |stack| {
                (0..functions.OPENSSL_sk_num(stack)).map(move |i| functions.OPENSSL_sk_value(stack, i))
            };
            let entry = |item: Object| {
                let entry = &*item.cast::<ConfValue>();
                (text(entry.name), text(entry.value))
            };
            let section =
                |name| (text(name), items(functions.NCONF_get_section(self.raw, name)).map(entry).collect());
            let names = self.libcrypto.object(functions.NCONF_get_section_names(self.raw))?;
            let sections = items(names).map(|name| section(name.cast_const().cast())).collect();
            functions.OPENSSL_sk_free(names);
            Ok(sections)
        }
    }

    /// Sets the global context up from the init section that the key `application` names, if any.
    pub fn apply(&self, application: &str) -> Result<()> {
        let application = CString::new(application)?;
        // SAFETY: the object is live.
        self.libcrypto
            .status(unsafe { self.libcrypto.0.CONF_modules_load(self.raw, application.as_ptr(), 0) })
    }
}

impl Drop for Conf {
    fn drop(&mut self) {
        // SAFETY: we own the object.
        unsafe { self.libcrypto.0.NCONF_free(self.raw) }
    }
}
