use super::{Number, OddModulus, long};
use crate::algorithm::{self, Crt};
use crate::error::Error;
use crate::kernel::{Burst, Guard, MAX_BITS, Pace, Words, try_collect, words};

/// A product of known coprime odd factors, such as `p²` and `q²`. The factors may be secret.
///
/// A power works modulo each factor, side by side in vector lanes where their lengths are alike, and
/// joins the results. Nothing checks a result, and one that a hardware fault has spoiled can give a
/// factor away: for RSA, use a [`CrtKey`](crate::CrtKey).
///
/// ```
/// use powm::{CrtModulus, Number, OddModulus};
///
/// let n = CrtModulus::new(&[&OddModulus::new(&49.into())?, &OddModulus::new(&121.into())?])?;
/// assert_eq!(n.to_number(), Number::from(5929));
/// // The groups have 42 and 110 elements, so the exponent 1000 may be reduced to 34 and 10.
/// let two = Number::from(2);
/// assert_eq!(n.pow_each(&two, &[&34.into(), &10.into()])?, n.pow(&two, &1000.into())?);
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct CrtModulus {
    crt: Crt,
    product: Number,
}

impl CrtModulus {
    /// Takes the factors in any order and of any lengths, and uses the kernel that the first asked for.
    ///
    /// # Errors
    ///
    /// [`Error::NotCoprime`], [`Error::ModulusTooLarge`] for their product, and [`Error::FactorCount`]
    /// if there is none.
    pub fn new(factors: &[&OddModulus]) -> Result<Self, Error> {
        long(|guard| Self::build(guard, factors))
    }

    fn build(guard: &Guard, factors: &[&OddModulus]) -> Result<Self, Error> {
        let choice = factors.first().ok_or(Error::FactorCount)?.moduli.choice;
        let (product, coefficients) = product_and_coefficients(guard, factors)?;
        let factors = try_collect(factors.iter().map(|factor| Ok::<_, Error>(factor.words())))?;
        let crt = Crt::new(guard, &factors, coefficients.iter().map(|words| &**words), choice, Burst::Long)?;
        Ok(Self { crt, product: Number::cut(&product, words::modulus_bits(&product))? })
    }

    /// The product of the factors.
    pub fn to_number(&self) -> Number {
        self.product.clone()
    }

    /// `base^exponent`
    pub fn pow(&self, base: &Number, exponent: &Number) -> Result<Number, Error> {
        self.join(base, std::iter::repeat(exponent))
    }

    /// The number that is `base^exponents[i]` modulo factor `i`. Exponents that the caller has reduced
    /// for each factor are shorter, and so faster.
    ///
    /// # Errors
    ///
    /// [`Error::FactorCount`] unless there is one exponent for each factor.
    pub fn pow_each(&self, base: &Number, exponents: &[&Number]) -> Result<Number, Error> {
        if exponents.len() != self.crt.factors().count() {
            return Err(Error::FactorCount);
        }
        self.join(base, exponents.iter().copied())
    }

    fn join<'a>(&self, base: &Number, exponents: impl Iterator<Item = &'a Number>) -> Result<Number, Error> {
        let exponents = exponents.map(|exponent| (&*exponent.words, exponent.bits()));
        long(|guard| {
            Number::cut(
                &self.crt.pow(guard, &base.words, exponents, &Pace::start(false))?,
                self.product.bits(),
            )
        })
    }
}

/// The product of the factors, and modulo each the inverse of the product of the earlier ones.
pub(super) fn product_and_coefficients(
    guard: &Guard,
    factors: &[&OddModulus],
) -> Result<(Words, Vec<Words>), Error> {
    let (mut product, mut most_bits) = (Words::resized(&[1], 1)?, 0);
    let coefficients = try_collect(factors.iter().map(|factor| {
        let next = words::product(&product, factor.words())?;
        // A product's exact length is looked at only when it may be too long.
        most_bits += factor.bits();
        if most_bits > MAX_BITS && words::modulus_bits(&next) > MAX_BITS {
            return Err(Error::ModulusTooLarge);
        }
        let mut coefficient = Words::zeroed(factor.words().len())?;
        algorithm::invert(guard, &factor.moduli, &mut coefficient, &product)
            .map_err(|error| if error == Error::NotInvertible { Error::NotCoprime } else { error })?;
        product = Words::resized(&next, most_bits.min(MAX_BITS).div_ceil(64))?;
        Ok(coefficient)
    }))?;
    Ok((product, coefficients))
}
