//! The files that `powm run` leaves, and who can read and change them.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::calls::{NOBODY, SIGN, fails, home, is_root, mode, quietly, set_mode};
use crate::support::Sandbox;

const CACHE: &str = "a b $c #d \"e\"";

/// Runs a shell line as that user, with a strict umask.
fn shell(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.command("sh");
    command.args(["-c", &format!("umask 077; {line}")]).env("XDG_CACHE_HOME", sandbox.path(CACHE));
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// The config and the module that the command `run` leaves.
fn files(mut run: Command) -> [PathBuf; 2] {
    let config = PathBuf::from(quietly(&mut run).trim_end());
    let text = fs::read_to_string(&config).unwrap();
    let included = text.lines().find_map(|line| line.split_once("::.include = ")).unwrap().1;
    let directory: PathBuf = serde_json::from_str(included.rsplit_once('$').unwrap().0).unwrap();
    [config, directory.join("powm.so")]
}

const RUN: &str = "./powm run --strict -- printenv OPENSSL_CONF";

#[test]
fn a_users_files_are_in_their_cache_and_readable_whatever_the_umask() {
    let sandbox = home();
    let cache = sandbox.path("").canonicalize().unwrap().join(CACHE).join("powm");
    for file in files(shell(&sandbox, RUN)) {
        assert!(file.starts_with(&cache), "{file:?}");
        assert_eq!([mode(&file), mode(file.parent().unwrap()), mode(&cache)], [0o644, 0o755, 0o755]);
    }
    sandbox.signs(&mut shell(&sandbox, &format!("./powm run --strict -- openssl {}", SIGN.join(" "))));
}

#[test]
#[ignore = "needs root"]
fn roots_files_serve_a_program_that_has_dropped_its_privileges_needs_root() {
    assert!(is_root());
    let sandbox = home();
    let [config, module] = files(sandbox.powm(&["run", "--strict", "--", "printenv", "OPENSSL_CONF"]));
    assert!(config.starts_with("/var/cache/powm") && module.starts_with("/var/cache/powm"));
    sandbox.signs(shell(&sandbox, &format!("openssl {}", SIGN.join(" "))).env("OPENSSL_CONF", config));
}

#[test]
fn a_damaged_module_is_replaced_and_a_sound_one_left_alone() {
    let sandbox = home();
    let [_, module] = files(shell(&sandbox, RUN));
    let damages: [fn(&Path); 2] =
        [|file| fs::write(file, "cut short").unwrap(), |file| set_mode(file, 0o666)];
    for damage in damages {
        damage(&module);
        let held = fs::File::open(&module).unwrap();
        quietly(&mut shell(&sandbox, RUN));
        assert_eq!(held.metadata().unwrap().nlink(), 0, "it was written in place");
        assert!(
            fs::read(&module).unwrap() == fs::read(env!("POWM_MODULE")).unwrap() && mode(&module) == 0o644
        );
    }
    let held = fs::File::open(&module).unwrap();
    quietly(&mut shell(&sandbox, RUN));
    assert_eq!(held.metadata().unwrap().nlink(), 1);
}

#[test]
fn a_cache_that_others_could_change_is_refused() {
    let sandbox = home();
    quietly(&mut shell(&sandbox, RUN));
    let (parent, cache) = (sandbox.path(CACHE), sandbox.path(CACHE).join("powm"));
    for (directory, open) in [(&parent, 0o777), (&cache, 0o775), (&cache, 0o1777)] {
        set_mode(directory, open);
        fails(&mut shell(&sandbox, RUN), 1, "other users can write to");
        set_mode(directory, 0o755);
    }
}

#[test]
#[ignore = "needs root"]
fn a_cache_of_another_users_is_refused_needs_root() {
    let sandbox = home();
    quietly(&mut shell(&sandbox, RUN));
    chown(sandbox.path(CACHE), Some(NOBODY - 1), None).unwrap();
    fails(&mut shell(&sandbox, RUN), 1, "belongs to another user");
}

#[test]
fn a_user_with_no_home_gets_a_folder_that_no_one_else_can_change() {
    let sandbox = home();
    let temporary = sandbox.path("tmp");
    fs::create_dir(&temporary).unwrap();
    set_mode(&temporary, 0o1777);
    let homeless = |line: &str| {
        let mut command = shell(&sandbox, line);
        command.env_remove("XDG_CACHE_HOME").env("HOME", "/dev/null/none").env("TMPDIR", &temporary);
        command
    };
    let folder_of = |[config, _]: [PathBuf; 2]| config.ancestors().nth(2).unwrap().to_owned();
    let usual = folder_of(files(homeless(RUN)));
    assert!(usual.parent().unwrap() == temporary.canonicalize().unwrap() && mode(&usual) == 0o755);
    sandbox.signs(&mut homeless(&format!("./powm run --strict -- openssl {}", SIGN.join(" "))));

    // As if another user had been first to take the name.
    set_mode(&usual, 0o777);
    let other = folder_of(files(homeless(RUN)));
    assert!(other != usual && mode(&other) & 0o022 == 0);
}

#[test]
fn a_private_base_stays_private() {
    let sandbox = home();
    for (mark, expected) in [("", 0o644), ("\u{feff}", 0o600)] {
        let line = format!("echo '{mark}pin = s3cret' > base.cnf; OPENSSL_CONF=base.cnf {RUN}");
        let [config, _] = files(shell(&sandbox, &line));
        assert_eq!(mode(&config), expected);
        assert_eq!(fs::read_to_string(config).unwrap().contains("s3cret"), expected == 0o600);
    }
}
