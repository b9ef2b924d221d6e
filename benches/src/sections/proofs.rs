//! What a proof adds to its squarings, and what verifying it takes.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use powm::{Number, Prover};
use powm_cli::bench::report::cpu_name;

use super::primes::cpu_time;
use crate::page;
use crate::powers::{self, Task};
use crate::setup::Cpu;

const ROWS: [(usize, u32); 4] = [(1024, 22), (2048, 22), (2048, 24), (4096, 22)];
/// The run is cut into this many slices, and after each the same share of plain squarings is timed.
const SLICES: u64 = 64;
const CLAIMS: u64 = 100;

/// Seconds for the plain squarings, for the proving run, and for verifying.
fn times(cpu: Cpu, bits: usize, count: u64) -> Result<[f64; 3]> {
    // A number with no small factor has plenty of units.
    let modulus = powers::set_up(cpu, &powm::generate_prime_vartime(bits)?)?;
    let base = Number::from(&(Task::new(bits, 0).base >> 1));
    let mut slices = Vec::new();
    let mut keep_pace = |progress: f64| {
        while (slices.len() as f64) < progress * SLICES as f64 {
            slices.push(cpu_time(|| Ok(modulus.square_repeatedly(&base, count / SLICES)?)));
        }
        ControlFlow::Continue(())
    };
    let both = cpu_time(|| Ok(Prover::new_vartime(&modulus, &base, count)?.run(&mut keep_pace)?))?;
    let (slices, plain) = (slices.len(), slices.into_iter().sum::<Result<f64>>()?);

    // The time to verify depends on how soon the hash gives a prime, and not on the count.
    let mut verifying = 0.0;
    for count in 1000..1000 + CLAIMS {
        let (result, proof) = modulus.prove_vartime(&base, count)?;
        verifying += cpu_time(|| {
            ensure!(modulus.verify_vartime(&base, count, &result, &proof)?);
            Ok(())
        })?;
    }
    Ok([plain * SLICES as f64 / slices as f64, both - plain, verifying / CLAIMS as f64])
}

pub fn measure() -> Result<String> {
    let cpus: Vec<_> = [Cpu::Ifma, Cpu::Avx2, Cpu::Adx].into_iter().filter(|cpu| cpu.is_present()).collect();
    let header = ["modulus, squarings"].into_iter().chain(cpus.iter().map(|cpu| cpu.label())).map(Into::into);
    let mut lines = Vec::new();
    for (bits, t) in ROWS {
        let mut line = vec![format!("{bits} bits, 2^{t}")];
        for &cpu in &cpus {
            let [plain, proving, verifying] = times(cpu, bits, 1 << t)?;
            let (added, [plain, verifying]) =
                (100.0 * (proving / plain - 1.0), [plain, 1e3 * verifying].map(page::figure));
            line.push(format!("{plain} s +{added:.1}%, {verifying} ms"));
        }
        lines.push(line);
    }
    Ok(format!(
        "{}\n\nThe CPU time of `square_repeatedly`, what a `Prover` takes beyond that with all its checks, and the \
         mean time to verify. The first two take turns in {SLICES} slices on one core of {}. The later columns force \
         the `fma` and `adx` kernels.",
        page::table(header.collect(), lines),
        cpu_name()
    ))
}
