//! A kernel with its moduli.

use super::multiplier::{Burst, Multiplier, Shape, Tuning};
use super::{Choice, Divisor, Kernel, KernelName, Pace, Session, Sizes, Slot, Slots, Words};
use super::{checksum, combine, declassify, self_test, try_box, try_collect, wiping, words};
use super::{cpu::Cpu, portable::PORTABLE, power_of_two::PowerOfTwo, twin::Twin};
use crate::error::Error;
use std::sync::atomic::AtomicUsize;

/// Odd moduli that one kernel works on side by side. All that it holds is wiped on drop.
pub struct Moduli {
    pub(super) multiplier: &'static Multiplier,
    pub(super) kernel: Box<dyn Kernel>,
    pub(super) sizes: Sizes,
    pub(super) divisors: Vec<Divisor>,
    /// `R^2 mod N`, unless `R` is 1.
    pub(super) radix_squared: Option<Slots>,
    twin: Option<Twin>,
    /// The words of stack that a [`Register`](super::Register) wipes, or zero until one has measured them.
    pub(super) product_depth: AtomicUsize,
}

impl Clone for Moduli {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(super::out_of_memory)
    }
}

impl Moduli {
    /// One modulus.
    pub fn new(modulus: &[u64], choice: Choice) -> Result<Self, Error> {
        Self::for_bursts(modulus, choice, Burst::Long)
    }

    pub fn for_bursts(modulus: &[u64], choice: Choice, burst: Burst) -> Result<Self, Error> {
        Self::leading(&[modulus], choice, burst)
    }

    /// Splits moduli, in order, into the groups that run fastest.
    pub fn plan(mut moduli: &[&[u64]], choice: Choice, burst: Burst) -> Result<Vec<Self>, Error> {
        try_collect(std::iter::from_fn(|| {
            let group = (!moduli.is_empty()).then(|| Self::leading(moduli, choice, burst))?;
            Some(group.inspect(|group| moduli = &moduli[group.divisors.len()..]))
        }))
    }

    /// The first group of the plan for `moduli`.
    pub(crate) fn leading(moduli: &[&[u64]], choice: Choice, burst: Burst) -> Result<Self, Error> {
        wiping(|| Self::leading_on(Cpu::this(), moduli, choice, burst))
    }

    /// `cpu` has no instructions that this CPU lacks.
    pub(super) fn leading_on(
        cpu: Cpu,
        moduli: &[&[u64]],
        choice: Choice,
        burst: Burst,
    ) -> Result<Self, Error> {
        loop {
            let (multiplier, shape) =
                choice.leading_group_on(cpu, moduli.iter().map(|n| words::modulus_bits(n)), burst);
            let divisors = try_collect(moduli[..shape.count].iter().map(|n| Divisor::new(n)))?;
            if divisors.iter().any(|n| declassify(n.modulus()[0] & 1) == 0) {
                return Err(Error::EvenModulus);
            }
            let mut group = match Self::tested(multiplier, divisors) {
                // From now on the choice passes over this multiplier, unless it is named or the last.
                Err(Error::SelfTestFailed) if !choice.names(multiplier) && *multiplier != PORTABLE => {
                    continue;
                }
                outcome => outcome?,
            };
            if burst == Burst::Brief {
                let wide = choice.multiplier_for(cpu, shape, Burst::Long);
                group.twin = wide.filter(|&wide| wide != multiplier).map(Twin::new);
            }
            return Ok(group);
        }
    }

    pub(super) fn tested(multiplier: &'static Multiplier, divisors: Vec<Divisor>) -> Result<Self, Error> {
        let kernel = (multiplier.build)(&divisors)?;
        if !self_test::passes(multiplier, kernel.sizes(), Shape::of(&divisors))? {
            return Err(Error::SelfTestFailed);
        }
        Self::with_kernel(multiplier, kernel, divisors)
    }

    /// Whether [`Self::at`] depends on the pace.
    pub(crate) fn adapts(&self) -> bool {
        self.twin.is_some()
    }

    /// These moduli on the multiplier that suits the pace. Slots do not carry over between the two.
    #[inline]
    pub(crate) fn at(&self, pace: &Pace) -> &Self {
        self.twin
            .as_ref()
            .filter(|_| pace.is_dense())
            .and_then(|twin| twin.get(&self.divisors))
            .unwrap_or(self)
    }

    /// The one even modulus that a kernel serves: `2^exponent`, from 2 up.
    pub(crate) fn power_of_two(exponent: usize) -> Result<Self, Error> {
        let mut modulus = Words::zeroed(exponent / 64 + 1)?;
        modulus[exponent / 64] = 1 << (exponent % 64);
        Self::with_kernel(
            &PORTABLE,
            try_box(PowerOfTwo { exponent })?,
            try_collect([Divisor::new(&modulus)])?,
        )
    }

