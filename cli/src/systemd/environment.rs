//! Where a unit gets `OPENSSL_CONF` from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::{Unit, systemctl};

pub struct Assignment {
    pub config: PathBuf,
    /// The `EnvironmentFile` that has it, which wins over any drop-in.
    pub file: Option<PathBuf>,
}

/// The value, if `setting` gives `OPENSSL_CONF` one.
fn assigned(setting: &str) -> Option<PathBuf> {
    let (name, value) = setting.split_once('=')?;
    // systemctl doubles a backslash.
    (name.trim() == "OPENSSL_CONF")
        .then(|| value.trim().trim_matches(['"', '\'']).replace(r"\\", r"\").into())
}

impl Unit {
    /// Of several, the last counts.
    pub fn assignments(&self) -> Result<Vec<Assignment>> {
        let in_unit = |setting| assigned(setting).map(|config| Assignment { config, file: None });
        let common = systemctl(&["show-environment"])?;
        let mut found: Vec<_> = common.lines().chain(self.words("Environment")).filter_map(in_unit).collect();
        for (pattern, _) in
            self.values("EnvironmentFiles").filter_map(|value| value.rsplit_once(" (ignore_errors="))
        {
            for file in glob::glob(pattern)?.flatten() {
                let text = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let config = String::from_utf8_lossy(&text).lines().rev().find_map(assigned);
                found.extend(config.map(|config| Assignment { config, file: Some(file) }));
            }
        }
        // As an argument of `env`.
        found.extend(self.commands().flatten().filter_map(in_unit));
        Ok(found)
    }

    /// Whether `UnsetEnvironment` takes the variable away, if it has this value.
    pub fn unsets(&self, config: &Path) -> bool {
        let is_match = |word| word == "OPENSSL_CONF" || assigned(word).is_some_and(|value| value == config);
        self.words("UnsetEnvironment").any(is_match)
    }
}
