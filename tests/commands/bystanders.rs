//! Programs that read a config and cannot load powm run as they did before. `tests/bystanders` has them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::calls::{fails, quietly};
use crate::configs::{POLICY, config, providers, shipped};
use crate::support::{OpenSsl, Sandbox, compile, installations, succeed, system};

fn gathered(name: &str) -> PathBuf {
    Path::new(&env::var_os("POWM_TEST_BYSTANDERS").expect("tests/run sets it")).join(name)
}

/// Debian's own config, whose errors are fatal, with a TLS policy.
fn debians() -> String {
    let policy = format!("[tls]\nsystem_default = policy\n[policy]\nCiphersuites = {POLICY}\n");
    let text = shipped(system()).replace("\nproviders =", "\n#");
    format!("config_diagnostics = 1\n{text}\n{policy}[openssl_init]\nssl_conf = tls\n")
}

/// One that needs the loader to activate powm, and one that activates providers itself.
fn both_kinds() -> [String; 2] {
    [debians(), format!("config_diagnostics = 1\n{}", config(&providers(&["default"])))]
}

/// What the program prints on `base`. It must print the same after `enable`, and as a child of `run`.
fn runs_as_before(base: &str, program: &Path, arguments: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let outcome = |launcher: &[&str]| {
        let mut command = sandbox.command(launcher[0]);
        command.args(&launcher[1..]).arg(program).args(arguments).env("OPENSSL_CONF", "test.cnf");
        let printed = succeed(&mut command);
        (printed.stdout, printed.stderr)
    };
    sandbox.write("test.cnf", base);
    let stock = outcome(&["env"]);
    let run = [crate::calls::POWM, "run", "--strict", "--", "sh", "-c", "exec \"$@\"", "sh"];
    // A program that knows no includes finds no settings there.
    if !program.ends_with("openssl-1.0") {
        assert_eq!(outcome(&run), stock, "{program:?} under run");
    }
    quietly(&mut sandbox.enable("test.cnf"));
    assert_eq!(outcome(&["env"]), stock, "{program:?} after enable");
    fs::remove_dir_all(sandbox.path("modules/powm-loader")).unwrap();
    assert_eq!(outcome(&["env"]), stock, "{program:?} with the loader gone");
    stock.0
}

const REQUEST: [&str; 8] = ["req", "-config", "test.cnf", "-new", "-key", "rsa.pem", "-subj", "/CN=a"];

#[test]
#[ignore = "needs bystanders"]
fn programs_on_openssl_1_1_keep_their_config_needs_bystanders() {
    for base in [debians(), config("")] {
        assert!(runs_as_before(&base, &gathered("openssl-1.1"), &["ciphers", "-s"]).starts_with(POLICY));
        for node in ["node-14", "node-16"] {
            let script = "tls.createSecureContext(), crypto.createHash('md5').digest('hex')";
            assert!(runs_as_before(&base, &gathered(node), &["-p", script]).starts_with("d41d8cd9"));
        }
    }
    assert!(runs_as_before(&debians(), &gathered("openssl-1.1"), &REQUEST).contains("CERTIFICATE REQUEST"));
}

#[test]
#[ignore = "needs bystanders"]
fn programs_on_openssl_1_0_start_needs_bystanders() {
    // That version knows no TLS policy.
    for base in [
        "[req]\ndistinguished_name = name\n[name]\n",
        "openssl_conf = i\n[i]\n[req]\ndistinguished_name = i\n",
    ] {
        assert_eq!(runs_as_before(base, &gathered("phantomjs"), &["--version"]), "2.1.1\n");
        assert!(runs_as_before(base, &gathered("openssl-1.0"), &REQUEST).contains("CERTIFICATE REQUEST"));
    }
}

#[test]
#[ignore = "needs bystanders and i386"]
fn a_32_bit_openssl_keeps_its_config_needs_bystanders_and_i386() {
    for base in both_kinds() {
        assert!(runs_as_before(&base, &gathered("openssl-32-bit"), &["ciphers", "-s"]).starts_with(POLICY));
    }
}

