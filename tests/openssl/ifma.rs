//! The module on real IFMA instructions: this CPU's or, with `POWM_TEST_EMULATOR=1`, an emulator's.

use std::env;

use powm_counts::Counts;

use crate::support::{Operation::*, Sandbox, succeed, system};

const EMULATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/emulator/run-on-icelake");

/// `$0` is the `openssl` command. Only output comes back from the emulator, so it prints the counters.
const SCRIPT: &str = "set -e
$0 dgst -sign rsa.pem -out ours message
cmp ours stocks >&2
$0 dgst -prverify rsa.pem -signature stocks message >&2
cat counts";

#[test]
#[ignore = "needs ifma or the emulator"]
fn rsa_signs_and_verifies_as_stock_does_needs_ifma_or_emulator() {
    let emulated = env::var("POWM_TEST_EMULATOR").is_ok_and(|value| value == "1");
    let sandbox = Sandbox::new();
    sandbox.write("message", "text");
    succeed(sandbox.stock(system().program()).args("dgst -sign rsa.pem -out stocks message".split(' ')));

    let openssl = which::which(system().program()).unwrap();
    let mut command = sandbox.stock(if emulated { EMULATOR } else { "env" });
    if emulated {
        // The sandbox's own cache would have the emulator built afresh.
        command
            .env_remove("XDG_CACHE_HOME")
            .envs(env::vars_os().filter(|(name, _)| name == "XDG_CACHE_HOME"));
        command.args(["-f", ".", "-f"]).arg(&openssl).arg("env");
    }
    command.args(["OPENSSL_CONF=powm.cnf", "POWM_COUNTS=counts", "POWM_KERNEL=ifma", "sh", "-c", SCRIPT]);
    let output = command.arg(openssl).output().unwrap();
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));

    let counts = Counts::parse(&output.stdout).unwrap();
    assert_eq!(counts.kernel(), "ifma");
    for operation in [RsaPrivate, RsaPublic] {
        assert_eq!((counts.accelerated(operation), counts.fallback(operation)), (1, 0), "{operation:?}");
    }
}
