//! `powm sqr`: a long chain of squarings, with its progress, checkpoints and signals.

mod chain;
mod checkpoint;
mod pace;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use num_bigint::BigUint;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::input::{self, not_an_option};
use super::modulus::{self, ModulusOption};
use super::{INPUT_HELP, count::CountOption};
use chain::{Chain, Verdict};
use checkpoint::Checkpoint;
use pace::Pace;

const BAR: &str = "{wide_bar} {percent_precise}%  {per_sec:0}  {eta} left";

#[derive(clap::Args)]
#[command(after_help = INPUT_HELP)]
#[command(override_usage = "powm sqr [OPTIONS] <t> <XHEX>\n       powm sqr [OPTIONS] --count <COUNT> <XHEX>")]
pub struct Options {
    #[command(flatten)]
    count: CountOption,
    /// The number x, in hex
    #[arg(value_name = "XHEX", allow_hyphen_values = true, value_parser = not_an_option)]
    x: Option<String>,
    #[command(flatten)]
    modulus: ModulusOption,
    /// Save progress in FILE, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

/// `base^(2^count) mod modulus`, with the base reduced.
struct Job {
    modulus: BigUint,
    base: BigUint,
    count: u64,
}

/// A lost terminal must not end the run.
fn note(bar: &ProgressBar, message: &str) {
    bar.suspend(|| _ = writeln!(io::stderr(), "powm: {message}"));
}

pub fn print(options: Options, out: &mut impl Write) -> Result<()> {
    let (count, [x]) = options.count.split([("XHEX", &options.x)])?;
    let x = input::read("XHEX", x, options.modulus.radix())?;
    let n = options.modulus.read()?;
    let modulus = modulus::any(ModulusOption::NAME, &n)?;
    let job = Job { base: x % &n, modulus: n, count };
    let mut chain = Chain::new(&modulus, &job);

    let bar = ProgressBar::new(count).with_style(ProgressStyle::with_template(BAR)?);
    let bar = bar.with_finish(ProgressFinish::AndClear);
    let signal = Arc::new(AtomicUsize::new(0));
    let checkpoint = options.checkpoint.map(|path| Checkpoint::new(&path, &job)).transpose()?;
    if let Some(checkpoint) = &checkpoint {
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        if let Some((done, value)) = checkpoint.load()? {
            chain.resume(done, value);
            note(&bar, &format!("resuming after {done} of {count} squarings"));
            bar.update(|state| state.set_pos(done));
            bar.reset_eta();
        }
        // A file that cannot be written should show now, not in a week.
        if chain.done() < count {
            checkpoint.save(chain.done(), chain.value()?)?;
        }
    }

    let (start, mut pace) = (Instant::now(), Pace::new());
    while chain.done() < count {
        let (first, mut last) = (chain.done(), 0);
        let limit = if checkpoint.is_some() { pace.squarings() } else { u64::MAX };
        let verdict = chain.advance(limit, |position| {
            last = position;
            bar.set_position(position);
            checkpoint.is_none() || (signal.load(Relaxed) == 0 && !pace.is_overdue(start.elapsed()))
        })?;
        pace.end_stretch(last - first, start.elapsed());
        let (done, value) = (chain.done(), chain.value()?);
        if verdict == Verdict::Wrong {
            note(&bar, &format!("a check found a hardware error; going back to squaring {done}"));
        }
        let Some(checkpoint) = &checkpoint else { continue };
        if let signal @ 1.. = signal.load(Relaxed)
            && done < count
        {
            checkpoint.save(done, value)?;
            bar.finish_and_clear();
            note(&bar, &format!("saved after {done} of {count} squarings; the same command resumes"));
            signal_hook::low_level::emulate_default_handler(signal as i32)?;
        }
        if (done == count || pace.takes_save(start.elapsed()))
            && let Err(error) = checkpoint.save(done, value)
        {
            note(&bar, &format!("{error:#}; the run goes on"));
        }
    }
    drop(bar);
    let digits = 2 * job.modulus.bits().div_ceil(8) as usize;
    Ok(writeln!(out, "{:0digits$x}", chain.value()?)?)
}
