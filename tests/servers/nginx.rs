//! nginx: forked workers that drop privileges, a reload and a binary upgrade.

use std::fs;

use procfs::process::{Process, all_processes};
use rustix::process::{Pid, Signal, kill_process};

use crate::calls::{POWM, inactive, is_root, quietly};
use crate::daemon::{Daemon, wait_for};
use crate::support::Sandbox;

/// Starts nginx through the command `launcher`, which ends in the place for a program.
fn start(sandbox: &Sandbox, launcher: &[&str]) -> Daemon {
    Daemon::start(|port| {
        let text = format!(
            "daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
            env OPENSSL_CONF; env POWM_KERNEL;
            events {{}}
            http {{
                access_log off;
                client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
                uwsgi_temp_path temp; scgi_temp_path temp;
                server {{
                    listen 127.0.0.1:{port} ssl;
                    ssl_protocols TLSv1.2 TLSv1.3; ssl_ciphers HIGH; ssl_dhparam dh.params;
                    ssl_certificate rsa.crt; ssl_certificate_key rsa.pem;
                    return 200 hello;
                }}
            }}"
        );
        let mut nginx = sandbox.server(launcher[0]);
        // An upgrade needs the absolute path.
        nginx.args(&launcher[1..]).arg(which::which("nginx").unwrap()).args(["-e", "stderr", "-p"]);
        nginx.arg(sandbox.path("")).arg("-c").arg(sandbox.write("nginx.conf", &text));
        nginx
    })
}

fn pid_file(sandbox: &Sandbox) -> Option<i32> {
    fs::read_to_string(sandbox.path("nginx.pid")).ok()?.trim().parse().ok()
}

/// Waits until `master` has two workers, neither of them among the `old`.
fn new_workers(master: i32, old: &[i32]) -> Vec<i32> {
    let is_worker = |process: &Process| {
        process.stat().is_ok_and(|stat| stat.ppid == master)
            && process.cmdline().is_ok_and(|words| words.concat().contains("worker"))
    };
    wait_for("the workers", || {
        let workers: Vec<_> =
            all_processes().unwrap().flatten().filter(is_worker).map(|worker| worker.pid).collect();
        (workers.len() == 2 && !workers.iter().any(|pid| old.contains(pid))).then_some(workers)
    })
}

fn signal(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

#[test]
#[ignore = "needs nginx"]
fn powm_signs_through_a_reload_and_a_binary_upgrade_needs_nginx() {
    let sandbox = Sandbox::enabled();
    // nginx refuses an upgrade while its first parent lives.
    let nginx = start(&sandbox, &["sh", "-c", "\"$@\" & wait", "sh"]);
    let master = wait_for("the master", || pid_file(&sandbox));
    let workers = new_workers(master, &[]);
    signal(nginx.pid(), Signal::KILL);
    nginx.fetch(&sandbox, 4, &["--tlsv1.3"]);
    nginx.fetch(&sandbox, 1, &["--tls-max", "1.2"]);
    let counts = sandbox.counts(master);
    assert!(counts["accelerated"]["rsa_private"] == 5 && counts["processes"] == 3, "{counts}");
    assert!(!is_root() || Process::new(workers[0]).unwrap().status().unwrap().euid != 0);
    assert_eq!(sandbox.signatures(workers[0]), 5);

    signal(master, Signal::HUP);
    new_workers(master, &workers);
    nginx.fetch(&sandbox, 2, &[]);
    assert_eq!(sandbox.signatures(master), 7);

    // The old master keeps a module that is no longer on disk, and the new one loads its successor.
    fs::remove_file(sandbox.path("modules/powm.so")).unwrap();
    quietly(&mut sandbox.enable("enabled.cnf"));
    signal(master, Signal::USR2);
    let successor = wait_for("the new master", || pid_file(&sandbox).filter(|&pid| pid != master));
    new_workers(successor, &[]);
    let old = new_workers(master, &[]);
    for worker in old {
        signal(worker, Signal::STOP);
        let is_stopped = || Process::new(worker).unwrap().stat().unwrap().state == 'T';
        wait_for("an old worker to stop", || is_stopped().then_some(()));
    }
    nginx.fetch(&sandbox, 3, &[]);
    assert_eq!([successor, master].map(|pid| sandbox.signatures(pid)), [3, 10]);
}

#[test]
#[ignore = "needs nginx and dhe"]
fn a_dhparam_files_group_is_served_needs_nginx_and_dhe() {
    let sandbox = Sandbox::enabled();
    let nginx = start(&sandbox, &["env"]);
    nginx.fetch(&sandbox, 1, &["--tls-max", "1.2", "--ciphers", "DHE-RSA-AES128-GCM-SHA256"]);
    let counts = sandbox.counts(nginx.pid());
    assert_eq!(["rsa_private", "dh_keygen", "dh_derive"].map(|name| &counts["accelerated"][name]), [1; 3]);
}

#[test]
#[ignore = "needs nginx"]
fn powm_run_is_enough_needs_nginx() {
    let sandbox = Sandbox::enabled();
    let nginx = start(&sandbox, &[POWM, "run", "--strict", "--config", "stock.cnf", "--"]);
    nginx.fetch(&sandbox, 2, &[]);
    assert_eq!(sandbox.signatures(nginx.pid()), 2);
}

#[test]
#[ignore = "needs nginx"]
fn without_the_module_it_serves_on_stock_needs_nginx() {
    let sandbox = Sandbox::enabled();
    for launcher in ["rm modules/powm.so; exec \"$@\"", ": > modules/powm.so; exec \"$@\""] {
        let nginx = start(&sandbox, &["sh", "-c", launcher, "sh"]);
        nginx.fetch(&sandbox, 2, &[]);
        inactive(&mut sandbox.status_of(nginx.pid()), "has not loaded the module");
    }
}

#[test]
#[ignore = "needs nginx and dhe"]
fn stock_nginx_serves_with_a_key_and_a_group_from_powm_needs_nginx_and_dhe() {
    let sandbox = Sandbox::new();
    for call in ["genrsa --out rsa.pem", "dhparam 2048 --out dh.params"] {
        quietly(sandbox.powm(&[]).args(call.split(' ')).env_remove("POWM_KERNEL"));
    }
    let request = "req -x509 -key rsa.pem -subj /CN=localhost -out rsa.crt";
    quietly(sandbox.stock("openssl").args(request.split(' ')));
    let nginx = start(&sandbox, &["env", "OPENSSL_CONF=stock.cnf"]);
    nginx.fetch(&sandbox, 1, &["--tlsv1.3"]);
    nginx.fetch(&sandbox, 1, &["--tls-max", "1.2", "--ciphers", "DHE-RSA-AES128-GCM-SHA256"]);
}
