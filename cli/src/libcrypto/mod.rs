//! OpenSSL's libcrypto, opened at run time so that one command serves OpenSSL 3 and 4.

mod conf;
mod evp;
mod ffi;
mod provider;
mod ssl;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use libloading::Library;
use procfs::process::Process;

use crate::processes::mapped_file;

pub use conf::{Conf, Sections};
pub use evp::{Key, KeyContext, Part};
pub use provider::Context;
pub use ssl::{Connection, Endpoint};

/// The names of the libraries that powm serves, newest first.
pub const SONAMES: [&str; 2] = ["libcrypto.so.4", "libcrypto.so.3"];

/// A loaded library. It stays until the process ends, as OpenSSL requires.
#[derive(Clone, Copy)]
pub struct Libcrypto(&'static ffi::Functions, Option<&'static Path>);

/// The config of the system's library, which it reads where `OPENSSL_CONF` is not set.
pub fn system_config() -> Result<PathBuf> {
    Libcrypto::open(None)?.own_config()
}

fn load(name: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the user vouches for a file, and the system for its own library.
    unsafe { Library::new(name) }
}

fn system_library() -> Result<Library> {
    for name in SONAMES {
        match load(name.as_ref()) {
            // The loader gives only text. One that is there and fails is no reason to take an older one.
            Err(error) if error.to_string().contains(name) && error.to_string().contains("No such file") => {}
            library => return library.with_context(|| format!("cannot load {name}")),
        }
    }
    bail!("OpenSSL is not installed: found no {}", SONAMES.join(" or "))
}

impl Libcrypto {
    /// Opens `file`, or else the system's library. It will load no config by itself.
    pub fn open(file: Option<&Path>) -> Result<Self> {
        let library = match file {
            // Without a slash, the loader would search for the name.
            Some(file) => load(&path::absolute(file)?)?,
            None => system_library()?,
        };
        let functions = ffi::Functions::find(library).context("not the libcrypto of OpenSSL 3 or 4")?;
        let this = Self(Box::leak(Box::new(functions)), file.map(|file| &*Box::leak(file.into())));
        // SAFETY: takes nothing. Only these major versions are known to match `ffi`.
        let major = unsafe { this.0.OPENSSL_version_major() };
        ensure!(matches!(major, 3 | 4), "powm serves OpenSSL 3 and 4, not {major}");
        // SAFETY: the settings may be null.
        this.status(unsafe { this.0.OPENSSL_init_crypto(ffi::INIT_NO_LOAD_CONFIG, null()) })?;
        Ok(this)
    }

    /// What another process passes to [`Self::open`] for the same library.
    pub fn named_file(self) -> Option<&'static Path> {
        self.1
    }

    /// A second instance of this library, and of the libssl beside it, with tables that powm has not
    /// edited. Both copies go in `directory`, and know the library by another name.
    pub fn pristine_copy(self, directory: &Path) -> Result<Self> {
        let file = self.file()?;
        let copy_of = |file: &Path| directory.join(file.file_name().unwrap_or_default());
        for original in [file.clone(), ssl::beside(&file)].into_iter().filter(|file| file.exists()) {
            let bytes = fs::read(&original)?.replace("libcrypto.so.", "libcrypt0.so.");
            fs::write(copy_of(&original), bytes).context("cannot copy OpenSSL to a temporary directory")?;
        }
        Self::open(Some(&copy_of(&file)))
    }

    /// Such as "3.5.4".
    pub fn version(self) -> String {
        // SAFETY: returns a static string.
        unsafe { text(self.0.OpenSSL_version(ffi::VERSION_STRING)) }
    }

    /// The file that the loader chose, with symbolic links resolved.
    pub fn file(self) -> Result<PathBuf> {
        // SAFETY: returns a string that lies in the library.
        let address = unsafe { self.0.OpenSSL_version(ffi::VERSION_STRING) }.addr() as u64;
        let maps = Process::myself()?.maps()?;
        let map = maps.iter().find(|map| (map.address.0..map.address.1).contains(&address));
        Ok(map.and_then(mapped_file).context("cannot find libcrypto's file")?.into())
    }

    fn directory(self, which: c_int) -> Result<PathBuf> {
        // SAFETY: returns a static string, or null.
        unsafe {
            let string = self.object(self.0.OPENSSL_info(which).cast_mut().cast())?;
            Ok(OsStr::from_bytes(CStr::from_ptr(string.cast()).to_bytes()).into())
        }
    }

    /// The config that it reads where `OPENSSL_CONF` is not set.
    pub fn own_config(self) -> Result<PathBuf> {
        Ok(self.directory(ffi::INFO_CONFIG_DIR)?.join("openssl.cnf"))
    }

    /// Where its own providers are.
    pub fn module_directory(self) -> Result<PathBuf> {
        self.directory(ffi::INFO_MODULES_DIR)
    }

    /// The first error in OpenSSL's queue, which is the cause of the others. Empties the queue.
    fn error(self) -> Error {
        let (mut detail, no_text, no_number) = (null(), null_mut(), null_mut());
        // SAFETY: unwanted outputs may be null; the strings are copied before the queue is cleared.
        unsafe {
            let code = self.0.ERR_get_error_all(no_text, no_number, no_text, &mut detail, no_number);
            let parts = [text(self.0.ERR_reason_error_string(code)), text(detail)];
            self.0.ERR_clear_error();
            let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
            if parts.is_empty() { anyhow!("OpenSSL gave no reason") } else { anyhow!(parts.join(": ")) }
        }
    }

    fn status(self, status: c_int) -> Result<()> {
        if status > 0 { Ok(()) } else { Err(self.error()) }
    }

    fn object(self, object: ffi::Object) -> Result<ffi::Object> {
        if object.is_null() { Err(self.error()) } else { Ok(object) }
    }
}

/// Copies a C string; null is empty.
///
/// # Safety
/// `string` is null or ends in NUL.
unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into() }
}
