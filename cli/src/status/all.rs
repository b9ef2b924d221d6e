//! `powm status --all`: where `powm enable` has been run, but for `--config` files, of which powm keeps no list.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::json;

use super::{Status, config::status};
use crate::config::has_block;
use crate::libcrypto::Libcrypto;
use crate::switch::{scope::has_system_block, service};

#[derive(Serialize)]
struct Entry {
    /// `None` stands for the whole system.
    service: Option<String>,
    /// That of a program that starts now.
    #[serde(flatten)]
    status: Status,
}

fn entries(libcrypto: Option<&Path>) -> Result<Vec<Entry>> {
    let system = Libcrypto::open(libcrypto)?.own_config()?;
    let try_config = |config| status(libcrypto, Some(config)).unwrap_or_else(|error| Status::unknown(&error));
    let mut entries = Vec::from_iter(
        has_system_block(&system)?.then(|| Entry { service: None, status: try_config(system) }),
    );
    for service in service::enabled()? {
        let Some(config) = service::configs(&service).into_iter().find(|config| has_block(config)) else {
            continue;
        };
        let mut status = try_config(config);
        if !service::drop_in(&service).exists() {
            let reason = anyhow!("its drop-in is gone; `powm enable --service` writes it again");
            status = Status::new(Err(reason), status.subject);
        }
        entries.push(Entry { service: Some(service.to_string()), status });
    }
    Ok(entries)
}

/// Returns whether powm is enabled somewhere, and active wherever it is.
pub fn print(libcrypto: Option<&Path>, as_json: bool, out: &mut dyn Write) -> Result<bool> {
    let entries = entries(libcrypto);
    if as_json && let Err(error) = &entries {
        writeln!(out, "{:#}", json!(Status::unknown(error)))?;
    }
    let entries = entries?;
    let is_active = !entries.is_empty() && entries.iter().all(|entry| entry.status.active == Some(true));
    if as_json {
        writeln!(out, "{:#}", json!({"active": is_active, "enabled": entries}))?;
    } else if entries.is_empty() {
        writeln!(out, "powm is enabled neither in the system's config nor in any service.")?;
    } else {
        for Entry { service, status } in &entries {
            let state = status.reason.as_ref().map_or("active".into(), |why| format!("not active: {why}"));
            writeln!(out, "{}: {state}", service.as_deref().unwrap_or("the whole system"))?;
        }
    }
    Ok(is_active)
}
