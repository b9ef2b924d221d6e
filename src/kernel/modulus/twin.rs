//! The same moduli on wider vectors, for when operations are dense.

use super::Moduli;
use crate::kernel::cpu::Guard;
use crate::kernel::multipliers::Multiplier;
use crate::kernel::words::{Divisor, try_collect};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Twin {
    pub multiplier: &'static Multiplier,
    requests: AtomicUsize,
    /// With their checksum when new. Only one thread ever sets it, so none waits, even after a fork.
    built: OnceLock<(Moduli, u64)>,
}

impl Twin {
    pub fn new(multiplier: &'static Multiplier) -> Self {
        Self { multiplier, requests: AtomicUsize::new(0), built: OnceLock::new() }
    }

    /// The second request builds it, so that a key which is used once pays nothing. If that fails,
    /// the narrow moduli go on serving.
    pub fn get(&self, guard: &Guard, divisors: &[Divisor]) -> Option<&Moduli> {
        if self.requests.load(Relaxed) < 2 && self.requests.fetch_add(1, Relaxed) == 1 {
            let copies = try_collect(divisors.iter().map(|divisor| Divisor::new(divisor.modulus()))).ok()?;
            let moduli =
                Moduli::tested(guard, self.multiplier, copies).ok()?.with_radix_squared(guard).ok()?;
            let checksum = moduli.checksum();
            _ = self.built.set((moduli, checksum));
        }
        self.built.get().map(|built| &built.0)
    }

    /// Zero unless a bit has flipped since it was built.
    pub fn damage(&self) -> u64 {
        self.built.get().map_or(0, |built| built.0.checksum() ^ built.1)
    }
}
