use super::{Number, OddModulus, long};
use crate::algorithm::{Comb, Exponents};
use crate::error::Error;

/// A table of powers of one base, for secret exponents.
///
/// It spares nearly all the squarings, which makes a power several times faster. Building it
/// costs about three ordinary powers. A larger budget helps until about 500 bytes for each bit of
/// exponent at a 2048-bit modulus, and in proportion at other sizes; more is left unused.
///
/// ```
/// use powm::{FixedBase, Number, OddModulus};
///
/// let (p, g) = (OddModulus::new(&Number::from(1_000_003))?, Number::from(2));
/// let table = FixedBase::new(&p, &g, 64, 128 << 10)?;
/// let secret = Number::from(0x1234_5678_9abc_def0);
/// assert_eq!(table.pow(&secret)?, p.pow(&g, &secret)?);
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct FixedBase(Comb);

impl FixedBase {
    /// Builds a table of at most `budget` bytes for exponents of up to `exponent_bits` bits.
    ///
    /// # Errors
    ///
    /// [`Error::BudgetTooSmall`], or [`Error::ExponentTooLong`] past 65,536 bits.
    pub fn new(
        modulus: &OddModulus,
        base: &Number,
        exponent_bits: usize,
        budget: usize,
    ) -> Result<Self, Error> {
        // A number's length is in whole bytes.
        table(modulus, base, exponent_bits.div_ceil(8).saturating_mul(8), budget, Exponents::Secret).map(Self)
    }

    /// `base^exponent`. An exponent whose length is past the table's costs an ordinary power.
    pub fn pow(&self, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.0.moduli.bits(), |guard, out| {
            self.0.pow(guard, out, &exponent.words, exponent.bits())
        })
    }
}

/// A table of powers of one base, for public exponents: larger than a [`FixedBase`], and faster.
///
/// ```
/// use powm::{FixedBaseVartime, Number, OddModulus};
///
/// let p = OddModulus::new(&Number::from(1_000_003))?;
/// let g = FixedBaseVartime::new(&p, &Number::from(2), 64, 512 << 10)?;
/// let y = FixedBaseVartime::new(&p, &Number::from(3), 64, 512 << 10)?;
/// assert_eq!(g.pow_vartime(&Number::from(10))?, Number::from(1024));
/// assert_eq!(g.pow_product_vartime(&Number::from(10), &y, &Number::from(2))?, Number::from(9216));
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct FixedBaseVartime(Comb);

impl FixedBaseVartime {
    /// As [`FixedBase::new`].
    pub fn new(
        modulus: &OddModulus,
        base: &Number,
        exponent_bits: usize,
        budget: usize,
    ) -> Result<Self, Error> {
        table(modulus, base, exponent_bits, budget, Exponents::Public).map(Self)
    }

    /// `base^exponent`. An exponent past the table's length costs an ordinary power.
    pub fn pow_vartime(&self, exponent: &Number) -> Result<Number, Error> {
        Number::compute(self.0.moduli.bits(), |guard, out| {
            Comb::product_vartime(guard, out, [(&self.0, &exponent.words)])
        })
    }

    /// `base^exponent`, times `other`'s base to `other_exponent`, as in verifying a DSA signature.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentModuli`] unless both tables are modulo the same number.
    pub fn pow_product_vartime(
        &self,
        exponent: &Number,
        other: &Self,
        other_exponent: &Number,
    ) -> Result<Number, Error> {
        let powers = [(&self.0, &*exponent.words), (&other.0, &*other_exponent.words)];
        Number::compute(self.0.moduli.bits(), |guard, out| Comb::product_vartime(guard, out, powers))
    }
}

fn table(n: &OddModulus, base: &Number, bits: usize, budget: usize, kind: Exponents) -> Result<Comb, Error> {
    long(|guard| Comb::new(guard, n.words(), n.moduli.choice, &base.words, bits, budget, kind))
}

/// What both kinds of table tell of themselves.
macro_rules! accessors {
    ($($table:ident),*) => {$(
        impl $table {
            /// The base.
            pub fn base(&self) -> Number {
                Number::from_words(self.0.base(), 64 * self.0.base().len())
            }

            /// The modulus.
            pub fn modulus(&self) -> Number {
                Number::from_words(self.0.modulus(), self.0.moduli.bits())
            }

            /// The size of the table.
            pub fn table_bytes(&self) -> usize {
                self.0.table_bytes()
            }
        }
    )*};
}
accessors!(FixedBase, FixedBaseVartime);
