//! One power modulo a number that is not set up, with the built-in's rules for signs.

use powm::{Error, Modulus, Number};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::int::{self, Int};
use crate::power::Power;
use crate::work::{self, Cost};

/// The built-in's arguments, in a form that needs no GIL.
pub struct Call {
    /// The base, the magnitudes of the exponent and the modulus, and room for the result.
    bytes: int::Bytes,
    lengths: [usize; 3],
    is_inverse: bool,
}

impl Call {
    pub fn new<'py>(base: &Int<'py>, exp: &Int<'py>, modulus: &Int<'py>) -> PyResult<Self> {
        if modulus.bits == 0 {
            return Err(PyValueError::new_err("pow() 3rd argument cannot be 0"));
        }
        modulus.check_fits_modulus()?;
        let reduced = base.reduced(&modulus.value)?;
        let numbers = [reduced.as_ref().unwrap_or(base), exp, modulus];
        let lengths = numbers.map(Int::byte_len);
        let mut bytes = int::zeros(lengths.iter().sum::<usize>() + lengths[2])?;
        let mut rest = &mut bytes[..];
        for (number, len) in numbers.into_iter().zip(lengths) {
            number.write_magnitude(rest.split_off_mut(..len).expect("there is room for all"))?;
        }
        Ok(Self { bytes, lengths, is_inverse: exp.is_negative })
    }

    fn parts(&mut self) -> [&mut [u8]; 4] {
        let (base, rest) = self.bytes.split_at_mut(self.lengths[0]);
        let (exponent, rest) = rest.split_at_mut(self.lengths[1]);
        let (modulus, result) = rest.split_at_mut(self.lengths[2]);
        [base, exponent, modulus, result]
    }

    /// The padded lengths of the modulus and the exponent.
    pub fn bits(&self) -> (usize, usize) {
        (8 * self.lengths[2], 8 * self.lengths[1])
    }

    pub fn has_odd_modulus(&self) -> bool {
        self.bytes[self.bytes.len() - self.lengths[2] - 1] & 1 == 1
    }

    /// The modulus, the number to raise and the exponent, for the vector lanes.
    pub fn for_lanes(&mut self) -> Result<[Number; 3], Error> {
        let [modulus, mut base, exponent] = self.numbers()?;
        if self.is_inverse {
            work::look()?;
            base = Modulus::new_vartime(&modulus)?.invert_secret(&base)?;
        }
        Ok([modulus, base, exponent])
    }

    /// The modulus, the base and the exponent.
    fn numbers(&mut self) -> Result<[Number; 3], Error> {
        let [base, exponent, modulus, _] = self.parts();
        Ok([Number::from_be_bytes(modulus)?, Number::from_be_bytes(base)?, Number::from_be_bytes(exponent)?])
    }

    pub fn set_result(&mut self, result: &Number) -> Result<(), Error> {
        result.write_be_bytes(self.parts()[3])
    }

    /// In constant time if the modulus is odd.
    pub fn compute(&mut self) -> Result<(), Error> {
        let [modulus, base, exponent] = self.numbers()?;
        let power = Power { base, exponent, is_inverse: self.is_inverse };
        self.set_result(&power.compute(&Modulus::new_vartime(&modulus)?)?)
    }

    pub fn compute_vartime(&mut self) -> Result<(), Error> {
        let is_inverse = self.is_inverse;
        let [base, exponent, modulus, result] = self.parts();
        if !is_inverse {
            return powm::mod_pow_vartime(result, base, exponent, modulus);
        }
        work::look()?;
        let mut inverse = vec![0; result.len()];
        powm::internal::mod_invert_vartime(&mut inverse, base, modulus)?;
        powm::mod_pow_vartime(result, &inverse, exponent, modulus)
    }

    /// The result, with the sign of its modulus.
    pub fn answer<'py>(&mut self, modulus: &Int<'py>) -> PyResult<Bound<'py, PyAny>> {
        let result = int::from_bytes(modulus.py(), self.parts()[3])?;
        if modulus.is_negative { result.rem(&modulus.value) } else { Ok(result) }
    }
}

fn run<'py>(
    [base, exp, modulus]: [&Int<'py>; 3],
    compute: fn(&mut Call) -> Result<(), Error>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut call = Call::new(base, exp, modulus)?;
    work::run(modulus.py(), Cost::of(modulus.bits, exp.bits), || compute(&mut call))?;
    call.answer(modulus)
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
    let Some(modulus) = r#mod else { return base.pow(exp, base.py().None()) };
    run([&base.extract()?, &exp.extract()?, &modulus], Call::compute)
}

/// A faster `pow` with a modulus, for public numbers. The time depends on all three.
#[pyfunction]
pub fn pow_vartime<'py>(base: Int<'py>, exp: Int<'py>, r#mod: Int<'py>) -> PyResult<Bound<'py, PyAny>> {
    run([&base, &exp, &r#mod], Call::compute_vartime)
}
