//! Proof from the provider's counters of who did the work. The answers alone cannot tell.

use std::{path::Path, time::Duration};

use anyhow::{Context as _, Result, ensure};
use powm_counts::{Counts, Fallback, Operation};

use super::race::Contestant;
use super::row::{Action, Family, Row};

/// The operations that each call of `row` makes.
pub fn operations(row: Row) -> &'static [Operation] {
    match (row.family, row.action) {
        (Family::Dsa, Action::Sign) => &[Operation::DsaSign],
        (Family::Dsa, _) => &[Operation::DsaVerify],
        (_, Action::Sign | Action::Decrypt | Action::Handshake) => &[Operation::RsaPrivate],
        (_, Action::Verify | Action::Encrypt) => &[Operation::RsaPublic],
        (_, Action::Keygen) => &[Operation::DhKeygen],
        (_, Action::Derive) => &[Operation::DhDerive],
        (_, Action::Exchange) => &[Operation::DhKeygen, Operation::DhDerive],
    }
}

/// A contestant whose every slice is compared with the counters.
pub struct Audited<'a> {
    pub(super) contestant: Box<dyn Contestant + 'a>,
    /// How many threads each make the calls of a slice.
    pub(super) threads: usize,
    pub(super) counts: &'a Path,
    /// What must reach powm in each call. With none, nothing may reach it.
    pub(super) expected: &'static [Operation],
    /// Whether powm chose to leave some of the calls to stock.
    pub declined: bool,
}

impl Contestant for Audited<'_> {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let read = || Counts::read(self.counts).context("cannot read powm's counters");
        let (before, time, after) = (read()?, self.contestant.time(calls)?, read()?);
        let calls = u64::from(calls) * self.threads as u64;
        for operation in Operation::ALL {
            let name = operation.name();
            let left =
                |reason| after.fallback_for(operation, reason) - before.fallback_for(operation, reason);
            let declined = left(Fallback::NotFaster) + left(Fallback::Unsupported);
            let failed = after.fallback(operation) - before.fallback(operation) - declined;
            let seen = after.accelerated(operation) - before.accelerated(operation) + declined;
            ensure!(failed == 0, "powm failed in {name}, and stock took over");
            ensure!(seen == 0 || !self.expected.is_empty(), "the baseline reached powm in {name}");
            if self.expected.contains(&operation) {
                ensure!(seen >= calls, "only {seen} of {calls} {name} calls reached powm");
                self.declined |= declined > 0;
            }
        }
        Ok(time)
    }

    fn check(&mut self) -> Result<()> {
        self.contestant.check()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use powm_counts::{CounterBlock, SIGNATURE};
    use tempfile::NamedTempFile;

    use super::*;

    /// Sets the counter of one outcome of RSA private operations.
    struct Counter<'a>(&'a NamedTempFile, u64, u64);

    impl Contestant for Counter<'_> {
        fn time(&mut self, _: u32) -> Result<Duration> {
            let Self(file, outcome, count) = *self;
            file.as_file().write_all_at(&count.to_le_bytes(), 64 + 8 * outcome)?;
            Ok(Duration::ZERO)
        }

        fn check(&mut self) -> Result<()> {
            Ok(())
        }
    }

    /// The verdict on five calls by each of two threads: `None` for a failure, else whether powm declined some.
    fn audit(expected: &'static [Operation], outcome: u64, count: u64) -> Option<bool> {
        let file = NamedTempFile::new().unwrap();
        file.as_file().set_len(size_of::<CounterBlock>() as u64).unwrap();
        file.as_file().write_all_at(SIGNATURE.map(u64::to_le_bytes).as_flattened(), 0).unwrap();
        let contestant = Box::new(Counter(&file, outcome, count));
        let mut audited = Audited { contestant, threads: 2, counts: file.path(), expected, declined: false };
        audited.time(5).ok().map(|_| audited.declined)
    }

    #[test]
    fn powm_must_see_every_call_of_its_side_and_none_of_stocks() {
        let signing = &[Operation::RsaPrivate];
        assert_eq!(audit(signing, 0, 10), Some(false));
        assert_eq!(audit(signing, 0, 9), None);
        assert_eq!(audit(signing, Fallback::NotFaster as u64, 10), Some(true));
        assert_eq!(audit(signing, Fallback::Fault as u64, 10), None);
        assert_eq!(audit(&[], 0, 0), Some(false));
        assert_eq!(audit(&[], 0, 1), None);
    }
}
