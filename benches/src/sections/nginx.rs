//! nginx's full handshakes per second of its own CPU time, with powm and without.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use powm_cli::bench::race::{Contestant, race};
use powm_cli::bench::report::cpu_name;
use powm_cli::libcrypto::{Connection, Context, Endpoint, Libcrypto};
use powm_counts::Operation;

use crate::setup::{self, Cpu, OLDEST, REFERENCE};
use crate::site::Site;
use crate::{Options, page};

const SIZES: [u32; 3] = [2048, 3072, 4096];
/// The connections in one turn.
const TURN: u32 = 32;

struct Nginx<'a> {
    site: &'a Site,
    client: &'a Endpoint,
    process: Child,
    address: SocketAddr,
    with_powm: bool,
    at_once: u32,
    handshakes: u64,
}

impl<'a> Nginx<'a> {
    fn start(
        site: &'a Site,
        with_powm: bool,
        (cpu, at_once): (Cpu, u32),
        keys: &Site,
        bits: u32,
        client: &'a Endpoint,
    ) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let [key, certificate] = ["key", "crt"].map(|kind| keys.path(&format!("{bits}.{kind}")));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{}}
            http {{
                access_log off;
                client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
                uwsgi_temp_path temp; scgi_temp_path temp;
                server {{
                    listen {address} ssl; ssl_protocols TLSv1.3; ssl_ecdh_curve X25519;
                    ssl_certificate {certificate:?}; ssl_certificate_key {key:?};
                    return 204;
                }}
            }}"
        );
        fs::write(site.path("nginx.conf"), config)?;
        let mut command = site.command("nginx");
        command
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(site.path(""))
            .env("POWM_COUNTS", "counts");
        command.envs(cpu.variables());
        let process = command.spawn().context("cannot start nginx")?;
        let mut nginx = Self { site, client, process, address, with_powm, at_once, handshakes: 0 };
        while TcpStream::connect(address).is_err() {
            ensure!(nginx.process.try_wait()?.is_none(), "nginx did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(nginx)
    }

    /// User and system time. The kernel brings it up to date when the process goes to sleep.
    fn cpu_time(&self) -> Result<Duration> {
        let read = |name| fs::read_to_string(format!("/proc/{}/{name}", self.process.id()));
        while read("stat")?.contains(") R ") {
            std::thread::yield_now();
        }
        Ok(Duration::from_nanos(read("schedstat")?.split(' ').next().unwrap_or_default().parse()?))
    }
}

impl Contestant for Nginx<'_> {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let start = self.cpu_time()?;
        for _ in 0..TURN / self.at_once {
            let open = |_| {
                let mut connection = self.client.connection(TcpStream::connect(self.address)?)?;
                connection.handshake().map(|_| connection)
            };
            let mut connections: Vec<_> = (0..self.at_once).map(open).collect::<Result<_>>()?;
            connections.iter_mut().try_for_each(|connection| connection.send(b"GET / HTTP/1.0\r\n\r\n"))?;
            connections.into_iter().try_for_each(Connection::drain)?;
        }
        self.handshakes += u64::from(TURN);
        Ok((self.cpu_time()? - start) * calls / TURN)
    }

    fn check(&mut self) -> Result<()> {
        let signed = self.site.counts().map(|counts| counts.accelerated(Operation::RsaPrivate));
        ensure!(
            signed == self.with_powm.then_some(self.handshakes),
            "powm signed {signed:?} of {}",
            self.handshakes
        );
        Ok(())
    }
}

impl Drop for Nginx<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn measure(options: &Options) -> Result<String> {
    let client = Endpoint::client(Context::stock(Libcrypto::open(Some(&setup::libcrypto(REFERENCE)?))?)?)?;
    let keys = Site::new(REFERENCE, false)?;
    for bits in SIZES {
        keys.openssl(&format!(
            "req -x509 -newkey rsa:{bits} -noenc -subj /CN=localhost -keyout {bits}.key -out {bits}.crt"
        ))?;
    }
    let mut header = vec!["certificate".to_owned()];
    let mut lines = SIZES.map(|bits| vec![format!("RSA-{bits}")]);
    let columns = [
        (Cpu::Ifma, REFERENCE, TURN),
        (Cpu::Avx2, REFERENCE, TURN),
        (Cpu::Ifma, OLDEST, TURN),
        (Cpu::Ifma, REFERENCE, 1),
    ];
    let mut columns = columns.map(|(cpu, version, at_once)| (cpu.or_avx2(), version, at_once)).to_vec();
    columns.dedup();
    for (cpu, version, at_once) in columns.into_iter().filter(|(cpu, ..)| cpu.is_present()) {
        let note = if at_once == 1 { ", one at a time" } else { "" };
        header.push(format!("{}, OpenSSL {}{note}", cpu.label(), Site::new(version, false)?.version()?));
        for (bits, line) in SIZES.into_iter().zip(&mut lines) {
            let sites = (Site::new(version, false)?, Site::new(version, true)?);
            let mut stock = Nginx::start(&sites.0, false, (cpu, at_once), &keys, bits, &client)?;
            let mut powm = Nginx::start(&sites.1, true, (cpu, at_once), &keys, bits, &client)?;
            let results = race(&mut [&mut stock, &mut powm], options.row_time() * 5)?;
            line.push(format!(
                "{:.0} × {:.2}",
                1e6 / results[0].median(),
                results[0].median_ratio(&results[1])
            ));
        }
    }
    let banner = String::from_utf8(keys.command("nginx").arg("-v").output()?.stderr)?;
    Ok(format!(
        "{}\n\nStock's handshakes a second, times powm's gain, on {} with {}.",
        page::table(header, lines),
        cpu_name(),
        banner.trim().trim_start_matches("nginx version: "),
    ))
}
