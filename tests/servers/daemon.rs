//! A server with workers, all of which end with the test.

use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{ffi::OsStr, fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::calls::{quietly, status};
use crate::support::{Sandbox, fastest_kernel};

impl Sandbox {
    /// Has `enabled.cnf`, which loads `modules/powm.so`.
    pub fn enabled() -> Self {
        let sandbox = Self::new();
        sandbox.write("enabled.cnf", "");
        quietly(&mut sandbox.enable("enabled.cnf"));
        sandbox
    }

    pub fn client(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        command.env("OPENSSL_CONF", self.path("enabled.cnf")).env("POWM_KERNEL", fastest_kernel());
        command
    }

    /// Keeps its counters in memory, as in production.
    pub fn server(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.client(program);
        command.env_remove("POWM_COUNTS");
        command
    }

    pub fn status_of(&self, pid: i32) -> Command {
        self.powm(&["status", "--pid", &pid.to_string()])
    }

    /// The status of a server in which powm must be active, and must have left no signature to stock.
    #[track_caller]
    pub fn counts(&self, pid: i32) -> Value {
        let status = status(&mut self.status_of(pid));
        assert!(status["kernel"] == fastest_kernel() && status["fallback"]["rsa_private"] == 0, "{status}");
        status
    }

    #[track_caller]
    pub fn signatures(&self, pid: i32) -> u64 {
        self.counts(pid)["accelerated"]["rsa_private"].as_u64().unwrap()
    }
}

/// Makes a curl command fetch the page at `port`, with a check of the certificate.
pub fn curl(mut curl: Command, port: u16) -> Command {
    curl.args([
        "--disable",
        "--silent",
        "--show-error",
        "--max-time",
        "60",
        "--noproxy",
        "*",
        "--cacert",
        "rsa.crt",
    ]);
    curl.arg("--resolve")
        .arg(format!("localhost:{port}:127.0.0.1"))
        .arg(format!("https://localhost:{port}/"));
    curl
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A port that no socket has, below those that the kernel hands out.
///
/// A listener of our own cannot find one: another test's child may inherit it until its `exec`, and
/// would then pass for the server.
fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let tables =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let next = || 20_000 + ((64 * std::process::id() + TRIED.fetch_add(1, Relaxed)) % 12_000) as u16;
    let is_free = |port: &u16| tables.iter().all(|table| !table.contains(&format!(":{port:04X} ")));
    std::iter::repeat_with(next).take(12_000).find(is_free).expect("some port is free")
}

pub struct Daemon {
    process: Child,
    pub port: u16,
}

impl Daemon {
    pub fn spawn(command: &mut Command, port: u16) -> Self {
        Self { process: command.stdin(Stdio::null()).process_group(0).spawn().unwrap(), port }
    }

    /// Starts the command that `prepare` makes for a free port on loopback.
    pub fn start(prepare: impl FnOnce(u16) -> Command) -> Self {
        let port = free_port();
        let mut daemon = Self::spawn(&mut prepare(port), port);
        wait_for("the server to listen", || {
            assert_eq!(daemon.process.try_wait().unwrap(), None, "the server ended");
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()
        });
        daemon
    }

    pub fn pid(&self) -> i32 {
        self.process.id().try_into().unwrap()
    }

    /// Fetches the page `count` times with stock curl, each time with a full handshake.
    pub fn fetch(&self, sandbox: &Sandbox, count: usize, options: &[&str]) {
        for _ in 0..count {
            assert_eq!(quietly(curl(sandbox.stock("curl"), self.port).args(options)), "hello");
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Both fail only if the processes are already gone.
        _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        _ = self.process.wait();
    }
}
