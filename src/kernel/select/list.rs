//! The multipliers of this build, and which of them this CPU runs.

use crate::kernel::cpu::Cpu;
use crate::kernel::multipliers::{self, Kernel, Multiplier};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Every multiplier of this build. The first that applies is taken.
pub(super) static ALL: &[&Multiplier] = &[
    #[cfg(vectors)]
    &multipliers::strided::rows::IFMA_WINOGRAD,
    #[cfg(vectors)]
    &multipliers::strided::rows::IFMA_256,
    #[cfg(vectors)]
    &multipliers::strided::rows::IFMA_512,
    #[cfg(vectors)]
    &multipliers::strided::rows::IFMA_AVX,
    #[cfg(any(vectors, relaxed_simd))]
    &multipliers::table::FMA_TABLE,
    #[cfg(vectors)]
    &multipliers::strided::rows::FMA_256,
    #[cfg(adx)]
    &multipliers::adx::ADX,
    #[cfg(target_feature = "simd128")]
    &multipliers::wasm::WASM,
    &multipliers::portable::PORTABLE,
];

/// A bit for each multiplier that has failed its known-answer test at any shape.
static FAILED: AtomicUsize = AtomicUsize::new(0);

/// Whether any multiplier has failed in this process.
pub fn self_test_failed() -> bool {
    FAILED.load(Relaxed) != 0
}

impl Multiplier {
    /// Those that this CPU runs, in order.
    pub fn available() -> impl Iterator<Item = &'static Self> + Clone {
        Self::available_on(Cpu::this())
    }

    pub(super) fn available_on(cpu: Cpu) -> impl Iterator<Item = &'static Self> + Clone {
        ALL.iter().copied().filter(move |multiplier| multiplier.runs_on(cpu))
    }

    /// Its place in the list.
    pub(crate) fn rank(&self) -> usize {
        ALL.iter().position(|&other| other == self).expect("every multiplier is listed")
    }

    /// From now on the choice passes over it, unless it is named or the last.
    pub(crate) fn mark_as_failed(&self) {
        FAILED.fetch_or(1 << self.rank(), Relaxed);
    }

    pub(super) fn has_failed(&self) -> bool {
        self_test_failed() && FAILED.load(Relaxed) >> self.rank() & 1 == 1
    }
}

impl Kernel {
    /// Whether this CPU runs the kernel. A build without optimisation has no vector kernels.
    pub fn is_available(self) -> bool {
        Multiplier::available().any(|multiplier| multiplier.kernel == self)
    }
}
