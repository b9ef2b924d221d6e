//! One systemd service: a config of its own that includes the system's, and a drop-in that names it.

use std::path::{Path, PathBuf};
use std::{fmt, str::FromStr};

use anyhow::{Context as _, Result, bail, ensure};

use super::edit::Edit;
use super::{own_environment::Server, tool};
use crate::config::{self, marked::BYTE_ORDER_MARK};
use crate::libcrypto::Libcrypto;

const DROP_IN: &str = include_str!("../../../conf/systemd.conf");
const EXAMPLE_UNIT: &str = "nginx.service";
const OTHER_TYPES: [&str; 10] =
    ["socket", "target", "timer", "mount", "automount", "swap", "path", "slice", "scope", "device"];

/// A unit's full name.
#[derive(Clone)]
pub struct Service(String);

impl FromStr for Service {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let stem = name.trim().strip_suffix(".service").unwrap_or(name.trim());
        let allowed = |c: char| c.is_ascii_alphanumeric() || ":-_.\\@".contains(c);
        if stem.is_empty() || stem.starts_with(['.', '@']) || !stem.chars().all(allowed) {
            Err("a unit's name has only letters, digits and :-_.\\@")
        } else if OTHER_TYPES.iter().any(|kind| name.trim().ends_with(&format!(".{kind}"))) {
            Err("the unit must be a service")
        } else {
            Ok(Self(format!("{stem}.service")))
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// The test that sd_booted(3) makes. It fails in a container and while an image is built.
fn systemd_is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    tool::output("systemctl", arguments)
}

pub fn reload_units() {
    if systemd_is_running()
        && let Err(error) = systemctl(&["daemon-reload"])
    {
        eprintln!("powm: warning: run `systemctl daemon-reload` yourself: {error:#}");
    }
}

fn settings(unit_file: &[u8]) -> Vec<&[u8]> {
    let lines = unit_file.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty() && !line.starts_with(b"#")).collect()
}

impl Service {
    pub fn config(&self) -> PathBuf {
        format!("/etc/powm/{self}.cnf").into()
    }

    /// The parts of `NAME@INSTANCE.service`. A template stands for all its instances.
    fn name_and_instance(&self) -> (&str, Option<&str>) {
        let stem = self.0.strip_suffix(".service").unwrap_or(&self.0);
        let (name, instance) = stem.split_once('@').unwrap_or((stem, ""));
        (name, Some(instance).filter(|instance| !instance.is_empty()))
    }

    fn drop_in(&self) -> PathBuf {
        format!("/etc/systemd/system/{self}.d/powm.conf").into()
    }

    fn drop_in_text(&self) -> Vec<u8> {
        DROP_IN.replace(EXAMPLE_UNIT, &self.0.replace('\\', r"\\")).into()
    }

    /// The unit's main process, or 0, and its control group.
    pub fn whereabouts(&self) -> Result<(i32, String)> {
        ensure!(systemd_is_running(), "systemd is not running; use --pid");
        let unit = systemctl(&["show", "--property=LoadState,MainPID,ControlGroup", "--", &self.0])?;
        let property = |name: &str| unit.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        ensure!(property("LoadState=") != "not-found", "systemd has no unit {self}");
        Ok((property("MainPID=").parse().unwrap_or(0), property("ControlGroup=").into()))
    }

    /// The drop-in would override a config that the service has already, and its TLS policy with it.
    fn ensure_reads_system_config(&self) -> Result<()> {
        if !systemd_is_running() {
            eprintln!(
                "powm: warning: systemd is not running; check that {self} exists and sets no OPENSSL_CONF"
            );
            return Ok(());
        }
        let unit = systemctl(&["show", "--property=LoadState,Environment", "--", &self.0])?;
        ensure!(!unit.lines().any(|line| line == "LoadState=not-found"), "systemd has no such unit");
        let environment = unit.replace("Environment=", " ") + &systemctl(&["show-environment"])?;
        let sets_config = |word: &&str| word.trim_start_matches('"').starts_with("OPENSSL_CONF=");
        match environment.split_whitespace().find(sets_config) {
            Some(setting) => bail!("it has {setting} already; name that file with --config instead"),
            None => Ok(()),
        }
    }

    /// The service's config, still without a new block, and the drop-in.
    pub fn enable(&self, libcrypto: Libcrypto) -> Result<(Edit, Edit)> {
        let (mut config, mut drop_in) = (Edit::open(&self.config())?, Edit::open(&self.drop_in())?);
        let wanted = self.drop_in_text();
        if drop_in.exists() {
            let ours = settings(&wanted).iter().all(|line| settings(drop_in.text()).contains(line));
            ensure!(ours, "{} exists, and does not name powm's config", self.drop_in().display());
        } else {
            self.ensure_reads_system_config()?;
            drop_in.set(Some(wanted));
        }
        let (name, instance) = self.name_and_instance();
        if let Some(server) = Server::of_unit(name) {
            server.ensure_passes_on(instance, &self.config())?;
        }
        let base = libcrypto.own_config()?;
        let text = base
            .try_exists()?
            .then(|| config::read(&base))
            .transpose()
            .with_context(|| base.display().to_string())?;
        let marked = text.is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        ensure!(!marked, "{} starts with a byte-order mark, so OpenSSL cannot include it", base.display());
        if !config.exists() {
            config.set(Some(config::including(&base)));
        }
        Ok((config, drop_in))
    }

    /// The config stays: until the service restarts, its new processes get their TLS policy through
    /// that file. So a drop-in to which the owner has added settings can stay too.
    pub fn disable(&self) -> Result<(Edit, Edit)> {
        let mut drop_in = Edit::open(&self.drop_in())?;
        if settings(drop_in.text()) == settings(&self.drop_in_text()) {
            drop_in.set(None);
        }
        Ok((Edit::open(&self.config())?, drop_in))
    }
}
