//! One power, with the built-in's rules for signs.

use std::borrow::Cow;

use powm::{Error, Modulus, Number};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::int::{self, Int};
use crate::work::{self, Cost};

/// `base^exponent`, or for a negative exponent the same power of the base's inverse.
pub struct Power {
    base: Number,
    pub exponent: Number,
    pub is_inverse: bool,
}

impl Power {
    pub fn new<'py>(base: &Int<'py>, exponent: &Int, modulus: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(Self {
            base: base.congruent(modulus)?,
            exponent: exponent.magnitude()?,
            is_inverse: exponent.is_negative,
        })
    }

    /// The number to raise.
    pub fn base(&self, modulus: &Modulus) -> Result<Cow<'_, Number>, Error> {
        if !self.is_inverse {
            return Ok(Cow::Borrowed(&self.base));
        }
        work::look()?;
        modulus.invert_vartime(&self.base).map(Cow::Owned)
    }

    /// In constant time if the modulus is odd, as the inverse is.
    pub fn compute(&self, modulus: &Modulus) -> Result<Number, Error> {
        modulus.multi_pow_secret_if_odd(&[(&*self.base(modulus)?, &self.exponent)])
    }

    pub fn multiplications(&self) -> usize {
        8 * self.exponent.byte_len()
    }
}

/// The power that the built-in's arguments ask for, and the magnitude of their modulus.
pub fn parse<'py>(base: &Int<'py>, exp: &Int, modulus: &Int<'py>) -> PyResult<(Power, Number)> {
    if modulus.bits == 0 {
        return Err(PyValueError::new_err("pow() 3rd argument cannot be 0"));
    }
    let magnitude = modulus.modulus()?;
    Ok((Power::new(base, exp, &modulus.value)?, magnitude))
}

/// A result has the sign of its modulus.
pub fn signed<'py>(result: &Number, modulus: &Int<'py>) -> PyResult<Bound<'py, PyAny>> {
    let result = int::from_number(modulus.py(), result)?;
    if modulus.is_negative { result.rem(&modulus.value) } else { Ok(result) }
}

/// `base ** exp % mod`, with the result or the exception of the built-in `pow`.
///
/// Without a modulus the built-in does the work. With one, each argument goes through `operator.index`
/// first, and a modulus past 65,536 bits is a `ValueError`.
#[pyfunction]
#[pyo3(signature = (base, exp, r#mod = None))]
pub fn pow<'py>(
    base: &Bound<'py, PyAny>,
    exp: &Bound<'py, PyAny>,
    r#mod: Option<Int<'py>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = base.py();
    let Some(modulus) = r#mod else { return base.pow(exp, py.None()) };
    let (base, exp): (Int, Int) = (base.extract()?, exp.extract()?);
    let (power, magnitude) = parse(&base, &exp, &modulus)?;
    let cost = Cost::of(modulus.bits, power.multiplications());
    signed(&work::run(py, cost, || power.compute(&Modulus::new_vartime(&magnitude)?))?, &modulus)
}
