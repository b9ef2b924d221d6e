//! Keys in a software TPM and in SoftHSM stay there, and keys in files beside them get powm.

use std::fs;
use std::process::{Command, Stdio};

use crate::calls::{POWM, SIGN, quietly};
use crate::daemon::{Daemon, wait_for};
use crate::support::{Operation::RsaPrivate, Sandbox, succeed};

const SOFTHSM: &str = "/usr/lib/softhsm/libsofthsm2.so";

/// `openssl` with these arguments: on stock, under `powm run` and after `powm enable`.
fn three_ways(sandbox: &Sandbox, base: &str, arguments: &str) -> [Command; 3] {
    sandbox.write("base.cnf", base);
    sandbox.write("enabled.cnf", base);
    quietly(&mut sandbox.enable("enabled.cnf"));
    let mut ways = [
        sandbox.command("openssl"),
        sandbox.powm(&["run", "--strict", "--", "openssl"]),
        sandbox.command("openssl"),
    ];
    assert_eq!(ways[1].get_program(), POWM);
    for (command, config) in ways.iter_mut().zip(["base.cnf", "base.cnf", "enabled.cnf"]) {
        command.env("OPENSSL_CONF", sandbox.path(config)).args(arguments.split(' '));
        command.env("TPM2OPENSSL_TCTI", format!("swtpm:path={}", sandbox.path("tpm").display()));
        command.env("SOFTHSM2_CONF", sandbox.path("softhsm.conf"));
    }
    ways
}

/// All three ways print the same, and powm does no private operation, though it is there.
fn token_signs(sandbox: &Sandbox, base: &str, arguments: &str) {
    let [mut stock, run, enabled] = three_ways(sandbox, base, arguments);
    let expected = succeed(&mut stock).stdout;
    assert!(expected.len() > 512, "{expected}");
    for mut command in [run, enabled] {
        _ = fs::remove_file(sandbox.path("counts"));
        let (printed, work) = sandbox.run(&mut command);
        assert_eq!(printed.stdout, expected, "{command:?}");
        assert!(work.kernel().is_some() && work.accelerated(RsaPrivate) == 0, "{command:?}: {work}");
    }
}

#[test]
#[ignore = "needs swtpm"]
fn a_tpms_keys_are_made_and_used_in_it_needs_swtpm() {
    let sandbox = Sandbox::new();
    let mut swtpm = sandbox.command("swtpm");
    swtpm.args("socket --tpm2 --tpmstate dir=. --flags not-need-init,startup-clear".split(' '));
    swtpm.args(["--server", "type=unixio,path=tpm", "--ctrl", "type=unixio,path=tpm.ctrl"]);
    let _tpm = Daemon::spawn(swtpm.stderr(Stdio::null()), 0);
    wait_for("the TPM", || (sandbox.path("tpm").exists() && sandbox.path("tpm.ctrl").exists()).then_some(()));

    let listed_first =
        "openssl_conf = i\n[i]\nproviders = p\n[p]\ndefault = on\ntpm2 = on\n[on]\nactivate = 1\n";
    for (base, options) in
        [("", "-provider tpm2 -provider base"), (listed_first, "-propquery ?provider=tpm2")]
    {
        for mut command in three_ways(&sandbox, base, &format!("genpkey {options} -algorithm RSA")) {
            let key = succeed(&mut command).stdout;
            assert!(key.starts_with("-----BEGIN TSS2 PRIVATE KEY-----"), "{command:?}");
            sandbox.write("tpm.pem", &key);
        }
    }
    token_signs(&sandbox, "", "req -provider tpm2 -provider default -new -key tpm.pem -subj /CN=example");
}

#[test]
#[ignore = "needs softhsm2-util"]
fn softhsm_signs_with_its_own_key_needs_softhsm2_util() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("tokens")).unwrap();
    let settings = sandbox.write("softhsm.conf", "directories.tokendir = tokens\n");
    for step in
        ["--init-token --free --label t --so-pin 1234", "--import rsa.pem --token t --label k --id 01"]
    {
        succeed(
            sandbox
                .stock("softhsm2-util")
                .env("SOFTHSM2_CONF", &settings)
                .args(step.split(' '))
                .args(["--pin", "1234"]),
        );
    }
    let base = format!(
        "openssl_conf = i\n[i]\nengines = e\n[e]\npkcs11 = p\n[p]\nengine_id = pkcs11\nMODULE_PATH = {SOFTHSM}\nPIN = 1234\n"
    );
    // SoftHSM itself computes with this very libcrypto, and so with powm.
    let sign = "dgst -sha256 -hex -engine pkcs11 -keyform engine -sign pkcs11:token=t;object=k /dev/null";
    let from_file = quietly(sandbox.stock("openssl").args(SIGN));
    fs::remove_file(sandbox.path("rsa.pem")).unwrap();
    for (way, mut command) in three_ways(&sandbox, &base, sign).into_iter().enumerate() {
        let (printed, work) = sandbox.run(&mut command);
        assert_eq!(printed.stdout, from_file, "{command:?}");
        assert_eq!(work.accelerated(RsaPrivate), u64::from(way > 0), "{command:?}: {work}");
    }
}
