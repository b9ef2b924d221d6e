//! The search for a secret prime. Each candidate is drawn afresh, so those that are rejected, and
//! the time that they took, say nothing of the one that is kept.

use super::trial::{self, TrialDivision};
use super::{Batch, Context, PrimeKind, small, word};
use crate::error::Error;
use crate::kernel::{Divisor, Words, declassify, words};

/// The leading bits of `√2`, rounded up.
const ROOT_OF_TWO: u64 = 0xb504_f333_f9de_6485;
const RSA_EXPONENT: u64 = 65_537;

/// A prime of exactly `bits` bits, with the same chance for each of its kind.
pub fn generate(context: &mut Context, bits: usize, kind: PrimeKind) -> Result<Words, Error> {
    kind.check_length(bits)?;
    if bits <= small::BITS {
        return generate_small(context, bits, kind);
    }
    let depth = trial::depth(bits, kind.is_safe(), context.test_cost(bits));
    let (mut wheel, mut trial) = (Wheel::new(bits, kind)?, TrialDivision::below(depth));
    let mut batch = Batch::new(context, bits, kind, depth)?;
    let mut candidate = Words::zeroed(bits.div_ceil(64))?;
    loop {
        wheel.draw(context, &mut candidate)?;
        context.guard.count(candidate.len())?;
        if trial.passes(&candidate, kind.is_safe())?
            && fits(&candidate, bits, kind)?
            && let Some(prime) = batch.add(context, &candidate)?
        {
            return Ok(prime);
        }
    }
}

/// The primes `p > q` of an RSA modulus of exactly `bits` bits, as FIPS 186-5 asks for them.
pub fn generate_rsa(context: &mut Context, bits: usize, kind: PrimeKind) -> Result<[Words; 2], Error> {
    kind.check_length(bits / 2)?;
    loop {
        let (mut p, q) = (generate(context, bits.div_ceil(2), kind)?, generate(context, bits / 2, kind)?);
        let mut q = Words::resized(&q, p.len())?;
        if sort_and_are_apart(&mut p, &mut q, bits.div_ceil(2))? {
            return Ok([p, q]);
        }
    }
}

/// Makes `p` the larger, and tells whether it is so by more than `2^(bits - 100)`.
pub(super) fn sort_and_are_apart(p: &mut [u64], q: &mut [u64], bits: usize) -> Result<bool, Error> {
    let is_smaller = words::mask(words::is_below(p, q));
    words::swap_masked(p, q, is_smaller);
    let (mut distance, mut least) = (Words::resized(p, p.len())?, Words::zeroed(p.len())?);
    words::subtract_masked(&mut distance, q, u64::MAX);
    least[bits.saturating_sub(100) / 64] = 1 << (bits.saturating_sub(100) % 64);
    Ok(declassify(words::is_below(&least, &distance)) == 1)
}

fn generate_small(context: &mut Context, bits: usize, kind: PrimeKind) -> Result<Words, Error> {
    loop {
        let n = (context.word()? | 1 << 63) >> (64 - bits);
        if word::is_prime(n) && (!kind.is_safe() || word::is_prime(n / 2)) {
            return Words::resized(&[n], 1);
        }
    }
}

/// Fills `x` with a random number of exactly `bits` bits.
pub fn draw(context: &mut Context, x: &mut [u64], bits: usize) -> Result<(), Error> {
    context.fill(x)?;
    let top = x.last_mut().expect("there are bits");
    *top = (*top | 1 << 63) >> (bits.wrapping_neg() % 64);
    Ok(())
}

/// Whether a candidate meets the conditions of its kind that no sieve looks at.
pub fn fits(candidate: &[u64], bits: usize, kind: PrimeKind) -> Result<bool, Error> {
    let mut fits = words::are_equal(&[words::bits_at(candidate, bits - 1)], &[1]);
    if kind.is_rsa_factor() {
        let mut remainder = Words::zeroed(2)?;
        Divisor::new(&[RSA_EXPONENT])?.remainder(&mut remainder, candidate);
        let is_low = words::is_below(&[words::bits_at(candidate, bits - 64)], &[ROOT_OF_TWO]);
        fits &= !(is_low | words::are_equal(&remainder, &[1]));
    }
    Ok(declassify(fits) == 1)
}

/// Most draws would fail on the first few primes. So the residue modulo their product is drawn
/// apart, a word at a time, until it passes them, and replaces that of a whole random number.
struct Wheel {
    bits: usize,
    kind: PrimeKind,
    product: Divisor,
    trial: TrialDivision,
    /// Room for a remainder, and for a word that is as long as a candidate.
    room: Words,
}

impl Wheel {
    fn new(bits: usize, kind: PrimeKind) -> Result<Self, Error> {
        // Only within `product` of either end of the range do numbers get less than their share.
        let largest = 1 << (bits / 2).min(63);
        let (mut primes, mut product, mut last) = (small::OddPrimes::below(64), kind.low_bits() + 1, 0);
        while let Some(p) = primes.next_if(|p| product.saturating_mul(p) <= largest)? {
            (product, last) = (product * p, p);
        }
        let (product, trial) = (Divisor::new(&[product])?, TrialDivision::below(last as u32 + 1));
        Ok(Self { bits, kind, product, trial, room: Words::zeroed(2 + bits.div_ceil(64))? })
    }

    /// The result may be just outside the range.
    fn draw(&mut self, context: &mut Context, candidate: &mut [u64]) -> Result<(), Error> {
        let (remainder, word) = self.room.split_at_mut(2);
        draw(context, candidate, self.bits)?;
        self.product.remainder(remainder, candidate);
        word[0] = remainder[0];
        words::subtract_masked(candidate, word, u64::MAX);
        loop {
            word[0] = context.word()? >> (64 - self.product.bits()) | self.kind.low_bits();
            if declassify(words::is_below(&word[..1], self.product.modulus())) == 1
                && self.trial.passes(&word[..1], self.kind.is_safe())?
            {
                words::add_masked(candidate, word, u64::MAX);
                return Ok(());
            }
        }
    }
}
