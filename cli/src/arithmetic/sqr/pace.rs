//! How long a stretch lasts and when to save, so that a killed run loses at most about a minute at
//! any size. That is a stretch, its check, and the stretches before it that were not worth a save.

use std::time::Duration;

/// Stretches and the gaps between saves start this short and double, so that a short run saves too.
const SHORTEST: Duration = Duration::from_millis(200);
const LONGEST_STRETCH: Duration = Duration::from_secs(30);
const LONGEST_UNSAVED: Duration = Duration::from_secs(15);
/// Where a stretch is cut off, if the machine has slowed down since it was planned.
const DEADLINE: Duration = Duration::from_secs(40);
/// The first stretch, and the least for which a check is not most of the work.
const FEWEST_SQUARINGS: u64 = 256;

/// Each `now` is the time since the run started.
pub struct Pace {
    squarings: u64,
    stretch_start: Duration,
    last_save: Duration,
}

impl Pace {
    pub fn new() -> Self {
        Self { squarings: FEWEST_SQUARINGS, stretch_start: Duration::ZERO, last_save: Duration::ZERO }
    }

    /// The most squarings for the next stretch.
    pub fn squarings(&self) -> u64 {
        self.squarings
    }

    pub fn is_overdue(&self, now: Duration) -> bool {
        now - self.stretch_start > DEADLINE
    }

    /// Plans the next stretch from the rate of the one that has just ended.
    pub fn end_stretch(&mut self, squarings: u64, now: Duration) {
        let scale = now.clamp(SHORTEST, LONGEST_STRETCH).div_duration_f64(now - self.stretch_start);
        self.squarings = ((squarings as f64 * scale) as u64).max(FEWEST_SQUARINGS);
        self.stretch_start = now;
    }

    /// Whether to save now. If so, that counts as done.
    pub fn takes_save(&mut self, now: Duration) -> bool {
        let is_due = now - self.last_save >= self.last_save.clamp(SHORTEST, LONGEST_UNSAVED);
        if is_due {
            self.last_save = now;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arithmetic::sqr::chain::plan;

    /// An hour on a machine that takes `cost` for a squaring, and `slowdown` times that in every
    /// other five minutes. Returns the longest time without a save, and the share that checks took.
    fn simulate(cost: Duration, slowdown: u32) -> (Duration, f64) {
        let mut pace = Pace::new();
        let [mut now, mut saved, mut worst, mut checking] = [Duration::ZERO; 4];
        while now.as_secs() < 3600 {
            let (block, most) = plan(pace.squarings());
            let cost = |now: Duration| cost * if now.as_secs() / 300 % 2 == 1 { slowdown } else { 1 };
            let mut blocks = 0;
            while blocks == 0 || (blocks < most && !pace.is_overdue(now)) {
                (now, blocks) = (now + cost(now) * block as u32, blocks + 1);
            }
            let check = cost(now) * block as u32;
            (now, checking) = (now + check, checking + check);
            pace.end_stretch(blocks * block, now);
            worst = worst.max(now - saved);
            if pace.takes_save(now) {
                saved = now;
            }
        }
        (worst, checking.div_duration_f64(now))
    }

    #[test]
    fn no_speed_leaves_more_than_a_minute_unsaved() {
        for micros in [1, 3, 10, 40, 900, 5000] {
            for slowdown in [1, 4] {
                let (worst, checking) = simulate(Duration::from_micros(micros), slowdown);
                assert!(worst.as_secs() < 60, "{micros} µs, {slowdown}: {worst:?}");
                assert!(checking < if micros <= 40 { 0.01 } else { 0.1 }, "{micros} µs: {checking}");
            }
        }
    }
}
