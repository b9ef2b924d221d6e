//! The squarings, checked for hardware errors, and then the proof, a row at a time.
//!
//! The check is Gerbicz's. A *stretch* is `k` blocks of `L` squarings, with the values `u[0]` to
//! `u[k]` at their ends. With `p = u[1] ... u[k-1]`, it must be that `(u[0] p)^(2^L) = p u[k]`.

use super::plan::Plan;
use super::quotient::Quotient;
use super::row::Row;
use super::{Claim, challenge, enter, is_unit, leave, smaller_sign, verify_vartime};
use crate::algorithm::primes::Watch;
use crate::error::Error;
use crate::kernel::{Moduli, Words, checksum, combine, words};

/// The check's own block is 0.2% of this.
const MOST_BLOCKS: u64 = 512;
const MOST_FAILURES_IN_A_ROW: u32 = 5;
/// Products between two chances to stop.
const UNWATCHED: usize = 128;

/// All that a checkpoint holds. The numbers are plain, so any kernel can go on from them.
pub struct State {
    /// The squarings that have passed their check.
    pub done: u64,
    pub value: Words,
    /// The rows that the proof still lacks.
    pub rows: u64,
    pub proof: Words,
    /// Room for the value after each multiple of the stride. The first is the base.
    pub table: Words,
}

pub struct Prover {
    pub(super) modulus: Moduli,
    pub(super) count: u64,
    pub(super) plan: Plan,
    pub(super) state: State,
    /// Checksums of the checked entries and of the rest of the state. Going on from a value that
    /// changed in memory would pass every check until the last.
    seals: [u64; 2],
    /// All of this can be made again from the state.
    row: Option<Row>,
    pub faults: u64,
    /// Since each check last passed. A stop does not reset them.
    failed_stretches: u32,
    failed_proofs: u32,
}

impl Prover {
    pub fn new_vartime(modulus: Moduli, base: &[u64], count: u64) -> Result<Self, Error> {
        let n = modulus.divisors()[0].modulus();
        if words::is_below(base, n) == 0 || !is_unit(&modulus, base)? {
            return Err(Error::UnprovableBase);
        }
        let plan = Plan::new(modulus.bits(), count);
        let (value, proof) = (Words::resized(base, n.len())?, Words::resized(&[1], n.len())?);
        let table = Words::resized(&value, plan.entries(count) * n.len())?;
        let state = State { done: 0, value, rows: plan.rows, proof, table };
        let mut prover = Self {
            modulus,
            count,
            plan,
            state,
            seals: [0; 2],
            row: None,
            faults: 0,
            failed_stretches: 0,
            failed_proofs: 0,
        };
        prover.adopt_state();
        Ok(prover)
    }

    pub fn bits(&self) -> usize {
        self.modulus.bits()
    }

    pub fn squarings_done(&self) -> u64 {
        self.state.done
    }

    pub(super) fn len(&self) -> usize {
        self.state.value.len()
    }

    pub(super) fn adopt_state(&mut self) {
        (self.seals, self.row) = ([self.table_seal(0, 0), self.state_seal()], None);
        (self.failed_stretches, self.failed_proofs) = (0, 0);
    }

    /// The seal of the checked entries, given that of those before `first`.
    fn table_seal(&self, seal: u64, first: usize) -> u64 {
        let entries = self.state.table.chunks(self.len()).take(self.plan.entries(self.state.done));
        combine(std::iter::once(seal).chain(entries.skip(first).map(checksum)))
    }

    fn state_seal(&self) -> u64 {
        let State { done, value, rows, proof, .. } = &self.state;
        combine([*done, *rows, checksum(value), checksum(proof)])
    }

    pub(super) fn check_seals(&self) -> Result<(), Error> {
        let intact = self.seals == [self.table_seal(0, 0), self.state_seal()];
        if intact { Ok(()) } else { Err(Error::FaultyMachine) }
    }

    /// The share of the work that is done after so many squarings, with so many rows left.
    fn progress_at(&self, done: u64, rows: u64) -> f64 {
        // A product takes about 1.3 squarings.
        let proof = 1.3 * self.plan.products(self.count) as f64;
        let share = 1.0 - rows as f64 / self.plan.rows as f64;
        (done as f64 + share * proof) / (self.count as f64 + proof)
    }

    pub fn progress(&self) -> f64 {
        self.progress_at(self.state.done, self.state.rows)
    }

