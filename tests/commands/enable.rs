//! `powm enable` and `powm disable` on a config file. `system.rs` has the system's own and services.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::calls::{NOBODY, POWM, SIGN, fails, home, is_root, mode, quietly, set_mode, status, without_powm};
use crate::configs::{POLICY, accepted, config, properties, providers, refused, shipped};
use crate::support::{OpenSsl, Sandbox, installations, succeed, system};

const FILE: &str = "test.cnf";
const MODULE: &str = "modules/powm.so";

fn read(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path(FILE)).unwrap()
}

fn disable(sandbox: &Sandbox) -> Command {
    sandbox.powm(&["disable", "--config", FILE])
}

fn openssl(sandbox: &Sandbox, host: &OpenSsl, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(host.program());
    command.args(arguments).env("OPENSSL_CONF", sandbox.path(FILE));
    command
}

#[test]
fn powm_is_the_only_change_and_disable_restores_the_bytes() {
    let sandbox = Sandbox::new();
    let configs = accepted(&sandbox);
    for host in installations() {
        let libcrypto = host.libcrypto();
        let ask = |arguments: &[&str]| quietly(&mut openssl(&sandbox, host, arguments));
        for text in configs.iter().chain(&[String::new(), "\u{feff}".into(), shipped(host)]) {
            sandbox.write(FILE, text);
            let [ciphers, listing, signature] =
                [&["ciphers", "-s"][..], &["list", "-providers"], &SIGN].map(ask);

            quietly(sandbox.enable(FILE).arg("--libcrypto").arg(&libcrypto));
            assert_eq!(ask(&["ciphers", "-s"]), ciphers, "{host}: {text}");
            assert_eq!(without_powm(&ask(&["list", "-providers"])), listing, "{host}: {text}");
            assert_eq!(sandbox.signs(&mut openssl(&sandbox, host, &SIGN)), signature, "{host}: {text}");

            quietly(disable(&sandbox).arg("--libcrypto").arg(&libcrypto));
            assert_eq!(&read(&sandbox), text, "{host}");
        }
    }
}

#[test]
fn a_second_call_writes_nothing() {
    let sandbox = Sandbox::new();
    for text in accepted(&sandbox).iter().chain([&String::new()]) {
        sandbox.write(FILE, text);
        for (mut command, state) in [(sandbox.enable(FILE), "enabled"), (disable(&sandbox), "disabled")] {
            let first = quietly(&mut command);
            assert!(first.contains(&format!("is now {state}")) && first.contains("Restart"), "{first}");
            let held = [FILE, MODULE].map(|name| fs::File::open(sandbox.path(name)).unwrap());
            assert_eq!(quietly(&mut command), format!("powm is already {state} in {FILE}.\n"), "{text}");
            assert!(held.iter().all(|file| file.metadata().unwrap().nlink() == 1));
        }
    }
}

#[test]
fn a_config_that_cannot_take_powm_is_left_alone() {
    let sandbox = Sandbox::new();
    let cut_short = (config("# BEGIN powm\n"), "line 9 has `# BEGIN powm` with no `# END powm`");
    for (text, cause) in refused().iter().chain([&cut_short]) {
        sandbox.write(FILE, text);
        for host in installations() {
            fails(sandbox.enable(FILE).arg("--libcrypto").arg(host.libcrypto()), 1, cause);
        }
        fails(sandbox.enable(FILE).arg("--dry-run"), 1, cause);
        assert!(&read(&sandbox) == text && !sandbox.path("modules").exists());
    }
}

#[test]
fn a_protected_file_is_left_alone() {
    let sandbox = home();
    let file = sandbox.write(FILE, "");
    set_mode(&file, 0o444);
    fails(&mut sandbox.enable(FILE), 1, "read-only");
    set_mode(&file, 0o644);
    fs::hard_link(&file, sandbox.path("other.cnf")).unwrap();
    fails(&mut sandbox.enable(FILE), 1, "hard link");
    fs::remove_file(sandbox.path("other.cnf")).unwrap();
    set_mode(&sandbox.path(""), 0o555);
    for mode in [&[][..], &["--dry-run"]] {
        fails(sandbox.powm_as_user(&["enable", "--config", FILE]).args(mode), 1, "cannot write in");
    }
    set_mode(&sandbox.path(""), 0o755);
    assert_eq!(read(&sandbox), "");
}

