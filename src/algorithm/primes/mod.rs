//! Testing and finding primes. `docs/primes.md` argues the bounds on the error.

mod baillie_psw;
mod context;
mod fermat;
mod kind;
mod miller_rabin;
mod public;
mod secret;
mod small;
#[cfg(test)]
mod tests;
mod trial;
mod word;

pub use baillie_psw::is_probable_prime_vartime;
pub use context::{Context, Source};
pub use kind::PrimeKind;
pub use public::generate_vartime;
pub use secret::{generate, generate_rsa};

use crate::error::Error;
use crate::kernel::{Burst, MAX_BITS, MAX_MODULI, Moduli, Words, declassify, words};
use trial::TrialDivision;

/// Each round passes under a quarter of the bases, whatever the composite.
const ROUNDS_FOR_ANY_NUMBER: usize = 64;

/// Whether `n` is prime. For a prime, the time depends on its bit length and on how many whole words
/// of zeros `n - 1` ends in.
pub fn is_prime(context: &mut Context, n: &[u64]) -> Result<bool, Error> {
    let bits = words::modulus_bits(n);
    if bits > MAX_BITS {
        return Err(Error::ModulusTooLarge);
    }
    if bits <= 64 {
        return Ok(word::is_prime(words::word(n, 0)));
    }
    let n = &n[..bits.div_ceil(64)];
    // The table is made for this one number, so it pays only to a quarter of a search's depth.
    let depth = trial::depth(bits, false, context.test_cost(bits)) / 4;
    Ok(declassify(n[0] & 1) == 1
        && TrialDivision::below(depth).passes(n, false)?
        && fermat::passes(context.guard, &Moduli::new(context.guard, n, context.choice)?)?[0]
        && miller_rabin::passes(context, n, ROUNDS_FOR_ANY_NUMBER, 1.0)?)
}

/// Candidates that no small prime divides, which wait until they fill the lanes.
struct Batch {
    bits: usize,
    kind: PrimeKind,
    candidates: Words,
    count: usize,
    /// The share of the expected work that one test is.
    share: f64,
}

impl Batch {
    /// For candidates with no factor below `depth`.
    fn new(context: &Context, bits: usize, kind: PrimeKind, depth: u32) -> Result<Self, Error> {
        let lanes = context.group(bits).1.count;
        let candidates = Words::zeroed(lanes * bits.div_ceil(64))?;
        Ok(Self { bits, kind, candidates, count: 0, share: 1.0 / kind.expected_tests(bits, depth) })
    }

    /// Adds a candidate. If that fills the lanes, returns the first prime among them.
    fn add(&mut self, context: &mut Context, candidate: &[u64]) -> Result<Option<Words>, Error> {
        let len = candidate.len();
        self.candidates[self.count * len..][..len].copy_from_slice(candidate);
        self.count += 1;
        if self.count * len < self.candidates.len() {
            return Ok(None);
        }
        let mut list: [&[u64]; MAX_MODULI] = Default::default();
        list.iter_mut().zip(self.candidates.chunks(len)).for_each(|(place, candidate)| *place = candidate);
        let mut waiting = &list[..std::mem::take(&mut self.count)];
        while !waiting.is_empty() {
            let moduli = Moduli::leading(context.guard, waiting, context.choice, Burst::Long)?;
            let tested = waiting.split_off(..moduli.divisors().len()).expect("the group is of these");
            for (candidate, passed) in tested.iter().zip(fermat::passes(context.guard, &moduli)?) {
                if passed && self.confirms(context, candidate)? {
                    return Words::resized(candidate, len).map(Some);
                }
            }
            context.guard.advance(self.share * tested.len() as f64)?;
        }
        Ok(None)
    }

    /// Whether a candidate that passed Fermat's test is a prime of the kind.
    fn confirms(&self, context: &mut Context, candidate: &[u64]) -> Result<bool, Error> {
        if !self.kind.is_safe() {
            return miller_rabin::passes(context, candidate, miller_rabin::rounds_for_random(self.bits), 0.0);
        }
        // By Pocklington's theorem, `2 q + 1` is then prime if `q` is, as 3 does not divide it.
        let half = shifted_right(candidate, 0, 1)?;
        Ok(fermat::passes(context.guard, &Moduli::new(context.guard, &half, context.choice)?)?[0]
            && miller_rabin::passes(context, &half, miller_rabin::rounds_for_random(self.bits - 1), 0.0)?)
    }
}

/// An item for each modulus, and then defaults.
fn list<T: Default>(mut items: impl Iterator<Item = T>) -> [T; MAX_MODULI] {
    std::array::from_fn(|_| items.next().unwrap_or_default())
}

/// `x >> (64 words + bits)`, where `bits` is below 64 and may be secret.
fn shifted_right(x: &[u64], words: usize, bits: u64) -> Result<Words, Error> {
    let mut shifted = Words::zeroed(x.len())?;
    for (i, word) in (words..).zip(shifted.iter_mut()) {
        *word = words::word(x, i) >> (bits % 64) | words::word(x, i + 1) << 1 << (!bits % 64);
    }
    Ok(shifted)
}
