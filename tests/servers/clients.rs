//! curl and `ssh-keygen`, with the module and without it.

use std::fs;

use crate::calls::quietly;
use crate::daemon::curl;
use crate::python::{self, PYTHON};
use crate::support::{Operation, Sandbox};

/// Runs `check` with the module, with an empty file in its place and with none. Its argument tells the first.
fn as_the_module_goes(sandbox: &Sandbox, check: impl Fn(bool)) {
    check(true);
    fs::remove_file(sandbox.path("modules/powm.so")).unwrap();
    check(false);
    sandbox.write("modules/powm.so", "");
    check(false);
}

#[test]
#[ignore = "needs python3"]
fn curl_verifies_with_powm_or_else_with_stock_needs_python3() {
    let sandbox = Sandbox::enabled();
    as_the_module_goes(&sandbox, |present| {
        let server = python::start(sandbox.server(PYTHON));
        let (printed, work) = sandbox.run(&mut curl(sandbox.client("curl"), server.port));
        assert_eq!(printed.stdout, "hello");
        match present {
            true => work.assert_accelerated(&[Operation::RsaPublic], "curl"),
            false => work.assert_idle("curl"),
        }
    });
}

/// Version 9.2 calls `RSA_sign`.
#[test]
#[ignore = "needs ssh-keygen"]
fn ssh_keygen_signs_with_powm_or_else_with_stock_needs_ssh_keygen() {
    let sandbox = Sandbox::enabled();
    let input = || fs::File::open(sandbox.path("rsa.crt")).unwrap();
    quietly(sandbox.client("ssh-keygen").args(["-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", "id"]));
    let sign = ["-q", "-Y", "sign", "-n", "file", "-f", "id"];
    let stock = quietly(sandbox.stock("ssh-keygen").args(sign).stdin(input()));
    sandbox.write("signature", &stock);
    as_the_module_goes(&sandbox, |present| {
        _ = fs::remove_file(sandbox.path("counts"));
        let (printed, work) = sandbox.run(sandbox.client("ssh-keygen").args(sign).stdin(input()));
        assert_eq!((&printed.stdout, work.accelerated(Operation::RsaPrivate) > 0), (&stock, present));
        let verify = ["-Y", "check-novalidate", "-n", "file", "-s", "signature"];
        assert!(quietly(sandbox.client("ssh-keygen").args(verify).stdin(input())).starts_with("Good"));
    });
}
