//! Powers modulo a product of coprime odd factors, by the Chinese remainder theorem, in constant time.

use super::pow;
use crate::error::Error;
use crate::kernel::{Burst, Choice, Divisor, Guard, MAX_MODULI, Moduli, Pace, Words, try_collect, words};

/// Any number of factors, of any lengths.
#[derive(Clone)]
pub struct Crt {
    groups: Vec<Moduli>,
    shares: Vec<Share>,
}

/// What joins one factor to the earlier ones.
#[derive(Clone)]
struct Share {
    coefficient: Words,
    /// The product of the earlier factors, as long as all of them together.
    earlier: Words,
}

impl Crt {
    /// Each coefficient is the inverse, modulo its factor, of the product of the earlier ones. The first
    /// is unused, and none is checked.
    pub fn new<'a>(
        guard: &Guard,
        factors: &[&[u64]],
        coefficients: impl Iterator<Item = &'a [u64]>,
        choice: Choice,
        burst: Burst,
    ) -> Result<Self, Error> {
        Self::join(Moduli::plan(guard, factors, choice, burst)?, coefficients)
    }

    /// It keeps its frame off the stack that the plan needs.
    #[inline(never)]
    fn join<'a>(groups: Vec<Moduli>, coefficients: impl Iterator<Item = &'a [u64]>) -> Result<Self, Error> {
        let mut product = Words::resized(&[1], 1)?;
        let factors = groups.iter().flat_map(Moduli::divisors).map(Divisor::modulus);
        let shares = try_collect(factors.zip(coefficients).map(|(factor, coefficient)| {
            let next = words::product(&product, factor)?;
            let coefficient = Words::resized(coefficient, factor.len())?;
            Ok::<_, Error>(Share { coefficient, earlier: std::mem::replace(&mut product, next) })
        }))?;
        Ok(Self { groups, shares })
    }

    pub fn factors(&self) -> impl Iterator<Item = &Divisor> {
        self.groups.iter().flat_map(Moduli::divisors)
    }

    /// The most that this holds on the heap. No share is longer than all the factors together.
    pub fn heap_bytes(&self) -> usize {
        let share = 8 * (self.shares.len() * self.room()) + size_of::<Share>() + 192;
        self.groups.iter().map(Moduli::heap_bytes).sum::<usize>()
            + self.groups.capacity() * size_of::<Moduli>()
            + self.shares.capacity() * share
    }

    /// Whether the pace matters.
    pub fn adapts(&self) -> bool {
        self.groups.iter().any(Moduli::adapts)
    }

    /// The number that is, modulo each factor, `base` to that factor's exponent of so many bits. It has
    /// leading zeros.
    pub fn pow<'a>(
        &self,
        guard: &Guard,
        base: &[u64],
        exponents: impl Iterator<Item = (&'a [u64], usize)>,
        pace: &Pace,
    ) -> Result<Words, Error> {
        let mut residues = Words::zeroed(self.shares.len() * self.room())?;
        let mut remaining = residues.chunks_mut(self.room()).zip(exponents);
        for group in self.groups.iter().map(|group| group.at(guard, pace)) {
            let (count, mut longest) = (group.divisors().len(), 0);
            let mut out: [&mut [u64]; MAX_MODULI] = Default::default();
            let mut exponents: [&[u64]; MAX_MODULI] = Default::default();
            for (k, (residue, (exponent, bits))) in remaining.by_ref().take(count).enumerate() {
                (out[k], exponents[k], longest) = (residue, exponent, longest.max(bits));
            }
            pow(guard, group, &mut out[..count], &[base; MAX_MODULI][..count], &exponents[..count], longest)?;
        }
        self.recombine(&mut residues)
    }

    /// Words of room for a remainder modulo any of the factors.
    fn room(&self) -> usize {
        self.factors().map(Divisor::room).fold(1, usize::max)
    }

    /// Garner's method on residues that lie [`Self::room`] words apart: each factor adds the multiple of
    /// the earlier ones that corrects the result modulo itself.
    fn recombine(&self, residues: &mut [u64]) -> Result<Words, Error> {
        let room = self.room();
        let mut result = Words::resized(&residues[..room.min(residues.len())], 1 + residues.len())?;
        let mut temp = Words::zeroed(2 * room)?;
        let all = self.factors().zip(&self.shares).zip(residues.chunks_mut(room));
        for ((factor, share), residue) in all.skip(1) {
            let (len, digit) = (factor.modulus().len(), &mut residue[..factor.room()]);
            factor.remainder(&mut temp[..factor.room()], &result[..share.earlier.len()]);
            factor.subtract(digit, &temp);
            temp.fill(0);
            words::add_product(&mut temp, &digit[..len], &share.coefficient);
            factor.remainder(digit, &temp[..2 * len]);
            words::add_product(&mut result, &share.earlier, &digit[..len]);
        }
        Ok(result)
    }
}
