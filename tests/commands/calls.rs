//! Calling the command, and what to expect of it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::{ffi::OsStr, path::Path, process::Command};

use serde_json::Value;

use crate::support::{Operation, Printed, Sandbox, succeed};

pub const POWM: &str = env!("CARGO_BIN_EXE_powm");
pub const NOBODY: u32 = 65534;
/// Makes `openssl` sign once.
pub const SIGN: [&str; 6] = ["dgst", "-sha256", "-hex", "-sign", "rsa.pem", "/dev/null"];

impl Sandbox {
    /// With no config named, and the kernel that takes all work on any CPU.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.stock(program);
        command.env_remove("OPENSSL_CONF").env("POWM_KERNEL", "portable");
        command
    }

    pub fn powm(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(POWM);
        command.args(arguments);
        command
    }

    /// Enables powm in `config`, with the module in `modules/`.
    pub fn enable(&self, config: &str) -> Command {
        // In a private directory, the command would warn that other users cannot load the module.
        set_mode(&self.path(""), 0o755);
        self.powm(&["enable", "--module-dir", "modules", "--config", config])
    }

    /// The command of a [`home`], run by its owner.
    pub fn powm_as_user(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.path("powm"));
        command.args(arguments).env("XDG_DATA_HOME", self.path("data"));
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Standard output of a command in which the `portable` kernel must do the signing.
    #[track_caller]
    pub fn signs(&self, command: &mut Command) -> String {
        let (printed, work) = self.run(command);
        work.assert_accelerated(&[Operation::RsaPrivate], format!("{command:?}"));
        assert_eq!(work.kernel().unwrap(), "portable");
        printed.stdout
    }
}

/// Standard output of a command that must succeed without a word on standard error.
#[track_caller]
pub fn quietly(command: &mut Command) -> String {
    let Printed { stdout, stderr } = succeed(command);
    assert_eq!(stderr, "", "{command:?}");
    stdout
}

/// Standard error of a command that must exit with `code`, name `cause` there and print nothing else.
#[track_caller]
pub fn fails(command: &mut Command, code: i32, cause: &str) -> String {
    let output = command.output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr).into_owned();
    let as_expected = output.status.code() == Some(code) && output.stdout.is_empty() && error.contains(cause);
    assert!(as_expected, "{command:?}\nwanted exit {code} and {cause:?}, got {}:\n{error}", output.status);
    error
}

/// What a `powm status` command prints with `--json`. Its exit status must agree.
#[track_caller]
pub fn status(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    let status: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some(i32::from(status["active"] != true)), "{status}");
    status
}

/// The command must report that powm is not active, and name `cause`.
#[track_caller]
pub fn inactive(command: &mut Command, cause: &str) {
    let status = status(command);
    let named = status["reason"].as_str().is_some_and(|reason| reason.contains(cause));
    assert!(named && status["active"] == false && status["kernel"].is_null(), "wanted {cause:?}: {status}");
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// A sandbox that belongs to an ordinary user, with a command that this user can reach.
pub fn home() -> Sandbox {
    let sandbox = Sandbox::new();
    // Another thread's fork would inherit a file that this process had open, and keep it from running.
    quietly(sandbox.command("cp").args([POWM, "powm"]));
    set_mode(&sandbox.path(""), 0o755);
    set_mode(&sandbox.path("powm"), 0o755);
    set_mode(&sandbox.path("rsa.pem"), 0o644);
    chown(sandbox.path(""), is_root().then_some(NOBODY), None).unwrap();
    sandbox
}

/// What `openssl list -providers` printed, less the lines for powm, which must be there.
#[track_caller]
pub fn without_powm(listing: &str) -> String {
    let (before, rest) = listing.split_once("  powm\n").unwrap_or_else(|| panic!("no powm in {listing}"));
    before.to_owned()
        + &rest.split_inclusive('\n').skip_while(|line| line.starts_with("    ")).collect::<String>()
}

/// All that a successful call draws on a terminal. A shell splits the arguments.
#[track_caller]
pub fn on_a_terminal(arguments: &str) -> String {
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", &format!("\"$POWM\" {arguments}"), "/dev/null"]);
    succeed(script.env("POWM", POWM).env("TERM", "xterm").env("SHELL", "/bin/sh")).stdout
}
