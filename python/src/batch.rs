//! Many independent powers, in vector lanes and on several threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use powm::{Error, Modulus, Number};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::int::{self, Int};
use crate::power::{self, Power};
use crate::work::{self, Cost};

/// A few full vectors: enough to fill the lanes, and little enough to share out evenly.
const LONGEST_SHARE: usize = 16;

struct Job {
    /// Its place in the caller's list.
    index: usize,
    power: Power,
    modulus: Number,
    result: Option<Number>,
}

/// `[pow(base, exp, mod) for base, exp, mod in powers]`, several at a time in vector lanes.
///
/// `powers` is any iterable, in any order. The work is shared among at most `threads` threads.
/// `progress` is called with 0 about ten times a second. If it raises, the call ends with that exception.
#[pyfunction]
#[pyo3(signature = (powers, *, threads = 1, progress = None))]
pub fn pow_batch<'py>(
    powers: &Bound<'py, PyAny>,
    threads: isize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let threads = usize::try_from(threads).ok().filter(|threads| (1..=1024).contains(threads));
    let threads = threads.ok_or_else(|| PyValueError::new_err("threads must be from 1 to 1024"))?;
    let (py, mut jobs, mut order) = (powers.py(), Vec::new(), Vec::new());
    let moduli: Vec<Int> = int::each(powers, |item| {
        let [base, exp, modulus] = int::unpack(&item, "(base, exp, mod)")?;
        let (power, magnitude) = power::parse(&base, &exp, &modulus)?;
        order.push((int::padded(modulus.bits), int::padded(exp.bits)));
        jobs.push(Job { index: jobs.len(), power, modulus: magnitude, result: None });
        Ok(modulus)
    })?;
    let longest = order.iter().fold(0, |longest, lengths| lengths.0.max(longest));
    let cost = Cost::of(longest, jobs.iter().map(|job| 16 + job.power.multiplications()).sum());
    work::run_with_progress(py, cost, progress, || {
        // Neighbours share a vector if their moduli are alike, and wait for the longest exponent.
        jobs.sort_by_key(|job| order[job.index]);
        share_out(&mut jobs, threads)?;
        jobs.sort_by_key(|job| job.index);
        Ok(())
    })?;
    let results = jobs.iter().flat_map(|job| &job.result).zip(&moduli);
    results
        .map(|(result, modulus)| py.check_signals().and_then(|()| power::signed(result, modulus)))
        .collect()
}

fn compute(jobs: &mut [Job]) -> Result<(), Error> {
    let set_up = |job: &Job| work::look().and_then(|()| Modulus::new_vartime(&job.modulus));
    let moduli = jobs.iter().map(set_up).collect::<Result<Vec<_>, _>>()?;
    let (mut odd, mut places) = (Vec::new(), Vec::new());
    for (Job { power, result, .. }, modulus) in jobs.iter_mut().zip(&moduli) {
        match modulus.as_odd() {
            Some(odd_modulus) => {
                odd.push((odd_modulus, power.base(modulus)?, &power.exponent));
                places.push(result);
            }
            None => *result = Some(power.compute(modulus)?),
        }
    }
    let powers: Vec<_> = odd.iter().map(|(modulus, base, exponent)| (*modulus, &**base, *exponent)).collect();
    places.into_iter().zip(powm::pow_batch(&powers)?).for_each(|(place, result)| *place = Some(result));
    Ok(())
}

/// Tells the helpers to give up, however the calling thread leaves.
struct Abandon(Arc<AtomicBool>);

impl Drop for Abandon {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// The threads are new for each call, as a pool would not survive the fork of `multiprocessing`. The
/// calling thread only waits, so that it can heed signals.
fn share_out(jobs: &mut [Job], threads: usize) -> Result<(), Error> {
    let mut shares = jobs.chunks_mut(jobs.len().div_ceil(threads).clamp(1, LONGEST_SHARE));
    let threads = threads.min(shares.len());
    if threads <= 1 {
        return shares.try_for_each(compute);
    }
    let shares = Mutex::new(shares);
    let next_share = || shares.lock().expect("no work is done under the lock").next();
    thread::scope(|scope| {
        let (abandon, (report, reports)) = (Abandon(Arc::default()), mpsc::channel());
        for _ in 0..threads {
            let (flag, report) = (abandon.0.clone(), report.clone());
            let help = move || {
                work::ABANDONED.with(|abandoned| _ = abandoned.set(flag));
                report.send(std::iter::from_fn(next_share).try_for_each(compute)).ok()
            };
            thread::Builder::new().spawn_scoped(scope, help).map_err(|_| Error::OutOfMemory)?;
        }
        drop(report);
        loop {
            match reports.recv_timeout(work::BETWEEN_LOOKS) {
                Ok(result) => result?,
                Err(mpsc::RecvTimeoutError::Timeout) => work::look()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    })
}