#[test]
#[ignore = "needs root"]
fn another_users_file_is_left_alone_needs_root() {
    let sandbox = home();
    sandbox.write(FILE, "");
    for mode in [&[][..], &["--dry-run"]] {
        fails(sandbox.powm_as_user(&["enable", "--config", FILE]).args(mode), 1, "cannot keep its owner");
    }
}

#[test]
#[ignore = "needs root and xattr"]
fn owner_mode_attributes_and_links_stay_needs_root_and_xattr() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("real.cnf", &config(""));
    symlink("real.cnf", sandbox.path(FILE)).unwrap();
    chown(&file, Some(NOBODY), Some(NOBODY - 1)).unwrap();
    set_mode(&file, 0o640);
    xattr::set(&file, "user.note", b"kept").unwrap();
    let facts = || {
        let metadata = file.metadata().unwrap();
        (metadata.uid(), metadata.gid(), mode(&file), xattr::get(&file, "user.note").ok())
    };
    let before = facts();
    for mut command in [sandbox.enable(FILE), disable(&sandbox)] {
        let held = fs::File::open(&file).unwrap();
        quietly(&mut command);
        assert_eq!(held.metadata().unwrap().nlink(), 0, "it was written in place");
        assert!(facts() == before && sandbox.path(FILE).is_symlink());
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let original = config("");
    let changed = |diff: &str, sign: char| -> String {
        diff.split_inclusive('\n').skip(2).filter_map(|line| line.strip_prefix(sign)).collect()
    };
    sandbox.write(FILE, &original);
    let diff = succeed(sandbox.enable(FILE).arg("--dry-run")).stdout;
    assert!(read(&sandbox) == original && !sandbox.path("modules").exists());

    quietly(&mut sandbox.enable(FILE));
    let enabled = read(&sandbox);
    assert_eq!(enabled, original.clone() + &changed(&diff, '+'));
    let diff = quietly(disable(&sandbox).arg("--dry-run"));
    assert!(read(&sandbox) == enabled && enabled == original + &changed(&diff, '-'));
}

#[test]
fn the_owners_edits_outlive_enable_and_disable() {
    let sandbox = Sandbox::new();
    let (original, above, below) = (config(""), "# a note\n", "powm_provider::kernel = portable\n");
    sandbox.write(FILE, &original);
    quietly(&mut sandbox.enable(FILE));
    sandbox.write(FILE, &format!("{above}{}{below}", read(&sandbox)));
    assert!(quietly(&mut sandbox.enable(FILE)).contains("already"));
    sandbox.signs(openssl(&sandbox, system(), &SIGN).env_remove("POWM_KERNEL"));

    let query = properties("?fips=no");
    sandbox.write(FILE, &(read(&sandbox) + &query));
    sandbox.signs(&mut openssl(&sandbox, system(), &SIGN));
    quietly(&mut sandbox.enable(FILE));
    sandbox.signs(&mut openssl(&sandbox, system(), &SIGN));

    quietly(&mut disable(&sandbox));
    assert_eq!(read(&sandbox), format!("{above}{original}{below}{query}"));
}

#[test]
fn an_init_section_that_the_owner_names_later_is_used() {
    let sandbox = Sandbox::new();
    let status = || succeed(&mut sandbox.powm(&["status", "--config", FILE])).stderr;
    let ciphers = || quietly(&mut openssl(&sandbox, system(), &["ciphers", "-s"]));
    sandbox.write(FILE, "# The owner's first line\n");
    quietly(&mut sandbox.enable(FILE));
    let enabled = read(&sandbox);
    sandbox.write(FILE, &enabled.replace("# The owner's", &(config("") + "#")));
    assert!(ciphers().starts_with(POLICY));
    quietly(&mut sandbox.enable(FILE));
    assert!(ciphers().starts_with(POLICY) && status().is_empty());

    // No line can yield to one above it, so the block asks to stay at the top.
    assert!(enabled.lines().nth(2).unwrap().contains("Keep it at the top"));
    sandbox.write(FILE, &(config("") + &enabled));
    assert!(status().contains("hides the config's own openssl_conf"));
    quietly(&mut sandbox.enable(FILE));
    assert!(ciphers().starts_with(POLICY) && status().is_empty());
}

