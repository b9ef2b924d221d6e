//! OpenSSL for other architectures. It cannot load our loader, and without engines that is an error.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use crate::executable::{Embedded, header};
use crate::{files, module};

/// Where distributions put libraries, in a folder for each architecture or not.
const PLACES: [&str; 6] =
    ["/usr/lib*", "/usr/lib/*", "/lib*", "/lib/*", "/usr/local/lib*", "/usr/local/lib/*"];

fn is_foreign(library: &Path) -> Result<bool> {
    let architecture = |file: &[u8]| header(file).map(|header| (header.class, header.e_machine));
    let start =
        files::read_start(library, 64).with_context(|| format!("cannot read {}", library.display()))?;
    Ok(architecture(&start).is_some_and(|found| Some(found) != architecture(module::BYTES)))
}

/// Fails if some library would fail on a loader in `config`.
pub fn ensure_none_reads(config: &Path) -> Result<()> {
    for place in PLACES {
        // A directory that this user cannot list holds no library that others would find either.
        for path in glob::glob(&format!("{place}/libcrypto.so.[34]"))?.flatten().filter(|path| path.is_file())
        {
            if is_foreign(&path)?
                && let Some(Embedded { config: Some(own), has_engines: false }) = Embedded::in_file(&path)?
            {
                ensure!(
                    own != config && files::real_path(&own)? != config,
                    "{} is for another architecture and has no engines, so its programs fail on powm's loader; \
                     use --service for each server instead",
                    path.display()
                );
            }
        }
    }
    Ok(())
}
