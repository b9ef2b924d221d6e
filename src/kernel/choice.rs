//! Choosing a multiplier for a set of moduli.

use super::cpu::Cpu;
use super::multiplier::{self, Burst, Multiplier, Shape};
use super::{KernelName, MAX_MODULI, name::spells, portable::PORTABLE, self_test};
use crate::error::Error;
use std::str::FromStr;

/// Which kernel to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The fastest for each size.
    Auto,
    /// This one wherever the CPU and its range allow, and an integer kernel elsewhere.
    Only(KernelName),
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
    pub fn preferred(self) -> KernelName {
        self.kernel_for_longest(&[USUAL_BITS])
    }

    /// The kernel that serves the longest of a list of moduli with these bit lengths.
    pub fn kernel_for_longest(self, lengths: &[usize]) -> KernelName {
        self.group_of_longest(lengths).0.kernel
    }

    /// Whether the usual sizes are well ahead of the assembly that cryptographic libraries have for
    /// this CPU. That takes vectors: what stands in for them gains a tenth at most.
    pub fn beats_stock(self) -> bool {
        !self.group_of_longest(&[USUAL_BITS]).0.stands_in && self.beats_stock_at(&[USUAL_BITS])
    }

    /// Whether powers modulo a list of moduli with these bit lengths are ahead of that assembly.
    pub fn beats_stock_at(self, lengths: &[usize]) -> bool {
        let (multiplier, shape) = self.group_of_longest(lengths);
        (multiplier.beats_stock)(shape)
    }

    /// Whether the caller asked for this multiplier, so that no other may take its place.
    pub(super) fn names(self, multiplier: &Multiplier) -> bool {
        match self {
            Self::Auto => false,
            Self::Only(kernel) => multiplier.kernel == kernel,
            Self::Forced(forced) => multiplier == forced,
        }
    }

    pub(super) fn multiplier_for(self, cpu: Cpu, shape: Shape, burst: Burst) -> Option<&'static Multiplier> {
        let able = Multiplier::available_on(cpu).filter(|multiplier| (multiplier.holds)(shape));
        let suits = |multiplier: &Multiplier| {
            matches!(self, Self::Forced(_)) || (multiplier.suits)(cpu, shape, burst)
        };
        let named = able.clone().find(|multiplier| self.names(multiplier) && suits(multiplier));
        named.or_else(|| {
            able.filter(|multiplier| !self_test::has_failed(multiplier)).find(|multiplier| match self {
                Self::Auto => suits(multiplier) && (multiplier.pays)(shape),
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

    pub(super) fn leading_group_on(
        self,
        cpu: Cpu,
        lengths: impl Iterator<Item = usize>,
        burst: Burst,
    ) -> (&'static Multiplier, Shape) {
        let rank = |kernel: KernelName| KernelName::ALL.iter().position(|&other| other == kernel);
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

    fn group_of_longest(self, mut lengths: &[usize]) -> (&'static Multiplier, Shape) {
        let longest = lengths.iter().max().copied();
        loop {
            let group @ (_, Shape { count, .. }) = self.leading_group(lengths.iter().copied(), Burst::Long);
            if longest.is_none_or(|longest| lengths[..count].contains(&longest)) {
                return group;
            }
            lengths = &lengths[count..];
        }
    }
}

/// Takes `auto`, a kernel or a multiplier, in any letter case and with any white space around it.
impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if spells(text, "auto") {
            return Ok(Self::Auto);
        }
        let forced = multiplier::ALL.iter().find(|multiplier| spells(text, multiplier.name));
        text.parse().map(Self::Only).or_else(|error| forced.map(|forced| Self::Forced(forced)).ok_or(error))
    }
}
