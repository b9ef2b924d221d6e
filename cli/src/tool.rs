//! Asking systemd, dpkg or a server about its settings.

use std::process::Command;

use anyhow::{Context as _, Result, ensure};

/// What `program` prints, if it succeeds.
pub fn output(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output();
    let output = output.with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
