use super::Number;
use crate::algorithm::{self, Split};
use crate::error::Error;
use crate::kernel::{Choice, KernelName, Moduli};

/// An odd modulus, set up once for any number of operations. The modulus itself may be secret.
///
/// Operands may be larger than the modulus. Results are fully reduced, so `x^0` modulo 1 is 0.
///
/// ```
/// use powm::{Number, OddModulus};
///
/// let modulus = OddModulus::new(&Number::from(1_000_003))?;
/// let (three, secret) = (Number::from(3), Number::from_be_bytes(&[0x04, 0x00])?);
/// assert_eq!(modulus.pow(&three, &secret)?, modulus.square_repeatedly(&three, 10)?);
/// # Ok::<(), powm::Error>(())
/// ```
pub struct OddModulus {
    pub(super) moduli: Moduli,
    pub(super) choice: Choice,
}

impl OddModulus {
    /// Sets up the kernel that is fastest at this size on this CPU.
    ///
    /// # Errors
    ///
    /// [`Error::ZeroModulus`], [`Error::EvenModulus`] or [`Error::ModulusTooLarge`].
    pub fn new(modulus: &Number) -> Result<Self, Error> {
        Self::with_choice(modulus, Choice::Auto)
    }

    /// As [`Self::new`], on a given kernel. Where the CPU lacks that one, or the modulus is past its
    /// range, an integer kernel serves instead, never [`Kernel::Fma`](KernelName::Fma).
    pub fn with_kernel(modulus: &Number, kernel: KernelName) -> Result<Self, Error> {
        Self::with_choice(modulus, Choice::Only(kernel))
    }

    fn with_choice(modulus: &Number, choice: Choice) -> Result<Self, Error> {
        Ok(Self { moduli: Moduli::new(&modulus.words, choice)?, choice })
    }

    /// The kernel that serves this modulus.
    pub fn kernel(&self) -> KernelName {
        self.moduli.kernel()
    }

    pub(super) fn words(&self) -> &[u64] {
        self.moduli.divisors()[0].modulus()
    }

    /// `base^exponent`, in a time that depends on the exponent's length and not on its value.
    pub fn pow(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |out| {
            algorithm::pow(&self.moduli, &mut [out], &[&base.words], &[&exponent.words], exponent.bits())
        })
    }

    /// `base^exponent` for a public exponent. The base and the modulus may still be secret.
    pub fn pow_vartime(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |out| {
            algorithm::pow_vartime(&self.moduli, out, &base.words, &exponent.words)
        })
    }

    /// `a * b`
    pub fn mul(&self, a: &Number, b: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |out| algorithm::multiply(&self.moduli, out, &a.words, &b.words))
    }

    /// The number whose product with `value` is 1.
    ///
    /// # Errors
    ///
    /// [`Error::NotInvertible`] if `value` and the modulus share a divisor. That shows, and nothing else.
    pub fn invert(&self, value: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |out| algorithm::invert(&self.moduli, out, &value.words))
    }

    /// `base^(2^count)`, by `count` squarings one after another.
    pub fn square_repeatedly(&self, base: &Number, count: u64) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |out| {
            algorithm::square_repeatedly(&self.moduli, out, &base.words, count)
        })
    }
}

/// Any public modulus from 1 up, even or odd. Nothing here is for secrets.
///
/// ```
/// use powm::{Modulus, Number};
///
/// let modulus = Modulus::new_vartime(&Number::from(1000))?;
/// assert_eq!(modulus.pow_vartime(&Number::from(2), &Number::from(20))?, Number::from(576));
/// # Ok::<(), powm::Error>(())
/// ```
pub struct Modulus(pub(super) Split);

impl Modulus {
    /// Sets up the kernel that is fastest at this size on this CPU.
    ///
    /// # Errors
    ///
    /// [`Error::ZeroModulus`] or [`Error::ModulusTooLarge`].
    pub fn new_vartime(modulus: &Number) -> Result<Self, Error> {
        Split::new_vartime(&modulus.words, Choice::Auto).map(Self)
    }

    /// As [`Self::new_vartime`], with the kernel chosen as in [`OddModulus::with_kernel`].
    pub fn with_kernel_vartime(modulus: &Number, kernel: KernelName) -> Result<Self, Error> {
        Split::new_vartime(&modulus.words, Choice::Only(kernel)).map(Self)
    }

    /// The kernel that serves the modulus without its factors of two.
    pub fn kernel(&self) -> KernelName {
        self.0.parts().next().expect("there is an odd part").kernel()
    }

    /// `base^exponent`
    pub fn pow_vartime(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        self.compute(|_, part, out| algorithm::pow_vartime(part, out, &base.words, &exponent.words))
    }

    /// `a * b`
    pub fn mul_vartime(&self, a: &Number, b: &Number) -> Result<Number, Error> {
        self.compute(|_, part, out| algorithm::multiply(part, out, &a.words, &b.words))
    }

    /// As [`OddModulus::invert`].
    pub fn invert_vartime(&self, value: &Number) -> Result<Number, Error> {
        self.compute(|_, part, out| algorithm::invert(part, out, &value.words))
    }

    /// `base^(2^count)`, by `count` squarings one after another.
    pub fn square_repeatedly_vartime(&self, base: &Number, count: u64) -> Result<Number, Error> {
        self.compute(|_, part, out| algorithm::square_repeatedly(part, out, &base.words, count))
    }

    pub(super) fn compute(
        &self,
        modulo_part: impl FnMut(usize, &Moduli, &mut [u64]) -> Result<(), Error>,
    ) -> Result<Number, Error> {
        Number::compute(self.0.bits(), |out| self.0.join(out, modulo_part))
    }
}
