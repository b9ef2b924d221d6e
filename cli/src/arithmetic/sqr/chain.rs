//! A chain of squarings modulo any number, in stretches that the crate's Gerbicz check covers.

use anyhow::{Result, ensure};
use num_bigint::BigUint;
use num_integer::Integer;
use powm::internal::gerbicz::{self, MOST_BLOCKS, MOST_FAILURES_IN_A_ROW, Squarer};
use powm::{Error, Modulus, Number};

use super::Job;

/// A block's product and conversions cost some 20 squarings, which is 0.25% of this.
const LONGEST_BLOCK: u64 = 8192;
/// No prime divides N more than 2^16 times. After this many squarings, each prime power of N
/// either divides the value or has no factor in common with it, and that stays so.
const SETTLED: u64 = 16;

/// `L` and `k` for a stretch of at most this many squarings. Blocks shrink towards the end of a run,
/// until the last squaring is checked.
pub fn plan(squarings: u64) -> (u64, u64) {
    if squarings <= SETTLED {
        return (squarings, 1);
    }
    let block = (4 * squarings.isqrt()).min(LONGEST_BLOCK);
    (block, (squarings / block).min(MOST_BLOCKS))
}

/// The arithmetic, which tests replace by one with faults.
pub struct Plain<'a>(pub &'a Modulus);

impl Squarer for Plain<'_> {
    type Value = Number;

    fn square(&mut self, x: &mut Number, count: u64) -> Result<(), Error> {
        self.0.square_repeatedly_vartime(x, count).map(|result| *x = result)
    }

    fn multiply(&mut self, x: &mut Number, y: &Number) -> Result<(), Error> {
        self.0.mul_vartime(x, y).map(|result| *x = result)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Wrong,
}

/// A place in the chain. Going back to one that changed in memory would pass every later check.
struct State {
    done: u64,
    value: BigUint,
    seal: u32,
}

impl State {
    fn new(done: u64, value: BigUint) -> Self {
        Self { seal: Self::seal(done, &value), done, value }
    }

    fn seal(done: u64, value: &BigUint) -> u32 {
        crc32fast::hash(&[&done.to_le_bytes()[..], &value.to_bytes_le()].concat())
    }
}

pub struct Chain<'a, A> {
    arithmetic: A,
    job: &'a Job,
    good: State,
    failures: u32,
}

impl<'a, A: Squarer<Value = Number>> Chain<'a, A> {
    pub fn new(arithmetic: A, job: &'a Job) -> Self {
        Self { arithmetic, job, good: State::new(0, job.base.clone()), failures: 0 }
    }

    pub fn resume(&mut self, done: u64, value: BigUint) {
        self.good = State::new(done, value);
    }

    /// How many squarings have passed their check.
    pub fn done(&self) -> u64 {
        self.good.done
    }

    /// The value after those.
    pub fn value(&self) -> Result<&BigUint> {
        let State { done, value, seal } = &self.good;
        ensure!(State::seal(*done, value) == *seal, "the last checked value changed in memory");
        Ok(value)
    }

