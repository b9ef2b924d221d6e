//! Servers whose launchers clear the environment, so that a drop-in's `OPENSSL_CONF` never reaches
//! them. Each has a setting of its own for that, which is the operator's to edit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail, ensure};

/// Debian's clusters, as `VERSION/NAME`.
const CLUSTERS: &str = "/etc/postgresql";

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Postgresql,
    Postfix,
    Dovecot,
}

impl Server {
    /// By the name of its unit, its launcher or its main process.
    pub fn named(name: &str) -> Option<Self> {
        match name.trim_end_matches(".service").split('@').next()? {
            "postgresql" | "postgres" | "pg_ctlcluster" if Path::new(CLUSTERS).is_dir() => {
                Some(Self::Postgresql)
            }
            "postfix" | "master" => Some(Self::Postfix),
            "dovecot" => Some(Self::Dovecot),
            _ => None,
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Postgresql => {
                "Debian's PostgreSQL takes OPENSSL_CONF only from its cluster's `environment` file"
            }
            Self::Postfix => "Postfix takes OPENSSL_CONF only from its `import_environment`",
            Self::Dovecot => "Dovecot passes OPENSSL_CONF on only if its `import_environment` names it",
        }
    }

    /// Fails, with the lines to add, unless the server of `unit` passes `config` on.
    pub fn ensure_passes_on(self, unit: &str, config: &Path) -> Result<()> {
        let instance = unit.trim_end_matches(".service").split_once('@').map(|(_, instance)| instance);
        let config = config.display().to_string();
        let steps = match self {
            Self::Postgresql => postgresql_steps(instance, &config)?,
            Self::Postfix => postfix_steps(instance, &config)?,
            Self::Dovecot => dovecot_steps()?,
        };
        if !steps.is_empty() {
            bail!(
                "{}. Run this, and then `powm enable` again before any restart:\n  {}",
                self.advice(),
                steps.join("\n  ")
            );
        }
        Ok(())
    }
}

fn shell_word(text: &str) -> Result<String> {
    Ok(shlex::try_quote(text)?.into())
}

fn postgresql_steps(instance: Option<&str>, config: &str) -> Result<Vec<String>> {
    let clusters: Vec<PathBuf> = match instance {
        Some(instance) => vec![Path::new(CLUSTERS).join(instance.replacen('-', "/", 1))],
        None => glob::glob(&format!("{CLUSTERS}/*/*/"))?.collect::<Result<_, _>>()?,
    };
    ensure!(
        !clusters.is_empty() && clusters.iter().all(|cluster| cluster.is_dir()),
        "{CLUSTERS} has no such cluster"
    );
    let mut steps = Vec::new();
    for file in clusters.iter().map(|cluster| cluster.join("environment")) {
        let text = if file.try_exists()? { fs::read_to_string(&file)? } else { String::new() };
        let mut values = text.lines().filter_map(|line| line.trim().strip_prefix("OPENSSL_CONF"));
        match values
            .next_back()
            .map(|rest| rest.split('#').next().unwrap_or(rest).trim_matches([' ', '\t', '=', '\'']))
        {
            Some(value) if value == config => (),
            Some(value) => bail!(
                "{} has OPENSSL_CONF={value} already; name that file with --config instead",
                file.display()
            ),
            None => {
                let line = shell_word(&format!("OPENSSL_CONF = '{config}'"))?;
                steps.push(format!("echo {line} >> {}", shell_word(&file.to_string_lossy())?));
            }
        }
    }
    Ok(steps)
}

fn postfix_steps(instance: Option<&str>, config: &str) -> Result<Vec<String>> {
    let directory = instance.filter(|&name| name != "-").map(|name| format!("/etc/{name}"));
    let place: Vec<_> = directory.iter().flat_map(|directory| ["-c", directory]).collect();
    let setting = format!("OPENSSL_CONF={config}");
    let postconf = format!(
        "postconf {}",
        place.iter().map(|word| Ok(shell_word(word)? + " ")).collect::<Result<String>>()?
    );
    let step = format!(
        "{postconf}-e \"import_environment = $({postconf}-h import_environment) \"{}",
        shell_word(&setting)?
    );

    let output = Command::new("postconf").args(&place).args(["-h", "import_environment"]).output();
    let output = output
        .with_context(|| format!("cannot run postconf, which would show whether this was done: {step}"))?;
    ensure!(output.status.success(), "postconf failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    let imported = String::from_utf8_lossy(&output.stdout);
    match imported.split([' ', ',', '\t', '\n']).rfind(|word| word.starts_with("OPENSSL_CONF=")) {
        Some(word) if word == setting => Ok(Vec::new()),
        Some(word) => {
            bail!("its import_environment has {word} already; name that file with --config instead")
        }
        None => Ok(vec![step]),
    }
}

fn dovecot_steps() -> Result<Vec<String>> {
    let output =
        Command::new("doveconf").arg("import_environment").output().context("cannot run doveconf")?;
    ensure!(output.status.success(), "doveconf failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    let setting = String::from_utf8_lossy(&output.stdout);
    if setting.split(|c: char| c != '_' && !c.is_alphanumeric()).any(|word| word == "OPENSSL_CONF") {
        return Ok(Vec::new());
    }
    ensure!(setting.starts_with("import_environment ="), "add OPENSSL_CONF to Dovecot's import_environment");
    Ok(vec!["echo 'import_environment = $import_environment OPENSSL_CONF' >> /etc/dovecot/local.conf".into()])
}

/// For `powm run`.
pub fn warn_of_launcher(program: &Path) {
    let name = program
        .file_name()
        .and_then(|name| name.to_str())
        .filter(|name| ["pg_ctlcluster", "postfix", "dovecot"].contains(name));
    if let Some(server) = name.and_then(Server::named) {
        eprintln!("powm: warning: {}; see `powm enable --service`", server.advice());
    }
}
