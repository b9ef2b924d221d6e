//! `powm sqr`: a long chain of squarings, with its progress, checkpoints and signals.

mod chain;
mod checkpoint;
mod pace;
mod prove;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use num_bigint::BigUint;
use powm::{Error, Modulus, Prover};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::input::modulus::{self, ModulusOption};
use crate::input::{INPUT_HELP, WrongCall, delay::DelayOptions};
use chain::{Chain, Plain, Verdict};
use checkpoint::Checkpoint;
use pace::Pace;

const BAR: &str = "{wide_bar} {percent_precise}%  {per_sec:0}  {eta} left";
const UNPROVABLE: &str = "a proof needs an x that is not zero, is below N, and shares no factor with N";

#[derive(clap::Args)]
#[command(after_help = INPUT_HELP)]
#[command(
    override_usage = "powm sqr [OPTIONS] <t> --seed <TEXT>\n       powm sqr [OPTIONS] <t> <XHEX>\n       \
                            powm sqr [OPTIONS] --count <COUNT> <XHEX>"
)]
pub struct Options {
    #[command(flatten)]
    delay: DelayOptions,
    /// Save progress in FILE, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Print a proof for `powm verify` on a second line; whoever knows any factor of N can forge one
    #[arg(long)]
    prove: bool,
}

/// `base^(2^count) mod modulus`, with the base reduced.
struct Job {
    modulus: BigUint,
    base: BigUint,
    count: u64,
}

/// What a run has around its arithmetic, with or without a proof.
struct Run {
    count: u64,
    bar: ProgressBar,
    checkpoint: Option<Checkpoint>,
    /// The signal that has come, if one has. Without a checkpoint, none is caught.
    signal: Arc<AtomicUsize>,
}

impl Run {
    fn new(count: u64, checkpoint: Option<&Path>) -> Result<Self> {
        let bar = ProgressBar::new(count).with_style(ProgressStyle::with_template(BAR)?);
        let (checkpoint, signal) = (checkpoint.map(Checkpoint::new).transpose()?, Arc::default());
        for number in [SIGINT, SIGTERM].into_iter().filter(|_| checkpoint.is_some()) {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        Ok(Self { count, bar: bar.with_finish(ProgressFinish::AndClear), checkpoint, signal })
    }

    /// A lost terminal must not end the run.
    fn note(&self, message: &str) {
        self.bar.suspend(|| _ = writeln!(io::stderr(), "powm: {message}"));
    }

    fn resumed(&self, done: u64, position: u64) {
        self.note(&format!("resuming after {done} of {} squarings", self.count));
        self.bar.update(|state| state.set_pos(position));
        self.bar.reset_eta();
    }

    fn is_interrupted(&self) -> bool {
        self.signal.load(Relaxed) != 0
    }

    /// Ends the process if a signal has come and work is left. Otherwise a failed save is a warning.
    fn after_save(&self, saved: Result<()>, done: u64, is_finished: bool) -> Result<()> {
        if self.is_interrupted() && !is_finished {
            saved?;
            self.bar.finish_and_clear();
            self.note(&format!("saved after {done} of {} squarings; the same command resumes", self.count));
            signal_hook::low_level::emulate_default_handler(self.signal.load(Relaxed) as i32)?;
        } else if let Err(error) = saved {
            self.note(&format!("{error:#}; the run goes on"));
        }
        Ok(())
    }
}

pub fn print(Options { delay, checkpoint, prove }: Options, out: &mut impl Write) -> Result<()> {
    let (count, arguments) = delay.split(&[], "")?;
    let run = || Run::new(count, checkpoint.as_deref());
    let (n, lines) = if prove {
        let (n, modulus) = delay.modulus.for_proofs()?;
        let x = delay.x(arguments[0], |seed| modulus.base_from_seed(seed))?;
        let prover = match Prover::new_vartime(&modulus, &(&x).into(), count) {
            Err(Error::UnprovableBase) => {
                bail!(WrongCall::new(delay.name_of_x(), UNPROVABLE))
            }
            prover => prover?,
        };
        let (result, proof) = prove::finish(prover, &run()?)?;
        (n, vec![(&result).into(), (&proof).into()])
    } else {
        let n = delay.modulus.read()?;
        let modulus = modulus::any(ModulusOption::NAME, &n)?;
        let x = delay.x(arguments[0], |seed| modulus.base_from_seed(seed))?;
        let job = Job { base: x % &n, modulus: n, count };
        let result = square(&modulus, &job, &run()?)?;
        (job.modulus, vec![result])
    };
    let digits = 2 * n.bits().div_ceil(8) as usize;
    Ok(lines.iter().try_for_each(|line| writeln!(out, "{line:0digits$x}"))?)
}

fn square(modulus: &Modulus, job: &Job, run: &Run) -> Result<BigUint> {
    let mut chain = Chain::new(Plain(modulus), job);
    if let Some(checkpoint) = &run.checkpoint {
        if let Some((done, value)) = checkpoint.load(job)? {
            chain.resume(done, value);
            run.resumed(done, done);
        }
        // A file that cannot be written should show now, not in a week.
        if chain.done() < job.count {
            checkpoint.save(job, chain.done(), chain.value()?)?;
        }
    }

    let (start, mut pace) = (Instant::now(), Pace::new());
    while chain.done() < job.count {
        let (first, mut last) = (chain.done(), 0);
        let limit = if run.checkpoint.is_some() { pace.squarings() } else { u64::MAX };
        let verdict = chain.advance(limit, |position| {
            last = position;
            run.bar.set_position(position);
            run.checkpoint.is_none() || !(run.is_interrupted() || pace.is_overdue(start.elapsed()))
        })?;
        pace.end_stretch(last - first, start.elapsed());
        let (done, is_finished) = (chain.done(), chain.done() == job.count);
        if verdict == Verdict::Wrong {
            run.note(&format!("a check found a hardware error; going back to squaring {done}"));
        }
        if let Some(checkpoint) = &run.checkpoint
            && (is_finished || run.is_interrupted() || pace.takes_save(start.elapsed()))
        {
            run.after_save(checkpoint.save(job, done, chain.value()?), done, is_finished)?;
        }
    }
    chain.value().cloned()
}
