//! One systemd service: a config of its own that includes the system's, and a drop-in that names it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use bstr::ByteSlice;

use super::diversion;
use super::edit::{Draft, Edit};
use super::own_environment::{Server, configs_passed_on};
use super::reach::Reach;
use crate::config::{self, marked, wrapper};
use crate::libcrypto::Libcrypto;
use crate::systemd::{self, Service, Unit};

const DROP_IN: &str = include_str!("../../../conf/systemd.conf");
const EXAMPLE_CONFIG: &str = "/etc/ssl/openssl-powm-nginx.cnf";

/// Where the config of a service lies, with `*` for its name. The first is beside the system's config, under
/// a name that sandboxes allow. Servers that were set up for block format 2 still name the second.
fn patterns() -> [String; 2] {
    let directory = if Path::new("/etc/pki/tls/openssl.cnf").exists() { "/etc/pki/tls" } else { "/etc/ssl" };
    [format!("{directory}/openssl-powm-*.cnf"), "/etc/powm/*.service.cnf".into()]
}

pub fn configs(service: &Service) -> [PathBuf; 2] {
    patterns().map(|pattern| pattern.replace('*', service.stem()).into())
}

pub fn drop_in(service: &Service) -> PathBuf {
    format!("/etc/systemd/system/{service}.d/powm.conf").into()
}

fn escaped(config: &Path) -> String {
    config.to_string_lossy().replace('\\', r"\\")
}

fn drop_in_text(config: &Path) -> Vec<u8> {
    DROP_IN.replace(EXAMPLE_CONFIG, &escaped(config)).into()
}

fn settings(unit_file: &[u8]) -> Vec<&[u8]> {
    unit_file
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty() && !line.starts_with(b"#"))
        .collect()
}

/// The services that have a config of powm's, by the names under which they got it.
pub fn known() -> Result<Vec<Service>> {
    let [current, former] = patterns().map(|pattern| Service::matching(&pattern));
    Ok(current?.union(&former?).cloned().collect())
}

pub fn is_config(path: &Path) -> bool {
    known().is_ok_and(|services| services.iter().flat_map(configs).any(|config| config == path))
}

/// Those whose config has a block.
pub fn enabled() -> Result<Vec<Service>> {
    let has_block = |service: &Service| configs(service).iter().any(|file| config::has_block(file));
    Ok(known()?.into_iter().filter(has_block).collect())
}

/// A template stands for its instances, and so does a unit that only starts them, as Debian's PostgreSQL has.
pub fn has_instances(service: &Service) -> bool {
    service.is_template() || service.instance().is_none() && Server::of_unit(service).is_some()
}

/// Whether `service` is `wider` under any name, or one of its instances.
pub fn is_within(service: &Service, wider: &Service) -> bool {
    let (service, wider) = (service.resolved(), wider.resolved());
    service == wider || has_instances(&wider) && service.family() == wider.family()
}

/// The enabled name through which `service` gets powm: its own, or else a wider one.
pub fn holder(service: &Service) -> Result<Option<Service>> {
    let holders = enabled()?.into_iter().filter(|wider| is_within(service, wider));
    Ok(holders.min_by_key(|holder| holder.instance().is_none()))
}

fn ensure_reaches(service: &Service, base: &Path) -> Result<()> {
    let relatives =
        known()?.into_iter().filter(|other| is_within(other, service) || is_within(service, other));
    let ours = relatives.chain([service.clone()]).flat_map(|other| configs(&other)).collect();
    let [config, _] = configs(service);
    let reach = Reach { config, base: base.into(), real_base: diversion::real_config(base)?, ours };
    reach.ensure_is_as_readable_as_base()?;
    if !systemd::is_running() {
        eprintln!(
            "powm: warning: systemd is not running; check that {service} exists, sets no OPENSSL_CONF and can read {}",
            reach.config.display()
        );
        return Ok(());
    }
    let units = Unit::all_of(service, has_instances(service))?;
    reach.ensure(&units[0])?;
    units[1..].iter().try_for_each(|unit| reach.ensure(unit).with_context(|| unit.value("Id").to_owned()))
}

pub fn to_enable(service: &Service, libcrypto: Libcrypto) -> Result<Draft> {
    let (paths, base) = (configs(service), libcrypto.own_config()?);
    let fresh = wrapper::including(&base)?;

    let (mut drop_in_edit, wanted) = (Edit::open(&drop_in(service))?, drop_in_text(&paths[0]));
    let text = match drop_in_edit.exists() {
        true => drop_in_edit.text().replace(escaped(&paths[1]), escaped(&paths[0])),
        false => wanted.clone(),
    };
    let is_ours = settings(&wanted).iter().all(|line| settings(&text).contains(line));
    ensure!(is_ours, "{} exists, and does not name powm's config", drop_in(service).display());
    drop_in_edit.set(Some(text));

    ensure_reaches(service, &base)?;
    let named = configs_passed_on(service)?;

    let (mut config, mut former) = (Edit::open(&paths[0])?, Edit::open(&paths[1])?);
    let owners = marked::split(former.text())?.owners;
    let text = if former.exists() { wrapper::migrate(&owners) } else { fresh };
    if !config.exists() {
        config.set(Some(text.clone()));
        config.model_on(&former);
    }
    let needs_former = former.exists() || named.contains(&paths[1]);
    if text != owners {
        former.set(Some(text));
    }
    let configs = [config].into_iter().chain(needs_former.then_some(former)).collect();
    Ok(Draft { others: vec![drop_in_edit], ..Draft::of(configs) })
}

/// The service under each of its names, and its instances.
///
/// The configs stay: until a service restarts, its new processes get their TLS policy through them. So a
/// drop-in to which the owner has added settings can stay too.
pub fn to_disable(service: &Service) -> Result<Draft> {
    let mut draft = Draft::of(Vec::new());
    let mut names = Service::matching("/etc/systemd/system/*.service.d/powm.conf")?;
    names.extend(known()?);
    for name in names.iter().filter(|name| is_within(name, service)) {
        let mut edit = Edit::open(&drop_in(name))?;
        for config in configs(name) {
            if settings(edit.text()) == settings(&drop_in_text(&config)) {
                edit.set(None);
            }
            draft.configs.push(Edit::open(&config)?);
        }
        draft.others.push(edit);
    }
    Ok(draft)
}
