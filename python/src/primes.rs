//! Testing and generating primes.

use std::ops::ControlFlow;

use powm::{Error, Number, PrimeKind, Primes};
use pyo3::prelude::*;

use crate::int::{self, Int};
use crate::work::{self, Cost};

/// A sieve multiplies nothing for a long time, so it must be watched too.
fn watched<T: Send>(
    py: Python,
    cost: Cost,
    job: impl FnOnce(Primes) -> Result<T, Error> + Send,
) -> PyResult<T> {
    work::run(py, cost, || {
        job(Primes::new().watch(&mut |_| {
            work::poll();
            ControlFlow::Continue(())
        }))
    })
}

fn generate<'py>(
    bits: &Int<'py>,
    search: fn(Primes, usize) -> Result<Number, Error>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, bits) = (bits.py(), bits.size("bits")?);
    int::from_number(py, &watched(py, Cost::LONG, |primes| search(primes, bits))?)
}

/// Whether `n` is prime. Whoever chose it, a composite passes with a chance of at most 2 ** -128.
#[pyfunction]
pub fn is_prime(n: Int) -> PyResult<bool> {
    if n.is_negative {
        return Ok(false);
    }
    let number = n.modulus()?;
    watched(n.py(), Cost::of(n.bits, 64 * n.bits), |mut primes| primes.is_prime(&number))
}

/// A random secret prime of exactly `bits` bits, from 2 to 16,384.
#[pyfunction]
pub fn generate_prime(bits: Int) -> PyResult<Bound<PyAny>> {
    generate(&bits, |mut primes, bits| primes.generate(bits, PrimeKind::Any))
}

/// A random secret prime `p` of exactly `bits` bits, from 3 to 16,384, with `(p - 1) // 2` prime too.
#[pyfunction]
pub fn generate_safe_prime(bits: Int) -> PyResult<Bound<PyAny>> {
    generate(&bits, |mut primes, bits| primes.generate(bits, PrimeKind::Safe))
}

/// As `generate_prime`, for a prime that will be public: the time gives it away.
#[pyfunction]
pub fn generate_prime_vartime(bits: Int) -> PyResult<Bound<PyAny>> {
    generate(&bits, |mut primes, bits| primes.generate_vartime(bits, PrimeKind::Any))
}

/// As `generate_safe_prime`, and faster, for a prime that will be public: the time gives it away.
#[pyfunction]
pub fn generate_safe_prime_vartime(bits: Int) -> PyResult<Bound<PyAny>> {
    generate(&bits, |mut primes, bits| primes.generate_vartime(bits, PrimeKind::Safe))
}
