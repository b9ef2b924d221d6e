//! The names of services: aliases, templates and instances.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, str::FromStr};

use anyhow::Result;

const OTHER_TYPES: [&str; 10] =
    ["socket", "target", "timer", "mount", "automount", "swap", "path", "slice", "scope", "device"];

/// Where systemd looks for a unit, in its order.
const UNIT_PATH: [&str; 6] = [
    "/etc/systemd/system",
    "/run/systemd/system",
    "/run/systemd/generator",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
];

/// A service's name, which is kept without `.service` and shown with it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
            Ok(Self(stem.into()))
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.service", self.0)
    }
}

/// The unit that the file `name` is another name for. A link that leaves the unit path is no alias.
fn alias_target(name: &str) -> Option<Service> {
    let mut files = UNIT_PATH.iter().map(|directory| Path::new(directory).join(name));
    let real = files.find(|file| file.symlink_metadata().is_ok())?.canonicalize().ok()?;
    UNIT_PATH.iter().find(|&directory| real.parent() == Some(directory.as_ref()))?;
    real.file_name()?.to_str()?.parse().ok()
}

impl Service {
    pub fn stem(&self) -> &str {
        &self.0
    }

    /// The part before any `@`.
    pub fn family(&self) -> &str {
        self.0.split_once('@').map_or(&self.0, |(family, _)| family)
    }

    pub fn instance(&self) -> Option<&str> {
        self.0.split_once('@').map(|(_, instance)| instance).filter(|instance| !instance.is_empty())
    }

    pub fn is_template(&self) -> bool {
        self.0.contains('@') && self.instance().is_none()
    }

    pub fn with_instance(&self, instance: &str) -> String {
        format!("{}@{instance}.service", self.family())
    }

    /// The unit's own name, if this is an alias. It is found from files, as systemd may not be running.
    pub fn resolved(&self) -> Self {
        let found = alias_target(&self.to_string())
            .or_else(|| self.instance().and(alias_target(&self.with_instance(""))));
        match (found, self.instance()) {
            (Some(template), Some(instance)) if template.is_template() => Self(template.0 + instance),
            (found, _) => found.unwrap_or_else(|| self.clone()),
        }
    }

    /// The services for which a file matches `pattern`, whose one `*` stands for the name.
    pub fn matching(pattern: &str) -> Result<BTreeSet<Self>> {
        let (before, after) = pattern.split_once('*').unwrap_or((pattern, ""));
        let service = |path: &Path| path.to_str()?.strip_prefix(before)?.strip_suffix(after)?.parse().ok();
        Ok(glob::glob(pattern)?.flatten().filter_map(|path| service(&path)).collect())
    }

    /// The instances of this family that have a file or drop-ins of their own.
    pub(super) fn instances_with_files(&self) -> Result<Vec<Self>> {
        let mut found = Self::matching("/etc/systemd/system/*.service.d")?;
        found.extend(Self::matching("/etc/systemd/system/*.service")?);
        Ok(found
            .into_iter()
            .filter(|other| other.family() == self.family() && other.instance().is_some())
            .collect())
    }
}
