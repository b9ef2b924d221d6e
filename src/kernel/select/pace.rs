//! How closely operations follow each other on a core, which decides the width of vector on Intel.
//!
//! 512-bit vectors save about a fifth of an operation. But whatever runs in the next 0.7 ms is 14%
//! slower, and after a longer pause the units must wake. So they pay while the gaps are shorter than
//! both that pause and one and a half operations. Only times are used, and no secret changes those.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// About 0.7 ms, in ticks of a clock of 2 to 3 GHz.
const PAUSE: u64 = 1_600_000;
const TOP_SCORE: u64 = 15;

/// A core's past: the time at which a gap becomes long, with a score in its low bits.
#[derive(Clone, Copy)]
struct History(u64);

impl History {
    /// A short gap gains one and a long one loses four, so four in five must be short.
    fn score_at(self, now: u64) -> u64 {
        let score = self.0 & TOP_SCORE;
        if now < self.0 { TOP_SCORE.min(score + 1) } else { score.saturating_sub(4) }
    }

    fn after(score: u64, start: u64, end: u64) -> Self {
        let allowed = PAUSE.min((end.saturating_sub(start) / 2).saturating_mul(3));
        Self(end.saturating_add(allowed) & !TOP_SCORE | score)
    }
}

#[repr(align(64))]
struct Core(AtomicU64);

/// The slowdown is a core's, whichever thread or key caused it. A lost update only delays a change.
static CORES: [Core; 256] = [const { Core(AtomicU64::new(0)) }; 256];

/// One operation, which is entered in its core's history on drop.
pub struct Pace {
    score: u64,
    start: Option<u64>,
}

impl Pace {
    /// It reads the clock only if the answer `matters`.
    #[inline]
    pub fn start(matters: bool) -> Self {
        match matters.then(clock).flatten() {
            Some((now, core)) => Self { score: History(core.load(Relaxed)).score_at(now), start: Some(now) },
            None => Self { score: 0, start: None },
        }
    }

    #[inline]
    pub(crate) fn is_dense(&self) -> bool {
        self.score > TOP_SCORE / 2
    }

    #[cfg(all(test, vectors))]
    pub(crate) fn dense() -> Self {
        Self { score: TOP_SCORE, start: None }
    }
}

impl Drop for Pace {
    #[inline]
    fn drop(&mut self) {
        if let Some(start) = self.start
            && let Some((end, core)) = clock()
        {
            core.store(History::after(self.score, start, end).0, Relaxed);
        }
    }
}

/// The time in ticks, and this core's history.
fn clock() -> Option<(u64, &'static AtomicU64)> {
    #[cfg(not(target_arch = "x86_64"))]
    let reading: Option<(u64, u32)> = None;
    #[cfg(target_arch = "x86_64")]
    let reading = crate::kernel::cpu::Feature::Clock.is_present().then(|| {
        let mut core = 0;
        // SAFETY: the CPU has the instruction. The system keeps the core's number in its low bits.
        (unsafe { std::arch::x86_64::__rdtscp(&mut core) }, core)
    });
    reading.map(|(now, core)| (now, &CORES[core as usize % CORES.len()].0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of operations that count as dense, in percent. Times are in microseconds at 2.6 GHz.
    fn dense_share(operation: u64, gaps: &[u64]) -> usize {
        let (mut history, mut now) = (History(0), 1);
        let is_dense = |&&gap: &&u64| {
            let start = now + 2600 * gap;
            let pace = Pace { score: history.score_at(start), start: None };
            now = start + 2600 * operation;
            history = History::after(pace.score, start, now);
            pace.is_dense()
        };
        gaps.iter().cycle().take(10_000).filter(is_dense).count() / 100
    }

    #[test]
    fn loops_are_dense_and_servers_are_not() {
        // RSA-2048 in a loop, with a new blinding factor every 32 signatures, and verification.
        assert_eq!(dense_share(200, &[&[5; 31][..], &[1000]].concat()), 99);
        assert_eq!(dense_share(5, &[3]), 99);
        // The rest of a handshake comes between signatures, and parsing between a chain's checks.
        assert_eq!(dense_share(200, &[650]), 0);
        assert_eq!(dense_share(200, &[100, 100, 100, 2000]), 0);
        assert_eq!(dense_share(5, &[3, 3, 250]), 0);
        // RSA-3072 at a busy server, and at one where the units fall asleep.
        assert_eq!(dense_share(460, &[480]), 99);
        assert_eq!(dense_share(630, &[800]), 0);
    }

    #[test]
    fn two_long_gaps_end_a_dense_run() {
        assert_eq!(dense_share(200, &[[5; 5000], [650; 5000]].concat()), 49);
    }
}
