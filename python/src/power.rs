//! A base and an exponent that may be negative.

use std::borrow::Cow;

use powm::{Error, Modulus, Number};
use pyo3::prelude::*;

use crate::int::Int;
use crate::work;

/// `base^exponent`, or for a negative exponent the same power of the base's inverse.
pub struct Power {
    pub base: Number,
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
        modulus.invert_secret(&self.base).map(Cow::Owned)
    }

    /// In constant time if the modulus is odd, as the inverse is.
    pub fn compute(&self, modulus: &Modulus) -> Result<Number, Error> {
        modulus.multi_pow_secret_if_odd(&[(&*self.base(modulus)?, &self.exponent)])
    }

    pub fn multiplications(&self) -> usize {
        8 * self.exponent.byte_len()
    }
}
