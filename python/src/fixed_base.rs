//! Many powers of one base.

use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use crate::int::{self, Int, MAX_BITS};
use crate::modulus::Modulus;
use crate::work::{self, Cost};

/// Past this, a table is too slow to build and to scan.
const LARGEST_DEFAULT_BUDGET: usize = 16 << 20;

/// A table of powers of `base` modulo an odd `mod`, which makes each power several times faster.
///
/// It covers exponents of up to `exponent_bits` bits, by default as many as the modulus has, and takes at
/// most `budget` bytes, by default as many as help: 1 MB at 2048 bits. Building it costs about three powers.
#[pyclass(frozen, module = "powm")]
pub struct FixedBase {
    table: powm::FixedBase,
    modulus: Py<Modulus>,
    exponent_bits: usize,
    arguments: Py<PyTuple>,
}

#[pymethods]
impl FixedBase {
    #[new]
    #[pyo3(signature = (base, r#mod, exponent_bits = None, budget = None))]
    fn new(
        base: Int,
        r#mod: &Bound<PyAny>,
        exponent_bits: Option<Int>,
        budget: Option<Int>,
    ) -> PyResult<Self> {
        let (py, modulus) = (base.py(), Modulus::from_argument(r#mod)?);
        let (n, bits) = (modulus.get(), modulus.get().inner.bits());
        let exponent_bits = exponent_bits.map_or(Ok(bits), |bits| bits.size("exponent_bits"))?;
        let exponent_bits = int::padded(exponent_bits.min(MAX_BITS + 1));
        // Two entries for each bit of exponent, with room for a kernel's padding.
        let helpful = (2 * (exponent_bits + 32) * (bits / 8 + 32)).min(LARGEST_DEFAULT_BUDGET);
        let budget = budget.map_or(Ok(helpful), |budget| budget.size("budget"))?;
        let number = n.congruent(&base)?;
        let table = work::run(py, Cost::of(bits, 3 * exponent_bits), || {
            powm::FixedBase::new(n.odd()?, &number, exponent_bits, budget)
        })?;
        let arguments = (base.value, &modulus, exponent_bits, budget).into_pyobject(py)?.unbind();
        Ok(Self { table, modulus, exponent_bits, arguments })
    }

    /// As `powm.pow(base, exp, mod)`. An exponent past `exponent_bits` may cost an ordinary power.
    fn pow<'py>(&self, py: Python<'py>, exp: Int<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (exponent, is_inverse) = (exp.magnitude()?, exp.is_negative);
        let multiplications = if exp.bits > self.exponent_bits { exp.bits } else { self.exponent_bits / 4 };
        self.modulus.get().answer(py, multiplications, |modulus| {
            let power = self.table.pow(&exponent)?;
            if is_inverse { modulus.invert_secret(&power) } else { Ok(power) }
        })
    }

    /// The size of the table.
    #[getter]
    fn table_bytes(&self) -> usize {
        self.table.table_bytes()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, &Py<PyTuple>) {
        (py.get_type::<Self>(), &self.arguments)
    }
}
