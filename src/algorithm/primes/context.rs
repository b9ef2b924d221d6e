//! What a caller lends to a test or a search: a guard, a kernel and random bytes.

use crate::error::Error;
use crate::kernel::{Burst, Choice, Guard, Kernel, Multiplier, Shape, declassify, words};
use zeroize::Zeroizing;

pub type Source<'a> = dyn FnMut(&mut [u8]) -> Result<(), Error> + 'a;

/// Bytes in one call to the source: enough that a system call costs little more than its bytes.
const POOL: usize = 2048;

pub struct Context<'a> {
    pub guard: &'a Guard<'a>,
    pub choice: Choice,
    source: &'a mut Source<'a>,
    /// The random bytes that are not used yet, at the end. Dropping it wipes its whole capacity.
    pool: Zeroizing<Vec<u8>>,
    /// Two words of the last filling, which serve for nothing else.
    sample: [u64; 2],
}

impl<'a> Context<'a> {
    pub fn new(guard: &'a Guard, choice: Choice, source: &'a mut Source<'a>) -> Self {
        Self { guard, choice, source, pool: Zeroizing::default(), sample: [0; 2] }
    }

    /// The multiplier for candidates of this length, and how many it takes at once.
    pub(super) fn group(&self, bits: usize) -> (&'static Multiplier, Shape) {
        self.choice.leading_group(std::iter::repeat(bits), Burst::Long)
    }

    /// Roughly how many times longer a test takes than on the fastest kernel. Dividing is as slow on all.
    pub(super) fn test_cost(&self, bits: usize) -> u64 {
        if self.group(bits).0.kernel == Kernel::Ifma { 1 } else { 3 }
    }

    pub(super) fn fill(&mut self, out: &mut [u64]) -> Result<(), Error> {
        out.iter_mut().try_for_each(|out| self.word().map(|word| *out = word))
    }

    #[inline]
    pub(super) fn word(&mut self) -> Result<u64, Error> {
        if self.pool.is_empty() {
            self.refill()?;
        }
        Ok(self.take())
    }

    #[inline]
    fn take(&mut self) -> u64 {
        let (rest, &word) = self.pool.split_last_chunk().expect("the pool is whole words");
        let len = rest.len();
        self.pool.truncate(len);
        u64::from_le_bytes(word)
    }

    /// A source that is stuck would make a search endless and a test worthless.
    #[cold]
    fn refill(&mut self) -> Result<(), Error> {
        self.pool.try_reserve_exact(POOL)?;
        self.pool.resize(POOL, 0);
        self.guard.outside(|| (self.source)(&mut self.pool))?;
        let [sample, next] = [(); 2].map(|()| [self.take(), self.take()]);
        let repeats = words::are_equal(&sample, &next) | words::are_equal(&sample, &self.sample);
        self.sample = sample;
        if declassify(repeats) == 1 { Err(Error::NoRandomness) } else { Ok(()) }
    }
}
