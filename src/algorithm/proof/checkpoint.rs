//! A prover's state as bytes. `docs/proofs.md` gives the format, which later releases must still read.

use super::Prover;
use crate::error::Error;
use crate::kernel::{Words, words};
use sha2::{Digest, Sha256};

const MAGIC: &[u8; 22] = b"powm-sqr-checkpoint 2\n";
/// The modulus's length in words, the count, the width of a digit, the rows, the squarings done, and
/// the rows left.
const FIELDS: usize = 6;

impl Prover {
    pub fn checkpoint(&self) -> Result<Vec<u8>, Error> {
        let (state, len) = (&self.state, self.len());
        // A finished proof needs no more of the table than the base.
        let entries = if state.rows == 0 { 1 } else { self.plan.entries(state.done) };
        let fields = [len as u64, self.count, self.plan.width, self.plan.rows, state.done, state.rows];
        let n = self.modulus.modulus();
        let parts = [&fields, n, &state.value, &state.proof, &state.table[..entries * len]];
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(MAGIC.len() + parts.map(size_of_val).iter().sum::<usize>() + 32)?;
        bytes.extend(MAGIC);
        parts.iter().for_each(|part| bytes.extend(part.iter().flat_map(|word| word.to_le_bytes())));
        bytes.extend(Sha256::digest(&bytes));
        self.check_seals()?;
        Ok(bytes)
    }

    /// After an error, nothing has changed.
    pub fn resume(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (body, _) = bytes
            .split_last_chunk::<32>()
            .filter(|(body, hash)| Sha256::digest(body) == **hash)
            .ok_or(Error::DamagedCheckpoint)?;
        let (body, _) = body.strip_prefix(MAGIC).ok_or(Error::DamagedCheckpoint)?.as_chunks();
        let (fields, numbers) = body.split_first_chunk::<FIELDS>().ok_or(Error::DamagedCheckpoint)?;
        let [len, count, width, rows, done, rows_left] = fields.map(u64::from_le_bytes);
        if [len, count] != [self.len() as u64, self.count] {
            return Err(Error::ForeignCheckpoint);
        }

        let (len, plan, n) = (self.len(), self.plan, self.modulus.modulus());
        let is_squaring = done < count && done.is_multiple_of(plan.block) && rows_left == rows;
        let entries = if rows_left == 0 { 1 } else { plan.entries(done.min(count)) };
        if [width, rows] != [plan.width, plan.rows]
            || !(is_squaring || (done == count && rows_left <= rows))
            || numbers.len() != (3 + entries) * len
        {
            return Err(Error::DamagedCheckpoint);
        }
        let read = |out: &mut [u64], at: usize| {
            out.iter_mut()
                .zip(&numbers[at * len..])
                .for_each(|(word, &bytes)| *word = u64::from_le_bytes(bytes));
        };
        let mut head = Words::zeroed(4 * len)?;
        read(&mut head, 0);
        let [modulus, value, proof, base] = [0, 1, 2, 3].map(|i| &head[i * len..][..len]);
        if modulus != n || *base != self.state.table[..len] {
            return Err(Error::ForeignCheckpoint);
        }
        if words::is_below(value, n) & words::is_below(proof, n) == 0 {
            return Err(Error::DamagedCheckpoint);
        }
        (self.state.done, self.state.rows) = (done, rows_left);
        self.state.value.copy_from_slice(value);
        self.state.proof.copy_from_slice(proof);
        read(&mut self.state.table, 3);
        self.adopt_state();
        Ok(())
    }
}
