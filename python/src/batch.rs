//! Many independent powers, in vector lanes and on several threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use powm::Error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::Call;
use crate::int::{self, Int};
use crate::work::{self, Cost};

/// A few full vectors: enough to fill the lanes, and little enough to share out evenly.
const LONGEST_SHARE: usize = 16;

type Compute = fn(&mut [&mut Call]) -> Result<(), Error>;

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
    run(powers, threads, progress, |calls| in_lanes_or(calls, |_| true, Call::compute))
}

/// A faster `pow_batch` for public numbers, as `pow_vartime` is a faster `pow`.
#[pyfunction]
#[pyo3(signature = (powers, *, threads = 1, progress = None))]
pub fn pow_batch_vartime<'py>(
    powers: &Bound<'py, PyAny>,
    threads: isize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    fn is_repaid(call: &Call) -> bool {
        powm::internal::lanes_repay(call.bits().0, call.bits().1)
    }
    run(powers, threads, progress, |calls| in_lanes_or(calls, is_repaid, Call::compute_vartime))
}

fn run<'py>(
    powers: &Bound<'py, PyAny>,
    threads: isize,
    progress: Option<Py<PyAny>>,
    compute: Compute,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let threads = usize::try_from(threads).ok().filter(|threads| (1..=1024).contains(threads));
    let threads = threads.ok_or_else(|| PyValueError::new_err("threads must be from 1 to 1024"))?;
    let (py, mut calls) = (powers.py(), Vec::new());
    let moduli: Vec<Int> = int::each(powers, |item| {
        let [base, exp, modulus] = int::unpack(&item, "(base, exp, mod)")?;
        calls.push(Call::new(&base, &exp, &modulus)?);
        Ok(modulus)
    })?;
    let longest = calls.iter().fold(0, |longest, call| call.bits().0.max(longest));
    let cost = Cost::of(longest, calls.iter().map(|call| 16 + call.bits().1).sum());
    work::run_with_progress(py, cost, progress, || {
        // Neighbours share a vector if their moduli are alike, and wait for the longest exponent.
        let mut sorted = Vec::from_iter(&mut calls);
        sorted.sort_by_key(|call| call.bits());
        share_out(&mut sorted, threads, compute)
    })?;
    calls
        .iter_mut()
        .zip(&moduli)
        .map(|(call, modulus)| py.check_signals().and_then(|()| call.answer(modulus)))
        .collect()
}

/// Puts the calls that have an odd modulus and `want` the lanes there, and does each of the others `alone`.
fn in_lanes_or(
    calls: &mut [&mut Call],
    want: impl Fn(&Call) -> bool,
    alone: fn(&mut Call) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut numbers, mut waiting) = (Vec::new(), Vec::new());
    work::look()?;
    for call in calls {
        if call.has_odd_modulus() && want(call) {
            numbers.push(call.for_lanes()?);
            waiting.push(call);
        } else {
            alone(call)?;
        }
    }
    if waiting.is_empty() {
        return Ok(());
    }
    let results = powm::internal::pow_batch_of_numbers(&numbers)?;
    waiting.into_iter().zip(&results).try_for_each(|(call, result)| call.set_result(result))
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
fn share_out(jobs: &mut [&mut Call], threads: usize, compute: Compute) -> Result<(), Error> {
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
