//! Under `powm run` and after `powm enable`, programs do what they do on stock, whatever the config was.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::Operation::{self, *};
use crate::support::{OpenSsl, Sandbox, installations, succeed};
use crate::transcript::{Transcript, client};

const POWM: &str = env!("CARGO_BIN_EXE_powm");

/// The first two need the loader. In the last, the order of loading is not that of the names.
const BASES: [&[&str]; 4] = [&[], &["idle"], &["default"], &["legacy", "default"]];

fn config(providers: &[&str]) -> String {
    let entry =
        |&name: &&str| if name == "idle" { "legacy = idle\n".into() } else { format!("{name} = on\n") };
    let list: String = providers.iter().map(entry).collect();
    let init = if providers.is_empty() { "" } else { "openssl_conf = init\n" };
    format!(
        "config_diagnostics = 1\n{init}[init]\nproviders = list\n[on]\nactivate = 1\n[idle]\n[list]\n{list}"
    )
}

/// Has `base` as stock.cnf, and as powm.cnf after `powm enable`.
fn sandbox_for(openssl: &OpenSsl, base: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o755)).unwrap();
    for name in ["stock.cnf", "powm.cnf"] {
        sandbox.write(name, &config(base));
    }
    let enable = ["enable", "--config", "powm.cnf", "--module-dir", ".", "--libcrypto"];
    succeed(sandbox.stock(POWM).args(enable).arg(openssl.libcrypto()));
    sandbox
}

fn compare(sandbox: &Sandbox, openssl: &OpenSsl, topic: &str, providers: &str, operations: &[Operation]) {
    let (mut stock, mut run) = (sandbox.stock(client(openssl)), sandbox.stock(POWM));
    run.args(["run", "--strict", "--"]).arg(client(openssl));
    let stock = Transcript::record_by(sandbox, stock.env("PROVIDERS", providers), topic);
    for mut command in [run, sandbox.with_powm(client(openssl))] {
        stock.repeat_counted(command.env("PROVIDERS", providers), operations);
    }
}

#[test]
fn a_program_gets_the_providers_that_it_would_get_on_stock() {
    let choices = [
        "",
        "null",
        "base legacy",
        "legacy base",
        "mock base",
        "mock default",
        "default mock",
        "null mock default",
    ];
    for openssl in installations() {
        for base in BASES {
            let sandbox = sandbox_for(openssl, base);
            choices.iter().for_each(|providers| compare(&sandbox, openssl, "own_providers", providers, &[]));
            compare(&sandbox, openssl, "config_read_twice", "", &[]);
        }
    }
}

#[test]
fn keys_behave_as_on_stock() {
    let topics: [(_, &[_]); 7] = [
        ("application_data", &[RsaPrivate]),
        ("changed_peer", &[DhDerive]),
        ("custom_methods", &[RsaPrivate]),
        ("low_level", &[RsaPrivate, RsaPublic, DsaSign, DsaVerify, DhDerive]),
        ("other_providers", &[RsaPrivate]),
        ("partial_keys", &[RsaPrivate]),
        ("secure_heap", &[RsaPrivate]),
    ];
    for openssl in installations() {
        for base in [BASES[0], BASES[2]] {
            let sandbox = sandbox_for(openssl, base);
            topics.iter().for_each(|(topic, operations)| compare(&sandbox, openssl, topic, "", operations));
        }
    }
}

/// Below 3.5 the check of a peer is a hook that must be in place before the first fetch.
#[test]
fn the_loader_is_in_time_for_the_peer_check() {
    for openssl in installations() {
        compare(&sandbox_for(openssl, &[]), openssl, "dh_peer_checks", "", &[DhCheck]);
    }
}
