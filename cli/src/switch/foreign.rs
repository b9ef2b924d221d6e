//! OpenSSL for other architectures. It reads the same system config, and cannot load our loader.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::executable::architecture;
use crate::module;

/// Where distributions put libraries, in a folder for each architecture or not.
const PLACES: [&str; 6] =
    ["/usr/lib*", "/usr/lib/*", "/lib*", "/lib/*", "/usr/local/lib*", "/usr/local/lib/*"];

pub fn libcrypto() -> Result<Option<PathBuf>> {
    for place in PLACES {
        // A directory that this user cannot list holds no library that others would find either.
        for path in glob::glob(&format!("{place}/libcrypto.so.[34]"))?.flatten().filter(|path| path.is_file())
        {
            let mut header = Vec::new();
            let read = File::open(&path).and_then(|file| file.take(64).read_to_end(&mut header));
            read.with_context(|| format!("cannot read {}", path.display()))?;
            if architecture(&header).is_some_and(|found| Some(found) != architecture(module::BYTES)) {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
}
