//! Python's `ssl`, which loads libcrypto late, and what `powm status --pid` makes of other processes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::calls::{fails, home, inactive, is_root, quietly, status};
use crate::daemon::Daemon;
use crate::support::{Operation, Sandbox, succeed};

/// The distribution's, which uses the system's OpenSSL.
pub const PYTHON: &str = "/usr/bin/python3";

pub fn start(mut python: Command) -> Daemon {
    Daemon::start(|port| {
        python.args(["-c", include_str!("server.py"), &port.to_string()]);
        python
    })
}

/// Runs `check` with the pid of a command that prints a line and then waits for the end of its input.
fn while_running(command: &mut Command, check: impl FnOnce(i32)) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    check(child.id().try_into().unwrap());
    child.wait().unwrap();
}

#[test]
#[ignore = "needs python3"]
fn both_ends_use_powm_and_counts_outlive_forked_children_needs_python3() {
    let sandbox = Sandbox::enabled();
    let server = start(sandbox.server(PYTHON));
    server.fetch(&sandbox, 3, &[]);
    let script = "import socket, ssl, sys
context = ssl.create_default_context(cafile='rsa.crt')
tls = context.wrap_socket(socket.create_connection(('127.0.0.1', sys.argv[1])), server_hostname='localhost')
tls.sendall(b'GET / HTTP/1.0\\r\\n\\r\\n')
print(tls.recv(99).decode())";
    let (printed, work) = sandbox.run(sandbox.client(PYTHON).args(["-c", script, &server.port.to_string()]));
    assert!(printed.stdout.ends_with("hello\n"));
    work.assert_accelerated(&[Operation::RsaPublic], "Python");
    assert_eq!(sandbox.signatures(server.pid()), 4);
}

#[test]
#[ignore = "needs python3"]
fn fallbacks_come_with_their_reasons_needs_python3() {
    let sandbox = Sandbox::enabled();
    // With a wrong CRT coefficient, the last number in the key, powm's result fails its check.
    let convert = "rsa -in rsa.pem -traditional -outform DER -out rsa.der";
    succeed(sandbox.stock("openssl").args(convert.split(' ')));
    let mut key = fs::read(sandbox.path("rsa.der")).unwrap();
    *key.last_mut().unwrap() ^= 1;
    fs::write(sandbox.path("rsa.der"), key).unwrap();
    succeed(sandbox.stock("openssl").args(["pkey", "-in", "rsa.der", "-out", "rsa.pem"]));

    let server = start(sandbox.server(PYTHON));
    server.fetch(&sandbox, 2, &[]);
    let status = status(&mut sandbox.status_of(server.pid()));
    assert_eq!([&status["accelerated"]["rsa_private"], &status["fallback"]["rsa_private"]], [0, 2]);
    let reasons = json!({"fault": 2, "internal": 0, "not_faster": 0, "out_of_memory": 0, "self_test": 0, "unsupported": 0});
    assert_eq!(status["fallback_reasons"]["rsa_private"], reasons);
    assert!(quietly(&mut sandbox.status_of(server.pid())).contains("2   fault 2\n"));
}

#[test]
#[ignore = "needs python3"]
fn a_process_without_powm_gets_a_reason_needs_python3() {
    let sandbox = Sandbox::enabled();
    let python = |mut python: Command, setup: &str, cause: &str| {
        python.args(["-c", &format!("{setup}; import sys; print(flush=True); sys.stdin.read()")]);
        while_running(&mut python, |pid| inactive(&mut sandbox.status_of(pid), cause));
    };
    let use_tls = "import ssl; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)";
    python(sandbox.stock(PYTHON), use_tls, "check its OPENSSL_CONF");
    python(sandbox.command(PYTHON), use_tls, "shows no OPENSSL_CONF in its environment");
    let mut off = sandbox.server(PYTHON);
    off.env("POWM_KERNEL", "off");
    python(off, use_tls, "inert");
    fs::copy(sandbox.path("powm.so"), sandbox.path("libcrypto.so.1.1")).unwrap();
    let foreign =
        "import mmap; f = open('libcrypto.so.1.1'); m = mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)";
    python(sandbox.server(PYTHON), foreign, "libcrypto.so.1.1, which is not OpenSSL 3 or 4");
    python(sandbox.server(PYTHON), "pass", "a static one");
}

#[test]
#[ignore = "needs python3"]
fn zeros_are_explained_and_a_replaced_module_calls_for_a_restart_needs_python3() {
    let sandbox = Sandbox::enabled();
    let script =
        "import ssl, sys; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT); print(flush=True); sys.stdin.read()";
    while_running(sandbox.server(PYTHON).args(["-c", script]), |pid| {
        let report = quietly(&mut sandbox.status_of(pid));
        for part in
            [concat!("version    ", env!("CARGO_PKG_VERSION")), "The usual reasons", "Not counted: children"]
        {
            assert!(report.contains(part) && !report.contains("restart"), "{report}");
        }
        fs::remove_file(sandbox.path("modules/powm.so")).unwrap();
        quietly(&mut sandbox.enable("enabled.cnf"));
        assert!(
            quietly(&mut sandbox.status_of(pid)).contains("A restart is due: its module has been replaced")
        );
        let due = concat!("powm_restart_due{version=\"", env!("CARGO_PKG_VERSION"), "\"} 1");
        assert!(quietly(sandbox.status_of(pid).arg("--prometheus")).contains(due));
    });
}

#[test]
#[ignore = "needs python3"]
fn a_restart_is_due_after_a_disable_and_after_an_enable_needs_python3() {
    let sandbox = Sandbox::enabled();
    let script =
        "import ssl, sys; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT); print(flush=True); sys.stdin.read()";
    let disable = sandbox.powm(&["disable", "--config", "enabled.cnf"]);
    for (mut switch, state) in [(disable, "disabled"), (sandbox.enable("enabled.cnf"), "enabled")] {
        // Times of files and of processes are known to a clock tick.
        let pause = || std::thread::sleep(std::time::Duration::from_millis(50));
        pause();
        while_running(sandbox.server(PYTHON).args(["-c", script]), |pid| {
            assert!(status(&mut sandbox.status_of(pid))["restart_due"].is_null());
            pause();
            quietly(&mut switch);
            let due = &status(&mut sandbox.status_of(pid))["restart_due"];
            assert_eq!(due, &format!("powm has been {state} since it started"));
        });
    }
}

#[test]
#[ignore = "needs python3"]
fn a_parent_on_stock_is_not_hidden_by_its_child_needs_python3() {
    let sandbox = Sandbox::enabled();
    let use_tls = "import ssl, subprocess, sys; ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)";
    let child = format!("{use_tls}; print(flush=True); sys.stdin.read()");
    let parent = format!(
        "{use_tls}; subprocess.run([sys.executable, '-c', '{child}'], env={{'OPENSSL_CONF': 'enabled.cnf', 'POWM_KERNEL': 'portable'}})"
    );
    while_running(sandbox.stock(PYTHON).args(["-c", &parent]), |pid| {
        assert!(
            quietly(&mut sandbox.status_of(pid)).contains(&format!("Without powm: the processes [{pid}]"))
        );
    });
}

#[test]
#[ignore = "needs root"]
fn another_users_process_is_out_of_sight_needs_root() {
    assert!(is_root());
    let sandbox = home();
    while_running(sandbox.command("sh").args(["-c", "echo; exec cat"]), |pid| {
        fails(&mut sandbox.powm_as_user(&["status", "--pid", &pid.to_string()]), 1, "no permission");
    });
}
