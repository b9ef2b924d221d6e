//! Python's integers to and from the crate's numbers, by the stable ABI alone.

use powm::{Error, Number};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyInt};
use pyo3::{Borrowed, intern};

use crate::work::exception;

pub const MAX_BITS: usize = 65_536;

/// What `operator.index` makes of an argument.
pub struct Int<'py> {
    pub value: Bound<'py, PyAny>,
    pub is_negative: bool,
    pub bits: usize,
}

impl<'py> FromPyObject<'_, 'py> for Int<'py> {
    type Error = PyErr;

    fn extract(argument: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        static INDEX: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = argument.py();
        let value = match argument.is_exact_instance_of::<PyInt>() {
            true => argument.to_owned(),
            false => INDEX.import(py, "operator", "index")?.call1((argument,))?,
        };
        let bits = value.call_method0(intern!(py, "bit_length"))?.extract()?;
        Ok(Self { is_negative: value.lt(0)?, bits, value })
    }
}

/// A power's time shows its exponent's length, so all but the shortest are padded to whole 32 bits.
pub fn padded(bits: usize) -> usize {
    bits.next_multiple_of(if bits <= 32 { 8 } else { 32 })
}

impl<'py> Int<'py> {
    pub fn py(&self) -> Python<'py> {
        self.value.py()
    }

    pub fn magnitude(&self) -> PyResult<Number> {
        let (py, len) = (self.py(), padded(self.bits) / 8);
        let value = if self.is_negative { &self.value.neg()? } else { &self.value };
        let bytes = value.call_method1(intern!(py, "to_bytes"), (len, intern!(py, "big")))?;
        Number::from_be_bytes(bytes.cast::<PyBytes>()?.as_bytes()).map_err(exception)
    }

    /// The value, of an argument with this name that must not be negative.
    pub fn natural(&self, name: &str) -> PyResult<Number> {
        self.check_not_negative(name)?;
        self.magnitude()
    }

    /// The value, of an argument with this name that counts something.
    pub fn count(&self, name: &str) -> PyResult<u64> {
        self.check_not_negative(name)?;
        self.value.extract().map_err(|_| PyValueError::new_err(format!("{name} must be below 2**64")))
    }

    /// The same for a size, where any value past the address space is simply too large.
    pub fn size(&self, name: &str) -> PyResult<usize> {
        self.check_not_negative(name)?;
        Ok(self.value.extract().unwrap_or(usize::MAX))
    }

    pub fn check_not_negative(&self, name: &str) -> PyResult<()> {
        match self.is_negative {
            true => Err(PyValueError::new_err(format!("{name} must not be negative"))),
            false => Ok(()),
        }
    }

    /// The magnitude of a modulus. One past the limit is refused before it is copied.
    pub fn modulus(&self) -> PyResult<Number> {
        if self.bits > MAX_BITS { Err(exception(Error::ModulusTooLarge)) } else { self.magnitude() }
    }

    /// A number that is congruent modulo `modulus`, which is not zero.
    pub fn congruent(&self, modulus: &Bound<'py, PyAny>) -> PyResult<Number> {
        // A huge number takes long to reduce, and Python's division heeds signals.
        if self.is_negative || self.bits > 2 * MAX_BITS {
            return self.value.rem(modulus.abs()?)?.extract::<Self>()?.magnitude();
        }
        self.magnitude()
    }
}

pub fn from_number<'py>(py: Python<'py>, number: &Number) -> PyResult<Bound<'py, PyAny>> {
    static FROM_BYTES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let from_bytes =
        FROM_BYTES.get_or_try_init(py, || py.get_type::<PyInt>().getattr("from_bytes").map(Bound::unbind))?;
    let bytes =
        PyBytes::new_with(py, number.byte_len(), |out| number.write_be_bytes(out).map_err(exception))?;
    from_bytes.bind(py).call1((bytes, intern!(py, "big")))
}

/// Converts each item of an iterable. A signal ends even an endless one.
pub fn each<'py, T>(
    iterable: &Bound<'py, PyAny>,
    mut convert: impl FnMut(Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    iterable.try_iter()?.map(|item| iterable.py().check_signals().and_then(|()| convert(item?))).collect()
}

/// The `N` integers of a tuple, a list or an array. `shape` names them.
pub fn unpack<'py, const N: usize>(item: &Bound<'py, PyAny>, shape: &str) -> PyResult<[Int<'py>; N]> {
    let complaint = || format!("each power must be {shape}");
    let parts = item.try_iter().map_err(|_| PyTypeError::new_err(complaint()))?;
    let parts: Vec<Int> = parts.take(N + 1).map(|part| part?.extract()).collect::<PyResult<_>>()?;
    parts.try_into().map_err(|_| PyValueError::new_err(complaint()))
}
