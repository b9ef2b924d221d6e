//! Searches for primes, whose times vary so widely that only means say anything.

use std::{hint::black_box, time::Duration};

use anyhow::{Result, ensure};
use crypto_bigint::{U1024, U2048};
use crypto_primes::Flavor;
use crypto_primes::fips::{self, FipsOptions};
use getrandom::{SysRng, rand_core::UnwrapErr};
use nix::time::{ClockId, clock_gettime};
use num_bigint::BigUint;
use powm::{Kernel, Number, PrimeKind, Primes};
use powm_cli::arithmetic::primes::genrsa;
use powm_cli::bench::report::cpu_name;

use crate::powers::{self, Native, Task};
use crate::setup::Cpu;
use crate::{Options, page};

/// The rounds of `is_prime`.
const ROUNDS: usize = 64;
/// A search's times spread about as widely as their mean, so this many runs give an error of 7%.
const RUNS: usize = 200;
/// A contestant stops short of those after this many times a row's time.
const PATIENCE: f64 = 60.0;
/// OpenSSL's `dhparam` takes too long for a mean. So it is timed on this many candidates at a time.
const DH_SAMPLE: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Job {
    RsaKey(usize),
    PublicSafePrime,
    SecretSafePrime,
    Dhparam,
    Test,
}

const JOBS: [(&str, Job); 6] = [
    ("RSA-2048 key", Job::RsaKey(2048)),
    ("RSA-4096 key", Job::RsaKey(4096)),
    ("1024-bit safe prime, public", Job::PublicSafePrime),
    ("1024-bit safe prime, secret", Job::SecretSafePrime),
    ("`dhparam 2048`", Job::Dhparam),
    ("testing a 2048-bit prime", Job::Test),
];

type Run<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

fn ours(job: Job, cpu: Cpu, prime: &Number) -> Run<'_> {
    let kernel = (cpu != Cpu::Ifma).then_some(Kernel::Fma);
    let mut primes = kernel.into_iter().fold(Primes::new(), Primes::kernel);
    Box::new(move || {
        match job {
            Job::RsaKey(bits) => _ = genrsa::generate(bits, kernel, &mut primes)?,
            Job::PublicSafePrime => _ = primes.generate_vartime(1024, PrimeKind::Safe)?,
            Job::SecretSafePrime => _ = primes.generate(1024, PrimeKind::Safe)?,
            Job::Dhparam => _ = primes.generate_vartime(2048, PrimeKind::DhModulus)?,
            Job::Test => ensure!(primes.is_prime(prime)?),
        }
        Ok(())
    })
}

fn native(job: Job, library: &Native, task: &Task, has_safe_primes: bool) -> Result<Option<Run<'static>>> {
    let (name, argument) = match job {
        Job::RsaKey(bits) => ("rsa_key", bits),
        Job::Test => ("test_prime", ROUNDS),
        Job::PublicSafePrime if has_safe_primes => ("safe_prime", 1024),
        Job::Dhparam if has_safe_primes => ("dh_candidates", DH_SAMPLE),
        _ => return Ok(None),
    };
    let routine = library.load(task)?.routine(name)?;
    Ok(Some(Box::new(move || routine(argument))))
}

/// How many candidates OpenSSL tests for each safe prime of 2048 bits, by Hardy and Littlewood's
/// estimate. At that size it sieves with the first 384 primes.
fn dh_candidates() -> f64 {
    let primes = (2..).filter(|&n: &u32| (2..=n.isqrt()).all(|d| n % d != 0)).take(384).map(f64::from);
    (2047.3 * std::f64::consts::LN_2 * primes.map(|p| 1.0 - 1.0 / p).product::<f64>()).powi(2)
}

#[cfg(feature = "aws-lc")]
fn aws_lc(job: Job) -> Option<Run<'static>> {
    use aws_lc_rs::rsa::{KeyPair, KeySize};
    let Job::RsaKey(bits) = job else { return None };
    let size = if bits == 2048 { KeySize::Rsa2048 } else { KeySize::Rsa4096 };
    Some(Box::new(move || Ok(KeyPair::generate(size).map(drop)?)))
}

#[cfg(not(feature = "aws-lc"))]
fn aws_lc(_: Job) -> Option<Run<'static>> {
    None
}

