use super::Number;
use crate::algorithm::{self, Power, Split, vartime};
use crate::error::Error;
use crate::kernel::{Choice, Guard, Kernel, Moduli, declassify, guard, try_collect, words};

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
#[derive(Clone)]
pub struct OddModulus {
    pub(super) moduli: Moduli,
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
    /// range, an integer kernel serves instead, never [`Kernel::Fma`].
    pub fn with_kernel(modulus: &Number, kernel: Kernel) -> Result<Self, Error> {
        Self::with_choice(modulus, Choice::Only(kernel))
    }

    #[doc(hidden)]
    pub fn with_choice(modulus: &Number, choice: Choice) -> Result<Self, Error> {
        Ok(Self { moduli: guard(|guard| Moduli::new(guard, &modulus.words, choice))? })
    }

    /// The kernel that serves this modulus.
    pub fn kernel(&self) -> Kernel {
        self.moduli.kernel()
    }

    /// The modulus, without leading zeros.
    pub fn to_number(&self) -> Number {
        Number::from_words(self.words(), self.bits())
    }

    /// The position of the modulus's highest set bit, counted from 1.
    pub fn bits(&self) -> usize {
        self.moduli.bits()
    }

    pub(super) fn words(&self) -> &[u64] {
        self.moduli.modulus()
    }

    /// `base^exponent`, in a time that depends on the exponent's length and not on its value.
    pub fn pow(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |guard, out| {
            algorithm::pow(
                guard,
                &self.moduli,
                &mut [out],
                &[&base.words],
                &[&exponent.words],
                exponent.bits(),
            )
        })
    }

    /// `base^exponent` for a public exponent. The base and the modulus may still be secret.
    pub fn pow_vartime(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |guard, out| {
            algorithm::pow_vartime(guard, &self.moduli, out, &base.words, &exponent.words)
        })
    }

    /// The product of `base^exponent` over all `(base, exponent)`, which share their squarings. The time
    /// depends on each exponent's length. With no powers, the product is 1.
    ///
    /// ```
    /// use powm::{Number, OddModulus};
    ///
    /// let p = OddModulus::new(&Number::from(1_000_003))?;
    /// let [g, h, a, b] = [2, 3, 10, 2].map(Number::from);
    /// assert_eq!(p.multi_pow(&[(&g, &a), (&h, &b)])?, Number::from(9216));
    /// # Ok::<(), powm::Error>(())
    /// ```
    pub fn multi_pow(&self, powers: &[(&Number, &Number)]) -> Result<Number, Error> {
        let powers = try_collect(powers.iter().map(|(base, exponent)| {
            Ok::<_, Error>(Power { base: &base.words, exponent: &exponent.words, bits: exponent.bits() })
        }))?;
        Number::compute(self.bits(), |guard, out| algorithm::multi_pow(guard, &self.moduli, out, &powers))
    }

    /// [`Self::multi_pow`] for public exponents. The bases and the modulus may still be secret.
    pub fn multi_pow_vartime(&self, powers: &[(&Number, &Number)]) -> Result<Number, Error> {
        let powers = as_words(powers)?;
        Number::compute(self.bits(), |guard, out| {
            algorithm::multi_pow_vartime(guard, &self.moduli, out, &powers)
        })
    }

    /// `a * b`
    pub fn mul(&self, a: &Number, b: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |guard, out| {
            algorithm::multiply(guard, &self.moduli, out, &a.words, &b.words)
        })
    }

    /// The number whose product with `value` is 1.
    ///
    /// # Errors
    ///
    /// [`Error::NotInvertible`] if `value` and the modulus share a divisor. That shows, and nothing else.
    pub fn invert(&self, value: &Number) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |guard, out| {
            algorithm::invert(guard, &self.moduli, out, &value.words)
        })
    }

    /// `base^(2^count)`, by `count` squarings one after another.
    pub fn square_repeatedly(&self, base: &Number, count: u64) -> Result<Number, Error> {
        Number::compute(self.moduli.bits(), |guard, out| {
            algorithm::square_repeatedly(guard, &self.moduli, out, &base.words, count)
        })
    }
}

/// Compares the values, in constant time. The kernels may differ.
impl PartialEq for OddModulus {
    fn eq(&self, other: &Self) -> bool {
        guard(|_| words::are_equal(self.words(), other.words())) == 1
    }
}

impl Eq for OddModulus {}

type WordPair<'a> = (&'a [u64], &'a [u64]);

fn as_words<'a>(powers: &[(&'a Number, &'a Number)]) -> Result<Vec<WordPair<'a>>, Error> {
    try_collect(powers.iter().map(|(base, exponent)| Ok((&*base.words, &*exponent.words))))
}

/// Any modulus from 1 up, even or odd. Its own operations are not for secrets, but an odd one is set up
/// in constant time and is an [`OddModulus`] too.
///
/// ```
/// use powm::{Modulus, Number};
///
/// let modulus = Modulus::new_vartime(&Number::from(1000))?;
/// assert_eq!(modulus.pow_vartime(&Number::from(2), &Number::from(20))?, Number::from(576));
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct Modulus(Parity);

#[derive(Clone)]
enum Parity {
    Odd(OddModulus),
    Even { split: Split, value: Number },
}

impl Modulus {
    /// Sets up the kernel that is fastest at this size on this CPU.
    ///
    /// # Errors
    ///
    /// [`Error::ZeroModulus`] or [`Error::ModulusTooLarge`].
    pub fn new_vartime(modulus: &Number) -> Result<Self, Error> {
        Self::with_choice(modulus, Choice::Auto)
    }

