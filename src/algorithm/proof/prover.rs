//! The squarings, checked for hardware errors, and then the proof, a row at a time.

use super::plan::Plan;
use super::quotient::Quotient;
use super::row::Row;
use super::{Claim, challenge, is_unit, smaller_sign, verify_vartime};
use crate::algorithm::gerbicz::{self, MOST_BLOCKS, MOST_FAILURES_IN_A_ROW, Squarer};
use crate::error::Error;
use crate::kernel::{Guard, Moduli, Session, Slot, Words, checksum, combine, words};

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

impl Squarer for Session<'_> {
    type Value = Slot;

    fn square(&mut self, x: &mut Slot, count: u64) -> Result<(), Error> {
        (0..count).for_each(|_| Session::square(self, x));
        Ok(())
    }

    fn multiply(&mut self, x: &mut Slot, y: &Slot) -> Result<(), Error> {
        Session::multiply(self, x, y);
        Ok(())
    }
}

impl Prover {
    pub fn new_vartime(guard: &Guard, modulus: Moduli, base: &[u64], count: u64) -> Result<Self, Error> {
        let n = modulus.modulus();
        if words::is_below(base, n) == 0 || !is_unit(guard, &modulus, base)? {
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

    /// The share of the work that is done after any number of squarings, with the rows that are left now.
    fn progress_after(&self) -> impl Fn(u64) -> f64 + use<> {
        // A product takes about 1.3 squarings.
        let (count, proof) = (self.count as f64, 1.3 * self.plan.products(self.count) as f64);
        let share = 1.0 - self.state.rows as f64 / self.plan.rows as f64;
        move |done| (done as f64 + share * proof) / (count + proof)
    }

    pub fn progress(&self) -> f64 {
        self.progress_after()(self.state.done)
    }

    /// Works until the result and its proof are known and verified, or the guard's watcher says to stop.
    pub fn run(&mut self, guard: &Guard) -> Result<Option<[&[u64]; 2]>, Error> {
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
                stopped = stopped || guard.report(progress).is_err();
                !stopped
            };
            if self.state.done < self.count {
                let is_right = self.square(guard, &mut go_on)?;
                self.failed_stretches = if is_right { 0 } else { self.failed_stretches + 1 };
                self.faults += u64::from(!is_right);
            } else if self.state.rows > 0 {
                self.add_row(guard, &mut go_on)?;
            } else {
                // The state changes only once nothing can fail, or it would be left without its seal.
                let proof = smaller_sign(&self.state.proof, self.modulus.modulus())?;
                if guard.unwatched(|| verify_vartime(guard, self.claim(), &proof))? {
                    self.state.proof = proof;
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
    fn square(&mut self, guard: &Guard, go_on: &mut impl FnMut(f64) -> bool) -> Result<bool, Error> {
        let (len, stride, start) = (self.len(), self.plan.stride(), self.state.done);
        let block = self.plan.block.min(self.count - start);
        let end = start + block * ((self.count - start) / block).min(MOST_BLOCKS);
        let [mut last, mut left, mut right] = [Words::zeroed(len)?, Words::zeroed(len)?, Words::zeroed(len)?];
        let mut slots = self.modulus.slots(3)?;
        let ([x, product, first], _) = slots.split();
        let mut session = self.modulus.session(guard)?;

        session.load_and_enter(x, &[&self.state.value]);
        session.load_and_enter(first, &[&self.state.value]);
        session.one(product);
        // The chain goes on from what was stored, so the check covers the very words that are kept.
        let keep = |session: &mut Session, x: &mut Slot, place: &mut [u64]| {
            session.leave_and_store(&mut [place], x);
            session.load_and_enter(x, &[place]);
        };
        let (mut done, progress) = (start, self.progress_after());
        gerbicz::stretch(&mut session, [first, x, product], block, |session, x| {
            #[cfg(test)]
            super::tests::strike(session, x);
            done += block;
            if done.is_multiple_of(stride) {
                keep(session, x, &mut self.state.table[(done / stride) as usize * len..][..len]);
            }
            let ends = !go_on(progress(done)) || done == end;
            if ends {
                keep(session, x, &mut last);
            }
            ends
        })?;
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
    fn add_row(&mut self, guard: &Guard, go_on: &mut impl FnMut(f64) -> bool) -> Result<(), Error> {
        let progress = self.progress();
        let row = match &mut self.row {
            Some(row) => row,
            None => self.row.insert(guard.unwatched(|| self.prepare_rows(guard))?),
        };
        let mut session = self.modulus.session(guard)?;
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
        session.leave_and_store(&mut [&mut self.state.proof], row.proof());
        self.state.rows -= 1;
        self.seals[1] = self.state_seal();
        Ok(())
    }

    fn prepare_rows(&self, guard: &Guard) -> Result<Row, Error> {
        self.check_seals()?;
        let quotient =
            Quotient::new(guard, self.plan, self.count, challenge(guard, self.claim())?, self.state.rows)?;
        Row::new(guard, &self.modulus, self.state.table.chunks(self.len()), quotient, self.plan.width)
    }
}
