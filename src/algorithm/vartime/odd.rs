//! Montgomery's form on whole words, which costs one division to enter and nothing else to set up.

use super::ladder::raise_vartime;
use super::products::{LONG_PRODUCT, product_vartime};
use super::reduction::LongReduction;
use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, with_scratch};
use crate::kernel::{Guard, Montgomery, routines};

/// Arithmetic modulo a public odd `N`. A number has [`Self::len`] words, and need not be below `N`.
pub struct OddRing<'a> {
    routines: &'static dyn Montgomery,
    modulus: &'a PublicDivisor<'a>,
    constants: &'a [u64],
    temp: &'a mut [u64],
    long: Option<LongReduction<'a>>,
}

impl OddRing<'_> {
    /// Lends the ring to `work`, which does about so many products.
    #[inline]
    pub fn with<T>(
        modulus: &PublicDivisor,
        products: usize,
        work: impl FnOnce(&mut OddRing) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let routines = routines(modulus.words().len());
        let len = routines.padded(modulus.words().len());
        let is_long = LongReduction::pays(len, products);
        let room = if is_long { LongReduction::room(routines, len) } else { 0 };
        with_scratch(
            [len + 1, if len < LONG_PRODUCT { 2 * len + 1 } else { 6 * len }, room],
            |[constants, temp, room]| {
                words::set_up_montgomery(constants, modulus.words());
                let long = is_long.then(|| LongReduction::new(routines, &constants[..len], room));
                work(&mut OddRing { routines, modulus, constants, temp, long })
            },
        )
    }

    pub fn len(&self) -> usize {
        self.constants.len() - 1
    }

    /// Multiplies by `y`, or squares.
    #[inline]
    pub fn product(&mut self, x: &mut [u64], y: Option<&[u64]>) {
        match y {
            _ if x.len() >= LONG_PRODUCT => {
                let (product, temp) = self.temp.split_at_mut(2 * x.len());
                product_vartime(self.routines, product, x, y, temp);
                match &mut self.long {
                    Some(long) => long.reduce_vartime(x, product),
                    None => self.routines.reduce(x, self.constants, product),
                }
            }
            Some(y) => self.routines.multiply(x, y, self.constants, self.temp),
            None => self.routines.square(x, self.constants, self.temp),
        }
    }

    /// Sets `x` to the form of a value that is below `N`. That is below `N` too.
    pub fn enter_vartime(&mut self, x: &mut [u64], value: &[u64]) {
        let (len, own) = (self.len(), self.modulus.words().len());
        let shifted = &mut self.temp[..len + own];
        shifted[..len].fill(0);
        words::copy(&mut shifted[len..], value);
        self.modulus.divide_vartime(shifted);
        words::copy(x, &shifted[..own]);
    }

    /// `x = x 2^shift mod N`, for a shift below 64.
    #[cfg(feature = "primes")]
    pub fn shift_and_reduce_vartime(&mut self, x: &mut [u64], shift: u64) {
        let (shifted, mut carry) = (&mut self.temp[..x.len() + 2], 0);
        for (out, &word) in shifted.iter_mut().zip(x.iter().chain(&[0; 2])) {
            (*out, carry) = (word << shift | carry, word >> 1 >> (63 - shift));
        }
        self.modulus.divide_vartime(shifted);
        words::copy(x, &shifted[..self.modulus.words().len()]);
    }

    /// `x = x - y`, for a `y` below `N`. If `x` is below `N`, so is the result.
    #[cfg(feature = "primes")]
    #[inline]
    pub fn subtract_vartime(&self, x: &mut [u64], y: &[u64]) {
        if words::subtract_masked(x, y, u64::MAX) == 1 {
            words::add_masked(x, self.constants, u64::MAX);
        }
    }

    /// `x = x^exponent mod N`, for an `x` below `N` and an exponent from 2 up. It has the words of `N`.
    pub fn pow_vartime(&mut self, guard: &Guard, x: &mut [u64], exponent: &[u64]) -> Result<(), Error> {
        with_scratch([self.len(), self.len(), exponent.len()], |[power, last, half]| {
            self.enter_vartime(power, x);
            words::shift_right(half, exponent, 1);
            raise_vartime(guard, power, half, |x, y| self.product(x, y))?;
            self.product(power, None);
            // A plain factor takes the power out of the form, and leaves it below `2 N`.
            words::copy(last, if exponent[0] & 1 == 1 { x } else { &[1] });
            self.product(power, Some(last));
            if !words::is_below_vartime(power, self.modulus.words()) {
                words::subtract_masked(power, self.constants, u64::MAX);
            }
            words::copy(x, power);
            Ok(())
        })
    }
}
