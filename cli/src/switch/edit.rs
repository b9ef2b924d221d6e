//! Planned changes to files.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use bstr::ByteSlice;
use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
use rustix::process::geteuid;
use similar::TextDiff;

use super::diversion::Diversion;
use crate::config;
use crate::files::{self, PUBLIC};

/// The files of one scope, as they are to be but for the block.
pub struct Draft {
    /// Each of these gets a block, or loses it.
    pub configs: Vec<Edit>,
    /// These change once the configs have their blocks, or before they lose them.
    pub others: Vec<Edit>,
    /// The line by which the configs include one of the others, and the text that it is to have.
    pub included: Option<(Vec<u8>, Vec<u8>)>,
}

impl Draft {
    pub fn of(configs: Vec<Edit>) -> Self {
        Self { configs, others: Vec::new(), included: None }
    }

    /// What OpenSSL will read for `text` once all edits are made.
    pub fn as_read(&self, text: &[u8]) -> Vec<u8> {
        self.included.as_ref().map_or(text.into(), |(line, content)| text.replacen(line, content, 1))
    }
}

pub struct Edit {
    /// With symbolic links resolved, so that they stay links.
    path: PathBuf,
    /// `None` stands for no file.
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    /// If this is set, the file takes the place of a link, which counts as no file.
    diversion: Option<Diversion>,
    /// The file whose mode and owner a new one gets.
    model: Option<fs::Metadata>,
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    (path.try_exists()? && !path.is_symlink()).then(|| config::read(path)).transpose()
}

impl Edit {
    pub fn existing(path: &Path) -> Result<Self> {
        Self::open(&path.canonicalize()?)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::at(files::real_path(path)?, None)
    }

    pub fn diverted(diversion: Diversion) -> Result<Self> {
        Self::at(diversion.link().into(), Some(diversion))
    }

    fn at(path: PathBuf, diversion: Option<Diversion>) -> Result<Self> {
        let old = read(&path)?;
        Ok(Self { path, new: old.clone(), old, diversion, model: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_diverted(&self) -> bool {
        self.diversion.is_some()
    }

    pub fn exists(&self) -> bool {
        self.old.is_some()
    }

    /// The planned content.
    pub fn text(&self) -> &[u8] {
        self.new.as_deref().unwrap_or_default()
    }

    pub fn set(&mut self, text: Option<Vec<u8>>) {
        self.new = text;
    }

    /// Makes a new file as private as `other`, if that exists.
    pub fn model_on(&mut self, other: &Self) {
        self.model = other.path.metadata().ok();
    }

    pub fn is_change(&self) -> bool {
        // A run that was killed may have left a diversion with no file.
        self.old != self.new || self.is_diverted() && self.new.is_none()
    }

    /// Refuses to change a file that its owner seems to want as it is.
    pub fn ensure_not_protected(&self) -> Result<()> {
        if self.exists() && self.is_change() {
            let metadata = self.path.metadata()?;
            ensure!(!metadata.permissions().readonly(), "it is read-only; `chmod u+w` would allow the edit");
            ensure!(metadata.nlink() == 1, "it has another hard link, which would keep the old text");
        }
        Ok(())
    }

    /// Fails where [`Self::apply`] would.
    pub fn ensure_writable(&self) -> Result<()> {
        files::ensure_can_make(&self.path)?;
        if self.exists() {
            let file = statx(CWD, &self.path, AtFlags::empty(), StatxFlags::UID)?;
            ensure!(
                geteuid().is_root() || file.stx_uid == geteuid().as_raw(),
                "cannot keep its owner, who is another user"
            );
            ensure!(
                !file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT),
                "it is busy as a mount of its own, which cannot be replaced"
            );
            ensure!(
                !file.stx_attributes.contains(StatxAttributes::IMMUTABLE),
                "it is immutable; `chattr -i` would allow the edit"
            );
        }
        Ok(())
    }

    pub fn diff(&self) -> String {
        let [(old_name, old), (new_name, new)] = [&self.old, &self.new].map(|side| match side {
            Some(text) => (self.path.to_string_lossy(), String::from_utf8_lossy(text)),
            None => ("/dev/null".into(), "".into()),
        });
        TextDiff::from_lines(&*old, &*new).unified_diff().header(&old_name, &new_name).to_string()
    }

    pub fn apply(&self) -> Result<()> {
        let directory = self.path.parent().context("not a file's path")?;
        files::make_directory(directory)?;
        // The lock keeps out another powm, and the comparison an editor. Some file systems have no locks.
        let lock = File::open(directory)?;
        _ = lock.lock();
        let found = read(&self.path)?;
        ensure!(found == self.old || found == self.new, "something else changed it meanwhile; try again");
        match (&self.diversion, &self.new) {
            (Some(diversion), None) => return diversion.remove(),
            (Some(diversion), Some(_)) => diversion.add()?,
            (None, _) => (),
        }
        match &self.new {
            _ if found == self.new => Ok(()),
            Some(text) if self.exists() => files::rewrite(&self.path, text),
            Some(text) => {
                let mode = self.model.as_ref().map_or(PUBLIC, |model| model.mode() & 0o777);
                files::install_over(&self.path, text, mode, self.model.as_ref()).map(drop)
            }
            None => {
                fs::remove_file(&self.path)?;
                // This fails, as it should, if the directory holds anything else.
                _ = fs::remove_dir(directory);
                Ok(())
            }
        }
    }
}
