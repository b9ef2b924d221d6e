//! Primes of up to 32 bits. They are too few to be secrets.

use crate::error::Error;

pub const BITS: usize = 32;

/// Odd numbers in the longest segment of the sieve, which fits the first-level cache.
const SEGMENT: usize = 1 << 15;

/// The odd primes below a bound of at most `2^31`, in order, by a sieve in growing segments.
pub struct OddPrimes {
    bound: u32,
    /// The odd number with which the next segment starts.
    start: u32,
    /// The primes whose squares are below the bound, as far as they are known.
    sievers: Vec<u32>,
    struck: Vec<bool>,
    /// The primes of the last segment that are still to come, the next one last.
    found: Vec<u32>,
}

impl OddPrimes {
    pub fn below(bound: u32) -> Self {
        Self { bound, start: 3, sievers: Vec::new(), struck: Vec::new(), found: Vec::new() }
    }

    /// The next prime, if there is one and it is `wanted`.
    #[inline]
    pub fn next_if(&mut self, wanted: impl FnOnce(u64) -> bool) -> Result<Option<u64>, Error> {
        while self.found.is_empty() && self.start < self.bound {
            self.sieve_segment()?;
        }
        Ok(self.found.pop_if(|&mut p| wanted(p.into())).map(u64::from))
    }

    /// A segment ends before three times its start, so earlier ones hold all the primes that sieve it.
    fn sieve_segment(&mut self) -> Result<(), Error> {
        let start = self.start;
        let len = (start.min((self.bound - start).div_ceil(2)) as usize).min(SEGMENT);
        self.start += 2 * len as u32;
        self.struck.clear();
        self.struck.try_reserve(len)?;
        self.struck.resize(len, false);
        let struck = &mut self.struck[..];
        for &p in self.sievers.iter().take_while(|&&p| p * p < self.start) {
            let mut at = (((start.div_ceil(p) | 1) * p - start) / 2) as usize;
            while let Some(place) = struck.get_mut(at) {
                (*place, at) = (true, at + p as usize);
            }
        }
        // Every number is written, and a composite overwritten: a branch here would be mispredicted.
        self.found.try_reserve(len)?;
        self.found.resize(len, 0);
        let mut count = 0;
        for (i, &struck) in struck.iter().enumerate().rev() {
            self.found[count] = start + 2 * i as u32;
            count += usize::from(!struck);
        }
        self.found.truncate(count);
        let root = self.bound.isqrt();
        for &p in self.found.iter().rev().take_while(|&&p| p <= root) {
            self.sievers.try_reserve(1)?;
            self.sievers.push(p);
        }
        Ok(())
    }
}
