//! Choosing a multiplier for a set of moduli.

use super::list::ALL;
use crate::error::Error;
use crate::kernel::cpu::{Cpu, Feature};
use crate::kernel::multipliers::{Burst, Kernel, MAX_MODULI, Multiplier, Shape, portable::PORTABLE};
use std::str::FromStr;

/// Which kernel to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The fastest for each size.
    Auto,
    /// This one wherever the CPU and its range allow, and an integer kernel elsewhere.
    Only(Kernel),
    /// The same for one multiplier, whether or not it suits this CPU. For tests and benchmarks.
    Forced(&'static Multiplier),
}

/// The length by which a choice is described.
const USUAL_BITS: usize = 2048;

impl Choice {
    /// Whether this CPU runs what was named.
    pub fn is_available(self) -> bool {
        self == Self::Auto || Multiplier::available().any(|multiplier| self.names(multiplier))
    }

    /// The kernel that serves moduli of the usual sizes.
    pub fn preferred(self) -> Kernel {
        self.kernel_for_longest(&[USUAL_BITS])
    }

    /// The kernel that serves the longest of a list of moduli with these bit lengths.
    pub fn kernel_for_longest(self, mut lengths: &[usize]) -> Kernel {
        let longest = lengths.iter().max().copied();
        loop {
            let (multiplier, Shape { count, .. }) = self.leading_group(lengths.iter().copied(), Burst::Long);
            if longest.is_none_or(|longest| lengths[..count].contains(&longest)) {
                return multiplier.kernel;
            }
            lengths = &lengths[count..];
        }
    }

    /// Whether the caller asked for this multiplier, so that no other may take its place.
    pub(crate) fn names(self, multiplier: &Multiplier) -> bool {
        match self {
            Self::Auto => false,
            Self::Only(kernel) => multiplier.kernel == kernel,
            Self::Forced(forced) => multiplier == forced,
        }
    }

    pub(crate) fn multiplier_for(self, cpu: Cpu, shape: Shape, burst: Burst) -> Option<&'static Multiplier> {
        let able = Multiplier::available_on(cpu).filter(|multiplier| (multiplier.holds)(shape));
        let suits = |multiplier: &Multiplier| {
            matches!(self, Self::Forced(_)) || (multiplier.suits)(cpu, shape, burst)
        };
        let named = able.clone().find(|multiplier| self.names(multiplier) && suits(multiplier));
        named.or_else(|| {
            able.filter(|multiplier| !multiplier.has_failed()).find(|multiplier| match self {
                Self::Auto => {
                    let is_outrun = multiplier.kernel == Kernel::Fma && adx_outruns_fma(cpu, shape, burst);
                    suits(multiplier) && (multiplier.pays)(shape) && !is_outrun
                }
                _ => multiplier.stands_in,
            })
        })
    }

    /// The multiplier for the first moduli of a list with these bit lengths, and those that it takes.
    pub(crate) fn leading_group(
        self,
        lengths: impl Iterator<Item = usize>,
        burst: Burst,
    ) -> (&'static Multiplier, Shape) {
        self.leading_group_on(Cpu::this(), lengths, burst)
    }

    pub(crate) fn leading_group_on(
        self,
        cpu: Cpu,
        lengths: impl Iterator<Item = usize>,
        burst: Burst,
    ) -> (&'static Multiplier, Shape) {
        let rank = |kernel: Kernel| Kernel::ALL.iter().position(|&other| other == kernel);
        let (mut shortest, mut longest) = (usize::MAX, 0);
        let mut best = (&PORTABLE, Shape { count: 1, bits: 0 });
        for (count, bits) in (1..=MAX_MODULI).zip(lengths) {
            (shortest, longest) = (shortest.min(bits), longest.max(bits));
            let shape = Shape { count, bits: longest };
            // Every modulus of a group costs as much as the longest, and a larger group is not worth
            // a slower kernel.
            if longest - shortest <= longest / 8
                && let Some(multiplier) = self.multiplier_for(cpu, shape, burst)
                && rank(multiplier.kernel) <= rank(best.0.kernel)
            {
                best = (multiplier, shape);
            }
        }
        best
    }
}

/// Where `fma` would pay on a core with full vectors and plenty of work, but does not here.
fn adx_outruns_fma(cpu: Cpu, Shape { count, bits }: Shape, burst: Burst) -> bool {
    let is_half_width = cpu.has(Feature::HalfWidth);
    // The longer the modulus, the more each product saves, and the sooner the set-up is repaid.
    let least_work = if is_half_width { 64_000 } else { 12_000 };
    let is_too_brief = matches!(burst, Burst::Once { products } if products * bits < least_work);
    // Only where `adx` leads by far, since a virtual machine may show a later core as the first Zen.
    let is_too_short = is_half_width && bits <= [1280, 896, 896, 640][count - 1];
    cpu.has(Feature::Adx) && (is_too_brief || is_too_short)
}

/// The one parser of kernels' names. It takes `auto`, a kernel or a multiplier, in any letter case and with
/// any white space around it.
impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let kernels = Kernel::ALL.iter().map(|&kernel| (kernel.as_str(), Self::Only(kernel)));
        let multipliers = ALL.iter().map(|&multiplier| (multiplier.name, Self::Forced(multiplier)));
        let mut all = kernels.chain(multipliers).chain([("auto", Self::Auto)]);
        all.find(|(name, _)| text.trim().eq_ignore_ascii_case(name))
            .map(|named| named.1)
            .ok_or(Error::UnknownKernel)
    }
}

/// Takes a name in any letter case, with or without white space around it.
impl FromStr for Kernel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Choice::Only(kernel) = text.parse()? { Ok(kernel) } else { Err(Error::UnknownKernel) }
    }
}
