//! How a multiplier describes itself to the choice and to the algorithms.

use super::{Kernel, Ring};
use crate::error::Error;
use crate::kernel::cpu::{Cpu, Feature};
use crate::kernel::words::Divisor;
use std::fmt;

pub type Built = Result<Box<dyn Ring>, Error>;

/// How long a kernel will run between stretches of other work.
///
/// After 512-bit multiplications an Intel core runs everything about 14% slower for 0.7 ms. For a
/// brief burst, that costs a server more than the wider vectors save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Burst {
    /// So many products in all, after which the moduli are dropped. Their set-up then counts too.
    Once {
        products: usize,
    },
    /// Perhaps one operation for each request that a server answers. Moduli that are set up for this
    /// turn to the multiplier for long bursts while operations follow each other closely.
    Brief,
    Long,
}

impl Burst {
    /// For moduli that serve one operation of about so many squares and products.
    pub fn for_one_use(products: usize) -> Self {
        if products <= 64 { Self::Once { products } } else { Self::Long }
    }
}

/// Moduli that are worked on side by side.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub count: usize,
    /// The length of the longest.
    pub bits: usize,
}

impl Shape {
    pub(crate) fn of(moduli: &[Divisor]) -> Self {
        Self { count: moduli.len(), bits: moduli.iter().map(Divisor::bits).fold(0, usize::max) }
    }
}

/// One implementation of a kernel, for some CPUs and some shapes.
pub struct Multiplier {
    /// The name by which tests and benchmarks force it.
    pub name: &'static str,
    pub kernel: Kernel,
    pub(crate) needs: &'static [Feature],
    /// Whether it can work on such moduli at all.
    pub holds: fn(Shape) -> bool,
    /// Whether, on such a CPU, it then beats the later multipliers of its own kernel.
    pub(crate) suits: fn(Cpu, Shape, Burst) -> bool,
    /// Whether it beats the later kernels too.
    pub(crate) pays: fn(Shape) -> bool,
    /// Whether it may serve in place of a kernel that the caller named.
    pub(crate) stands_in: bool,
    /// Whether it needs the default floating-point environment.
    pub(crate) floating_point: bool,
    pub(crate) tuning: Tuning,
    pub(crate) build: fn(&[Divisor]) -> Built,
}

/// What the algorithms need to know of a multiplier's speed.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// Reading one slot of a table, in thousandths of a multiplication.
    pub scan_cost: usize,
    /// Whether a square ends in a wait for its carries, which a share of a scan can fill.
    pub hides_scan: bool,
    /// Whether several copies of one modulus take much less time side by side than in turn.
    pub copies_pay: bool,
    /// Whether one modulus gains from six-bit windows once exponents have 2048 bits.
    pub wide_windows: bool,
}

impl Tuning {
    pub const SCALAR: Self = Self { scan_cost: 4, hides_scan: false, copies_pay: false, wide_windows: false };
}

impl Multiplier {
    pub(crate) fn runs_on(&self, cpu: Cpu) -> bool {
        self.needs.iter().all(|&feature| cpu.has(feature))
    }
}

impl PartialEq for Multiplier {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Multiplier {}

impl fmt::Debug for Multiplier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
