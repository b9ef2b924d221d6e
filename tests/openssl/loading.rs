//! The ways to load powm, and the default property query, which it leaves alone.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::support::{
    OpenSsl, Operation::RsaPrivate, Sandbox, Work, config, for_each_kernel, installations, newest, succeed,
};
use crate::transcript::{Transcript, client};

/// Signs with `openssl dgst`, prepared by `prepare`, and requires stock's signature.
fn sign(openssl: &OpenSsl, prepare: impl Fn(&Sandbox, &mut Command)) -> Work {
    let sandbox = Sandbox::new();
    let request = ["-hex", "-sign", "rsa.pem", "rsa.crt"];
    let stock = succeed(sandbox.stock(openssl.program()).arg("dgst").args(request));
    let mut command = sandbox.stock(openssl.program());
    prepare(&sandbox, command.arg("dgst"));
    let (printed, work) = sandbox.run(command.args(request));
    assert_eq!((printed.stdout, printed.stderr), (stock.stdout, stock.stderr), "{command:?}");
    work
}

fn sign_under_config(openssl: &OpenSsl, providers: &[&str], module: &str) -> Work {
    sign(openssl, |sandbox, command| {
        let text = config::activating(providers, None, &sandbox.path(module));
        command.env("OPENSSL_CONF", sandbox.write("test.cnf", &text));
    })
}

#[test]
fn provider_options_work_in_any_order() {
    let orders = [
        "-provider powm",
        "-provider powm -provider default",
        "-provider default -provider powm",
        "-provider default -provider powm -propquery ?provider=powm",
    ];
    for openssl in installations() {
        for options in orders {
            let work = sign(openssl, |_, command| {
                command
                    .env("OPENSSL_CONF", "/dev/null")
                    .args(["-provider-path", "."])
                    .args(options.split(' '));
            });
            work.assert_accelerated(&[RsaPrivate], format!("{openssl} {options}"));
        }
    }
}

#[test]
fn a_config_lists_providers_in_any_order() {
    for openssl in installations() {
        for providers in [&["default", "powm"][..], &["powm", "default"], &["powm"]] {
            let work = sign_under_config(openssl, providers, "powm.so");
            work.assert_accelerated(&[RsaPrivate], format!("{openssl} {providers:?}"));
        }
    }
}

#[test]
fn a_missing_module_leaves_stock_working() {
    for openssl in installations() {
        sign_under_config(openssl, &["default", "powm"], "missing.so").assert_idle(openssl);
    }
}

#[test]
fn a_default_query_still_applies_and_neither_selects_nor_avoids_powm() {
    let (first, chosen) = ("digest: first listed", "digest: chosen by the query");
    let queries = [
        (None, first),
        (Some("?fips=no"), chosen),
        (Some("fips=no"), chosen),
        (Some("fips != yes, ?colour=blue"), chosen),
        (Some("?provider=default"), first),
        (Some("?provider=powm"), first),
        (Some("provider!=fips"), first),
    ];
    for openssl in installations() {
        for (query, digest) in queries {
            let sandbox = Sandbox::new();
            sandbox.set_default_query(query);
            let stock = Transcript::record(&sandbox, openssl, "default_query");
            assert!(stock.text.starts_with(digest), "{openssl} {query:?}");
            stock.repeat_accelerated(None, &[RsaPrivate]);
        }
    }
}

fn assert_listed(openssl: &OpenSsl, sandbox: &Sandbox, kernel: &str, state: &str) {
    let mut command = sandbox.with_powm(openssl.program());
    let list = succeed(command.args(["list", "-providers", "-verbose"]).env("POWM_KERNEL", kernel)).stdout;
    assert!(list.contains(&format!("build info: {state}")), "{openssl}: {list}");
}

mod the_provider_list_names_the_kernel {
    use super::*;

    for_each_kernel!(|kernel| for openssl in installations() {
        assert_listed(openssl, &Sandbox::new(), kernel, &format!("kernel {kernel}\n"));
    });
}

#[test]
fn the_provider_list_says_why_powm_is_inert() {
    for openssl in installations() {
        let sandbox = Sandbox::new();
        assert_listed(openssl, &sandbox, " Off\r", "inert: the kernel is set to off");
        assert_listed(openssl, &sandbox, "fast", "inert: the kernel must be auto, ");
        sandbox.set_default_query(Some("fips=yes"));
        assert_listed(openssl, &sandbox, "portable", "inert: the default properties ask for FIPS");
    }
}

#[test]
fn status_follows_each_process_as_it_turns_powm_off_and_on() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.stock(client(newest()));
    command.arg("pauses").env("EXPECT_POWM", "1").env("POWM_KERNEL", "portable");
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    // First a child has asked for FIPS. Then the parent has unloaded powm, and then loaded it again.
    for (is_active, text) in [(true, "Gone back to stock"), (false, "has unloaded powm"), (true, "portable")]
    {
        assert_eq!(lines.next().unwrap().unwrap(), "paused");
        let mut status = sandbox.stock(env!("CARGO_BIN_EXE_powm"));
        let output = status.args(["status", "--pid", &process.id().to_string()]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() == is_active && said.contains(text), "{output:?}");
        writeln!(process.stdin.as_ref().unwrap()).unwrap();
    }
    assert!(process.wait().unwrap().success());
}
