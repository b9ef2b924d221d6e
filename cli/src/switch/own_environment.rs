//! Servers whose launchers clear the environment, so that a drop-in's `OPENSSL_CONF` never reaches
//! them. Each has a setting of its own for that, which is the operator's to edit.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::tool;

/// Debian's clusters, as `VERSION/NAME`.
const CLUSTERS: &str = "/etc/postgresql";
const DOVECOT_SETTINGS: &str = "/etc/dovecot/local.conf";

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Postgresql,
    Postfix,
    Dovecot,
}

impl Server {
    /// `names` has one for each server, in their order.
    fn among(names: [&str; 3], name: &str) -> Option<Self> {
        let mut servers = [Self::Postgresql, Self::Postfix, Self::Dovecot].into_iter().zip(names);
        let (server, _) = servers.find(|&(_, own)| own == name)?;
        (server != Self::Postgresql || Path::new(CLUSTERS).is_dir()).then_some(server)
    }

    /// By a unit's name without its instance.
    pub fn of_unit(name: &str) -> Option<Self> {
        Self::among(["postgresql", "postfix", "dovecot"], name)
    }

    pub fn of_process(name: &str) -> Option<Self> {
        Self::among(["postgres", "master", "dovecot"], name)
    }

    fn of_launcher(program: &Path) -> Option<Self> {
        Self::among(["pg_ctlcluster", "postfix", "dovecot"], program.file_name()?.to_str()?)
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

    /// Fails, with the lines to add, unless this instance of the server passes `config` on.
    pub fn ensure_passes_on(self, instance: Option<&str>, config: &Path) -> Result<()> {
        let config = config.display().to_string();
        let steps = match self {
            Self::Postgresql => postgresql_steps(instance, &config)?,
            Self::Postfix => postfix_steps(instance, &config)?,
            Self::Dovecot => dovecot_steps(&config)?,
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

/// A missing file is empty.
fn read(file: &Path) -> Result<String> {
    match fs::read(file) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// The command that adds `line` to `file`, whose last line may lack its end.
fn appending(line: &str, file: &Path) -> Result<String> {
    let is_open = read(file)?.ends_with(|c| c != '\n');
    let echo = if is_open { r"printf '\n%s\n'" } else { "echo" };
    Ok(format!("{echo} {} >> {}", shell_word(line)?, shell_word(&file.to_string_lossy())?))
}

/// Whether `place` gives `OPENSSL_CONF` a value. Any but `config` has a TLS policy that must stay.
fn is_set(place: &str, value: Option<&str>, config: &str) -> Result<bool> {
    if let Some(other) = value.filter(|&value| value != config) {
        bail!("{place} has OPENSSL_CONF={other} already; name that file with --config instead");
    }
    Ok(value.is_some())
}

/// The words of an `import_environment`, last first.
fn imports(list: &str) -> impl Iterator<Item = &str> {
    list.rsplit([' ', ',', '\t', '\n'])
}

fn imports_set(list: &str, config: &str) -> Result<bool> {
    is_set(
        "its import_environment",
        imports(list).find_map(|word| word.strip_prefix("OPENSSL_CONF=")),
        config,
    )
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
        let text = read(&file)?;
        let value = text.lines().rev().find_map(|line| {
            let rest = line.split('#').next()?.trim().strip_prefix("OPENSSL_CONF")?;
            rest.starts_with([' ', '\t', '=']).then(|| rest.trim_matches([' ', '\t', '=', '\'']))
        });
        if !is_set(&file.to_string_lossy(), value, config)? {
            steps.push(appending(&format!("OPENSSL_CONF = '{config}'"), &file)?);
        }
    }
    Ok(steps)
}

fn postfix_steps(instance: Option<&str>, config: &str) -> Result<Vec<String>> {
    let directory = instance.filter(|&name| name != "-").map(|name| format!("/etc/{name}"));
    let place: Vec<_> = directory.iter().flat_map(|directory| ["-c", directory]).collect();
    let postconf = shlex::try_join([&["postconf"], &place[..]].concat())?;
    let setting = shell_word(&format!("OPENSSL_CONF={config}"))?;
    let step =
        format!("{postconf} -e \"import_environment = $({postconf} -h import_environment) \"{setting}");

    let list = tool::output("postconf", &[&place[..], &["-h", "import_environment"]].concat())
        .map_err(|error| anyhow!("{error:#}; it would show whether this was done: {step}"))?;
    Ok(if imports_set(&list, config)? { Vec::new() } else { vec![step] })
}

fn dovecot_steps(config: &str) -> Result<Vec<String>> {
    let list = tool::output("doveconf", &["import_environment"])?;
    if imports_set(&list, config)? || imports(&list).any(|word| word == "OPENSSL_CONF") {
        return Ok(Vec::new());
    }
    ensure!(list.starts_with("import_environment ="), "add OPENSSL_CONF to Dovecot's import_environment");
    Ok(vec![appending("import_environment = $import_environment OPENSSL_CONF", DOVECOT_SETTINGS.as_ref())?])
}

/// For `powm run`.
pub fn warn_of_launcher(program: &Path) {
    if let Some(server) = Server::of_launcher(program) {
        eprintln!("powm: warning: {}; see `powm enable --service`", server.advice());
    }
}
