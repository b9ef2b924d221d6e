use super::{Modulus, Number, long};
use crate::algorithm::squares::{self, Squares};
use crate::error::Error;
use crate::kernel::try_collect;

/// The residues `base^(2^i)`, kept until they repeat: public powers of one base, for any modulus and
/// exponents of any length.
///
/// A power multiplies the residues that the exponent's bits select. Once the sequence has turned
/// periodic, it multiplies at most one period of them however long the exponent is. That happens for
/// small moduli and bases of small order. For a cryptographic one it does not, and a
/// [`FixedBaseVartime`](crate::FixedBaseVartime) is about four times faster.
///
/// ```
/// use powm::{Modulus, Number, ResidueSet};
///
/// // 7, 5, 3, 9, 4, 5, ...
/// let eleven = Modulus::new_vartime(&Number::from(11))?;
/// let set = ResidueSet::new_vartime(&eleven, &Number::from(7), 1000)?;
/// assert_eq!((set.offset(), set.period()), (Some(1), Some(4)));
/// assert_eq!(set.pow_vartime(&Number::from(1 << 6))?, Number::from(3));
/// # Ok::<(), powm::Error>(())
/// ```
#[derive(Clone)]
pub struct ResidueSet<'a> {
    modulus: &'a Modulus,
    parts: Vec<Squares>,
}

impl<'a> ResidueSet<'a> {
    /// Squares `base` until the sequence repeats, or `limit` residues are stored. In the second
    /// case, each bit of an exponent past `limit` costs its squaring anew.
    pub fn new_vartime(modulus: &'a Modulus, base: &Number, limit: usize) -> Result<Self, Error> {
        let parts = long(|guard| {
            try_collect(modulus.parts().map(|part| Squares::new_vartime(guard, part, &base.words, limit)))
        })?;
        Ok(Self { modulus, parts })
    }

    /// How many residues come before the first that recurs, if the sequence has repeated.
    pub fn offset(&self) -> Option<usize> {
        self.parts.iter().try_fold(0, |offset, part| Some(part.cycle()?.0.max(offset)))
    }

    /// How many residues recur, if the sequence has repeated.
    pub fn period(&self) -> Option<usize> {
        // Modulo a power of two, the sequence ends in ones or in zeros: a period of one.
        self.parts.iter().try_fold(1, |period, part| Some(part.cycle()?.1 * period))
    }

    /// `base^exponent`
    pub fn pow_vartime(&self, exponent: &Number) -> Result<Number, Error> {
        self.modulus.compute(|guard, i, part, out| {
            self.parts[i].pow_vartime(guard, part, out, &exponent.words, squares::product)
        })
    }

    /// [`Self::pow_vartime`] on rayon's threads. `docs/performance.md` says where that pays.
    #[cfg(feature = "rayon")]
    pub fn par_pow_vartime(&self, exponent: &Number) -> Result<Number, Error> {
        let multiply_all = squares::parallel_product;
        self.modulus.compute(|guard, i, part, out| {
            self.parts[i].pow_vartime(guard, part, out, &exponent.words, multiply_all)
        })
    }
}
