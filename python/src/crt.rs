//! Powers modulo a product of known factors.

use powm::{Error, OddModulus};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use crate::int::{self, Int};
use crate::modulus::Modulus;
use crate::work::{self, Cost};

fn odd(moduli: &[Py<Modulus>]) -> Result<Vec<&OddModulus>, Error> {
    moduli.iter().map(|modulus| modulus.get().odd()).collect()
}

/// A product of known coprime odd `factors`, such as `p ** 2` and `q ** 2`, modulo which powers are faster.
///
/// Nothing checks a result, so for RSA use a `CrtKey`.
#[pyclass(frozen, module = "powm")]
pub struct CrtModulus {
    inner: powm::CrtModulus,
    factors: Vec<Py<Modulus>>,
    product: Py<Modulus>,
}

#[pymethods]
impl CrtModulus {
    #[new]
    fn new(py: Python, factors: &Bound<PyAny>) -> PyResult<Self> {
        let factors = int::each(factors, |factor| Modulus::from_argument(&factor))?;
        let inner = work::run(py, Cost::LONG, || powm::CrtModulus::new(&odd(&factors)?))?;
        let product = Modulus::from_argument(&int::from_number(py, &inner.to_number())?)?;
        Ok(Self { inner, factors, product })
    }

    /// The product of the factors.
    #[getter]
    fn value(&self) -> &Py<PyAny> {
        &self.product.get().value
    }

    /// As `powm.pow(base, exp, self.value)`.
    fn pow<'py>(&self, py: Python<'py>, base: Int<'py>, exp: Int<'py>) -> PyResult<Bound<'py, PyAny>> {
        let power = crate::power::Power::new(&base, &exp, self.value().bind(py))?;
        self.product
            .get()
            .answer(py, exp.bits, |product| self.inner.pow(&*power.base(product)?, &power.exponent))
    }

    /// The number that is `pow(base, exps[i], factors[i])` modulo each factor. No exponent may be negative.
    fn pow_each<'py>(&self, base: Int<'py>, exps: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let base = self.product.get().congruent(&base)?;
        let exponents = int::each(exps, |exp| exp.extract::<Int>()?.natural("an exponent"))?;
        let bits = exponents.iter().fold(0, |bits, exponent| bits.max(8 * exponent.byte_len()));
        self.product
            .get()
            .answer(exps.py(), bits, |_| self.inner.pow_each(&base, &Vec::from_iter(&exponents)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (&[Py<Modulus>],)) {
        (py.get_type::<Self>(), (&self.factors,))
    }
}

/// An RSA private key, from two or more distinct `primes` and its private and public exponents.
///
/// This is the bare operation: padding and blinding are the caller's. A pickle holds the key in the clear.
#[pyclass(frozen, module = "powm")]
pub struct CrtKey {
    inner: powm::CrtKey,
    /// What made it, and that callable's arguments.
    recipe: Py<PyTuple>,
}

#[pymethods]
impl CrtKey {
    #[new]
    fn new(py: Python, primes: &Bound<PyAny>, d: Int, e: Int) -> PyResult<Self> {
        let primes = int::each(primes, |prime| Modulus::from_argument(&prime))?;
        let (private, public) = (d.natural("d")?, e.natural("e")?);
        let inner = work::run(py, Cost::LONG, || powm::CrtKey::new(&odd(&primes)?, &private, &public))?;
        let recipe = (py.get_type::<Self>(), (primes, d.value.unbind(), e.value.unbind()));
        Ok(Self { inner, recipe: recipe.into_pyobject(py)?.unbind() })
    }

    /// A key from the values that key files hold, where `q_inv` is `pow(q, -1, p)`.
    #[classmethod]
    fn from_crt_values<'py>(
        class: &Bound<'py, PyType>,
        p: &Bound<'py, PyAny>,
        q: &Bound<'py, PyAny>,
        dp: Int<'py>,
        dq: Int<'py>,
        q_inv: Int<'py>,
        e: Int<'py>,
    ) -> PyResult<Self> {
        let (py, p, q) = (class.py(), Modulus::from_argument(p)?, Modulus::from_argument(q)?);
        let numbers = [dp.natural("dp")?, dq.natural("dq")?, q_inv.natural("q_inv")?, e.natural("e")?];
        let inner = work::run(py, Cost::LONG, || {
            let [dp, dq, q_inv, e] = &numbers;
            powm::CrtKey::from_crt_values(p.get().odd()?, q.get().odd()?, dp, dq, q_inv, e)
        })?;
        let recipe = (class.getattr("from_crt_values")?, (p, q, dp.value, dq.value, q_inv.value, e.value));
        Ok(Self { inner, recipe: recipe.into_pyobject(py)?.unbind() })
    }

    /// A key from two distinct primes and the public exponent. The rest is worked out in constant time.
    #[classmethod]
    fn from_primes<'py>(
        class: &Bound<'py, PyType>,
        p: &Bound<'py, PyAny>,
        q: &Bound<'py, PyAny>,
        e: Int<'py>,
    ) -> PyResult<Self> {
        let (py, p, q) = (class.py(), Modulus::from_argument(p)?, Modulus::from_argument(q)?);
        let public = e.natural("e")?;
        let inner =
            work::run(py, Cost::LONG, || powm::CrtKey::from_primes(p.get().odd()?, q.get().odd()?, &public))?;
        let recipe = (class.getattr("from_primes")?, (p, q, e.value));
        Ok(Self { inner, recipe: recipe.into_pyobject(py)?.unbind() })
    }

    /// The product of the primes.
    #[getter]
    fn modulus<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        int::from_number(py, &self.inner.modulus())
    }

    /// `pow(input, d, self.modulus)`, for an input from 0 to below the modulus.
    ///
    /// A wrong result would give the key away, so one that fails its check with `e` is an `ArithmeticError`.
    fn pow<'py>(&self, py: Python<'py>, input: Int<'py>) -> PyResult<Bound<'py, PyAny>> {
        let input = input.natural("the input")?;
        int::from_number(py, &work::run(py, Cost::LONG, || self.inner.pow(&input))?)
    }

    fn __reduce__(&self) -> &Py<PyTuple> {
        &self.recipe
    }
}
