//! Keeping out of a config that dpkg tracks as a conffile. Once such a file is edited, dpkg asks about any
//! update that changes it, and so unattended updates of OpenSSL stop.
//!
//! Debian's OpenSSL reads that file through a link. powm diverts the link, and puts a wrapper in its place.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use crate::config::{self, wrapper};
use crate::{apparmor, files, tool};

const OWNER: &str = "powm";

/// Where the link lies while it is diverted.
fn aside(link: &Path) -> PathBuf {
    link.with_file_name("openssl.cnf.without-powm")
}

/// The file that holds the settings of `config`, past links and a diversion.
pub fn real_config(config: &Path) -> Result<PathBuf> {
    let is_diverted = config.ends_with("openssl.cnf") && !config.is_symlink() && aside(config).is_symlink();
    files::real_path(&if is_diverted { aside(config) } else { config.into() })
}

fn has_dpkg() -> bool {
    Path::new("/var/lib/dpkg/status").exists()
}

pub fn is_conffile(file: &Path) -> Result<bool> {
    let listed = format!(" {} ", files::real_path(file)?.display());
    let is_current = |line: &str| line.starts_with(&listed) && !line.ends_with(" obsolete");
    Ok(has_dpkg()
        && tool::output("dpkg-query", &["--show", "--showformat=${Conffiles}\n"])?.lines().any(is_current))
}

fn dpkg_divert(link: &Path, arguments: &[&str]) -> Result<String> {
    tool::output(
        "dpkg-divert",
        &[arguments, &[link.to_str().context("dpkg needs a path in UTF-8")?]].concat(),
    )
}

/// The package that has diverted `link`, `LOCAL` for the administrator, or else nothing.
fn diverter(link: &Path) -> Result<String> {
    Ok(if has_dpkg() { dpkg_divert(link, &["--listpackage"])?.trim().into() } else { String::new() })
}

/// The link through which OpenSSL reads its config.
pub struct Diversion(PathBuf);

impl Diversion {
    pub fn existing(link: &Path) -> Result<Option<Self>> {
        Ok((diverter(link)? == OWNER).then(|| Self(link.into())))
    }

    /// The diversion that `link` has or needs.
    pub fn wanted(link: &Path) -> Result<Option<Self>> {
        let diverter = diverter(link)?;
        if diverter != OWNER && !is_conffile(link)? {
            return Ok(None);
        }
        let obstacle = match &*diverter {
            OWNER => return Ok(Some(Self(link.into()))),
            "" if link.is_symlink() => return Self::checked(link).map(Some),
            "" => "it is no link that powm could divert".into(),
            other => format!("{other} has diverted the link to it already"),
        };
        bail!(
            "an edit would hold back updates, as dpkg tracks the file, and {obstacle}; use --service, or \
             `--config {}` to edit it all the same",
            files::real_path(link)?.display()
        )
    }

    /// AppArmor judges a link by its target, and a file by its own name.
    fn checked(link: &Path) -> Result<Self> {
        let real = files::real_path(link)?;
        for profile in apparmor::enforced_profiles() {
            ensure!(
                !apparmor::may_read(&profile, &real)? || apparmor::may_read(&profile, link)?,
                "the AppArmor profile {profile} would lose its TLS policy; add the rule `{} r,` to it, and reload it",
                link.display()
            );
        }
        Ok(Self(link.into()))
    }

    pub fn link(&self) -> &Path {
        &self.0
    }

    fn register(&self, action: &str) -> Result<()> {
        let aside = aside(&self.0).display().to_string();
        dpkg_divert(&self.0, &["--quiet", "--no-rename", "--package", OWNER, "--divert", &aside, action])
            .map(drop)
    }

    /// Leaves the link in place too, so that OpenSSL has a config until the wrapper replaces it.
    pub fn add(&self) -> Result<()> {
        self.register("--add")?;
        if let Ok(target) = self.0.read_link() {
            _ = fs::remove_file(aside(&self.0));
            symlink(target, aside(&self.0))?;
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        match (self.0.is_symlink(), aside(&self.0).symlink_metadata().is_ok()) {
            (false, true) => fs::rename(aside(&self.0), &self.0)?,
            (true, true) => fs::remove_file(aside(&self.0))?,
            // The link is gone, with its package or by hand. OpenSSL must not be left without a config.
            (false, false) => {
                let real = config::read(&self.0).ok().and_then(|text| wrapper::included(&text));
                _ = fs::remove_file(&self.0);
                real.filter(|real| real.exists()).map(|real| symlink(real, &self.0)).transpose()?;
            }
            (true, false) => (),
        }
        self.register("--remove")
    }
}
