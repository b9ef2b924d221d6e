//! The right-to-left method over a reduced residue set, after Prots'ko and Gryshchuk.
//!
//! A power is the product of `base^(2^i)` over the exponent's set bits. That sequence is stored
//! until it repeats, after which one period serves every later bit.

use crate::error::Error;
use crate::kernel::{Guard, Moduli, Slot, Slots, Words, try_collect, words};
use std::collections::HashMap;

#[derive(Clone)]
pub struct Squares {
    /// `base^(2^i)` in Montgomery form, a slot each.
    residues: Vec<Slots>,
    /// The residue that the last one's square equals, if any does.
    offset: Option<usize>,
}

impl Squares {
    /// Stores at most `limit` residues, and at least one.
    pub fn new_vartime(guard: &Guard, modulus: &Moduli, base: &[u64], limit: usize) -> Result<Self, Error> {
        let mut x = modulus.slots(1)?;
        let (x, mut session) = (&mut x[0], modulus.session(guard)?);
        let (mut residues, mut seen) = (Vec::new(), HashMap::new());
        session.load_and_enter(x, &[base]);
        loop {
            // A slot is not fully reduced, so equal residues need not look alike there.
            let mut reduced = Words::zeroed(modulus.bits().div_ceil(64))?;
            session.store(&mut [&mut reduced], x);
            seen.try_reserve(1)?;
            let offset = seen.insert(Seen(reduced), residues.len());
            if offset.is_some() || residues.len() >= limit.max(1) {
                return Ok(Self { residues, offset });
            }
            residues.try_reserve(1)?;
            residues.push(x.try_clone()?);
            session.square(x);
        }
    }

    /// The offset and the period of the sequence, if it has repeated.
    pub fn cycle(&self) -> Option<(usize, usize)> {
        self.offset.map(|offset| (offset, self.residues.len() - offset))
    }

    /// The residues that the exponent's bits select. Within the period, one that is selected twice
    /// gives way to its square, so none appears more than once however long the exponent is.
    fn select(&self, exponent: &[u64]) -> Result<Vec<&Slot>, Error> {
        let count = self.residues.len();
        let next = |i: usize| if i + 1 < count { Some(i + 1) } else { self.offset };
        let mut chosen = try_collect((0..count).map(|_| Ok::<_, Error>(false)))?;
        let positions = std::iter::successors(Some(0), |&i| next(i));
        for (_, mut i) in (0..64 * exponent.len()).zip(positions).filter(|&(bit, _)| is_set(exponent, bit)) {
            while std::mem::take(&mut chosen[i]) {
                i = next(i).expect("only a cycle selects a residue twice");
            }
            chosen[i] = true;
        }
        try_collect(self.residues.iter().zip(chosen).filter(|pair| pair.1).map(|pair| Ok(&pair.0[0])))
    }

    /// `out = base^exponent`. `multiply_all` is [`product`], or the same spread over threads.
    pub fn pow_vartime(
        &self,
        guard: &Guard,
        modulus: &Moduli,
        out: &mut [u64],
        exponent: &[u64],
        multiply_all: fn(&Guard, &Moduli, &[&Slot]) -> Result<Slots, Error>,
    ) -> Result<(), Error> {
        let mut x = multiply_all(guard, modulus, &self.select(exponent)?)?;
        let mut session = modulus.session(guard)?;
        if let (None, Some(last)) = (self.offset, self.residues.last()) {
            // With no cycle, the bits past the set need their squarings after all.
            let mut power = last[0].try_clone()?;
            for bit in self.residues.len()..words::bit_length_vartime(exponent) {
                session.square(&mut power[0]);
                if is_set(exponent, bit) {
                    session.multiply(&mut x[0], &power[0]);
                }
            }
        }
        session.leave_and_store(&mut [out], &mut x[0]);
        Ok(())
    }
}

fn is_set(exponent: &[u64], bit: usize) -> bool {
    exponent[bit / 64] >> (bit % 64) & 1 == 1
}

pub fn product(guard: &Guard, modulus: &Moduli, factors: &[&Slot]) -> Result<Slots, Error> {
    let (mut x, mut session) = (modulus.slots(1)?, modulus.session(guard)?);
    session.one(&mut x[0]);
    factors.iter().for_each(|factor| session.multiply(&mut x[0], factor));
    Ok(x)
}

/// [`product`], in one share for each of rayon's threads.
#[cfg(feature = "rayon")]
pub fn parallel_product(guard: &Guard, modulus: &Moduli, factors: &[&Slot]) -> Result<Slots, Error> {
    use rayon::prelude::*;
    let share = factors.len().div_ceil(rayon::current_num_threads()).max(1);
    let shares: Vec<_> = factors
        .par_chunks(share)
        .map(|share| crate::kernel::guard(|guard| product(guard, modulus, share)))
        .collect::<Result<_, _>>()?;
    product(guard, modulus, &try_collect(shares.iter().map(|share| Ok::<_, Error>(&share[0])))?)
}

/// A reduced residue as the key of a map.
struct Seen(Words);

impl PartialEq for Seen {
    fn eq(&self, other: &Self) -> bool {
        *self.0 == *other.0
    }
}

impl Eq for Seen {}

impl std::hash::Hash for Seen {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
