//! `powm bench`. The command itself fails on a wrong answer, or if the counters disagree with a side.

use std::{process::Command, thread};

use serde_json::{Value, json};

use crate::calls::{POWM, fails, quietly};
use crate::support::{Printed, Sandbox, installations, succeed};

fn cpus() -> usize {
    thread::available_parallelism().unwrap().get()
}

/// Measures `rows`, all of which powm must have done, and returns the report.
fn measure(command: &mut Command, rows: &[&str]) -> Value {
    let report: Value = serde_json::from_str(&quietly(command.arg("--json").args(rows))).unwrap();
    assert_eq!(report["kernel"], "portable");
    assert!(!report["cpu"].as_str().unwrap().is_empty());
    assert_eq!(report["rows"].as_array().unwrap().len(), rows.len());
    for (index, &name) in rows.iter().enumerate() {
        let row = &report["rows"][index];
        assert!(row["name"] == name && row["accelerated"] == true, "{row}");
        let threads = if name.ends_with("-all-cpus") { cpus() } else { 1 };
        assert_eq!(row["threads"], threads, "{row}");
        for figure in ["stock_us", "powm_us", "best_ratio", "median_ratio"] {
            assert!(row[figure].as_f64().unwrap() > 0.0, "{row}");
        }
    }
    assert!(report["verdict"].as_str().unwrap().contains("powm"));
    assert_eq!(report["faster"], report["verdict"].as_str().unwrap().starts_with("Enable"));
    report
}

#[test]
fn each_kind_of_row_is_measured() {
    let rows = [
        "rsa1025x3-decrypt",
        "rsa1024-encrypt",
        "rsa1024-handshake",
        "rsa1024-verify-once",
        "dsa1024-sign-once",
        "dsa1024-verify",
        "ffdhe2048-derive",
        "dh1024-keygen-once",
        "rsa1024e3-sign-load",
        "dsa1024-verify-3keys",
        "dh1024-exchange-2keys",
        "dh1024-keygen-load",
        "rsa1024-handshake-all-cpus",
        "dsa1024-sign-once-all-cpus",
        "dh1024-exchange-2keys-all-cpus",
    ];
    measure(&mut Sandbox::new().powm(&["bench"]), &rows);
}

#[test]
fn all_cpus_are_those_that_the_process_may_use() {
    let sandbox = Sandbox::new();
    let rows = |launcher: &[&str]| {
        let mut bench = sandbox.command(launcher[0]);
        bench.args(&launcher[1..]).args([POWM, "bench", "--json", "--all-cpus"]);
        bench.args(["rsa1024-sign", "rsa1024-sign-all-cpus", "rsa1024-verify-once"]);
        let report: Value = serde_json::from_str(&quietly(&mut bench)).unwrap();
        let rows = report["rows"].as_array().unwrap().iter();
        rows.map(|row| json!([row["name"], row["threads"]])).collect::<Vec<_>>()
    };
    let expected = |threads| {
        ["rsa1024-sign-all-cpus", "rsa1024-verify-once-all-cpus"].map(|name| json!([name, threads]))
    };
    assert_eq!(rows(&["env"]), expected(cpus()));
    let own_cpu = procfs::process::Process::myself().unwrap().stat().unwrap().processor.unwrap();
    assert_eq!(rows(&["taskset", "-c", &own_cpu.to_string()]), expected(1));
}

#[test]
fn the_plain_verdict_counts_a_row_under_load() {
    let table = quietly(&mut Sandbox::new().powm(&["bench"]));
    assert_eq!(table.lines().filter(|line| line.starts_with("rsa2048-sign-all-cpus ")).count(), 1, "{table}");
}

#[test]
fn one_command_serves_each_openssl() {
    let sandbox = Sandbox::new();
    for host in installations() {
        let report = measure(
            sandbox.powm(&["bench", "--libcrypto"]).arg(host.libcrypto()),
            &["ffdhe2048-exchange", "rsa2048-handshake", "rsa1024-sign-all-cpus"],
        );
        assert_eq!(report["openssl"], host.version);
    }
}

#[test]
fn the_baseline_ignores_a_config_that_loads_powm() {
    let sandbox = Sandbox::new();
    // The loader's log shows whether the config's own copy of the module was ever opened.
    let modules = |arguments: &[&str]| {
        let mut run = sandbox.powm(&["run", "--strict", "--", "env", "LD_DEBUG=files"]);
        let Printed { stdout: out, stderr: log } = succeed(run.args(arguments));
        let loaded = log.lines().filter_map(|line| line.split_once("calling init: "));
        (
            out,
            loaded
                .map(|(_, file)| file.to_owned())
                .filter(|file| file.ends_with("/powm.so"))
                .collect::<Vec<_>>(),
        )
    };
    let (_, configs_copy) = modules(&["openssl", "list", "-providers"]);
    let (table, benchs_copy) = modules(&[POWM, "bench", "RSA1024x2-Sign"]);
    assert!(configs_copy.len() == 1 && benchs_copy.len() == 1 && configs_copy != benchs_copy);

    let lines: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(lines[0].contains(&"OpenSSL") && lines[0].ends_with(&["kernel", "portable"]), "{table}");
    assert_eq!(lines[2], ["stock", "µs", "powm", "µs", "best", "median"]);
    assert_eq!((lines[3][0], lines[3].len()), ("rsa1024-sign", 5));
    assert!(table.contains("best compares") && table.contains("median is"), "no legend: {table}");
    let verdict = table.lines().nth(9).unwrap();
    assert!(verdict.contains("powm") && verdict.contains("stock"), "no verdict: {table}");
}

#[test]
fn tls_mode_counts_handshakes_per_cpu_second() {
    let table = quietly(&mut Sandbox::new().powm(&["bench", "--tls"]));
    let rows = table.lines().filter(|line| line.ends_with(" per CPU-second"));
    let names: Vec<_> = rows.filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        names,
        ["rsa2048-handshake", "rsa2048-handshake-all-cpus", "rsa3072-handshake", "rsa4096-handshake"]
    );
}

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    for (row, cause) in [
        ("rsa511-sign", "512 to 16384"),
        ("rsa16385-sign", "512 to 16384"),
        ("rsa2048x6-sign", "2 to 5"),
        ("rsa2048", "rsa2048-sign, rsa2048-verify"),
        ("dsa2048-encrypt", "dsa2048-sign, dsa2048-verify"),
        ("ffdhe1024-derive", "2048, 3072"),
        ("ffdhe2048-keygen-once", "dh2048-keygen-once"),
        ("rsa512-handshake", "1024 bits or more"),
        ("p256-sign", "starts with rsa"),
    ] {
        fails(&mut sandbox.powm(&["bench", row]), 2, cause);
    }
    fails(sandbox.powm(&["bench"]).env("POWM_KERNEL", "off"), 1, "the provider is inert: ");
    fails(&mut sandbox.powm(&["bench", "--libcrypto", "gone.so"]), 1, "gone.so");
    fails(&mut sandbox.powm(&["bench", "--libcrypto", env!("POWM_MODULE")]), 1, "not the libcrypto");
}
