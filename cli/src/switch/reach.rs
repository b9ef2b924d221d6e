//! Whether a service would read its own config, and through that the one that it reads today.
//!
//! OpenSSL takes a config that it cannot find for an empty one. So a service that got the drop-in's
//! `OPENSSL_CONF` and not the file would silently lose its TLS policy.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use procfs::process::Process;

use super::diversion;
use crate::executable::{Embedded, Linkage, linkage, real_program};
use crate::processes::{as_seen_by, libcryptos};
use crate::systemd::{Assignment, Unit};
use crate::{apparmor, files};

/// Programs that start another in a root of its own, with the environment as it is.
const JAILERS: [&str; 3] = ["chroot", "bwrap", "firejail"];

pub struct Reach {
    /// The service's config, and the one that this includes.
    pub config: PathBuf,
    pub base: PathBuf,
    /// The file that holds the settings of `base`.
    pub real_base: PathBuf,
    /// The values of `OPENSSL_CONF` that powm may have given the unit before.
    pub ours: Vec<PathBuf>,
}

fn security_type(path: &Path) -> Result<Option<Vec<u8>>> {
    let label = xattr::get_deref(path, "security.selinux")?;
    Ok(label.and_then(|label| label.split(|&byte| byte == b':').nth(2).map(Vec::from)))
}

impl Reach {
    pub fn ensure(&self, unit: &Unit) -> Result<()> {
        let processes = unit.processes()?;
        self.ensure_gets_variable(unit)?;
        self.ensure_sees_files(unit, &processes)?;
        self.ensure_uses_base(unit, &processes)?;
        self.ensure_apparmor_allows(unit, &processes)
    }

    fn directory(&self) -> &Path {
        self.config.parent().unwrap_or(&self.config)
    }

    /// A new file gets its mode from powm, and its SELinux type from its directory.
    pub fn ensure_is_as_readable_as_base(&self) -> Result<()> {
        let (directory, base) = (self.directory(), self.base.display());
        if !directory.exists() || !self.base.exists() {
            return Ok(());
        }
        let is_open = directory.metadata()?.mode() & 0o001 != 0 || !files::anyone_can_read(&self.base)?;
        ensure!(is_open, "other users can read {base}, and cannot enter {}", directory.display());
        if fs::read("/sys/fs/selinux/enforce").is_ok_and(|text| text == b"1") {
            let is_alike = security_type(directory)? == security_type(&self.base)?;
            ensure!(is_alike, "SELinux would give {} another type than {base}", self.config.display());
        }
        Ok(())
    }

    /// A config that the service has already has a TLS policy, which the drop-in must not replace.
    fn ensure_gets_variable(&self, unit: &Unit) -> Result<()> {
        for Assignment { config, file } in unit.assignments()? {
            match file {
                None if self.ours.contains(&config) => (),
                Some(_) if self.config == config => (),
                _ => bail!(
                    "{} has OPENSSL_CONF={} already; name that file with --config instead",
                    file.map_or("it".into(), |file| format!("its EnvironmentFile {}", file.display())),
                    config.display()
                ),
            }
        }
        ensure!(!unit.unsets(&self.config), "its UnsetEnvironment removes OPENSSL_CONF");
        Ok(())
    }

    fn ensure_sees_files(&self, unit: &Unit, processes: &[Process]) -> Result<()> {
        for file in [&self.config, &self.base, &files::real_path(&self.base)?, &self.real_base] {
            if let Some(property) = unit.what_hides(file) {
                bail!("its {property} hides {}, so it could lose its TLS policy", file.display());
            }
        }
        // A server's workers may well lock themselves in once they have read the config.
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let sees = |process: &Process, path: &Path| identity(&as_seen_by(process, path)) == identity(path);
        let users: Vec<_> = processes.iter().filter(|process| !libcryptos(process).is_empty()).collect();
        let would_see =
            |process| sees(process, self.directory()) || self.config.exists() && sees(process, &self.config);
        ensure!(
            users.is_empty() || users.into_iter().any(would_see),
            "its processes run in a root without {}, so it could lose its TLS policy",
            self.config.display()
        );
        Ok(())
    }

    /// Every OpenSSL obeys the variable, also one that has another config or none today.
    fn ensure_uses_base(&self, unit: &Unit, processes: &[Process]) -> Result<()> {
        let files_of = |process: &Process| libcryptos(process).into_iter().chain(process.exe());
        let mut holders: BTreeSet<_> =
            processes.iter().flat_map(files_of).filter(|file| file.is_file()).collect();
        for command in unit.commands() {
            let cannot_tell = || format!("cannot tell which OpenSSL {} uses", command[0]);
            let program = real_program(&command).with_context(cannot_tell)?;
            let is_jailer = JAILERS.iter().any(|&name| program.ends_with(name));
            ensure!(!is_jailer, "its ExecStart is {}, which hides the config", program.display());
            let is_trusted = files::ensure_safe(&program.canonicalize()?).is_ok();
            holders.insert(match linkage(&program, is_trusted).with_context(cannot_tell)? {
                Linkage::Library(library) => library,
                _ => program,
            });
        }
        for holder in holders {
            let Some(Embedded { config, .. }) = Embedded::in_file(&holder)? else { continue };
            if config.as_deref().map(diversion::real_config).transpose()?.as_ref() != Some(&self.real_base) {
                bail!(
                    "{} has an OpenSSL of its own, which reads {} and not {}; if it is a library of OpenSSL 3 or 4, \
                     name it with --libcrypto",
                    holder.display(),
                    config.map_or("some other config".into(), |config| config.display().to_string()),
                    self.base.display()
                );
            }
        }
        Ok(())
    }

    fn ensure_apparmor_allows(&self, unit: &Unit, processes: &[Process]) -> Result<()> {
        if apparmor::enforced_profiles().is_empty() {
            return Ok(());
        }
        let mut profiles = vec![unit.value("AppArmorProfile").trim_start_matches('-').to_owned()];
        for command in unit.commands() {
            profiles.extend(apparmor::profiles_for(&which::which(command[0])?)?);
            profiles.extend(apparmor::profiles_for(&real_program(&command)?)?);
        }
        // A child's profile that never had the config has no policy to lose.
        for own in processes.iter().map(|process| apparmor::profiles_of(process.pid)) {
            if apparmor::denying(&own, &self.real_base)?.is_none() {
                profiles.extend(own);
            }
        }
        for file in [files::real_path(&self.config)?, files::real_path(&self.base)?] {
            if let Some(profile) = apparmor::denying(&profiles, &file)? {
                let file = file.display();
                bail!(
                    "its AppArmor profile {profile} denies {file}; add the rule `{file} r,` to it, and reload it"
                );
            }
        }
        Ok(())
    }
}
