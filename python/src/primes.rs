//! Testing and generating primes.

use powm::{Error, Number};
use pyo3::prelude::*;

use crate::int::{self, Int};
use crate::work::{self, Cost};

type Progress = Option<Py<PyAny>>;

fn generate<'py>(
    bits: &Int<'py>,
    progress: Progress,
    search: fn(usize) -> Result<Number, Error>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, bits) = (bits.py(), bits.size("bits")?);
    int::from_number(py, &work::run_with_progress(py, Cost::LONG, progress, || search(bits))?)
}

/// Runs a test that costs about so many powers.
fn test(
    n: &Int,
    progress: Progress,
    powers: usize,
    test: fn(&Number) -> Result<bool, Error>,
) -> PyResult<bool> {
    if n.is_negative {
        return Ok(false);
    }
    let number = n.modulus()?;
    work::run_with_progress(n.py(), Cost::of(n.bits, powers * n.bits), progress, || test(&number))
}

/// Whether `n` is prime. Whoever chose it, a composite passes with a chance of at most 2 ** -128.
#[pyfunction]
#[pyo3(signature = (n, *, progress = None))]
pub fn is_prime(n: Int, progress: Progress) -> PyResult<bool> {
    test(&n, progress, if n.bits <= 64 { 8 } else { 64 }, powm::is_prime)
}

/// Whether a public `n` passes the Baillie-PSW test, as every prime does and no known composite.
///
/// It is about twenty times as fast as `is_prime` on a long prime, and its time depends on `n`.
#[pyfunction]
#[pyo3(signature = (n, *, progress = None))]
pub fn is_probable_prime_vartime(n: Int, progress: Progress) -> PyResult<bool> {
    test(&n, progress, 3, powm::is_probable_prime_vartime)
}

/// A random secret prime of exactly `bits` bits, from 2 to 16,384.
///
/// `progress` is called about ten times a second with the work done over the work expected, which may pass 1.
/// If it raises, the search ends with that exception.
#[pyfunction]
#[pyo3(signature = (bits, *, progress = None))]
pub fn generate_prime(bits: Int, progress: Progress) -> PyResult<Bound<PyAny>> {
    generate(&bits, progress, powm::generate_prime)
}

/// A random secret prime `p` of exactly `bits` bits, from 3 to 16,384, with `(p - 1) // 2` prime too.
#[pyfunction]
#[pyo3(signature = (bits, *, progress = None))]
pub fn generate_safe_prime(bits: Int, progress: Progress) -> PyResult<Bound<PyAny>> {
    generate(&bits, progress, powm::generate_safe_prime)
}

/// Two secret primes `(p, q)` with `p > q`, whose product has exactly `bits` bits, from 128 to 32,768.
///
/// They are far apart and suit the public exponent 65537. With `safe`, both are safe primes.
#[pyfunction]
#[pyo3(signature = (bits, safe = false, *, progress = None))]
pub fn generate_rsa_primes(
    bits: Int,
    safe: bool,
    progress: Progress,
) -> PyResult<(Bound<PyAny>, Bound<PyAny>)> {
    let (py, bits) = (bits.py(), bits.size("bits")?);
    let (p, q) = work::run_with_progress(py, Cost::LONG, progress, || powm::generate_rsa_primes(bits, safe))?;
    Ok((int::from_number(py, &p)?, int::from_number(py, &q)?))
}

/// As `generate_prime`, for a prime that will be public: the time gives it away.
#[pyfunction]
#[pyo3(signature = (bits, *, progress = None))]
pub fn generate_prime_vartime(bits: Int, progress: Progress) -> PyResult<Bound<PyAny>> {
    generate(&bits, progress, powm::generate_prime_vartime)
}

/// As `generate_safe_prime`, and faster, for a prime that will be public: the time gives it away.
#[pyfunction]
#[pyo3(signature = (bits, *, progress = None))]
pub fn generate_safe_prime_vartime(bits: Int, progress: Progress) -> PyResult<Bound<PyAny>> {
    generate(&bits, progress, powm::generate_safe_prime_vartime)
}
