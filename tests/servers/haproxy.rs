//! HAProxy: one process whose threads share a key.

use std::{fs, thread};

use crate::calls::quietly;
use crate::daemon::Daemon;
use crate::support::{Sandbox, fastest_kernel};

#[test]
#[ignore = "needs haproxy"]
fn every_threads_signatures_are_counted_needs_haproxy() {
    let sandbox = Sandbox::enabled();
    fs::copy(sandbox.path("rsa.pem"), sandbox.path("rsa.crt.key")).unwrap();
    let haproxy = Daemon::start(|port| {
        let text = format!(
            "global
                nbthread 4
                maxconn 100
                quiet
            frontend web
                mode http
                timeout client 60s
                bind 127.0.0.1:{port} ssl crt rsa.crt
                http-request return status 200 content-type text/plain string hello\n"
        );
        let mut haproxy = sandbox.server("haproxy");
        haproxy.args(["-db", "-f"]).arg(sandbox.write("haproxy.cfg", &text));
        haproxy
    });
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| haproxy.fetch(&sandbox, 3, &[]))));
    assert_eq!(sandbox.signatures(haproxy.pid()), 24);

    let table = quietly(&mut sandbox.status_of(haproxy.pid()));
    assert!(table.lines().any(|line| line.split_whitespace().eq(["rsa_private", "24", "0"])), "{table}");
    let metrics = quietly(sandbox.status_of(haproxy.pid()).arg("--prometheus"));
    for line in [
        &format!("powm_active{{kernel=\"{}\"}} 1", fastest_kernel()),
        "# TYPE powm_accelerated_total counter",
        "powm_accelerated_total{operation=\"rsa_private\"} 24",
        "powm_fallback_total{operation=\"rsa_private\",reason=\"fault\"} 0",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line}: {metrics}");
    }
}