#[test]
#[ignore = "needs node"]
fn a_section_for_node_that_the_owner_names_later_is_used_needs_node() {
    let sandbox = Sandbox::new();
    let (key, section) = ("nodejs_conf = node\n", format!("[node]\n{}", providers(&["default", "legacy"])));
    let node = |config: &str| {
        let script =
            "crypto.createHash('md4'); crypto.sign('sha256', Buffer.alloc(1), fs.readFileSync('rsa.pem'))";
        let mut node = sandbox.command("node");
        node.args(["-e", script]).env("OPENSSL_CONF", config);
        node
    };
    sandbox.write(FILE, &config(""));
    let wrapper =
        quietly(&mut sandbox.powm(&["run", "--strict", "--config", FILE, "--", "printenv", "OPENSSL_CONF"]));
    sandbox.write(FILE, &format!("{key}{}{section}", config("")));
    quietly(&mut node(wrapper.trim()));

    sandbox.write(FILE, &config(""));
    quietly(&mut sandbox.enable(FILE));
    sandbox.write(FILE, &format!("{key}{}{section}", read(&sandbox)));
    quietly(&mut node(FILE));
    quietly(&mut sandbox.enable(FILE));
    sandbox.signs(&mut node(FILE));
}

#[test]
fn lines_below_the_block_keep_their_section_and_their_pragma() {
    let sandbox = Sandbox::new();
    set_mode(&sandbox.path(""), 0o755);
    for (pragma, value) in [("", "$suite"), (".pragma dollarid:on\n", "${suite}\npolicy$::unused = $none")] {
        for directory in ["plain", "with a space"] {
            let text = config("[policy]\n").replace("Ciphersuites", "default::suite");
            sandbox.write(FILE, &format!("{pragma}{text}"));
            quietly(&mut sandbox.powm(&["enable", "--config", FILE, "--module-dir", directory]));
            sandbox.write(FILE, &format!("{}Ciphersuites = {value}\n", read(&sandbox)));
            for host in installations() {
                assert!(
                    quietly(&mut openssl(&sandbox, host, &["ciphers", "-s"])).starts_with(POLICY),
                    "{host}"
                );
            }
        }
    }
}

#[test]
fn json_says_whether_anything_changed() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(FILE, &config("")).canonicalize().unwrap();
    for command in [Sandbox::enable, |sandbox: &Sandbox, _: &str| disable(sandbox)] {
        for (options, changed) in
            [(&["--dry-run"][..], true), (&[], true), (&["--dry-run"], false), (&[], false)]
        {
            let printed = succeed(command(&sandbox, FILE).arg("--json").args(options)).stdout;
            let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
            assert_eq!(report["changed"], changed, "{report}");
            assert_eq!(
                report["files"].as_array().unwrap().contains(&file.to_str().into()),
                changed,
                "{report}"
            );
        }
    }
}

#[test]
fn disable_never_breaks_a_config_and_works_on_a_broken_one() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "");
    quietly(&mut sandbox.enable(FILE));
    let enabled = read(&sandbox);
    sandbox.write(FILE, &format!("{enabled}copy = $powm_provider::module\n"));
    for temporary in [".", "missing"] {
        fails(disable(&sandbox).env("TMPDIR", temporary), 1, "other lines depend on the block");
    }
    sandbox.write(FILE, &format!("no equals sign\n{enabled}"));
    quietly(&mut disable(&sandbox));
    assert_eq!(read(&sandbox), "no equals sign\n");

    let warning = succeed(&mut sandbox.powm(&["disable", "--config", "powm.cnf"])).stderr;
    assert!(warning.contains("still load powm"), "{warning}");
}

#[test]
fn the_module_directory_can_have_any_name() {
    let sandbox = Sandbox::new();
    set_mode(&sandbox.path(""), 0o755);
    for pragma in ["", ".pragma dollarid:on\n"] {
        sandbox.write(FILE, pragma);
        for name in ["a b", "$HOME", "${x} #y", "q\"'\\ é\n# END powm"] {
            quietly(&mut sandbox.powm(&["enable", "--config", FILE, "--module-dir", name]));
            assert!(sandbox.path(name).join("powm.so").exists());
            for host in installations() {
                sandbox.signs(&mut openssl(&sandbox, host, &SIGN));
            }
            fs::remove_dir_all(sandbox.path(name)).unwrap();
        }
        quietly(&mut disable(&sandbox));
        assert_eq!(read(&sandbox), pragma);
    }
}

