//! RSA beside the other libraries, all in one process and with one key.

use anyhow::{Error, Result};
use powm_cli::bench::race::{Contestant, race};
use powm_cli::bench::{Arena, Row, report::cpu_name};
use powm_cli::libcrypto::{Context, Libcrypto};

use crate::peers::{self, Task};
use crate::setup::{self, NEWEST, OLDEST, REFERENCE};
use crate::{Options, page};

const ROWS: [&str; 6] =
    ["rsa2048-sign", "rsa3072-sign", "rsa4096-sign", "rsa2048-verify", "rsa3072-verify", "rsa4096-verify"];

pub fn measure(options: &Options) -> Result<String> {
    let open = |version| Libcrypto::open(Some(&setup::libcrypto(version)?));
    // SAFETY: each section has a process of its own, and this one starts no thread.
    let arena = unsafe { Arena::new(open(REFERENCE)?) }?;
    // powm edits the tables of one libcrypto, and none of these is that one.
    let stock = [Context::stock(open(OLDEST)?)?, arena.stock, Context::stock(open(NEWEST)?)?];
    let others = peers::all(&options.peers)?;

    let mut names = vec![format!("powm (`{}`)", arena.kernel)];
    names.extend(stock.iter().map(|context| format!("OpenSSL {}", context.libcrypto.version())));
    names.extend(others.iter().map(|peer| peer.name()));
    let mut lines: Vec<_> = names.into_iter().map(|name| vec![name]).collect();
    for name in ROWS {
        let row: Row = name.parse().map_err(Error::msg)?;
        let task = Task::new(&arena, row)?;
        let mut openssl = arena.contestants(row, &stock)?;
        let mut others: Vec<_> = others.iter().map(|peer| peer.enter(&task)).collect::<Result<_>>()?;
        let mut all: Vec<&mut dyn Contestant> = openssl.iter_mut().map(|each| each as _).collect();
        all.extend(others.iter_mut().map(|each| each as &mut dyn Contestant));
        let results = race(&mut all, options.row_time() * 4)?;
        lines[0].push(format!("{:.1}", results[0].median()));
        for (line, slices) in lines.iter_mut().zip(&results).skip(1) {
            line.push(format!("{:.1} ({:.2}x)", slices.median(), slices.median_ratio(&results[0])));
        }
    }
    let header = ["library".to_owned()].into_iter().chain(ROWS.map(|row| format!("`{row}`"))).collect();
    Ok(format!(
        "{}\n\nMedian microseconds for one operation on one core of {}, and in brackets that time over \
         powm's. powm runs inside OpenSSL {REFERENCE}. Intel's library does not blind. Its 8-way mode needs \
         eight requests at once, and neither pads nor checks its result for faults.",
        page::table(header, lines),
        cpu_name()
    ))
}
