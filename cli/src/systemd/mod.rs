//! What systemd knows of a service.

mod environment;
mod name;
mod sandbox;

use std::path::Path;

use anyhow::{Result, ensure};
use procfs::process::{Process, all_processes};

use crate::{processes::groups, tool};
pub use environment::Assignment;
pub use name::Service;

/// The test that sd_booted(3) makes. It fails in a container and while an image is built.
pub fn is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    tool::output("systemctl", arguments)
}

pub fn reload_units() {
    if is_running()
        && let Err(error) = systemctl(&["daemon-reload"])
    {
        eprintln!("powm: warning: run `systemctl daemon-reload` yourself: {error:#}");
    }
}

/// The properties of one unit, as `systemctl show` prints them.
pub struct Unit(String);

impl Unit {
    /// The service and, if `with_instances`, each of its instances that is loaded or has settings of its own.
    /// systemd shows no template, so an instance that has none stands for that.
    pub fn all_of(service: &Service, with_instances: bool) -> Result<Vec<Self>> {
        let mut names =
            vec![if service.is_template() { service.with_instance("powm") } else { service.to_string() }];
        if with_instances {
            names.push(service.with_instance("*"));
            names.extend(service.instances_with_files()?.iter().map(Service::to_string));
        }
        let arguments: Vec<_> = ["show", "--"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let units: Vec<_> = systemctl(&arguments)?.split("\n\n").map(|text| Self(text.into())).collect();
        ensure!(units[0].value("LoadState") != "not-found", "systemd has no unit {service}");
        Ok(units)
    }

    /// Some properties take a line for each of their values.
    pub fn values(&self, property: &str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(property)?.strip_prefix('='))
    }

    pub fn value(&self, property: &str) -> &str {
        self.values(property).next().unwrap_or_default()
    }

    /// The items of a list. One that has a space comes in pieces.
    pub fn words(&self, property: &str) -> impl Iterator<Item = &str> {
        self.values(property).flat_map(str::split_whitespace).map(|word| word.trim_matches('"'))
    }

    /// The program and the arguments of each `ExecStart`.
    pub fn commands(&self) -> impl Iterator<Item = Vec<&str>> {
        self.values("ExecStart").filter_map(|line| {
            let (program, rest) = line.strip_prefix("{ path=")?.split_once(" ; argv[]=")?;
            let arguments = rest.split(" ; ").next()?.split(' ').skip(1);
            Some([program].into_iter().chain(arguments).collect())
        })
    }

    pub fn processes(&self) -> Result<Vec<Process>> {
        let (main, group) = (self.value("MainPID").parse().unwrap_or(0), self.value("ControlGroup"));
        let is_member = |process: &Process| {
            process.pid == main
                || !group.is_empty() && groups(process).any(|own| Path::new(&own).starts_with(group))
        };
        Ok(all_processes()?.flatten().filter(is_member).collect())
    }
}