#[test]
fn a_user_names_no_module_directory_and_is_kept_from_an_open_one() {
    let sandbox = home();
    let file = sandbox.write(FILE, "");
    chown(&file, is_root().then_some(NOBODY), is_root().then_some(NOBODY)).unwrap();
    quietly(sandbox.powm_as_user(&["enable"]).env("OPENSSL_CONF", &file));
    assert_eq!(mode(&sandbox.path("data/powm/powm.so")), 0o644);
    sandbox.signs(&mut openssl(&sandbox, system(), &SIGN));

    let mut enable = sandbox.powm_as_user(&["enable", "--config", FILE, "--module-dir", "data"]);
    set_mode(&sandbox.path("data"), 0o777);
    fails(&mut enable, 1, "other users can write to");
    set_mode(&sandbox.path("data"), 0o700);
    assert!(succeed(&mut enable).stderr.contains("other users cannot read"));
    assert_eq!(mode(&sandbox.path("data")), 0o700);
}

#[test]
fn a_deleted_empty_or_unreadable_module_leaves_stock_and_its_policy_working() {
    let sandbox = Sandbox::new();
    let strict = |init: &str| format!("config_diagnostics = 1\n{}", config(init));
    let damages: [fn(&Path); 6] = [
        |module| fs::remove_dir_all(module.with_file_name("powm-loader")).unwrap(),
        |module| fs::remove_file(module).unwrap(),
        |module| fs::write(module, "").unwrap(),
        |module| set_mode(module, 0o000),
        |module| set_mode(module.parent().unwrap(), 0o000),
        |module| fs::remove_dir_all(module.parent().unwrap()).unwrap(),
    ];
    let [stock_signature, ciphers] = [&SIGN[..], &["ciphers", "-s"]];
    for text in [config(""), strict(""), strict(&providers(&["default", "legacy"]))] {
        for damage in damages {
            sandbox.write(FILE, &text);
            let stock = quietly(&mut openssl(&sandbox, system(), stock_signature));
            quietly(&mut sandbox.enable(FILE));
            damage(&sandbox.path(MODULE));
            for host in installations() {
                // Without its right to read every file, root meets the modes as any owner does.
                let ask = |arguments: &[&str]| {
                    let mut command = sandbox.command("setpriv");
                    command.args(is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
                    command.arg(host.program()).args(arguments).env("OPENSSL_CONF", FILE);
                    let (printed, work) = sandbox.run(&mut command);
                    work.assert_idle(host);
                    assert_eq!(printed.stderr, "", "{host}: {text}");
                    printed.stdout
                };
                assert!(ask(stock_signature) == stock && ask(ciphers).starts_with(POLICY), "{host}: {text}");
            }
            _ = fs::set_permissions(sandbox.path("modules"), fs::Permissions::from_mode(0o755));
        }
    }
}

/// Blocks of formats 1 and 2, as they were written below a config whose init section was `my.init-1`.
const OLD_BLOCKS: [&str; 2] = [include_str!("version-1.block"), include_str!("version-2.block")];

#[test]
fn a_block_of_an_earlier_format_works_and_is_rewritten_or_removed() {
    let sandbox = Sandbox::new();
    let owners = config("");
    let here = |text: &str| {
        text.replace("/usr/lib/x86_64-linux-gnu/ossl-modules", sandbox.path("modules").to_str().unwrap())
    };
    let signs = |host| sandbox.signs(openssl(&sandbox, host, &SIGN).env_remove("POWM_KERNEL"));
    let ask = || sandbox.powm(&["status", "--config", FILE]);
    // An upgrade leaves the old block with the new module and loader.
    sandbox.write(FILE, "");
    quietly(&mut sandbox.enable(FILE));
    sandbox.write("modules/powm-loader/888fbb68e47654b6.cnf", &here(include_str!("version-2.included")));

    for block in OLD_BLOCKS {
        let old = format!("{owners}{}powm_provider::kernel = portable\n", here(block));
        sandbox.write(FILE, &old);
        installations().iter().for_each(|host| _ = signs(host));
        assert!(
            succeed(&mut ask()).stderr.contains("due a rewrite")
                && status(&mut ask())["rewrite_due"].is_string()
        );
        quietly(&mut sandbox.enable(FILE));
        assert!(read(&sandbox).contains("powm_block::") && !read(&sandbox).contains("providers.powm"));
        installations().iter().for_each(|host| _ = signs(host));
        assert!(quietly(&mut ask()).starts_with("powm is active"));

        // A service's config may have either block, and the system's that it includes the other.
        let new = read(&sandbox).replace(&owners, "");
        for blocks in [[&new, &here(block)], [&here(block), &new]] {
            let text = format!("config_diagnostics = 1\n{owners}{}{}", blocks[0], blocks[1]);
            sandbox.write("both.cnf", &text);
            for host in installations() {
                sandbox.signs(openssl(&sandbox, host, &SIGN).env("OPENSSL_CONF", "both.cnf"));
            }
        }

        for text in [read(&sandbox), old] {
            sandbox.write(FILE, &text);
            quietly(&mut disable(&sandbox));
            assert_eq!(read(&sandbox), owners.clone() + "powm_provider::kernel = portable\n");
        }
    }
}

#[test]
fn the_drafts_of_killed_runs_are_removed() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("modules")).unwrap();
    let [abandoned, live] =
        ["a", "b"].map(|name| sandbox.write(&format!("modules/.powm-draft-{name}"), "half"));
    let held = fs::File::open(&live).unwrap();
    held.lock().unwrap();
    sandbox.write(FILE, "");
    quietly(&mut sandbox.enable(FILE));
    assert!(!abandoned.exists() && live.exists());
}

