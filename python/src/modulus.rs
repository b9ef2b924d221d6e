//! A reusable modulus.

use powm::internal::Choice;
use powm::{Error, Number, OddModulus};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

use crate::int::{self, Int};
use crate::power::Power;
use crate::work::{self, Cost, exception};

type Answer<'py> = PyResult<Bound<'py, PyAny>>;
type Product = fn(&powm::Modulus, &[(&Number, &Number)]) -> Result<Number, Error>;

/// A modulus of at least 1, set up once for many operations. It is an integer wherever powm takes one.
///
/// `kernel` is "ifma", "fma", "adx" or "portable", and by default the fastest. Where the CPU lacks that
/// one, an integer kernel serves. With an even modulus, every operation's time depends on its numbers.
#[pyclass(frozen, module = "powm")]
pub struct Modulus {
    pub inner: powm::Modulus,
    /// The modulus, as an `int`.
    #[pyo3(get)]
    pub value: Py<PyAny>,
    asked: Option<powm::Kernel>,
}

impl Modulus {
    /// The argument itself if it is a `Modulus`, which keeps its kernel.
    pub fn from_argument(argument: &Bound<PyAny>) -> PyResult<Py<Self>> {
        match argument.cast::<Self>() {
            Ok(modulus) => Ok(modulus.clone().unbind()),
            Err(_) => Py::new(argument.py(), Self::new(argument.extract()?, None)?),
        }
    }

    pub fn odd(&self) -> Result<&OddModulus, Error> {
        self.inner.as_odd().ok_or(Error::EvenModulus)
    }

    pub fn congruent(&self, number: &Int) -> PyResult<Number> {
        number.congruent(self.value.bind(number.py()))
    }

    pub fn answer<'py>(
        &self,
        py: Python<'py>,
        multiplications: usize,
        compute: impl FnOnce(&powm::Modulus) -> Result<Number, Error> + Send,
    ) -> Answer<'py> {
        let cost = Cost::of(self.inner.bits(), multiplications);
        int::from_number(py, &work::run(py, cost, || compute(&self.inner))?)
    }

    fn product<'py>(&self, powers: &Bound<'py, PyAny>, product: Product) -> Answer<'py> {
        let py = powers.py();
        let powers = int::each(powers, |item| {
            let [base, exp] = int::unpack(&item, "(base, exp)")?;
            Power::new(&base, &exp, self.value.bind(py))
        })?;
        self.answer(py, powers.iter().map(|power| 16 + power.multiplications()).sum(), |modulus| {
            let bases = powers.iter().map(|power| power.base(modulus)).collect::<Result<Vec<_>, _>>()?;
            product(
                modulus,
                &Vec::from_iter(bases.iter().zip(&powers).map(|(base, power)| (&**base, &power.exponent))),
            )
        })
    }
}

#[pymethods]
impl Modulus {
    #[new]
    #[pyo3(signature = (value, kernel = None))]
    fn new(value: Int, kernel: Option<&str>) -> PyResult<Self> {
        value.check_not_negative("the modulus")?;
        let (n, asked) = (value.modulus()?, kernel.map(str::parse).transpose().map_err(exception)?);
        let choice = asked.map_or(Choice::Auto, Choice::Only);
        let inner =
            work::run(value.py(), Cost::of(value.bits, 0), || powm::Modulus::with_choice(&n, choice))?;
        Ok(Self { inner, value: value.value.unbind(), asked })
    }

