//! Servers whose launchers clear the environment, so that a drop-in's `OPENSSL_CONF` never reaches
//! them. Each has a setting of its own for that, which is the operator's to edit.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use shlex::{try_join, try_quote};

use super::service;
use crate::systemd::Service;
use crate::tool;

/// Debian's clusters, as `VERSION/NAME`.
const CLUSTERS: &str = "/etc/postgresql";
const DOVECOT_CONFIG: &str = "/etc/dovecot/dovecot.conf";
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

    pub fn of_unit(service: &Service) -> Option<Self> {
        Self::among(["postgresql", "postfix", "dovecot"], service.family())
    }

    pub fn of_process(name: &str) -> Option<Self> {
        Self::among(["postgres", "master", "dovecot"], name)
    }

    pub fn of_launcher(program: &Path) -> Option<Self> {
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
}

/// Those of the service's configs that its own settings name, if it is such a server. Fails, with the
/// commands that make it pass the first of them on, where it passes none on.
pub fn configs_passed_on(service: &Service) -> Result<Vec<PathBuf>> {
    let Some(server) = Server::of_unit(service) else { return Ok(Vec::new()) };
    let configs = service::configs(service);
    let wanted = configs[0].display().to_string();
    let places = match server {
        Server::Postgresql => postgresql(service.instance(), &wanted)?,
        Server::Postfix => vec![postfix(service.instance(), &wanted)?],
        Server::Dovecot => vec![dovecot(&wanted)?],
    };
    let (mut named, mut steps) = (Vec::new(), Vec::new());
    for Place { name, value, step } in places {
        match value {
            Some(config) if configs.contains(&PathBuf::from(&config)) => named.push(config.into()),
            // That config has a TLS policy, which must stay.
            Some(other) => {
                bail!("{name} has OPENSSL_CONF={other} already; name that file with --config instead")
            }
            None => steps.push(step),
        }
    }
    if !steps.is_empty() {
        steps.push(format!("powm enable --service {}", try_quote(service.stem())?));
        bail!("{}. Run these, and do not restart it in between:\n  {}", server.advice(), steps.join("\n  "));
    }
    Ok(named)
}

/// A setting of a server's that can give `OPENSSL_CONF` a value.
struct Place {
    name: String,
    value: Option<String>,
    /// The command that gives it the wanted value.
    step: String,
}

/// A missing file is empty.
fn read(file: &Path) -> Result<String> {
    match fs::read(file) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// The command that adds `lines` to `file`, whose last line may lack its end.
fn appending(lines: &str, file: &Path) -> Result<String> {
    let is_open = read(file)?.ends_with(|c| c != '\n');
    let words = try_join(is_open.then_some("").into_iter().chain(lines.lines()))?;
    Ok(format!(r"printf '%s\n' {words} >> {}", try_quote(&file.to_string_lossy())?))
}

/// The last value that the words of an `import_environment` give the variable. Its name alone gives `inherited`.
fn imported<'a>(list: &'a str, inherited: Option<&'a str>) -> Option<String> {
    let value =
        |word: &'a str| word.strip_prefix("OPENSSL_CONF=").or(inherited.filter(|_| word == "OPENSSL_CONF"));
    list.rsplit([' ', ',', '\t', '\n']).find_map(value).map(str::to_owned)
}

fn postgresql(instance: Option<&str>, config: &str) -> Result<Vec<Place>> {
    let clusters: Vec<PathBuf> = match instance {
        Some(instance) => vec![Path::new(CLUSTERS).join(instance.replacen('-', "/", 1))],
        None => glob::glob(&format!("{CLUSTERS}/*/*/"))?.collect::<Result<_, _>>()?,
    };
    ensure!(
        !clusters.is_empty() && clusters.iter().all(|cluster| cluster.is_dir()),
        "{CLUSTERS} has no such cluster"
    );
    let place = |file: PathBuf| {
        let value = read(&file)?.lines().rev().find_map(|line| {
            let rest = line.split('#').next()?.trim().strip_prefix("OPENSSL_CONF")?;
            rest.starts_with([' ', '\t', '=']).then(|| rest.trim_matches([' ', '\t', '=', '\'']).into())
        });
        let step = appending(&format!("OPENSSL_CONF = '{config}'"), &file)?;
        Ok(Place { name: file.display().to_string(), value, step })
    };
    clusters.iter().map(|cluster| place(cluster.join("environment"))).collect()
}

fn postfix(instance: Option<&str>, config: &str) -> Result<Place> {
    let directory = instance.filter(|&name| name != "-").map(|name| format!("/etc/{name}"));
    let options: Vec<_> = directory.iter().flat_map(|directory| ["-c", directory]).collect();
    let postconf = try_join([&["postconf"], &options[..]].concat())?;
    let setting = try_quote(&format!("OPENSSL_CONF={config}"))?.into_owned();
    let list = tool::output("postconf", &[&options[..], &["-h", "import_environment"]].concat())?;
    Ok(Place {
        name: "its import_environment".into(),
        value: imported(&list, None),
        step: format!("{postconf} -e \"import_environment = $({postconf} -h import_environment) \"{setting}"),
    })
}

/// Dovecot 2.3 has a list of words, and 2.4 a block with a line for each variable.
fn dovecot(config: &str) -> Result<Place> {
    const INHERIT: &str = "%{env:OPENSSL_CONF}";
    let list = tool::output("doveconf", &["import_environment"])?;
    let (value, lines) = match list.starts_with("import_environment =") {
        true => {
            (imported(&list, Some(config)), "import_environment = $import_environment OPENSSL_CONF".into())
        }
        false => (
            imported(&list.replace(" = ", "=").replace(INHERIT, config), None),
            format!("import_environment {{\nOPENSSL_CONF = {INHERIT}\n}}"),
        ),
    };
    let includes = |line: &str| line.trim().starts_with("!include") && line.trim().ends_with(" local.conf");
    let file =
        if read(DOVECOT_CONFIG.as_ref())?.lines().any(includes) { DOVECOT_SETTINGS } else { DOVECOT_CONFIG };
    Ok(Place { name: "its import_environment".into(), value, step: appending(&lines, file.as_ref())? })
}
