//! `powm run`: which config it takes, what it keeps of it, and what it refuses.

use std::process::Stdio;

use crate::calls::{POWM, SIGN, fails, quietly, without_powm};
use crate::configs::{POLICY, accepted, config, providers, refused};
use crate::support::{Sandbox, installations, succeed};

const EXAMPLE: &str = include_str!("../../conf/powm.cnf");

#[test]
fn powm_is_the_only_change_to_configs_as_they_really_are() {
    let sandbox = Sandbox::new();
    let configs = accepted(&sandbox);
    for host in installations() {
        for text in &configs {
            let base = sandbox.write("base.cnf", text);
            let stock = |arguments: &[&str]| {
                quietly(sandbox.command(host.program()).args(arguments).env("OPENSSL_CONF", &base))
            };
            let run = |arguments: &[&str]| {
                let mut run = sandbox.powm(&["run", "--strict", "--config", "base.cnf", "--"]);
                run.arg(host.program()).args(arguments);
                run
            };
            let ciphers = quietly(&mut run(&["ciphers", "-s"]));
            assert!(ciphers.starts_with(POLICY) && ciphers == stock(&["ciphers", "-s"]), "{host}: {text}");

            let listing = quietly(&mut run(&["list", "-providers"]));
            assert_eq!(without_powm(&listing), stock(&["list", "-providers"]), "{host}: {text}");

            assert_eq!(sandbox.signs(&mut run(&SIGN)), stock(&SIGN), "{host}: {text}");
            assert_eq!(&std::fs::read_to_string(&base).unwrap(), text);
        }
    }
}

#[test]
fn under_strict_a_config_that_cannot_take_powm_is_refused_and_nothing_runs() {
    let sandbox = Sandbox::new();
    let configs = refused();
    for host in installations() {
        for (text, cause) in &configs {
            sandbox.write("base.cnf", text);
            fails(
                sandbox
                    .powm(&["run", "--strict", "--config", "base.cnf", "--"])
                    .arg(host.program())
                    .arg("version"),
                1,
                cause,
            );
        }
    }
}

#[test]
fn where_powm_cannot_be_added_the_program_starts_on_its_base_config() {
    let sandbox = Sandbox::new();
    let script = ["--", "sh", "-c", "echo ${OPENSSL_CONF-unset}"];
    for (text, cause) in refused() {
        let base = sandbox.write("base.cnf", &text).canonicalize().unwrap();
        let named =
            succeed(sandbox.powm(&["run", "--config", "base.cnf"]).args(script).env("OPENSSL_CONF", "other"));
        let inherited = succeed(sandbox.powm(&["run"]).args(script).env("OPENSSL_CONF", "base.cnf"));
        assert_eq!([named.stdout.trim(), inherited.stdout.trim()], [base.to_str().unwrap(), "base.cnf"]);
        for warning in [named.stderr, inherited.stderr] {
            assert!(warning.starts_with("powm: warning") && warning.contains(cause), "{warning}");
        }
    }
}

#[test]
fn the_base_is_the_flag_else_the_variable_else_the_programs_own() {
    let sandbox = Sandbox::new();
    let odd = "a b $c ${d} #e \"f\" 'g' \\h é\n.cnf";
    sandbox.write(odd, &config(""));
    sandbox.write("empty.cnf", "");
    let has_policy = |flag: &[&str], variable| {
        let mut run = sandbox.powm(&["run", "--strict"]);
        let ciphers =
            quietly(run.args(flag).args(["--", "openssl", "ciphers", "-s"]).env("OPENSSL_CONF", variable));
        ciphers.starts_with(POLICY)
    };
    assert!(has_policy(&["--config", odd], "empty.cnf") && has_policy(&[], odd));
    assert!(
        !has_policy(&["--config", "empty.cnf"], odd)
            && !has_policy(&[], "missing.cnf")
            && !has_policy(&[], "")
    );

    for host in installations() {
        let own = quietly(sandbox.command(host.program()).args(["info", "-configdir"]));
        // `openssl ca` names the config that it reads, and then fails.
        let mut run = sandbox.powm(&["run", "--strict", "--"]);
        let error = fails(run.arg(host.program()).args(["ca", "-verbose", "-name", "none"]), 1, "none");
        let made = error.lines().find_map(|line| line.strip_prefix("Using configuration from ")).unwrap();
        let text = std::fs::read_to_string(made).unwrap();
        assert!(text.contains(&format!("\n.include = \"{}/openssl.cnf\"\n", own.trim())), "{text}");
    }
}

