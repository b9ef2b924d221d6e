//! `openssl speed` prints the same rows with powm, however it is loaded. No timing is judged.

use std::{process::Command, thread};

use crate::support::Operation::{self, *};
use crate::support::{OpenSsl, Sandbox, Work, installations, newest, system};

const OPTIONS: [&str; 5] = ["speed", "-mr", "-elapsed", "-seconds", "1"];

/// A result such as `+F2:2:2048:1876.2:34241.3`, without its figures.
#[derive(Debug, PartialEq)]
struct Row {
    labels: Vec<String>,
    figures: usize,
}

fn parse_row(line: &str) -> Row {
    let (figures, labels): (Vec<_>, Vec<_>) = line.split(':').partition(|field| field.contains('.'));
    let positive = figures.iter().all(|figure| figure.parse::<f64>().is_ok_and(|figure| figure > 0.0));
    assert!(line.starts_with("+F") && !figures.is_empty() && positive, "not a result: {line}");
    Row { labels: labels.into_iter().map(String::from).collect(), figures: figures.len() }
}

fn measure(algorithms: &[&str], command: impl FnOnce(&Sandbox) -> Command) -> (Vec<Row>, Work) {
    let sandbox = Sandbox::new();
    let mut command = command(&sandbox);
    let (printed, work) = sandbox.run(command.args(algorithms));
    // `speed` reports a failed operation here and still exits with 0. Its progress lines start with a plus.
    assert!(printed.stderr.lines().all(|line| line.starts_with('+')), "{command:?}\n{}", printed.stderr);
    (printed.stdout.lines().map(parse_row).collect(), work)
}

fn compare(openssl: &OpenSsl, algorithms: &[&str], operations: &[Operation]) {
    let stock = |sandbox: &Sandbox| {
        let mut command = sandbox.stock(openssl.program());
        command.args(OPTIONS);
        command
    };
    let with_options = |sandbox: &Sandbox| {
        let mut command = stock(sandbox);
        command.env("OPENSSL_CONF", "/dev/null").arg("-provider-path").arg(sandbox.path(""));
        command.args(["-provider", "powm", "-provider", "default"]);
        command
    };
    let with_powm_run = |sandbox: &Sandbox| {
        let mut command = sandbox.stock(env!("CARGO_BIN_EXE_powm"));
        command.args(["run", "--strict", "--"]).arg(openssl.program()).args(OPTIONS);
        command
    };
    // Each figure takes a second by the clock, however busy the CPU is.
    thread::scope(|scope| {
        let runs = [
            ("-provider", scope.spawn(|| measure(algorithms, with_options))),
            ("powm run", scope.spawn(|| measure(algorithms, with_powm_run))),
        ];
        let (expected, work) = measure(algorithms, stock);
        work.assert_idle(openssl);
        assert!(expected.len() >= algorithms.len(), "{openssl}: {expected:?}");
        for (way, run) in runs {
            let (rows, work) = run.join().unwrap();
            assert_eq!(rows, expected, "{openssl}, {way}");
            work.assert_accelerated(operations, format!("{openssl}, {way}"));
        }
    });
}

#[test]
fn every_algorithm_on_the_system() {
    compare(
        system(),
        &["rsa2048", "rsa3072", "rsa4096", "dsa2048", "ffdh2048"],
        &[RsaPrivate, RsaPublic, DsaSign, DsaVerify, DhKeygen, DhDerive],
    );
}

/// From 3.2, `speed` also encrypts, decrypts, encapsulates and generates keys.
#[test]
fn rsa_on_the_newest() {
    compare(newest(), &["rsa2048"], &[RsaPrivate, RsaPublic]);
}

#[test]
fn ffdh_on_each_installation() {
    for openssl in installations() {
        compare(openssl, &["ffdh2048"], &[DhKeygen, DhDerive]);
    }
}