fn crypto_primes(job: Job, prime: &Number) -> Option<Run<'static>> {
    let (mut rng, prime) = (UnwrapErr(SysRng), U2048::from_be_slice(&prime.to_be_bytes()));
    let search = move |flavor, bits| match bits {
        1024 => _ = black_box(crypto_primes::random_prime::<U1024, _>(&mut UnwrapErr(SysRng), flavor, 1024)),
        _ => _ = black_box(crypto_primes::random_prime::<U2048, _>(&mut UnwrapErr(SysRng), flavor, 2048)),
    };
    let run = move || {
        match job {
            Job::RsaKey(bits) => (0..2).for_each(|_| search(Flavor::Any, bits / 2)),
            Job::Test => ensure!(fips::is_prime(
                &mut rng,
                Flavor::Any,
                &prime,
                FipsOptions::with_mr_iterations(ROUNDS)
            )),
            _ => search(Flavor::Safe, 1024),
        }
        Ok(())
    };
    (!matches!(job, Job::SecretSafePrime | Job::Dhparam)).then(|| Box::new(run) as _)
}

/// Seconds of this thread's CPU time.
pub fn cpu_time<T>(run: impl FnOnce() -> Result<T>) -> Result<f64> {
    let now = || clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map(Duration::from);
    let start = now()?;
    run()?;
    Ok((now()? - start).as_secs_f64())
}

/// Each contestant's times. The one that has used the least time goes next, until each has had
/// `time` and [`RUNS`] runs, or a mean that is as sure.
fn race(runs: &mut [Option<Run>], time: f64) -> Result<Vec<Vec<f64>>> {
    let mut times = vec![Vec::new(); runs.len()];
    let spent = |times: &[f64]| times.iter().sum::<f64>();
    let is_sure = |times: &[f64]| times.len() >= RUNS || (times.len() >= 10 && mean(times).1 < 0.02);
    let is_due = |times: &[f64]| spent(times) < time * if is_sure(times) { 1.0 } else { PATIENCE };
    loop {
        let entered = runs.iter_mut().zip(&mut times).filter_map(|(run, times)| Some((run.as_mut()?, times)));
        let next =
            entered.filter(|(_, times)| is_due(times)).min_by(|a, b| spent(a.1).total_cmp(&spent(b.1)));
        let Some((run, own)) = next else { return Ok(times) };
        own.push(cpu_time(run)?);
    }
}

/// The mean, and its standard error as a share of it.
fn mean(times: &[f64]) -> (f64, f64) {
    let count = times.len() as f64;
    let mean = times.iter().sum::<f64>() / count;
    let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean, (variance / count).sqrt() / mean)
}

pub fn measure(options: &Options) -> Result<String> {
    let (openssl, gmp, cpus) = (Native::openssl(options)?, Native::gmp(options)?, powers::cpus());
    let prime = powm::generate_prime(2048)?;
    let mut task = Task::new(2048, 0);
    task.modulus = BigUint::from(&prime);

    let mut header = vec![String::new(), openssl.name.clone()];
    header.extend(cpus.iter().map(|cpu| format!("powm, {}", cpu.label())));
    header.extend([gmp.name.clone(), page::crate_name("aws-lc-rs"), page::crate_name("crypto-primes")]);
    let (mut lines, mut earlier) = (Vec::new(), Vec::new());
    for (name, job) in JOBS {
        let mut runs = vec![native(job, &openssl, &task, true)?];
        runs.extend(cpus.iter().map(|&cpu| Some(ours(job, cpu, &prime))));
        runs.extend([native(job, &gmp, &task, false)?, aws_lc(job), crypto_primes(job, &prime)]);
        // Each of powm's searches for parameters takes seconds.
        let time = options.row_time() * if job == Job::Dhparam { 6 } else { 1 };
        let mut times = race(&mut runs, time.as_secs_f64())?;
        if job == Job::Dhparam {
            times[0].iter_mut().for_each(|time| *time *= dh_candidates() / DH_SAMPLE as f64);
        }
        // The others have one search for public and secret primes.
        for (own, earlier) in times.iter_mut().zip(earlier).filter(|_| job == Job::SecretSafePrime) {
            *own = if own.is_empty() { earlier } else { std::mem::take(own) };
        }
        let cells = times.iter().enumerate().map(|(i, own)| {
            let ((time, error), (stock, _)) = (mean(own), mean(&times[0]));
            let ratio = if i == 0 { String::new() } else { format!(" ({:.1}x)", stock / time) };
            if own.is_empty() {
                "–".into()
            } else {
                format!("{} ±{:.0}%{ratio}", page::figure(1e3 * time), 100.0 * error)
            }
        });
        lines.push([name.to_owned()].into_iter().chain(cells).collect::<Vec<_>>());
        eprintln!("{}", lines[lines.len() - 1].join(", "));
        earlier = times;
    }
    Ok(format!(
        "{}\n\nMean milliseconds of CPU time with their standard error, from runs that take turns on one core of {}, \
         and in brackets OpenSSL's time over that. \"AVX2 only\" forces the `fma` kernel on the same CPU. \
         OpenSSL's `dhparam` is an estimate: its measured time for a candidate, times the {:.0} that it must expect to test.",
        page::table(header, lines),
        cpu_name(),
        dh_candidates()
    ))
}
