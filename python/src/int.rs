//! Python's integers to and from the crate's numbers.

use std::ops::{Deref, DerefMut};

use powm::{Error, Number};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyInt};
use pyo3::{Borrowed, intern};

use crate::digits::Layout;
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
        let (is_negative, bits) = match Layout::of(py)? {
            Some(layout) => {
                let (is_negative, digits) = layout.read(value.cast()?);
                (is_negative, digits.bits())
            }
            None => (value.lt(0)?, value.call_method0(intern!(py, "bit_length"))?.extract()?),
        };
        Ok(Self { value, is_negative, bits })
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

    pub fn byte_len(&self) -> usize {
        padded(self.bits) / 8
    }

    /// Writes to [`Self::byte_len`] zeroed bytes, most significant first.
    pub fn write_magnitude(&self, out: &mut [u8]) -> PyResult<()> {
        let py = self.py();
        match Layout::of(py)? {
            Some(layout) => layout.read(self.value.cast()?).1.write(out),
            None => {
                let bytes = self
                    .value
                    .abs()?
                    .call_method1(intern!(py, "to_bytes"), (out.len(), intern!(py, "big")))?;
                out.copy_from_slice(bytes.cast::<PyBytes>()?.as_bytes());
            }
        }
        Ok(())
    }

    pub fn magnitude(&self) -> PyResult<Number> {
        let mut bytes = zeros(self.byte_len())?;
        self.write_magnitude(&mut bytes)?;
        Number::from_be_bytes(&bytes).map_err(exception)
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

    /// A modulus past the limit is refused before it is copied.
    pub fn check_fits_modulus(&self) -> PyResult<()> {
        if self.bits > MAX_BITS { Err(exception(Error::ModulusTooLarge)) } else { Ok(()) }
    }

    /// The magnitude of a modulus.
    pub fn modulus(&self) -> PyResult<Number> {
        self.check_fits_modulus()?;
        self.magnitude()
    }

    /// The remainder modulo a number that is not zero, unless the crate can take this one as it is.
    pub fn reduced(&self, modulus: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        // A huge number takes long to reduce, and Python's division heeds signals.
        let is_needed = self.is_negative || self.bits > 2 * MAX_BITS;
        is_needed.then(|| self.value.rem(modulus.abs()?)?.extract()).transpose()
    }

    /// A number that is congruent modulo `modulus`, which is not zero.
    pub fn congruent(&self, modulus: &Bound<'py, PyAny>) -> PyResult<Number> {
        self.reduced(modulus)?.as_ref().unwrap_or(self).magnitude()
    }
}

/// Bytes that are wiped on drop, as they may be a secret's.
pub struct Bytes(Vec<u8>);

impl Drop for Bytes {
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(&*self.0);
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

pub fn zeros(len: usize) -> PyResult<Bytes> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|error| exception(error.into()))?;
    bytes.resize(len, 0);
    Ok(Bytes(bytes))
}

pub fn from_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match Layout::of(py)? {
        Some(layout) => layout.create(py, bytes),
        None => py
            .get_type::<PyInt>()
            .call_method1(intern!(py, "from_bytes"), (PyBytes::new(py, bytes), intern!(py, "big"))),
    }
}

pub fn from_number<'py>(py: Python<'py>, number: &Number) -> PyResult<Bound<'py, PyAny>> {
    from_bytes(py, &Bytes(number.to_be_bytes()))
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
    // Collecting them would ask Python for their count, which takes as long as a short power.
    let mut parts = item.try_iter().map_err(|_| PyTypeError::new_err(complaint()))?;
    let mut all = [const { None }; N];
    for (place, part) in all.iter_mut().zip(&mut parts) {
        *place = Some(part?.extract()?);
    }
    if all.iter().any(Option::is_none) || parts.next().transpose()?.is_some() {
        return Err(PyValueError::new_err(complaint()));
    }
    Ok(all.map(|part| part.expect("each is there")))
}
