//! Where `powm run` keeps the module and its configs.
//!
//! A program can read them long after it starts and as another user, so they are named by content
//! and never removed.

use std::env;
use std::fs::DirBuilder;
use std::hash::Hash;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use rustix::fs::{Access, access};
use rustix::process::geteuid;

use crate::files::{PUBLIC, content_name, ensure_safe, install, make_directory, safe_directory};
use crate::module::ensure_allows_code;

pub struct Cache(PathBuf);

fn can_write_in(directory: &Path) -> bool {
    make_directory(directory).is_ok() && access(directory, Access::WRITE_OK).is_ok()
}

impl Cache {
    /// The user's cache or, for one who has none, a folder among the temporary files.
    pub fn open() -> Result<Self> {
        let parent = if geteuid().is_root() { Some("/var/cache".into()) } else { dirs::cache_dir() };
        let usual = parent.map(|parent: PathBuf| parent.join("powm")).filter(|usual| can_write_in(usual));
        usual
            .map_or_else(Self::temporary, |usual| safe_directory(&usual))
            .map(Self)
            .context("cannot use the cache")
    }

    fn temporary() -> Result<PathBuf> {
        let parent = [env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()].into_iter().find(|parent| {
            let is_safe =
                |real: PathBuf| ensure_safe(&real.join("*")).is_ok() && ensure_allows_code(&real).is_ok();
            access(parent, Access::WRITE_OK).is_ok() && parent.canonicalize().is_ok_and(is_safe)
        });
        let parent = parent.context(
            "it cannot be written, and no temporary folder is writable, allows code and keeps other users out; \
             set XDG_CACHE_HOME or TMPDIR",
        )?;
        let name = format!("powm-{}", geteuid().as_raw());
        // Another user may have taken the name.
        let own = Some(parent.join(&name)).filter(|path| !path.is_symlink());
        match own.and_then(|path| safe_directory(&path).ok()) {
            Some(path) => Ok(path),
            None => safe_directory(
                &tempfile::Builder::new().prefix(&format!("{name}-")).tempdir_in(parent)?.keep(),
            ),
        }
    }

    /// The directory for this content. Its name only keeps things apart: what is trusted is the
    /// comparison that `install` makes.
    pub fn directory_for(&self, content: impl Hash) -> Result<PathBuf> {
        safe_directory(&self.0.join(content_name(content)))
    }

    /// A path for this content, of which other users see not even the name: it would let them guess a PIN.
    pub fn private_path(&self, content: impl Hash, extension: &str) -> Result<PathBuf> {
        let directory = self.0.join("private");
        DirBuilder::new().recursive(true).mode(0o700).create(&directory)?;
        Ok(safe_directory(&directory)?.join(content_name(content)).with_extension(extension))
    }

    /// The path of a config that has this text and mode.
    pub fn store(&self, text: &[u8], mode: u32) -> Result<PathBuf> {
        let path = if mode == PUBLIC {
            self.directory_for(text)?.join("openssl.cnf")
        } else {
            self.private_path(text, "cnf")?
        };
        install(&path, text, mode)?;
        Ok(path)
    }
}
