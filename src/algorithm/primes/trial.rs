//! Trial division by several primes at a time, with no divide instruction on the dividend.

use super::small::OddPrimes;
use crate::error::Error;
use crate::kernel::declassify;
use crate::kernel::words::{self, inverse};

/// Words of the dividend between two reductions.
const BLOCK: usize = 16;
/// The largest product of a group. `BLOCK + 2` times that fits a word.
const LARGEST: u64 = u64::MAX / (BLOCK as u64 + 2);
/// The most odd primes that such a product has.
const MOST_PRIMES: usize = 14;

/// The prime at which one more division costs a search as much as it saves, for tests of this
/// [cost](super::Context::test_cost). It rules out twice as many candidates for a safe prime.
pub fn depth(bits: usize, safe: bool, test_cost: u64) -> u32 {
    ((test_cost * (bits as u64).pow(2)) >> if safe { 6 } else { 7 }).clamp(64, 1 << 20) as u32
}

/// The product `m` of a few primes, with what it takes to reduce a long number modulo that.
pub struct Group {
    product: u64,
    inverse: u64,
    /// Entry `i` is `2^(64 (i + 1)) mod m`.
    weights: [u64; BLOCK + 1],
}

impl Group {
    /// The group of the next primes, and those primes, which it writes to `room`.
    #[inline]
    pub fn next<'a>(
        primes: &mut OddPrimes,
        room: &'a mut [u64; MOST_PRIMES],
    ) -> Result<Option<(Self, &'a [u64])>, Error> {
        let (mut product, mut count) = (1u64, 0);
        while let Some(p) = primes.next_if(|p| product.saturating_mul(p) <= LARGEST)? {
            (room[count], product, count) = (p, product * p, count + 1);
        }
        Ok((count > 0).then(|| (Self::new(product), &room[..count])))
    }

    #[inline]
    fn new(product: u64) -> Self {
        let mut group = Self { product, inverse: inverse(product), weights: [0; BLOCK + 1] };
        group.weights[0] = product.wrapping_neg() % product;
        group.weights[1] = ((u128::from(group.weights[0]) << 64) % u128::from(product)) as u64;
        for i in 2..=BLOCK {
            let [a, b] = [i / 2, i - i / 2].map(|i| u128::from(group.weights[i]));
            let weight = group.reduce(a * b);
            group.weights[i] = weight.min(weight.wrapping_sub(product));
        }
        group
    }

    /// Montgomery's `sum / 2^64` modulo `m`: positive, and at most `m` above the sum's high word.
    #[inline(always)]
    fn reduce(&self, sum: u128) -> u64 {
        let multiple = u128::from((sum as u64).wrapping_mul(self.inverse)) * u128::from(self.product);
        ((sum >> 64) as u64).wrapping_add(self.product.wrapping_sub((multiple >> 64) as u64))
    }

    /// A positive word that is congruent to `x`, in constant time.
    #[inline(always)]
    pub fn remainder(&self, x: &[u64]) -> u64 {
        let weigh = |block: &[u64], above: u64| {
            let terms = block.iter().zip(&self.weights).map(|(&x, &w)| u128::from(x) * u128::from(w));
            self.reduce(terms.fold(u128::from(above) * u128::from(self.weights[BLOCK]), u128::wrapping_add))
        };
        let (blocks, top) = x.as_chunks::<BLOCK>();
        let top = if top.is_empty() { 0 } else { weigh(top, 0) };
        blocks.iter().rfold(top, |above, block| weigh(block, above))
    }
}

/// Multiplying by a prime's inverse takes its multiples, and no other word, to at most `limit`.
struct Test {
    inverse: u64,
    limit: u64,
}

/// Division by the odd primes below a bound. Its tables grow as far as a dividend gets.
pub struct TrialDivision {
    primes: OddPrimes,
    /// Each group, and where its tests end.
    groups: Vec<(Group, usize)>,
    tests: Vec<Test>,
}

impl TrialDivision {
    pub fn below(bound: u32) -> Self {
        Self { primes: OddPrimes::below(bound), groups: Vec::new(), tests: Vec::new() }
    }

    /// Whether none of the primes divides `x`, nor `x - 1` if it is to be `safe`. The time shows where
    /// a number failed, and nothing of one that passes.
    #[inline]
    pub fn passes(&mut self, x: &[u64], safe: bool) -> Result<bool, Error> {
        let (mut done, mut first) = (0, 0);
        while done < self.groups.len() || self.grow()? {
            let (group, end) = &self.groups[done];
            let remainder = group.remainder(x);
            let divides = self.tests[first..*end].iter().fold(0, |divides, test| {
                let quotient = remainder.wrapping_mul(test.inverse);
                let other = quotient.wrapping_sub(if safe { test.inverse } else { 0 });
                divides | words::hide(u64::from(quotient <= test.limit) | u64::from(other <= test.limit))
            });
            if declassify(divides) == 1 {
                return Ok(false);
            }
            (done, first) = (done + 1, *end);
        }
        Ok(true)
    }

    #[inline(never)]
    fn grow(&mut self) -> Result<bool, Error> {
        let mut room = Default::default();
        let Some((group, primes)) = Group::next(&mut self.primes, &mut room)? else { return Ok(false) };
        self.tests.try_reserve(primes.len())?;
        self.groups.try_reserve(1)?;
        self.tests.extend(primes.iter().map(|&p| Test { inverse: inverse(p), limit: u64::MAX / p }));
        self.groups.push((group, self.tests.len()));
        Ok(true)
    }
}
