//! `powm status` for a config and for a file of counters. `tests/servers` has `--pid`.

use std::{fs, path::Path};

use serde_json::json;

use crate::calls::{SIGN, fails, inactive, quietly, status};
use crate::configs::{config, properties, providers};
use crate::support::{Sandbox, installations, succeed};

#[test]
fn an_enabled_config_is_described_in_each_format() {
    let sandbox = Sandbox::new();
    sandbox.write("test.cnf", &config(""));
    quietly(&mut sandbox.enable("test.cnf"));
    let module = sandbox.path("modules/powm.so").canonicalize().unwrap();
    for host in installations() {
        let found = status(
            sandbox.powm(&["status", "--libcrypto"]).arg(host.libcrypto()).env("OPENSSL_CONF", "test.cnf"),
        );
        let expected = json!({
            "active": true, "kernel": "portable", "reason": null,
            "openssl": host.version, "config": "test.cnf", "module": module,
        });
        assert_eq!(found, expected);
    }
    let ask = || sandbox.powm(&["status", "--config", "test.cnf"]);
    assert!(quietly(&mut ask()).starts_with("powm is active.\nkernel     portable\n"));
    assert!(quietly(ask().arg("--prometheus")).ends_with("\npowm_active{kernel=\"portable\"} 1\n"));
}

#[test]
fn each_reason_for_being_inactive_is_named() {
    let sandbox = Sandbox::new();
    let ask = || sandbox.powm(&["status", "--config", "test.cnf"]);
    for (init, cause) in [
        (String::new(), "`powm enable` adds it"),
        ("no equals sign\n".into(), "cannot parse line 9"),
        ("no_such_module = tls\n".into(), "cannot apply"),
        (properties("fips=yes"), "FIPS"),
        (providers(&["base", "fips"]), "FIPS"),
    ] {
        sandbox.write("test.cnf", &config(&init));
        inactive(&mut ask(), cause);
    }

    sandbox.write("test.cnf", &config(&providers(&["legacy", "default"])));
    quietly(&mut sandbox.enable("test.cnf"));
    let edited = fs::read_to_string(sandbox.path("test.cnf")).unwrap().replace("[on]\nactivate = 1", "[on]");
    sandbox.write("test.cnf", &edited);
    let printed = ask().output().unwrap();
    assert!(
        !printed.status.success()
            && String::from_utf8_lossy(&printed.stdout).contains("leaves out the default")
    );

    sandbox.write("test.cnf", &config(&properties("provider=default")));
    quietly(&mut sandbox.enable("test.cnf"));
    assert_eq!(status(&mut ask())["active"], true);
    inactive(ask().env("POWM_KERNEL", "off"), "set to off");
    for (content, cause) in [("", "is empty"), ("not a library", "did not load the module: ")] {
        sandbox.write("modules/powm.so", content);
        inactive(&mut ask(), cause);
    }
    fs::remove_file(sandbox.path("modules/powm.so")).unwrap();
    inactive(&mut ask(), "powm.so is missing");
    inactive(sandbox.powm(&["status"]).env("OPENSSL_CONF", "gone.cnf"), "no config");
}

#[test]
fn a_finished_jobs_counters_are_read_from_its_file() {
    let sandbox = Sandbox::new();
    let ask = || sandbox.powm(&["status", "--counts", "counts"]);
    fails(&mut ask(), 1, "counts does not exist, so no program has had powm active");
    sandbox.write("counts", "");
    inactive(&mut ask(), "the file is empty");

    quietly(&mut sandbox.powm(&["run", "--strict", "--", "openssl", "list", "-providers"]));
    assert!(quietly(&mut ask()).contains("neither that it works nor that it is broken"));
    (0..2).for_each(|_| _ = quietly(sandbox.powm(&["run", "--strict", "--", "openssl"]).args(SIGN)));
    let found = status(&mut ask());
    assert!(found["accelerated"]["rsa_private"] == 2 && found["notes"] == json!([]), "{found}");
    assert!(found["version"] == env!("CARGO_PKG_VERSION") && found["kernel"] == "portable", "{found}");
    let metrics = quietly(ask().args(["--prometheus", "--label", "night\"ly"]));
    assert!(
        metrics.contains("powm_accelerated_total{operation=\"rsa_private\",service=\"night\\\"ly\"} 2\n"),
        "{metrics}"
    );
    assert!(!metrics.contains("powm_active"), "a file cannot tell: {metrics}");
    fails(&mut sandbox.powm(&["status", "--counts", "rsa.pem"]), 1, "not a version 1 block");
}

