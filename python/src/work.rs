//! Running the crate's functions: without the GIL if they are long, and so that a signal ends them.

use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use powm::Error;
use pyo3::exceptions::{
    PyArithmeticError, PyMemoryError, PyOSError, PyRuntimeError, PyTypeError, PyValueError,
};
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

/// What a thread needs while it works for Python without the GIL.
struct Call {
    /// When to look at the signals, and to call `progress`.
    next_look: Instant,
    progress: Option<Py<PyAny>>,
    /// What a signal's handler or `progress` has raised.
    raised: Option<PyErr>,
}

thread_local! {
    static CALL: Cell<Option<Call>> = const { Cell::new(None) };
    /// In a thread that helps with a batch: whether to give up.
    pub static ABANDONED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// The crate calls this during all long work, and a break ends that with [`Error::Cancelled`].
pub fn watch(progress: f64) -> ControlFlow<()> {
    // It is taken out meanwhile, as a handler may call this module too.
    let mut call = CALL.take();
    if let Some(call) = call.as_mut().filter(|call| call.raised.is_none() && Instant::now() >= call.next_look)
    {
        let look = |py: Python| {
            py.check_signals()?;
            call.progress.iter().try_for_each(|callback| callback.call1(py, (progress,)).map(drop))
        };
        // A daemon thread may outlive the interpreter.
        call.raised = Python::try_attach(look).and_then(Result::err);
        call.next_look = Instant::now() + BETWEEN_LOOKS;
    }
    let ends = call.as_ref().is_some_and(|call| call.raised.is_some())
        || ABANDONED.with(|flag| flag.get().is_some_and(|flag| flag.load(Relaxed)));
    CALL.set(call);
    if ends { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// The same for a loop of calls that are each too short for the crate to watch.
pub fn look() -> Result<(), Error> {
    watch(0.0).continue_value().ok_or(Error::Cancelled)
}

pub fn run<T: Send>(py: Python, cost: Cost, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    run_with_progress(py, cost, None, work)
}

pub fn run_with_progress<T: Send>(
    py: Python,
    cost: Cost,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    if progress.as_ref().is_some_and(|progress| !progress.bind(py).is_callable()) {
        return Err(PyTypeError::new_err("progress must be callable"));
    }
    if cost.0 < Cost::BRIEF {
        return work().map_err(exception);
    }
    CALL.set(Some(Call { next_look: Instant::now() + BETWEEN_LOOKS, progress, raised: None }));
    let outcome = py.detach(work);
    CALL.take().and_then(|call| call.raised).map_or_else(|| outcome.map_err(exception), Err)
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