#[test]
fn a_huge_config_is_refused_at_once_and_a_low_memory_limit_is_named() {
    let sandbox = Sandbox::new();
    let limited = |kilobytes: u32, arguments: &str| {
        let mut command = sandbox.command("sh");
        command.args(["-c", &format!("ulimit -v {kilobytes}; exec \"$0\" {arguments}"), POWM]);
        command
    };
    fs::File::create(sandbox.path(FILE)).unwrap().set_len(60 << 20).unwrap();
    for call in
        ["enable --config test.cnf", "disable --config test.cnf", "run --strict --config test.cnf -- true"]
    {
        fails(&mut limited(50_000, call), 1, "larger than 1 MiB");
    }

    sandbox.write(FILE, "");
    let outcome =
        |kilobytes| limited(kilobytes, "enable --dry-run --config test.cnf").output().unwrap().stderr;
    let errors: Vec<_> =
        (4..40).map(|step| String::from_utf8_lossy(&outcome(1000 * step)).into_owned()).collect();
    assert!(errors.iter().any(|error| error.contains("cannot load libcrypto")), "{errors:#?}");
    assert!(errors.iter().all(|error| !error.contains("not installed")), "{errors:#?}");
}

#[test]
fn a_module_cut_short_is_repaired_or_switched_off() {
    let sandbox = Sandbox::new();
    let cut = || fs::File::options().write(true).open(sandbox.path(MODULE)).unwrap().set_len(5000).unwrap();
    sandbox.write(FILE, "");
    quietly(&mut sandbox.enable(FILE));
    cut();
    quietly(sandbox.enable(FILE).env("OPENSSL_CONF", FILE));
    sandbox.signs(&mut openssl(&sandbox, system(), &SIGN));
    cut();
    quietly(disable(&sandbox).env("OPENSSL_CONF", FILE));
    assert_eq!(read(&sandbox), "");
}

#[test]
fn calls_at_the_same_time_leave_one_block() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, &config(""));
    let calls = [(); 4].map(|()| sandbox.enable(FILE).stdout(Stdio::null()).spawn().unwrap());
    assert!(calls.map(|mut call| call.wait().unwrap().success()) == [true; 4]);
    assert_eq!(read(&sandbox).matches("# BEGIN powm").count(), 1);
}

#[test]
fn mistakes_name_their_cause() {
    let sandbox = Sandbox::new();
    fails(&mut sandbox.enable("gone.cnf"), 1, "gone.cnf: No such file");
    fails(&mut sandbox.enable("."), 1, "not a regular file");
    fails(sandbox.powm(&["disable", "--dry-run"]).env("OPENSSL_CONF", ""), 1, "OPENSSL_CONF is empty");
    fails(sandbox.enable(FILE).args(["--service", "nginx"]), 2, "cannot be used with");
    for (unit, cause) in
        [("../x", "only letters"), ("a b", "only letters"), ("ssh.socket", "must be a service")]
    {
        fails(&mut sandbox.powm(&["enable", "--dry-run", "--service", unit]), 2, cause);
    }
}