    /// Works until the result and its proof are known and verified, or `watch` says to stop.
    pub fn run(&mut self, watch: &mut Watch) -> Result<Option<[&[u64]; 2]>, Error> {
        let mut stopped = false;
        loop {
            if self.seals[1] != self.state_seal()
                || self.failed_stretches.max(self.failed_proofs) == MOST_FAILURES_IN_A_ROW
            {
                return Err(Error::FaultyMachine);
            }
            // A whole proof is verified first, as its checkpoint leaves out the table that could mend it.
            if stopped && self.state.rows > 0 {
                return Ok(None);
            }
            let mut go_on = |progress| {
                stopped = stopped || watch(progress).is_break();
                !stopped
            };
            if self.state.done < self.count {
                let is_right = self.square(&mut go_on)?;
                self.failed_stretches = if is_right { 0 } else { self.failed_stretches + 1 };
                self.faults += u64::from(!is_right);
            } else if self.state.rows > 0 {
                self.add_row(&mut go_on)?;
            } else {
                self.state.proof = smaller_sign(&self.state.proof, self.modulus.divisors()[0].modulus())?;
                if verify_vartime(self.claim(), &self.state.proof)? {
                    (self.seals[1], self.row) = (self.state_seal(), None);
                    return Ok(Some([&self.state.value, &self.state.proof]));
                }
                words::copy(&mut self.state.proof, &[1]);
                (self.state.rows, self.row) = (self.plan.rows, None);
                (self.seals[1], self.faults) = (self.state_seal(), self.faults + 1);
                self.failed_proofs += 1;
            }
        }
    }

    fn claim(&self) -> Claim<'_> {
        let (base, result) = (&self.state.table[..self.len()], &*self.state.value);
        Claim { modulus: &self.modulus, base, count: self.count, result }
    }

    /// Works through one stretch, and keeps it if it is right.
    fn square(&mut self, go_on: &mut impl FnMut(f64) -> bool) -> Result<bool, Error> {
        let (len, stride, start) = (self.len(), self.plan.stride(), self.state.done);
        let block = self.plan.block.min(self.count - start);
        let end = start + block * ((self.count - start) / block).min(MOST_BLOCKS);
        let [mut last, mut left, mut right] = [Words::zeroed(len)?, Words::zeroed(len)?, Words::zeroed(len)?];
        let mut slots = self.modulus.slots(3)?;
        let ([x, product, first], _) = slots.split();
        let mut session = self.modulus.session()?;

        enter(&mut session, x, &self.state.value);
        session.one(product);
        let mut done = start;
        loop {
            (0..block).for_each(|_| session.square(x));
            #[cfg(test)]
            super::tests::strike(&mut session, x);
            done += block;
            let ends = !go_on(self.progress_at(done, self.state.rows)) || done == end;
            // The chain goes on from what was stored, so the check covers the very words that are kept.
            if done.is_multiple_of(stride) {
                let entry = &mut self.state.table[(done / stride) as usize * len..][..len];
                leave(&mut session, entry, x);
                enter(&mut session, x, entry);
            }
            if ends {
                break;
            }
            session.multiply(product, x);
        }
        leave(&mut session, &mut last, x);
        enter(&mut session, x, &last);
        enter(&mut session, first, &self.state.value);
        session.multiply(x, product);
        session.multiply(first, product);
        (0..block).for_each(|_| session.square(first));
        session.store(&mut [&mut left], first);
        session.store(&mut [&mut right], x);

        // A fault that zeroes a value would make the equation 0 = 0.
        let is_right = *left == *right && words::bit_length_vartime(&left) > 0;
        if is_right && self.seals[1] == self.state_seal() {
            (self.state.done, self.state.value) = (done, last);
            self.seals = [self.table_seal(self.seals[0], self.plan.entries(start)), self.state_seal()];
        }
        Ok(is_right)
    }

    /// After a stop, the next call goes on with the same row.
    fn add_row(&mut self, go_on: &mut impl FnMut(f64) -> bool) -> Result<(), Error> {
        let progress = self.progress();
        let row = match &mut self.row {
            Some(row) => row,
            None => self.row.insert(self.prepare_rows()?),
        };
        let mut session = self.modulus.session()?;
        if row.is_finished() {
            row.begin(&mut session, &self.state.proof);
        }
        loop {
            row.advance(&mut session, UNWATCHED);
            match (go_on(progress), row.is_finished()) {
                (_, true) => break,
                (false, _) => return Ok(()),
                _ => {}
            }
        }
        #[cfg(test)]
        super::tests::strike(&mut session, row.proof());
        leave(&mut session, &mut self.state.proof, row.proof());
        self.state.rows -= 1;
        self.seals[1] = self.state_seal();
        Ok(())
    }

    fn prepare_rows(&self) -> Result<Row, Error> {
        self.check_seals()?;
        let quotient = Quotient::new(self.plan, self.count, challenge(self.claim())?, self.state.rows)?;
        Row::new(&self.modulus, self.state.table.chunks(self.len()), quotient, self.plan.width)
    }
}