    pub(super) fn with_kernel(
        multiplier: &'static Multiplier,
        kernel: Box<dyn Kernel>,
        divisors: Vec<Divisor>,
    ) -> Result<Self, Error> {
        let mut moduli = Self {
            multiplier,
            sizes: kernel.sizes(),
            kernel,
            divisors,
            radix_squared: None,
            twin: None,
            product_depth: 0.into(),
        };
        if moduli.sizes.radix_bits > 0 {
            moduli.radix_squared = Some(moduli.square_radix()?);
        }
        Ok(moduli)
    }

    /// The same moduli on the same multiplier, set up again.
    fn try_clone(&self) -> Result<Self, Error> {
        if declassify(self.divisors[0].modulus()[0] & 1) == 0 {
            return Self::power_of_two(self.bits() - 1);
        }
        let divisors = try_collect(self.divisors.iter().map(|n| Divisor::new(n.modulus())))?;
        let twin = self.twin.as_ref().map(|twin| Twin::new(twin.multiplier));
        Ok(Self { twin, ..Self::tested(self.multiplier, divisors)? })
    }

    /// Division gives `R^(5/4)`, and two squarings make that `R^(3/2)` and then `R^2`.
    fn square_radix(&self) -> Result<Slots, Error> {
        let bits = self.sizes.radix_bits;
        assert!(bits.is_multiple_of(4));
        let (mut x, mut session) = (self.slots(1)?, self.session()?);
        session.load_power_of_two(&mut x[0], bits + bits / 4);
        (0..2).for_each(|_| session.square(&mut x[0]));
        Ok(x)
    }

    pub fn kernel(&self) -> KernelName {
        self.multiplier.kernel
    }

    pub fn multiplier(&self) -> &'static Multiplier {
        self.multiplier
    }

    pub(crate) fn tuning(&self) -> Tuning {
        self.multiplier.tuning
    }

    /// The length of the longest modulus.
    pub fn bits(&self) -> usize {
        Shape::of(&self.divisors).bits
    }

    /// The Montgomery radix is two to this power.
    pub fn radix_bits(&self) -> usize {
        self.sizes.radix_bits
    }

    /// Whether [`Session::square_and_double`] serves. `R` is then 1.
    #[cfg(feature = "primes")]
    pub(crate) fn can_double(&self) -> bool {
        self.kernel.doubler().is_some()
    }

    /// Whether each takes the other's slots, given that their moduli are equal.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        self.multiplier == other.multiplier && self.divisors.len() == other.divisors.len()
    }

    /// Changes if a bit flips in any number that this keeps. It is as secret as the moduli.
    pub fn checksum(&self) -> u64 {
        let kept = self.radix_squared.iter().map(Slots::checksum).chain([checksum(self.kernel.constants())]);
        combine(self.divisors.iter().map(Divisor::checksum).chain(kept))
            ^ self.twin.as_ref().map_or(0, Twin::damage)
    }

    /// The most that this holds on the heap, with the allocator's own share and the wider form that it
    /// may still build, which is under twice as large.
    pub fn heap_bytes(&self) -> usize {
        const SMALL_PARTS: usize = 512;
        let divisors: usize = self.divisors.iter().map(|n| 8 * n.room() + SMALL_PARTS / 4).sum();
        let own = size_of_val(self.kernel.constants()) + self.slot_bytes() + divisors + SMALL_PARTS;
        if self.adapts() { 3 * own } else { own }
    }

    pub(crate) fn divisors(&self) -> &[Divisor] {
        &self.divisors
    }

    pub(crate) fn slot_bytes(&self) -> usize {
        8 * self.sizes.slot
    }

    /// `count` slots of zeros.
    pub(crate) fn slots(&self, count: usize) -> Result<Slots, Error> {
        Ok(Slots { words: Words::zeroed(count.saturating_mul(self.sizes.slot))?, width: self.sizes.slot })
    }

    pub(crate) fn session(&self) -> Result<Session<'_>, Error> {
        Session::new(self)
    }

    /// Words of room for a remainder modulo any of the moduli, and for the result that it comes from.
    pub(super) fn room(&self) -> usize {
        self.divisors.iter().map(Divisor::room).fold(0, usize::max) + self.sizes.long_result.div_ceil(64)
    }

    /// Modulus `k`'s share of `x`, fully reduced, at the start of `room`.
    pub(super) fn reduced<'a>(&self, room: &'a mut [u64], x: &Slot, k: usize) -> &'a mut [u64] {
        let divisor = &self.divisors[k];
        let (value, long) = room.split_at_mut(divisor.room());
        let long = &mut long[..self.sizes.long_result.div_ceil(64)];
        if long.is_empty() {
            self.kernel.unpack(&x.0, k, value);
            divisor.reduce(value);
        } else {
            self.kernel.unpack(&x.0, k, long);
            divisor.remainder_of_bits(value, long, self.sizes.long_result);
        }
        value
    }
}
