use super::{Modulus, Number, OddModulus, long, with_progress};
use crate::algorithm::proof::{self, Claim};
use crate::error::Error;
use crate::kernel::Guard;
use std::ops::ControlFlow;

impl Modulus {
    /// As [`OddModulus::base_from_seed`].
    pub fn base_from_seed(&self, seed: &[u8]) -> Result<Number, Error> {
        Number::cut(&proof::base_from_seed(self.words(), seed)?, self.bits())
    }
}

impl OddModulus {
    /// The base of a delay, hashed from a public seed as `powm sqr --seed` does.
    ///
    /// Results multiply as their bases do, so whoever can choose or foresee a raw base can put its result
    /// together from earlier ones, with no delay. A hashed base has no such relation to any other.
    pub fn base_from_seed(&self, seed: &[u8]) -> Result<Number, Error> {
        Number::cut(&proof::base_from_seed(self.words(), seed)?, self.bits())
    }

    /// `base^(2^count)`, and a Wesolowski proof of that. [`Prover`] does the same in steps.
    ///
    /// Whoever knows any factor of the modulus can forge a proof.
    ///
    /// ```
    /// let modulus = powm::OddModulus::new(&"1000000016000000063".parse()?)?;
    /// let x = modulus.base_from_seed(b"the hash of a new block")?;
    /// let (y, proof) = modulus.prove_vartime(&x, 10_000)?;
    /// assert_eq!(y, modulus.square_repeatedly(&x, 10_000)?);
    /// assert!(modulus.verify_vartime(&x, 10_000, &y, &proof)?);
    /// assert!(!modulus.verify_vartime(&x, 10_001, &y, &proof)?);
    /// # Ok::<(), powm::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Prover::new_vartime`] and [`Prover::run`].
    pub fn prove_vartime(&self, base: &Number, count: u64) -> Result<(Number, Number), Error> {
        let mut prover = Prover::new_vartime(self, base, count)?;
        with_progress(None, |guard| prover.run_under(guard))?.ok_or(Error::Cancelled)
    }

    /// Whether `proof` shows that `result` is `base^(2^count)`. It does not if any of the three is
    /// zero, not below the modulus, or not coprime to it.
    pub fn verify_vartime(
        &self,
        base: &Number,
        count: u64,
        result: &Number,
        proof: &Number,
    ) -> Result<bool, Error> {
        let claim = Claim { modulus: &self.moduli, base: &base.words, count, result: &result.words };
        long(|guard| proof::verify_vartime(guard, claim, &proof.words))
    }
}

/// Squarings and their proof, as a run that can be watched, stopped, saved and resumed. Nothing here
/// is for secrets.
///
/// It checks its work for hardware errors, and repeats what fails. It holds at most about 10 MB at
/// 2048 bits and 120 MB at any size, however long the run.
///
/// ```
/// use powm::{Number, OddModulus, Prover};
/// use std::ops::ControlFlow;
///
/// let (modulus, x) = (OddModulus::new(&"1000000016000000063".parse()?)?, Number::from(5));
/// let mut first = Prover::new_vartime(&modulus, &x, 100_000)?;
/// first.run(|done| if done < 0.5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })?;
/// let saved = first.checkpoint()?;
///
/// let mut second = Prover::new_vartime(&modulus, &x, 100_000)?;
/// second.resume(&saved)?;
/// assert_eq!(second.run(|_| ControlFlow::Continue(()))?, Some(modulus.prove_vartime(&x, 100_000)?));
/// # Ok::<(), powm::Error>(())
/// ```
pub struct Prover(proof::Prover);

impl Prover {
    /// A run of `count` squarings of `base`, on the modulus's kernel.
    ///
    /// # Errors
    ///
    /// [`Error::UnprovableBase`] if the base is zero, not below the modulus, or not coprime to it.
    pub fn new_vartime(modulus: &OddModulus, base: &Number, count: u64) -> Result<Self, Error> {
        long(|guard| proof::Prover::new_vartime(guard, modulus.moduli.try_clone(guard)?, &base.words, count))
            .map(Self)
    }

    /// Works to the end, and returns the result and its proof, which it has verified.
    ///
    /// It calls `watch` with [`Self::progress`] every few milliseconds or sooner. After a break it checks
    /// the work so far, at the cost of some thousand squarings, and returns `None`. A later call goes on.
    ///
    /// # Errors
    ///
    /// [`Error::FaultyMachine`] if one check fails five times in a row, or a kept value changes in memory.
    pub fn run(
        &mut self,
        mut watch: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Option<(Number, Number)>, Error> {
        with_progress(Some(&mut watch), |guard| self.run_under(guard))
    }

    fn run_under(&mut self, guard: &Guard) -> Result<Option<(Number, Number)>, Error> {
        let bits = self.0.bits();
        let number = |words| Number::cut(words, bits);
        self.0.run(guard)?.map(|[result, proof]| Ok((number(result)?, number(proof)?))).transpose()
    }

    /// The share of the work that is done, from 0 to 1. The proof is about the last eighth.
    pub fn progress(&self) -> f64 {
        self.0.progress()
    }

    /// How many squarings have passed their check.
    pub fn squarings_done(&self) -> u64 {
        self.0.squarings_done()
    }

    /// How many hardware errors this prover has found, and made up for.
    pub fn faults(&self) -> u64 {
        self.0.faults
    }

    /// The work so far, for [`Self::resume`] on any machine, or for `powm sqr --prove --checkpoint`.
    /// It has at most 4.2 MB at 2048 bits, and 34 MB at any size.
    ///
    /// # Errors
    ///
    /// [`Error::FaultyMachine`] if a kept value has changed in memory.
    pub fn checkpoint(&self) -> Result<Vec<u8>, Error> {
        self.0.checkpoint()
    }

    /// Replaces the work so far by a checkpoint's.
    ///
    /// # Errors
    ///
    /// [`Error::DamagedCheckpoint`], or [`Error::ForeignCheckpoint`] if it has another modulus, base or
    /// count. The prover is then unchanged.
    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<(), Error> {
        self.0.resume(checkpoint)
    }
}

impl std::fmt::Debug for Prover {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prover").field("progress", &self.progress()).finish_non_exhaustive()
    }
}
