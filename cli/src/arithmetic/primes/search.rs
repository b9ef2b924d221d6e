//! Searches on one thread or several, and what a terminal shows of them.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context as _, Result};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use powm::{Error, Kernel, Number, Primes};

use crate::input::modulus::wanted_kernel;

/// The position at which the expected work is done.
const EXPECTED: u64 = 1 << 32;
const SEARCH: &str = "{spinner} searching for {elapsed}; {expected}";
const TEST: &str = "{wide_bar} {percent}%  {eta} left";

pub struct Search {
    bar: ProgressBar,
    pub kernel: Option<Kernel>,
}

impl Search {
    /// For finding so many primes, one after another.
    pub fn for_primes(count: u64) -> Result<Self> {
        Self::new(SEARCH, count)
    }

    pub fn for_test() -> Result<Self> {
        Self::new(TEST, 1)
    }

    fn new(template: &str, count: u64) -> Result<Self> {
        let style = ProgressStyle::with_template(template)?.with_key("expected", expected_time);
        let bar = ProgressBar::new(count * EXPECTED).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, kernel: wanted_kernel()? })
    }

    /// Does `work`, unless `is_needless` turns true first.
    pub fn run<T>(
        &self,
        is_needless: impl Fn() -> bool,
        work: impl FnOnce(&mut Primes) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut shown = 0;
        let mut watch = |progress: f64| {
            let position = (progress * EXPECTED as f64) as u64;
            self.bar.inc(position - std::mem::replace(&mut shown, position));
            if is_needless() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let primes = Primes::new().watch(&mut watch);
        work(&mut match self.kernel {
            Some(kernel) => primes.kernel(kernel),
            None => primes,
        })
    }

    /// What the first of so many threads finds.
    pub fn race(
        &self,
        threads: usize,
        work: impl Fn(&mut Primes) -> Result<Number, Error> + Sync,
    ) -> Result<Number> {
        let first = OnceLock::new();
        let enter = || _ = first.set(self.run(|| first.get().is_some(), &work));
        thread::scope(|scope| {
            // Where the system allows fewer threads, those do the work.
            (1..threads).try_for_each(|_| thread::Builder::new().spawn_scoped(scope, enter).ok().map(drop));
            enter();
        });
        Ok(first.into_inner().context("no thread finished")??)
    }
}

/// A search has no memory, so it is never nearer its end: only the average is known.
fn expected_time(state: &ProgressState, out: &mut dyn fmt::Write) {
    let seconds = state.len().unwrap_or(0) as f64 / state.per_sec();
    _ = match Duration::try_from_secs_f64(seconds) {
        Ok(time) => write!(out, "expect {} on average", HumanDuration(time)),
        Err(_) => write!(out, "sieving"),
    };
}