    /// The name of the kernel that serves it.
    #[getter]
    fn kernel(&self) -> &'static str {
        self.inner.kernel().as_str()
    }

    /// As `powm.pow(base, exp, self)`.
    fn pow<'py>(&self, py: Python<'py>, base: Int<'py>, exp: Int<'py>) -> Answer<'py> {
        let power = Power::new(&base, &exp, self.value.bind(py))?;
        self.answer(py, power.multiplications(), |modulus| power.compute(modulus))
    }

    /// A faster `pow` for a public exponent, whose bits show in the time.
    fn pow_vartime<'py>(&self, py: Python<'py>, base: Int<'py>, exp: Int<'py>) -> Answer<'py> {
        let power = Power::new(&base, &exp, self.value.bind(py))?;
        self.answer(py, power.multiplications(), |modulus| {
            modulus.pow_vartime(&*power.base(modulus)?, &power.exponent)
        })
    }

    /// The product of `pow(base, exp)` for each `(base, exp)` of an iterable. They share their squarings.
    fn multi_pow<'py>(&self, powers: &Bound<'py, PyAny>) -> Answer<'py> {
        self.product(powers, powm::Modulus::multi_pow_secret_if_odd)
    }

    /// A faster `multi_pow` for public exponents, whose bits show in the time.
    fn multi_pow_vartime<'py>(&self, powers: &Bound<'py, PyAny>) -> Answer<'py> {
        self.product(powers, powm::Modulus::multi_pow_vartime)
    }

    /// As `pow(value, -1)`.
    fn invert<'py>(&self, value: Int<'py>) -> Answer<'py> {
        let number = self.congruent(&value)?;
        self.answer(value.py(), 0, |modulus| modulus.invert_secret(&number))
    }

    /// `pow(base, 2 ** count)`, by `count` squarings one after another.
    ///
    /// `progress` is called about ten times a second with the share of the work that is done. If it raises,
    /// the call ends with that exception.
    #[pyo3(signature = (base, count, *, progress = None))]
    fn square_repeatedly<'py>(
        &self,
        base: Int<'py>,
        count: Int<'py>,
        progress: Option<Py<PyAny>>,
    ) -> Answer<'py> {
        let (py, base, count) = (base.py(), self.congruent(&base)?, count.count("count")?);
        let cost = Cost::of(self.inner.bits(), count.try_into().unwrap_or(usize::MAX));
        let square = || self.inner.square_repeatedly_vartime(&base, count);
        int::from_number(py, &work::run_with_progress(py, cost, progress, square)?)
    }

    /// The base of a delay, hashed from a public `seed` as `powm sqr --seed` does. Text counts as its UTF-8.
    ///
    /// Whoever can choose or foresee a raw base can put its result together from earlier ones, with no delay.
    fn base_from_seed<'py>(&self, seed: &Bound<'py, PyAny>) -> Answer<'py> {
        let bytes = match seed.cast::<PyString>() {
            Ok(text) => text.to_str()?.as_bytes(),
            Err(_) => seed.extract()?,
        };
        int::from_number(seed.py(), &self.inner.base_from_seed(bytes).map_err(exception)?)
    }

    /// `(result, proof)`: `square_repeatedly(base, count)`, and a Wesolowski proof of it.
    ///
    /// The modulus must be odd, and the base below it and coprime to it. Whoever knows any factor of the
    /// modulus can forge a proof. `progress` is as for `square_repeatedly`.
    #[pyo3(signature = (base, count, *, progress = None))]
    fn prove_vartime<'py>(
        &self,
        py: Python<'py>,
        base: Int<'py>,
        count: Int<'py>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let (base, count) = (base.natural("base")?, count.count("count")?);
        let (result, proof) =
            work::run_with_progress(py, Cost::LONG, progress, || self.odd()?.prove_vartime(&base, count))?;
        Ok((int::from_number(py, &result)?, int::from_number(py, &proof)?))
    }

    /// Whether `proof` shows that `result` is `square_repeatedly(base, count)`.
    fn verify_vartime(&self, py: Python, base: Int, count: Int, result: Int, proof: Int) -> PyResult<bool> {
        let (modulus, count) = (self.odd().map_err(exception)?, count.count("count")?);
        if [&base, &result, &proof].iter().any(|number| number.is_negative || number.bits > modulus.bits()) {
            return Ok(false);
        }
        let (base, result, proof) = (base.magnitude()?, result.magnitude()?, proof.magnitude()?);
        work::run(py, Cost::LONG, || modulus.verify_vartime(&base, count, &result, &proof))
    }

    fn __index__(&self) -> &Py<PyAny> {
        &self.value
    }

    fn __repr__(&self) -> String {
        format!("<powm.Modulus of {} bits on {}>", self.inner.bits(), self.kernel())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (&Py<PyAny>, Option<&str>)) {
        (py.get_type::<Self>(), (&self.value, self.asked.map(powm::Kernel::as_str)))
    }
}