    /// Works through one stretch of at most `limit` squarings, and keeps it if it is right. `go_on`
    /// hears the position after each block, and can end the stretch there.
    pub fn advance(&mut self, limit: u64, mut go_on: impl FnMut(u64) -> bool) -> Result<Verdict> {
        let limit = if self.done() < SETTLED { SETTLED } else { limit };
        let (done, (block, most)) = (self.done(), plan(limit.min(self.job.count - self.done())));
        let [mut left, mut right, mut product] =
            [self.value()?.into(), self.value()?.into(), Number::from(1)];
        let (mut blocks, mut next) = (0, State::new(done, BigUint::ZERO));
        gerbicz::stretch(&mut self.arithmetic, [&mut left, &mut right, &mut product], block, |_, x| {
            blocks += 1;
            let ends = !go_on(done + blocks * block) || blocks == most;
            if ends {
                // The check reads the very value that is kept.
                next = State::new(done + blocks * block, (&*x).into());
                *x = (&next.value).into();
            }
            ends
        })?;

        let (first, last) = (self.value()?, &next.value);
        // The equation is blind modulo a factor of N in the product, so that must be the one that x brought.
        let common = |value: &BigUint| value.gcd(&self.job.modulus);
        let brought = common(first);
        let sighted = blocks == 1 || (common(last) == brought && common(&(&product).into()) == brought);

        if left == right && sighted {
            (self.good, self.failures) = (next, 0);
            return Ok(Verdict::Right);
        }
        self.failures += 1;
        ensure!(
            self.failures < MOST_FAILURES_IN_A_ROW,
            "the squarings after number {} failed their check {MOST_FAILURES_IN_A_ROW} times; \
             this machine computes wrongly",
            self.done()
        );
        Ok(Verdict::Wrong)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    type Damage = fn(BigUint) -> BigUint;

    /// Counts operations and squarings, and damages the results of the operations that `hits` picks.
    struct Faulty<F> {
        modulus: Modulus,
        hits: F,
        damage: Damage,
        operations: Cell<u64>,
        squarings: Cell<u64>,
    }

    impl<F: Fn(u64) -> bool> Faulty<F> {
        fn new(job: &Job, hits: F, damage: Damage) -> Self {
            let modulus = Modulus::new_vartime(&(&job.modulus).into()).unwrap();
            Self { modulus, hits, damage, operations: 0.into(), squarings: 0.into() }
        }

        fn deliver(&self, result: &mut Number) {
            if (self.hits)(self.operations.replace(self.operations.get() + 1)) {
                *result = (&(self.damage)((&*result).into())).into();
            }
        }

        /// The answer, and how many stretches were done again.
        fn finish(&self, job: &Job) -> Result<(BigUint, usize)> {
            let (mut chain, mut repeats) = (Chain::new(self, job), 0);
            while chain.done() < job.count {
                repeats += usize::from(chain.advance(u64::MAX, |_| true)? == Verdict::Wrong);
            }
            Ok((chain.value()?.clone(), repeats))
        }
    }

    impl<F: Fn(u64) -> bool> Squarer for &Faulty<F> {
        type Value = Number;

        fn square(&mut self, x: &mut Number, count: u64) -> Result<(), Error> {
            self.squarings.update(|squarings| squarings + count);
            Plain(&self.modulus).square(x, count).map(|()| self.deliver(x))
        }

        fn multiply(&mut self, x: &mut Number, y: &Number) -> Result<(), Error> {
            Plain(&self.modulus).multiply(x, y).map(|()| self.deliver(x))
        }
    }

    const P: u128 = 1_000_003;
    const Q: u128 = 998_244_353_000_019;

    fn job(modulus: u128, base: u128, count: u64) -> Job {
        Job { modulus: modulus.into(), base: base.into(), count }
    }

    fn answer(job: &Job) -> BigUint {
        job.base.modpow(&(BigUint::from(1u8) << job.count), &job.modulus)
    }

    #[test]
    fn a_fault_in_any_operation_leaves_the_answer_right() {
        let damages: [Damage; 4] = [|x| x ^ BigUint::from(4u8), |_| 0u8.into(), |_| 1u8.into(), |x| x + Q];
        let jobs = [
            (P * Q, 5),
            (P * Q, 0),
            (P * Q, 3 * P),
            (P * P * Q, P),
            (Q << 40, 6),
            (Q << 40, 7),
            (1 << 90, 2),
        ];
        for job in jobs.map(|(modulus, base)| job(modulus, base, 777)) {
            let (sound, expected) = (Faulty::new(&job, |_| false, |x| x), answer(&job));
            assert_eq!(sound.finish(&job).unwrap(), (expected.clone(), 0));
            let mut repeats = 0;
            for (at, damage) in (0..sound.operations.get()).flat_map(|at| damages.map(|damage| (at, damage)))
            {
                let found = Faulty::new(&job, |i| i == at, damage).finish(&job).unwrap();
                assert_eq!(found.0, expected, "{} mod {}, operation {at}", job.base, job.modulus);
                repeats += found.1;
            }
            assert!(repeats > 0);
        }
    }

    #[test]
    fn every_count_ends_on_its_last_squaring() {
        for job in (0..300).map(|count| job(P * Q, 5, count)) {
            assert_eq!(Faulty::new(&job, |_| false, |x| x).finish(&job).unwrap(), (answer(&job), 0));
        }
    }

    #[test]
    fn the_deepest_common_factor_settles_before_the_check_relies_on_it() {
        let job = Job { modulus: BigUint::from(3u8) << 65_534, base: 2u8.into(), count: 64 };
        let expected = BigUint::from(1u8) << 65_534;
        assert_eq!(Faulty::new(&job, |_| false, |x| x).finish(&job).unwrap(), (expected, 0));
    }

    #[test]
    fn a_stretch_can_end_after_any_block() {
        let job = job(P * Q, 5, 5000);
        let sound = Faulty::new(&job, |_| false, |x| x);
        let (mut chain, mut rng) = (Chain::new(&sound, &job), fastrand::Rng::with_seed(1));
        while chain.done() < job.count {
            assert_eq!(chain.advance(u64::MAX, |_| rng.bool()).unwrap(), Verdict::Right);
        }
        assert_eq!(*chain.value().unwrap(), answer(&job));
    }

    #[test]
    fn a_machine_that_keeps_failing_ends_the_run() {
        let job = job(P * Q, 5, 5000);
        let error = Faulty::new(&job, |i| i > 10, |x| x + 1u8).finish(&job).unwrap_err();
        assert!(error.to_string().contains("failed their check 5 times"), "{error}");
    }

    #[test]
    fn a_value_that_changes_in_memory_is_never_used() {
        let job = job(P * Q, 5, 5000);
        let sound = Faulty::new(&job, |_| false, |x| x);
        let mut chain = Chain::new(&sound, &job);
        chain.good.value += 1u8;
        assert!(chain.value().is_err() && chain.advance(u64::MAX, |_| true).is_err());
    }

    #[test]
    fn checking_adds_under_one_percent_even_if_a_call_costs_twenty_squarings() {
        let job = job(P, 5, 5_000_000);
        let sound = Faulty::new(&job, |_| false, |x| x);
        sound.finish(&job).unwrap();
        assert!(sound.squarings.get() + 20 * sound.operations.get() < job.count + job.count / 100);
    }
}
