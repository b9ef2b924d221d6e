//! `powm export`. `tests/containers` runs it between two systems.

use std::fs;

use crate::calls::{SIGN, fails, home, quietly, set_mode, without_powm};
use crate::configs::{POLICY, accepted, config, properties, providers};
use crate::support::{OpenSsl, Sandbox, installations, succeed, system};

fn application(sandbox: &Sandbox, host: &OpenSsl, config: &str, arguments: &[&str]) -> std::process::Command {
    let mut command = sandbox.command(host.program());
    command.args(arguments).env("OPENSSL_CONF", config);
    command
}

/// Exports as an ordinary user to an open folder, from a copy of a config that only the application will have.
fn export(sandbox: &Sandbox, text: &str) -> String {
    _ = fs::remove_file(sandbox.path("own.cnf"));
    fs::create_dir_all(sandbox.path("volume")).unwrap();
    set_mode(&sandbox.path("volume"), 0o777);
    set_mode(&sandbox.write("volume/copy.cnf", text), 0o644);
    let mut export = sandbox.powm_as_user(&["export", "volume", "--config", "volume/copy.cnf", "--as"]);
    let printed = succeed(export.arg(sandbox.path("own.cnf")));
    assert!(printed.stdout.ends_with("/volume/openssl.cnf\n"), "{}", printed.stdout);
    fs::rename(sandbox.path("volume/copy.cnf"), sandbox.path("own.cnf")).unwrap();
    printed.stderr
}

#[test]
fn the_application_gets_powm_and_keeps_its_policy_and_providers() {
    let sandbox = home();
    for text in accepted(&sandbox) {
        assert_eq!(export(&sandbox, &text), "", "{text}");
        for host in installations() {
            let ask =
                |config, arguments: &[&str]| quietly(&mut application(&sandbox, host, config, arguments));
            assert!(ask("volume/openssl.cnf", &["ciphers", "-s"]).starts_with(POLICY), "{host}: {text}");
            let [own, exported] =
                ["own.cnf", "volume/openssl.cnf"].map(|config| ask(config, &["list", "-providers"]));
            assert_eq!(without_powm(&exported), own, "{host}: {text}");
            sandbox.signs(&mut application(&sandbox, host, "volume/openssl.cnf", &SIGN));
        }
    }
}

#[test]
fn a_policy_in_a_file_that_only_the_application_has_is_no_obstacle() {
    let sandbox = home();
    let list = providers(&["default"]);
    let text = format!(
        "openssl_conf = i\n[i]\nssl_conf = tls\n{list}[tls]\nsystem_default = policy\n[policy]\n.include late\n"
    );
    assert_eq!(export(&sandbox, &text), "");
    sandbox.write("late", &format!("Ciphersuites = {POLICY}\n"));
    assert!(
        quietly(&mut application(&sandbox, system(), "volume/openssl.cnf", &["ciphers", "-s"]))
            .starts_with(POLICY)
    );
    sandbox.signs(&mut application(&sandbox, system(), "volume/openssl.cnf", &SIGN));
}

#[test]
fn where_powm_cannot_be_added_the_application_starts_with_its_own_settings() {
    let sandbox = home();
    assert!(
        export(&sandbox, &config(&(properties("?provider=default") + &providers(&["base"]))))
            .contains("leaves out")
    );
    let listing = |config| quietly(&mut application(&sandbox, system(), config, &["list", "-providers"]));
    assert_eq!(listing("volume/openssl.cnf"), listing("own.cnf"));
}

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("openssl.cnf", "");
    fails(&mut sandbox.powm(&["export", "new", "--config", "gone.cnf"]), 1, "gone.cnf: No such file");
    fails(
        &mut sandbox.powm(&["export", ".", "--config", "openssl.cnf"]),
        1,
        "would replace the application's config",
    );
    fails(&mut sandbox.powm(&["export", "new", "--as", "/a.cnf"]), 2, "--config");
    fails(
        &mut sandbox.powm(&["export", "new", "--config", "stock.cnf", "--as", "a.cnf"]),
        2,
        "must be absolute",
    );
    assert!(!sandbox.path("new").exists());
}
