//! What changes a whole system. Each script of `tests/system` runs on a throwaway copy of this one.

use std::path::Path;

use crate::calls::POWM;
use crate::configs::{POLICY, config};
use crate::support::{Sandbox, succeed};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn scenario(sandbox: &Sandbox, name: &str) {
    sandbox.write("policy.cnf", &config(""));
    let mut command = sandbox.command(Path::new(ROOT).join("tests/system/run"));
    succeed(command.arg(name).env("POWM", POWM).env("POLICY", POLICY));
}

#[test]
#[ignore = "needs namespaces"]
fn the_systems_config_is_switched_and_its_users_are_named_needs_namespaces() {
    scenario(&Sandbox::new(), "whole");
}

#[test]
#[ignore = "needs namespaces and systemd-analyze"]
fn one_service_is_switched_needs_namespaces_and_systemd_analyze() {
    scenario(&Sandbox::new(), "service");
}

#[test]
#[ignore = "needs namespaces"]
fn a_service_that_could_lose_its_policy_is_refused_needs_namespaces() {
    scenario(&Sandbox::new(), "sandboxes");
}

#[test]
#[ignore = "needs namespaces"]
fn rolling_back_follows_aliases_templates_and_both_scopes_needs_namespaces() {
    scenario(&Sandbox::new(), "names");
}

#[test]
#[ignore = "needs namespaces and dpkg"]
fn an_update_of_openssl_goes_through_needs_namespaces_and_dpkg() {
    scenario(&Sandbox::new(), "updates");
}

#[test]
#[ignore = "needs namespaces"]
fn a_service_is_active_if_its_next_process_would_be_needs_namespaces() {
    scenario(&Sandbox::new(), "idle");
}

#[test]
#[ignore = "needs namespaces"]
fn servers_that_clear_their_environment_get_the_line_to_add_needs_namespaces() {
    scenario(&Sandbox::new(), "launchers");
}

#[test]
#[ignore = "needs namespaces"]
fn folders_that_cannot_serve_are_named_needs_namespaces() {
    scenario(&Sandbox::new(), "folders");
}