#[test]
#[ignore = "needs bystanders"]
fn static_programs_keep_their_config_needs_bystanders() {
    for program in ["static-musl", "static-old-glibc"].map(gathered) {
        for base in both_kinds() {
            assert_eq!(
                runs_as_before(&base, &program, &["plainly"]),
                format!("{POLICY}\ndefault\nerror 0\n")
            );
        }
    }
}

#[test]
#[ignore = "needs bystanders"]
fn run_leaves_a_program_that_cannot_gain_on_its_own_config_needs_bystanders() {
    let sandbox = Sandbox::new();
    sandbox.write("test.cnf", &config(""));
    for (program, argument, cause) in [
        ("static-musl", "plainly", "no module can reach"),
        ("openssl-1.1", "ciphers", "not the libcrypto of OpenSSL 3"),
    ] {
        let run = |options: &[&str]| {
            let mut run = sandbox.powm(&["run", "--config", "test.cnf"]);
            run.args(options).arg("--").arg(gathered(program)).arg(argument);
            run
        };
        let printed = succeed(&mut run(&[]));
        assert!(printed.stdout.starts_with(POLICY) && printed.stderr.contains(cause), "{}", printed.stderr);
        fails(&mut run(&["--strict"]), 1, cause);
    }
}

#[test]
#[ignore = "needs bystanders"]
fn taking_out_the_activate_lines_below_a_wrapper_harms_no_program_needs_bystanders() {
    let sandbox = Sandbox::new();
    sandbox.write("test.cnf", &config(&providers(&["default", "legacy"])));
    let wrapper = quietly(&mut sandbox.powm(&[
        "run",
        "--strict",
        "--config",
        "test.cnf",
        "--",
        "printenv",
        "OPENSSL_CONF",
    ]));
    sandbox.write("test.cnf", &config(""));
    let printed =
        quietly(sandbox.command(gathered("static-musl")).arg("plainly").env("OPENSSL_CONF", wrapper.trim()));
    assert!(printed.starts_with(POLICY), "{printed}");
}

fn client(host: &OpenSsl) -> PathBuf {
    compile(host, "policy", &["../bystanders/policy.c"])
}

/// Without engines, OpenSSL has no way to pass over a module that it may not load.
#[test]
fn a_caller_that_forbids_config_modules_keeps_its_config() {
    for host in installations().iter().filter(|host| host.version.starts_with("3.")) {
        assert!(runs_as_before(&debians(), &client(host), &["no-dso"]).starts_with(POLICY), "{host}");
    }
}

#[test]
fn a_config_for_one_context_leaves_the_default_one_alone() {
    for host in installations() {
        let sandbox = Sandbox::new();
        sandbox.write("test.cnf", &config(""));
        quietly(&mut sandbox.enable("test.cnf"));
        // The module lies where OpenSSL would find it by name.
        let mut command = sandbox.command(client(host));
        command
            .args(["own-context"])
            .env("OPENSSL_CONF", "test.cnf")
            .env("OPENSSL_MODULES", sandbox.path("modules"));
        assert_eq!(quietly(&mut command), "default\nnull\nerror 0\n", "{host}");
    }
}

#[test]
fn the_loader_leaves_no_engine_and_takes_no_error() {
    let sandbox = Sandbox::new();
    for host in installations() {
        let engines = || {
            sandbox.command(host.program()).arg("engine").env("OPENSSL_CONF", "test.cnf").output().unwrap()
        };
        sandbox.write(
            "test.cnf",
            &config("engines = none\n[none]\n")
                .replace("engines =", if host.version.starts_with("3.") { "engines =" } else { "#" }),
        );
        let stock = engines();
        quietly(sandbox.enable("test.cnf").arg("--libcrypto").arg(host.libcrypto()));
        assert_eq!(engines(), stock, "{host}");
        let printed =
            quietly(sandbox.command(client(host)).arg("after-an-error").env("OPENSSL_CONF", "test.cnf"));
        assert!(printed.ends_with("error 40000001\n"), "{host}: {printed}");
    }
}
