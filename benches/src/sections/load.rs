//! What the module costs those who gain nothing from it.

use std::time::Duration;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;
use powm_cli::bench::race::{Contestant, race};
use powm_cli::bench::report::cpu_name;
use powm_cli::libcrypto::{Context, KeyContext, Libcrypto};

use crate::setup::{self, NEWEST, OLDEST, REFERENCE};
use crate::site::Site;
use crate::{Options, page};

const DIGEST: [u8; 32] = [7; 32];

/// This thread's and that of its finished children, user and system.
fn cpu_time() -> Result<Duration> {
    let children = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let micros = (children.user_time() + children.system_time()).num_microseconds();
    Ok(Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now()?) + Duration::from_micros(micros.try_into()?))
}

/// A call that fails by itself if anything is wrong.
struct Call<'a>(Box<dyn FnMut() -> Result<()> + 'a>);

impl Contestant for Call<'_> {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let start = cpu_time()?;
        (0..calls).try_for_each(|_| self.0())?;
        Ok(cpu_time()? - start)
    }

    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Each call fetches its algorithm afresh, as a handshake does: that is where a provider could cost.
fn curve_work(context: Context) -> Result<[(&'static str, Call<'static>); 3]> {
    let generate = move |algorithm, group| KeyContext::generator(context, algorithm, group)?.generate();
    let (signer, verifier) = (generate(c"EC", c"P-256")?, generate(c"EC", c"P-256")?);
    let signature = verifier.signer()?.sign(&DIGEST)?.to_vec();
    let share = generate(c"X25519", c"x25519")?.share()?;
    let exchange = move || generate(c"X25519", c"x25519")?.deriver(&share)?.derive().map(drop);
    Ok([
        ("ECDSA P-256 sign", Call(Box::new(move || signer.signer()?.sign(&DIGEST).map(drop)))),
        ("ECDSA P-256 verify", Call(Box::new(move || verifier.verifier()?.verify(&signature, &DIGEST)))),
        ("X25519 exchange", Call(Box::new(exchange))),
    ])
}

/// Stock's microseconds, and what powm adds: the median over the rounds.
fn cell(mut stock: Call, mut powm: Call, time: Duration) -> Result<String> {
    let results = race(&mut [&mut stock, &mut powm], time)?;
    let (base, growth) = (results[0].median(), results[1].median_ratio(&results[0]) - 1.0);
    Ok(format!("{base:.1} {:+.1} ({:+.1}%)", base * growth, 100.0 * growth))
}

pub fn measure(options: &Options) -> Result<String> {
    let mut header = vec!["work".to_owned()];
    let mut lines = vec![vec!["a whole `openssl dgst` process".to_owned()]];
    for version in [OLDEST, REFERENCE, NEWEST] {
        let sites = [Site::new(version, false)?, Site::new(version, true)?];
        header.push(format!("OpenSSL {}", sites[0].version()?));
        ensure!(
            sites[1].openssl("list -providers -verbose")?.contains("build info: kernel"),
            "powm is not active"
        );
        let [stock, powm] =
            sites.each_ref().map(|site| Call(Box::new(|| site.openssl("dgst /dev/null").map(drop))));
        lines[0].push(cell(stock, powm, options.row_time() * 4)?);

        // Each site has its own copy of the module, as one copy serves one libcrypto.
        let libcrypto = Libcrypto::open(Some(&setup::libcrypto(version)?))?;
        let stock = Context::stock(libcrypto.pristine_copy(&sites[0].path(""))?)?;
        let powm = Context::stock(libcrypto)?;
        powm.load_powm(&sites[1].path(""))?;
        for (index, ((name, stock), (_, powm))) in
            (1..).zip(curve_work(stock)?.into_iter().zip(curve_work(powm)?))
        {
            if lines.len() == index {
                lines.push(vec![name.to_owned()]);
            }
            lines[index].push(cell(stock, powm, options.row_time() * 2)?);
        }
    }
    Ok(format!(
        "{}\n\nStock's median microseconds of CPU time, and what powm adds, in interleaved turns on {}. The process \
         hashes an empty file, under an empty config or `conf/powm.cnf`. Each curve operation sets up a new \
         `EVP_PKEY_CTX`.",
        page::table(header, lines),
        cpu_name()
    ))
}
