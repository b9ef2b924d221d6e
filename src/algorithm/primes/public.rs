//! The search for a public prime: a deep sieve over the numbers that follow a random one.

use super::small::OddPrimes;
use super::trial::Group;
use super::{Batch, Context, PrimeKind, secret};
use crate::error::Error;
use crate::kernel::{Words, words};

/// Below this length a sieve gains nothing, and its window would be a noticeable part of the range.
const SHORTEST: usize = 128;

/// The first prime of its kind after a random number of exactly `bits` bits.
pub fn generate_vartime(context: &mut Context, bits: usize, kind: PrimeKind) -> Result<Words, Error> {
    kind.check_length(bits)?;
    if bits < SHORTEST {
        return secret::generate(context, bits, kind);
    }
    let (depth, len) = (depth(bits, kind, context.test_cost(bits)), bits.div_ceil(64));
    let mut batch = Batch::new(context, bits, kind, depth)?;
    let [mut start, mut offset, mut candidate] =
        [Words::zeroed(len)?, Words::zeroed(len)?, Words::zeroed(len)?];
    loop {
        secret::draw(context, &mut start, bits)?;
        start[0] |= kind.low_bits();
        if !secret::fits(&start, bits, kind)? {
            continue;
        }
        let mut window = Window::new(&mut start, bits, kind)?;
        window.sieve(context, &start, depth)?;
        for i in window.survivors() {
            offset[0] = i;
            candidate.copy_from_slice(&start);
            words::add_multiple(&mut candidate, &offset, window.step);
            if secret::fits(&candidate, bits, kind)?
                && let Some(prime) = batch.add(context, &candidate)?
            {
                return Ok(prime);
            }
        }
    }
}

/// The prime at which sieving by one more costs as much as it saves in all the tests of a search.
fn depth(bits: usize, kind: PrimeKind, test_cost: u64) -> u32 {
    let bits = bits as u64;
    (test_cost * if kind.is_safe() { bits.pow(4) >> 20 } else { bits.pow(3) >> 16 }).clamp(1 << 8, 1 << 30)
        as u32
}

/// The numbers `start + step i`, with a bit for each that a small prime rules out.
pub struct Window {
    /// A divisor of 24.
    pub step: u64,
    safe: bool,
    struck: Words,
}

impl Window {
    /// A window that holds about four primes of the kind. A safe prime is 2 modulo 3, so this moves
    /// `start` to the next such number.
    pub fn new(start: &mut [u64], bits: usize, kind: PrimeKind) -> Result<Self, Error> {
        let (mut step, mut numbers) = (kind.low_bits() + 1, 3 * bits / 2);
        if kind.is_safe() {
            // 2^64 is 1 modulo 3.
            let residue = start.iter().map(|word| word % 3).sum::<u64>();
            let steps = (0..3).find(|i| (residue + step * i) % 3 == 2).expect("3 does not divide the step");
            words::add_multiple(start, &Words::resized(&[steps], start.len())?, step);
            (step, numbers) = (3 * step, bits * bits / 4);
        }
        Ok(Self { step, safe: kind.is_safe(), struck: Words::zeroed(numbers.div_ceil(64))? })
    }

    pub fn sieve(&mut self, context: &mut Context, start: &[u64], depth: u32) -> Result<(), Error> {
        let (mut primes, mut room) = (OddPrimes::below(depth), Default::default());
        primes.next_if(|three| self.step.is_multiple_of(three))?;
        while let Some((group, primes)) = Group::next(&mut primes, &mut room)? {
            let remainder = group.remainder(start);
            for &p in primes {
                // `-1 / step` modulo `p`. Modulo a divisor of 24, each unit is its own inverse.
                let back = (p * (p % self.step) - 1) / self.step;
                let zero = remainder % p * back % p;
                self.strike(zero, p);
                if self.safe {
                    self.strike(if zero < back { zero + p - back } else { zero - back }, p);
                }
            }
            context.guard.count(4)?;
        }
        Ok(())
    }

    #[inline]
    fn strike(&mut self, mut at: u64, p: u64) {
        let struck = &mut *self.struck;
        while let Some(word) = struck.get_mut((at / 64) as usize) {
            (*word, at) = (*word | 1 << (at % 64), at + p);
        }
    }

    pub fn survivors(&self) -> impl Iterator<Item = u64> {
        (0..).step_by(64).zip(self.struck.iter()).flat_map(|(at, &word)| {
            std::iter::successors(Some(!word), |left| Some(left & left.wrapping_sub(1)))
                .take_while(|&left| left != 0)
                .map(move |left| at + u64::from(left.trailing_zeros()))
        })
    }
}