#[test]
fn the_program_takes_the_commands_place() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.powm(&[
        "run",
        "--strict",
        "--",
        "sh",
        "-c",
        r#"echo $$ "$@"; exit 7"#,
        "sh",
        "--config",
        "$x",
    ]);
    let child = run.stdout(Stdio::piped()).spawn().unwrap();
    let expected = format!("{} --config $x\n", child.id());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(7), expected.into_bytes()));
}

/// The second start trusts the checks of the first, but only for the very same config.
#[test]
fn a_change_to_an_included_file_is_checked_again() {
    let sandbox = Sandbox::new();
    sandbox.write("base.cnf", &format!(".include {}\n", sandbox.path("part.cnf").display()));
    let run = || sandbox.powm(&["run", "--strict", "--config", "base.cnf", "--", "openssl"]);
    for init in [String::new(), providers(&["default"]), String::new()] {
        sandbox.write("part.cnf", &config(&init));
        (0..2).for_each(|_| _ = sandbox.signs(run().args(SIGN)));
    }
    sandbox.write("part.cnf", &config(&providers(&["base"])));
    fails(run().arg("version"), 1, "leaves out the default provider");
}

#[test]
fn it_can_run_inside_itself() {
    let sandbox = Sandbox::new();
    sandbox
        .signs(sandbox.powm(&["run", "--strict", "--", POWM, "run", "--strict", "--", "openssl"]).args(SIGN));
}

#[test]
fn the_example_config_works_alone_and_its_kernel_is_kept() {
    let sandbox = Sandbox::new();
    let base = sandbox.write("powm.cnf", &EXAMPLE.replace("# kernel = auto", "kernel = portable"));

    for host in installations() {
        let mut alone = sandbox.command(host.program());
        alone.env("OPENSSL_MODULES", sandbox.path(""));
        let mut run = sandbox.powm(&["run", "--strict", "--"]);
        run.arg(host.program());
        for mut command in [alone, run] {
            sandbox.signs(command.args(SIGN).env("OPENSSL_CONF", &base).env_remove("POWM_KERNEL"));
        }
    }
}

#[test]
fn an_idle_provider_is_a_warning_and_the_program_still_works() {
    let sandbox = Sandbox::new();
    let stock = quietly(sandbox.command("openssl").args(SIGN));
    sandbox.write("base.cnf", &config(""));
    for (kernel, reason) in
        [("off", "inert: the kernel is set to off"), ("nonsense", "inert: the kernel must be")]
    {
        fails(sandbox.powm(&["run", "--strict", "--", "openssl"]).env("POWM_KERNEL", kernel), 1, reason);
        let mut run = sandbox.powm(&["run", "--config", "base.cnf", "--", "openssl"]);
        let (printed, work) = sandbox.run(run.args(SIGN).env("POWM_KERNEL", kernel));
        work.assert_idle(kernel);
        assert_eq!(printed.stdout, stock);
        let warning = printed.stderr;
        assert!(warning.starts_with("powm: warning") && warning.contains(reason), "{warning}");
    }
}

#[test]
#[ignore = "needs node"]
fn node_gets_powm_and_not_the_policy_of_other_programs_needs_node() {
    let sandbox = Sandbox::new();
    sandbox.write("base.cnf", &config(&providers(&["default", "legacy"])));
    let script = "crypto.sign('sha256', Buffer.alloc(1), fs.readFileSync('rsa.pem'));
        try { crypto.createHash('md4') } catch { console.log('no legacy') }";
    assert_eq!(
        sandbox.signs(
            &mut sandbox.powm(&["run", "--strict", "--config", "base.cnf", "--", "node", "-e", script])
        ),
        "no legacy\n"
    );
}

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    fails(&mut sandbox.powm(&["run"]), 2, "CMD");
    fails(&mut sandbox.powm(&["run", "openssl"]), 2, "-- <CMD>");
    fails(&mut sandbox.powm(&["run", "--", "no-such-program"]), 1, "cannot run no-such-program");
    fails(&mut sandbox.powm(&["run", "--config", "gone.cnf", "--", "echo"]), 1, "gone.cnf: No such file");
    fails(&mut sandbox.powm(&["run", "--config", ".", "--", "echo"]), 1, "not a regular file");
}
