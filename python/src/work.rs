//! Running the crate's functions: without the GIL if they are long, and so that a signal ends them.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use powm::Error;
use pyo3::exceptions::{PyArithmeticError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// A look at the signals takes the GIL, for which a busy thread makes it wait 5 ms.
pub const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// A rough count of products of words.
#[derive(Clone, Copy)]
pub struct Cost(usize);

impl Cost {
    pub const LONG: Self = Self(usize::MAX);
    /// Some tens of microseconds. For less, winning the GIL back could cost far more than the work.
    const BRIEF: usize = 30_000;

    /// So many multiplications modulo a number of `bits` bits, and a set-up or an inverse.
    pub fn of(bits: usize, multiplications: usize) -> Self {
        Self((bits / 64 + 2).pow(2).saturating_mul(multiplications.saturating_add(16)))
    }
}

thread_local! {
    /// While this thread works for Python without the GIL: when to look at the signals.
    static NEXT_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    /// In a thread that helps with a batch: whether to give up.
    static ABANDONED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// The crate calls this between multiplications. It ends the work by unwinding, which wipes all that the
/// work held. The payload is the exception of a signal's handler, if there is one.
pub fn poll() {
    if NEXT_LOOK.get().is_some_and(|due| Instant::now() >= due) {
        // A handler may call this module too.
        NEXT_LOOK.set(None);
        // A daemon thread may outlive the interpreter.
        if let Some(Err(exception)) = Python::try_attach(|py| py.check_signals()) {
            resume_unwind(Box::new(exception));
        }
        NEXT_LOOK.set(Some(Instant::now() + BETWEEN_LOOKS));
    }
    if ABANDONED.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Relaxed))) {
        resume_unwind(Box::new(()));
    }
}

/// Runs `work` as all that a new thread does, and cuts it short once `flag` is set.
pub fn unless_abandoned<T>(flag: Arc<AtomicBool>, work: impl FnOnce() -> T) {
    ABANDONED.set(Some(flag));
    if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
        && !payload.is::<()>()
    {
        resume_unwind(payload);
    }
}

pub fn run<T: Send>(py: Python, cost: Cost, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    if cost.0 < Cost::BRIEF {
        return work().map_err(exception);
    }
    NEXT_LOOK.set(Some(Instant::now() + BETWEEN_LOOKS));
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    NEXT_LOOK.set(None);
    match outcome {
        Ok(result) => result.map_err(exception),
        Err(payload) => Err(*payload.downcast::<PyErr>().unwrap_or_else(|panic| resume_unwind(panic))),
    }
}

pub fn exception(error: Error) -> PyErr {
    let text = error.to_string();
    match error {
        // The built-in's words.
        Error::NotInvertible => PyValueError::new_err("base is not invertible for the given modulus"),
        Error::OutOfMemory => PyMemoryError::new_err(text),
        Error::Fault | Error::FaultyMachine => PyArithmeticError::new_err(text),
        Error::SelfTestFailed => PyRuntimeError::new_err(text),
        Error::NoRandomness => PyOSError::new_err(text),
        _ => PyValueError::new_err(text),
    }
}