#[test]
fn a_counter_file_of_the_first_release_opens_and_is_added_to() {
    let sandbox = Sandbox::new();
    // Seven signatures, on the second CPU.
    let mut bytes = vec![0; 16448];
    bytes[..24].copy_from_slice(b"powmcnts\x01\0\0\0\0\0\0\0fma\0\0\0\0\0");
    bytes[64 + 512] = 7;
    fs::write(sandbox.path("counts"), bytes).unwrap();
    let ask = || status(&mut sandbox.powm(&["status", "--counts", "counts"]));
    let found = ask();
    assert!(
        found["kernel"] == "fma" && found["version"] == "0.1.0" && found["accelerated"]["rsa_private"] == 7
    );
    quietly(sandbox.powm(&["run", "--strict", "--", "openssl"]).args(SIGN));
    assert_eq!(ask()["accelerated"]["rsa_private"], 8);
}

#[test]
fn a_dead_process_is_a_zero_in_the_metrics() {
    let arguments = ["status", "--pid", "2147483647", "--prometheus", "--label", "web"];
    let output = Sandbox::new().powm(&arguments).output().unwrap();
    let metrics = String::from_utf8(output.stdout).unwrap();
    assert!(metrics.contains("\npowm_active{kernel=\"\",service=\"web\"} 0\n"), "{metrics}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_check_that_fails_still_gives_json_and_metrics() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        (["--config", "gone.cnf"], "No such file"),
        (["--libcrypto", "powm.so"], "not the libcrypto of OpenSSL 3 or 4"),
        (["--counts", "rsa.pem"], "not a version 1 block"),
        (["--service", "powm-test-no-such-unit"], "systemd"),
    ] {
        let found = status(sandbox.powm(&["status"]).args(options));
        assert!(
            found.get("active").unwrap().is_null() && found["reason"].as_str().unwrap().contains(cause),
            "{found}"
        );
        let output =
            sandbox.powm(&["status", "--prometheus", "--label", "web"]).args(options).output().unwrap();
        assert!(output.stdout.ends_with(b"\npowm_active{kernel=\"\",service=\"web\"} 0\n"), "{output:?}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn powm_is_not_active_where_another_provider_gets_the_work() {
    let sandbox = Sandbox::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/bystanders/rival.c");
    succeed(sandbox.command("cc").args(["-shared", "-fPIC", "-o", "rival.so"]).arg(source));
    let list = providers(&["default"])
        + &format!(
            "rival = rival\nrival::module = {}\nrival::activate = 1\n",
            sandbox.path("rival.so").display()
        );
    for (query, is_active) in [("?provider=default", true), ("?provider=rival", false)] {
        sandbox.write("test.cnf", &config(&(properties(query) + &list)));
        let warning = succeed(&mut sandbox.enable("test.cnf")).stderr;
        let found = status(&mut sandbox.powm(&["status", "--config", "test.cnf"]));
        assert_eq!(found["active"], is_active, "{found}");
        for text in [warning, found["reason"].to_string()] {
            assert_eq!(text.contains("another provider gets the work"), !is_active, "{text}");
        }
    }
}

#[test]
#[ignore = "needs promtool"]
fn the_alerts_fire_on_trouble_alone_needs_promtool() {
    let rules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/commands/alerts.yml");
    succeed(Sandbox::new().command("promtool").args(["test", "rules"]).arg(rules));
}

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    fails(&mut sandbox.powm(&["status", "--config", "gone.cnf"]), 1, "gone.cnf: No such file");
    fails(&mut sandbox.powm(&["status", "--pid", "2147483647"]), 1, "there is no process 2147483647");
    fails(&mut sandbox.powm(&["status", "--pid", "0"]), 2, "--pid");
    fails(&mut sandbox.powm(&["status", "--json", "--prometheus"]), 2, "cannot be used with");
}
