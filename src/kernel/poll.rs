//! A way for a binding to end long work, as Python's does on Ctrl-C. Without its feature it costs nothing.

#[cfg(feature = "internal-poll")]
static POLL: std::sync::OnceLock<fn()> = std::sync::OnceLock::new();

/// From now on, every thread calls `poll` before the first multiplication of each operation, and
/// often after that. It may use this crate, and may unwind. Only the first call counts.
#[cfg(feature = "internal-poll")]
pub fn set_poll(poll: fn()) {
    POLL.get_or_init(|| poll);
}

/// Counts one session's multiplications.
#[derive(Default)]
pub struct Poller {
    #[cfg(feature = "internal-poll")]
    count: u32,
}

impl Poller {
    #[inline]
    pub fn tick(&mut self) {
        #[cfg(feature = "internal-poll")]
        {
            // The slowest multiplication takes a few milliseconds.
            if self.count.is_multiple_of(64)
                && let Some(poll) = POLL.get()
            {
                poll();
            }
            self.count = self.count.wrapping_add(1);
        }
    }
}