    /// As [`Self::new_vartime`], with the kernel chosen as in [`OddModulus::with_kernel`].
    pub fn with_kernel_vartime(modulus: &Number, kernel: Kernel) -> Result<Self, Error> {
        Self::with_choice(modulus, Choice::Only(kernel))
    }

    #[doc(hidden)]
    pub fn with_choice(modulus: &Number, choice: Choice) -> Result<Self, Error> {
        if declassify(words::word(&modulus.words, 0) & 1) == 1 {
            return OddModulus::with_choice(modulus, choice).map(Self::from);
        }
        let split = guard(|guard| Split::new_vartime(guard, &modulus.words, choice))?;
        let value = Number::cut(&modulus.words, words::bit_length_vartime(&modulus.words))?;
        Ok(Self(Parity::Even { split, value }))
    }

    /// The same modulus with the constant-time operations, if it is odd.
    pub fn as_odd(&self) -> Option<&OddModulus> {
        match &self.0 {
            Parity::Odd(modulus) => Some(modulus),
            Parity::Even { .. } => None,
        }
    }

    /// The modulus, without leading zeros.
    pub fn to_number(&self) -> Number {
        Number::from_words(self.words(), self.bits())
    }

    /// As [`OddModulus::bits`].
    pub fn bits(&self) -> usize {
        words::modulus_bits(self.words())
    }

    pub(super) fn words(&self) -> &[u64] {
        match &self.0 {
            Parity::Odd(modulus) => modulus.words(),
            Parity::Even { value, .. } => &value.words,
        }
    }

    /// The odd part, then the power of two if there is one.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Moduli> {
        let parts = match &self.0 {
            Parity::Odd(modulus) => [Some(&modulus.moduli), None],
            Parity::Even { split, .. } => split.parts().map(Some),
        };
        parts.into_iter().flatten()
    }

    /// The kernel that serves the modulus without its factors of two.
    pub fn kernel(&self) -> Kernel {
        self.parts().next().expect("there is an odd part").kernel()
    }

    /// `base^exponent`
    pub fn pow_vartime(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        self.compute(|guard, index, part, out| {
            if index == 0 {
                return algorithm::pow_vartime(guard, part, out, &base.words, &exponent.words);
            }
            guard.reach_with(vartime::STACK);
            let twos = part.bits() - 1;
            let out = &mut out[..twos.div_ceil(64)];
            vartime::pow_modulo_power_of_two_vartime(guard, out, &base.words, &exponent.words, twos)
        })
    }

    /// As [`OddModulus::multi_pow`].
    pub fn multi_pow_vartime(&self, powers: &[(&Number, &Number)]) -> Result<Number, Error> {
        let powers = as_words(powers)?;
        self.compute(|guard, _, part, out| algorithm::multi_pow_vartime(guard, part, out, &powers))
    }

    /// `a * b`
    pub fn mul_vartime(&self, a: &Number, b: &Number) -> Result<Number, Error> {
        self.compute(|guard, _, part, out| algorithm::multiply(guard, part, out, &a.words, &b.words))
    }

    /// As [`OddModulus::invert`] and several times as fast, for a public value and a public modulus.
    pub fn invert_vartime(&self, value: &Number) -> Result<Number, Error> {
        let mut inverse = Number::cut(&[], self.bits())?;
        vartime::invert_vartime(&mut inverse.words, &value.words, self.words()).map(|()| inverse)
    }

    /// As [`OddModulus::square_repeatedly`], and for an odd modulus in the same constant time.
    pub fn square_repeatedly_vartime(&self, base: &Number, count: u64) -> Result<Number, Error> {
        self.compute(|guard, _, part, out| algorithm::square_repeatedly(guard, part, out, &base.words, count))
    }

    /// The product of the powers, in constant time if the modulus is odd. It is for the bindings whose
    /// one function takes any modulus.
    #[doc(hidden)]
    pub fn multi_pow_secret_if_odd(&self, powers: &[(&Number, &Number)]) -> Result<Number, Error> {
        match (self.as_odd(), powers) {
            (Some(odd), [(base, exponent)]) => odd.pow(base, exponent),
            (Some(odd), _) => odd.multi_pow(powers),
            (None, _) => self.multi_pow_vartime(powers),
        }
    }

    /// The inverse, in a time that shows only how many times two divides the modulus. It is for the same
    /// bindings, whose users invert modulo a secret even number to make RSA keys.
    #[doc(hidden)]
    pub fn invert_secret(&self, value: &Number) -> Result<Number, Error> {
        self.compute(|guard, _, part, out| algorithm::invert(guard, part, out, &value.words))
    }

    pub(super) fn compute(
        &self,
        mut modulo_part: impl FnMut(&Guard, usize, &Moduli, &mut [u64]) -> Result<(), Error>,
    ) -> Result<Number, Error> {
        Number::compute(self.bits(), |guard, out| match &self.0 {
            Parity::Odd(modulus) => modulo_part(guard, 0, &modulus.moduli, out),
            Parity::Even { split, .. } => split.join(out, |i, part, out| modulo_part(guard, i, part, out)),
        })
    }
}

impl From<OddModulus> for Modulus {
    fn from(modulus: OddModulus) -> Self {
        Self(Parity::Odd(modulus))
    }
}

/// Compares the values. The kernels may differ.
impl PartialEq for Modulus {
    fn eq(&self, other: &Self) -> bool {
        guard(|_| words::are_equal(self.words(), other.words())) == 1
    }
}

impl Eq for Modulus {}
