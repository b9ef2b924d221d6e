//! `powm bench`: stock beside powm, in two copies of one libcrypto.

mod audit;
mod crew;
mod dh;
mod handshake;
mod keyed;
pub mod keys;
pub mod race;
pub mod report;
mod row;
mod verdict;

use std::cell::RefCell;
use std::io::Write;
use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressFinish};
use tempfile::TempDir;

pub use audit::Audited;
pub use row::{Action, Family, Row};

use crate::libcrypto::{Context, Libcrypto};
use crate::module;
use crew::Crew;
use dh::{Dh, Group};
use handshake::Handshakes;
use keyed::{Case, Keyed};
use keys::Keys;
use race::Contestant;
use report::{Figures, Report};

const ROW_TIME: Duration = Duration::from_millis(900);

const DEFAULT_ROWS: [&str; 18] = [
    "rsa2048-sign",
    "rsa2048-sign-all-cpus",
    "rsa2048-verify",
    "rsa2048-encrypt",
    "rsa2048-decrypt",
    "rsa3072-sign",
    "rsa3072-verify",
    "rsa4096-sign",
    "rsa4096-verify",
    "dsa2048-sign",
    "dsa2048-verify",
    "dsa3072-sign",
    "dsa3072-verify",
    "ffdhe2048-keygen",
    "ffdhe3072-keygen",
    "ffdhe2048-derive",
    "ffdhe4096-derive",
    "ffdhe2048-exchange",
];

const TLS_ROWS: [&str; 4] =
    ["rsa2048-handshake", "rsa2048-handshake-all-cpus", "rsa3072-handshake", "rsa4096-handshake"];

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Measure a server's full TLS handshakes per CPU-second, at the common RSA sizes
    #[arg(long, conflicts_with = "rows")]
    tls: bool,
    /// Measure each row with every CPU doing the same work, as on a server at its peak
    #[arg(long)]
    all_cpus: bool,
    /// The OpenSSL library to measure [default: the system's]
    #[arg(long, value_name = "FILE")]
    libcrypto: Option<PathBuf>,
    /// What to measure [default: the common sizes, for about 20 seconds]
    #[arg(value_name = "ROW", default_values = DEFAULT_ROWS, hide_default_value = true)]
    #[arg(default_values_if("tls", "true", TLS_ROWS))]
    rows: Vec<Row>,
}

/// # Safety
/// As for [`Arena::new`].
pub unsafe fn print(mut options: Options, out: &mut dyn Write) -> Result<()> {
    if options.all_cpus {
        options.rows.iter_mut().for_each(|row| row.all_cpus = true);
        options.rows.dedup();
    }
    let libcrypto = Libcrypto::open(options.libcrypto.as_deref())?;
    // SAFETY: the caller's promise.
    let report = unsafe { Arena::new(libcrypto) }?.report(&options.rows, ROW_TIME)?;
    let text = if options.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
    Ok(writeln!(out, "{text}")?)
}

/// The two contexts, and the keys that both use.
pub struct Arena {
    pub stock: Context,
    powm: Context,
    pub kernel: String,
    pub keys: RefCell<Keys>,
    counts: PathBuf,
    _directory: TempDir,
}

impl Arena {
    /// Loads the module. It reads `POWM_COUNTS` once, so a process can have one arena.
    ///
    /// # Safety
    /// This sets an environment variable, so the process must have no other thread.
    pub unsafe fn new(libcrypto: Libcrypto) -> Result<Self> {
        let directory = tempfile::tempdir().context("cannot make a temporary directory")?;
        let counts = directory.path().join("counts");
        // SAFETY: the caller's promise.
        unsafe { env::set_var("POWM_COUNTS", &counts) };
        fs::write(directory.path().join(module::FILE_NAME), module::BYTES)
            .context("cannot unpack the module")?;
        module::ensure_allows_code(directory.path())
            .context("TMPDIR must name a directory that allows programs")?;
        let stock = Context::stock(libcrypto.pristine_copy(directory.path())?)?;
        let powm = Context::stock(libcrypto)?;
        let kernel = powm.load_powm(directory.path())?;
        Ok(Self { stock, powm, kernel, keys: RefCell::default(), counts, _directory: directory })
    }

    /// Sets `row` up with the same key in powm's context, which comes first, and in each baseline.
    pub fn contestants(&self, row: Row, baselines: &[Context]) -> Result<Vec<Audited<'_>>> {
        let sides = [(self.powm, audit::operations(row))].into_iter();
        let sides = sides.chain(baselines.iter().map(|&context| (context, &[][..])));
        let (enter, threads) = (self.entry(row)?, row.threads()?);
        let audited = |(context, expected)| {
            let contestant: Box<dyn Contestant> = match row.all_cpus {
                true => Box::new(Crew::new((0..threads).map(|_| enter(context)))?),
                false => enter(context)?,
            };
            Ok(Audited { contestant, threads, counts: &self.counts, expected, declined: false })
        };
        sides.map(audited).collect()
    }

    fn entry(&self, row: Row) -> Result<Entry<'_>> {
        let (stock, mut keys) = (self.stock, self.keys.borrow_mut());
        let fork = || self.keys.borrow_mut().fork();
        let pair = match row.family {
            Family::Rsa { primes, e } => keys.rsa(row.bits, primes, e)?,
            Family::Dsa => keys.dsa(row.bits)?,
            Family::Ffdhe | Family::Dh => {
                let group = Group::new(row, &mut keys)?;
                return Ok(Box::new(move |context| {
                    Ok(Box::new(Dh::new(row, context, stock, &group, fork())?))
                }));
            }
        };
        if row.action == Action::Handshake {
            return Ok(Box::new(move |context| {
                Ok(Box::new(Handshakes::new(context, stock, &pair, row.bits)?))
            }));
        }
        let case = Case::new(stock, pair, row.action)?;
        Ok(Box::new(move |context| Ok(Box::new(Keyed::new(row, context, stock, &case, fork())?))))
    }

    fn measure(&self, row: Row, time: Duration) -> Result<Figures> {
        let mut sides = self.contestants(row, &[self.stock])?;
        let results = race::race(&mut sides.iter_mut().map(|side| side as _).collect::<Vec<_>>(), time)?;
        let (powm, stock) = (&results[0], &results[1]);
        Ok(Figures {
            name: row.to_string(),
            threads: sides[0].threads,
            stock_us: stock.median(),
            powm_us: powm.median(),
            best_ratio: stock.best() / powm.best(),
            median_ratio: stock.median_ratio(powm),
            accelerated: !sides[0].declined,
        })
    }

    /// Measures each row for about `time`.
    pub fn report(&self, rows: &[Row], time: Duration) -> Result<Report> {
        let progress = ProgressBar::new(rows.len() as u64).with_finish(ProgressFinish::AndClear);
        let rows = progress.wrap_iter(rows.iter()).map(|&row| self.measure(row, time).context(row));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        let (faster, verdict) = verdict::verdict(&rows);
        Ok(Report {
            cpu: report::cpu_name(),
            openssl: self.stock.libcrypto.version(),
            kernel: self.kernel.clone(),
            faster,
            verdict,
            rows,
        })
    }
}

/// Makes a row's contestant in a context.
type Entry<'a> = Box<dyn Fn(Context) -> Result<Box<dyn Contestant + Send>> + 'a>;
