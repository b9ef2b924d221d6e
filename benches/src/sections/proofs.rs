//! What a proof adds to its squarings, and what verifying it takes.

use std::{ops::ControlFlow, time::Instant};

use anyhow::{Context, Result, ensure};
use powm::{Number, OddModulus, Prover};
use powm_cli::bench::report::cpu_name;

use super::primes::cpu_time;
use crate::page;
use crate::powers::{self, Task};
use crate::setup::Cpu;

/// Bits, the logarithm of the count, and whether the run is saved and resumed halfway.
const ROWS: [(usize, u32, bool); 5] =
    [(1024, 22, false), (2048, 22, false), (2048, 22, true), (2048, 24, false), (4096, 22, false)];
/// The run is cut into this many slices, and after each the same share of plain squarings is timed.
const SLICES: u64 = 512;
/// The proof comes after the squarings, so a busy spell can hit one alone. The median run counts.
const RUNS: usize = 5;
const CLAIMS: u64 = 100;

/// Seconds for the plain squarings, and the share of that which a proving run adds.
fn proving(modulus: &OddModulus, base: &Number, count: u64, resumes: bool) -> Result<(f64, f64)> {
    let mut slices = Vec::new();
    let mut run_until = |prover: &mut Prover, end: f64| {
        let mut keep_pace = |progress: f64| {
            while (slices.len() as f64) < progress * SLICES as f64 {
                slices.push(cpu_time(|| Ok(modulus.square_repeatedly(base, count / SLICES)?)));
            }
            if progress < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        prover.run(&mut keep_pace)
    };
    let both = cpu_time(|| {
        let mut prover = Prover::new_vartime(modulus, base, count)?;
        if resumes {
            run_until(&mut prover, 0.5)?;
            let saved = prover.checkpoint()?;
            prover = Prover::new_vartime(modulus, base, count)?;
            prover.resume(&saved)?;
        }
        run_until(&mut prover, f64::INFINITY)?.context("the run has stopped")
    })?;
    let (slices, sliced) = (slices.len(), slices.into_iter().sum::<Result<f64>>()?);
    let plain = sliced * SLICES as f64 / slices as f64;
    Ok((plain, (both - sliced) / plain - 1.0))
}

/// Seconds to verify, which depend on how soon the hash gives a prime, and not on the count.
fn verifying(modulus: &OddModulus, base: &Number) -> Result<f64> {
    let mut total = 0.0;
    for count in 1000..1000 + CLAIMS {
        let (result, proof) = modulus.prove_vartime(base, count)?;
        total += cpu_time(|| {
            ensure!(modulus.verify_vartime(base, count, &result, &proof)?);
            Ok(())
        })?;
    }
    Ok(total / CLAIMS as f64)
}

fn cell(cpu: Cpu, (bits, t, resumes): (usize, u32, bool)) -> Result<String> {
    // A number with no small factor has plenty of units.
    let modulus = powers::set_up(cpu, &powm::generate_prime_vartime(bits)?)?;
    let base = Number::from(&(Task::new(bits, 0).base >> 1));
    let (mut runs, start) = (Vec::new(), Instant::now());
    while runs.len() < RUNS && (runs.len() % 2 == 0 || start.elapsed().as_secs() < 10) {
        runs.push(proving(&modulus, &base, 1 << t, resumes)?);
    }
    runs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (plain, added) = runs[runs.len() / 2];
    let [plain, verifying] = [plain, 1e3 * verifying(&modulus, &base)?].map(page::figure);
    Ok(format!("{plain} s +{:.1}%, {verifying} ms", 100.0 * added))
}

pub fn measure() -> Result<String> {
    let cpus: Vec<_> = [Cpu::Ifma, Cpu::Avx2, Cpu::Adx].into_iter().filter(|cpu| cpu.is_present()).collect();
    let header = ["modulus, squarings"].into_iter().chain(cpus.iter().map(|cpu| cpu.label())).map(Into::into);
    let mut lines = Vec::new();
    for row @ (bits, t, resumes) in ROWS {
        let name = format!("{bits} bits, 2^{t}{}", if resumes { ", resumed halfway" } else { "" });
        lines.push(
            [Ok(name)].into_iter().chain(cpus.iter().map(|&cpu| cell(cpu, row))).collect::<Result<_>>()?,
        );
    }
    Ok(format!(
        "{}\n\nThe CPU time of `square_repeatedly`, what a `Prover` takes beyond that with all its checks, and the \
         mean time to verify. The first two take turns in {SLICES} slices on one core of {}, and a run of under ten \
         seconds is the median of three or five. The later columns force the `fma` and `adx` kernels.",
        page::table(header.collect(), lines),
        cpu_name()
    ))
}
