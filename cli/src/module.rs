//! The provider module and its loader, which the command carries.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};

use crate::files::{self, PUBLIC};

pub static BYTES: &[u8] = include_bytes!(env!("POWM_MODULE"));
static LOADER_BYTES: &[u8] = include_bytes!(env!("POWM_LOADER"));
pub const FILE_NAME: &str = "powm.so";
pub const LOADER_FOLDER: &str = "powm-loader";
pub const PROVIDER: &str = "powm";

/// The loader has a folder of its own beside the module, with the files that name it. They must
/// never outlive it, so no package owns them.
pub fn loader(directory: &Path) -> PathBuf {
    directory.join(LOADER_FOLDER).join("loader.so")
}

/// A file's path and bytes.
pub type Content = (PathBuf, Cow<'static, [u8]>);

/// The files that a config needs, in the order in which to write them.
pub struct Files(Vec<Content>);

impl Files {
    /// The module, the loader and then the `others`, which name those two.
    pub fn new(directory: &Path, others: impl Iterator<Item = Content>) -> Self {
        let code = [(directory.join(FILE_NAME), BYTES.into()), (loader(directory), LOADER_BYTES.into())];
        Self(code.into_iter().chain(others).collect())
    }

    /// Those that are not yet as they should be.
    pub fn missing(&self) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .filter(|(path, bytes)| !files::is_installed(path, bytes, PUBLIC))
            .map(|(path, _)| &**path)
    }

    /// Fails where another user could change them.
    pub fn install(&self) -> Result<()> {
        self.install_with(|directory| files::safe_directory(directory).map(drop))
    }

    /// For a folder whose other writers the operator trusts.
    pub fn install_anywhere(&self) -> Result<()> {
        self.install_with(files::make_directory)
    }

    fn install_with(&self, make_directory: impl Fn(&Path) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|(path, bytes)| {
            make_directory(path.parent().context("not a file's path")?)?;
            files::install(path, bytes, PUBLIC)
        })
    }
}

/// powm's kernel, or why it is idle, from the provider's build information.
pub fn kernel(info: &str) -> Result<String> {
    info.strip_prefix("kernel ").map(str::to_owned).with_context(|| format!("the provider is {info}"))
}

/// Fails if the dynamic loader would refuse any file at `path`, which need not exist yet.
pub fn ensure_allows_code(path: &Path) -> Result<()> {
    let existing = path.ancestors().find(|above| above.exists()).context("no directory")?;
    let is_noexec = statvfs(existing)?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    ensure!(!is_noexec, "{} is on a file system that is mounted noexec", existing.display());
    Ok(())
}

/// Why the dynamic loader refuses a module. OpenSSL drops that reason under `soft_load`.
pub fn why_unloadable(module: &Path) -> Option<String> {
    let name = module.display();
    match File::open(module).and_then(|file| file.metadata()) {
        Err(error) => Some(format!("the module {name} is missing or unreadable: {error}")),
        Ok(metadata) if metadata.len() == 0 => Some(format!("the module {name} is empty")),
        Ok(_) => {
            // SAFETY: the config names this very file as code to load.
            let error = unsafe { libloading::Library::new(module) }.err()?;
            let hint =
                ensure_allows_code(module).map_or_else(|cause| format!("; {cause}"), |()| String::new());
            Some(format!("OpenSSL did not load the module: {error}{hint}"))
        }
    }
}
