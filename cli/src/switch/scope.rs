//! What one `powm enable` covers.

use std::fmt;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};

use super::diversion::{self, Diversion};
use super::edit::{Draft, Edit};
use super::{service, system};
use crate::libcrypto::Libcrypto;
use crate::systemd::Service;
use crate::{config, files};

pub enum Scope {
    /// The config that a libcrypto reads by itself.
    System(PathBuf),
    File(PathBuf),
    Service(Service),
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::System(config) | Self::File(config) => config.display().fmt(out),
            Self::Service(service) => service.fmt(out),
        }
    }
}

pub fn has_system_block(config: &Path) -> Result<bool> {
    Ok(config::has_block(config) || config::has_block(&diversion::real_config(config)?))
}

fn in_place(config: &Path) -> Result<Draft> {
    Ok(Draft::of(vec![Edit::existing(config)?]))
}

impl Scope {
    pub fn of_config(config: PathBuf, libcrypto: Libcrypto) -> Result<Self> {
        ensure!(config != Path::new(""), "OPENSSL_CONF is empty; unset it, or name a config with --config");
        let own = libcrypto.own_config()?;
        Ok(if path::absolute(&config)? == own { Self::System(own) } else { Self::File(config) })
    }

    pub(super) fn to_enable(&self, libcrypto: Libcrypto) -> Result<Draft> {
        match self {
            Self::System(config) => {
                Diversion::wanted(config)?.map_or_else(|| in_place(config), system::to_enable)
            }
            Self::File(config) => {
                if config.starts_with("/etc") && diversion::is_conffile(config)? {
                    eprintln!(
                        "powm: warning: dpkg tracks {self}, and will stop to ask at an update that changes it; \
                         `powm enable` without a config leaves the system's alone"
                    );
                }
                in_place(config)
            }
            Self::Service(service) => service::to_enable(service, libcrypto),
        }
    }

    pub(super) fn to_disable(&self) -> Result<Draft> {
        match self {
            Self::System(config) => {
                Diversion::existing(config)?.map_or_else(|| in_place(config), system::to_disable)
            }
            Self::File(config) => in_place(config),
            Self::Service(service) => service::to_disable(service),
        }
    }

    /// Whether these are the programs that read the library's own config.
    pub(super) fn is_whole_system(&self, libcrypto: Libcrypto) -> Result<bool> {
        Ok(match self {
            Self::System(_) => true,
            Self::File(config) => {
                files::real_path(config)? == diversion::real_config(&libcrypto.own_config()?)?
            }
            Self::Service(_) => false,
        })
    }

    /// The other scopes through which the programs of this one get powm.
    pub(super) fn other_holders(&self, libcrypto: Libcrypto) -> Result<Vec<Self>> {
        let own = libcrypto.own_config()?;
        let (mut holders, is_under_system) = match self {
            Self::System(_) => (Vec::new(), false),
            // The file that a diverted config includes.
            Self::File(config) => {
                let is_included =
                    self.is_whole_system(libcrypto)? && files::real_path(config)? != files::real_path(&own)?;
                (Vec::new(), is_included && config::has_block(&own))
            }
            Self::Service(service) => {
                let is_wider = |other: &Service| {
                    service::is_within(service, other) && !service::is_within(other, service)
                };
                (
                    service::enabled()?.into_iter().filter(is_wider).map(Self::Service).collect(),
                    has_system_block(&own)?,
                )
            }
        };
        holders.extend(is_under_system.then_some(Self::System(own)));
        Ok(holders)
    }

    /// The command that switches powm off here.
    pub fn undoing(&self) -> Result<String> {
        Ok(match self {
            Self::System(_) => "powm disable".into(),
            Self::File(config) => {
                shlex::try_join(["powm", "disable", "--config", &config.to_string_lossy()])?
            }
            Self::Service(service) => shlex::try_join(["powm", "disable", "--service", service.stem()])?,
        })
    }
}
