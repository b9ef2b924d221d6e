//! A multiplier with its moduli.

use super::{Session, Slot, Slots, self_test, twin::Twin};
use crate::error::Error;
use crate::kernel::cpu::{Cpu, Guard, declassify, guard, stack};
use crate::kernel::multipliers::{Burst, Kernel, Multiplier, Ring, Shape, Sizes, Tuning};
use crate::kernel::multipliers::{portable::PORTABLE, power_of_two::PowerOfTwo};
use crate::kernel::select::{Choice, Pace};
use crate::kernel::words::{
    self, Divisor, Wiped, Words, checksum, combine, out_of_memory, try_box, try_collect,
};
use std::ops::Deref;

/// Odd moduli that one multiplier works on side by side. All that it holds is wiped on drop.
pub struct Moduli(Wiped<Parts>);

pub struct Parts {
    pub(super) multiplier: &'static Multiplier,
    pub(super) ring: Wiped<dyn Ring>,
    pub(super) sizes: Sizes,
    pub(super) divisors: Vec<Divisor>,
    /// `R^2 mod N`, unless `R` is 1, or numbers enter Montgomery form by division.
    pub(super) radix_squared: Option<Slots>,
    /// The bytes of stack that a product or a scan uses.
    pub(super) depth: usize,
    /// What the caller asked for, which holds for other copies of these moduli too.
    pub(crate) choice: Choice,
    twin: Option<Twin>,
}

impl Deref for Moduli {
    type Target = Parts;

    #[inline]
    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Clone for Moduli {
    fn clone(&self) -> Self {
        guard(|guard| self.try_clone(guard)).unwrap_or_else(out_of_memory)
    }
}

impl Moduli {
    /// One modulus.
    pub fn new(guard: &Guard, modulus: &[u64], choice: Choice) -> Result<Self, Error> {
        Self::for_bursts(guard, modulus, choice, Burst::Long)
    }

    pub fn for_bursts(guard: &Guard, modulus: &[u64], choice: Choice, burst: Burst) -> Result<Self, Error> {
        Self::leading(guard, &[modulus], choice, burst)
    }

    /// Splits moduli, in order, into the groups that run fastest.
    pub fn plan(
        guard: &Guard,
        mut moduli: &[&[u64]],
        choice: Choice,
        burst: Burst,
    ) -> Result<Vec<Self>, Error> {
        try_collect(std::iter::from_fn(|| {
            let group = (!moduli.is_empty()).then(|| Self::leading(guard, moduli, choice, burst))?;
            Some(group.inspect(|group| moduli = &moduli[group.divisors.len()..]))
        }))
    }

    /// The first group of the plan for `moduli`.
    pub(crate) fn leading(
        guard: &Guard,
        moduli: &[&[u64]],
        choice: Choice,
        burst: Burst,
    ) -> Result<Self, Error> {
        Self::leading_on(guard, Cpu::this(), moduli, choice, burst)
    }

    /// `cpu` has no instructions that this CPU lacks.
    pub(crate) fn leading_on(
        guard: &Guard,
        cpu: Cpu,
        moduli: &[&[u64]],
        choice: Choice,
        burst: Burst,
    ) -> Result<Self, Error> {
        guard.reach();
        loop {
            let (multiplier, shape) =
                choice.leading_group_on(cpu, moduli.iter().map(|n| words::modulus_bits(n)), burst);
            let divisors = try_collect(moduli[..shape.count].iter().map(|n| Divisor::new(n)))?;
            if divisors.iter().any(|n| declassify(n.modulus()[0] & 1) == 0) {
                return Err(Error::EvenModulus);
            }
            let mut group = match Self::tested(guard, multiplier, divisors) {
                Err(Error::SelfTestFailed) if !choice.names(multiplier) && *multiplier != PORTABLE => {
                    continue;
                }
                outcome => outcome?,
            };
            group.0.choice = choice;
            // One division is quicker than making and using `R^2`, unless products are as quick as IFMA's.
            if !matches!(burst, Burst::Once { .. }) || multiplier.kernel == Kernel::Ifma {
                group = group.with_radix_squared(guard)?;
            }
            if burst == Burst::Brief {
                let wide = choice.multiplier_for(cpu, shape, Burst::Long);
                group.0.twin = wide.filter(|&wide| wide != multiplier).map(Twin::new);
            }
            return Ok(group);
        }
    }

    /// They have no `R^2` yet.
    pub(super) fn tested(
        guard: &Guard,
        multiplier: &'static Multiplier,
        divisors: Vec<Divisor>,
    ) -> Result<Self, Error> {
        guard.set_default_mode(multiplier.floating_point);
        let outcome = (multiplier.build)(&divisors).map(Wiped::new).and_then(|ring| {
            let depth = self_test::pass(guard, multiplier, ring.variant(), Shape::of(&divisors))?;
            Ok((ring, depth))
        });
        // Building may multiply. After an error nothing has measured how deep that goes.
        guard.reach_with(outcome.as_ref().map_or(stack::DEEPEST / 4, |built| built.1));
        let (ring, depth) = outcome?;
        Self::without_radix_squared(multiplier, ring, depth, divisors)
    }

    /// Whether [`Self::at`] depends on the pace.
    pub(crate) fn adapts(&self) -> bool {
        self.twin.is_some()
    }

    /// These moduli on the multiplier that suits the pace. Slots do not carry over between the two.
    #[inline]
    pub(crate) fn at(&self, guard: &Guard, pace: &Pace) -> &Self {
        let twin = self.twin.as_ref().filter(|_| pace.is_dense());
        twin.and_then(|twin| twin.get(guard, &self.divisors)).unwrap_or(self)
    }

    /// The one even modulus that a multiplier serves: `2^exponent`, from 2 up.
    pub(crate) fn power_of_two(guard: &Guard, exponent: usize) -> Result<Self, Error> {
        let mut modulus = Words::zeroed(exponent / 64 + 1)?;
        modulus[exponent / 64] = 1 << (exponent % 64);
        let ring = Wiped::<dyn Ring>::new(try_box(PowerOfTwo { exponent })?);
        Self::with_ring(guard, &PORTABLE, ring, 0, try_collect([Divisor::new(&modulus)])?)
    }

    pub(crate) fn with_ring(
        guard: &Guard,
        multiplier: &'static Multiplier,
        ring: Wiped<dyn Ring>,
        depth: usize,
        divisors: Vec<Divisor>,
    ) -> Result<Self, Error> {
        Self::without_radix_squared(multiplier, ring, depth, divisors)?.with_radix_squared(guard)
    }

    /// This and the next keep their frames off the stack that the known-answer test needs.
    #[inline(never)]
    pub(super) fn with_radix_squared(mut self, guard: &Guard) -> Result<Self, Error> {
        if self.radix_bits() > 0 {
            self.0.radix_squared = Some(self.square_radix(guard)?);
        }
        Ok(self)
    }

    #[inline(never)]
    fn without_radix_squared(
        multiplier: &'static Multiplier,
        ring: Wiped<dyn Ring>,
        depth: usize,
        divisors: Vec<Divisor>,
    ) -> Result<Self, Error> {
        let (sizes, choice) = (ring.sizes(), Choice::Auto);
        let parts =
            Parts { multiplier, ring, sizes, divisors, radix_squared: None, depth, choice, twin: None };
        Ok(Self(Wiped::new(try_box(parts)?)))
    }

    /// The same moduli on the same multiplier, set up again.
    pub(crate) fn try_clone(&self, guard: &Guard) -> Result<Self, Error> {
        if declassify(self.modulus()[0] & 1) == 0 {
            return Self::power_of_two(guard, self.bits() - 1);
        }
        let divisors = try_collect(self.divisors.iter().map(|n| Divisor::new(n.modulus())))?;
        let mut copy = Self::tested(guard, self.multiplier, divisors)?.with_radix_squared(guard)?;
        copy.0.choice = self.choice;
        copy.0.twin = self.twin.as_ref().map(|twin| Twin::new(twin.multiplier));
        Ok(copy)
    }

    /// Division gives `R^(5/4)`, and two squarings make that `R^(3/2)` and then `R^2`.
    fn square_radix(&self, guard: &Guard) -> Result<Slots, Error> {
        let bits = self.sizes.radix_bits;
        assert!(bits.is_multiple_of(4));
        let (mut x, mut session) = (self.slots(1)?, self.session(guard)?);
        session.load_power_of_two(&mut x[0], bits + bits / 4);
        (0..2).for_each(|_| session.square(&mut x[0]));
        Ok(x)
    }

    /// The first modulus, without leading zeros.
    pub fn modulus(&self) -> &[u64] {
        self.divisors[0].modulus()
    }

    pub fn kernel(&self) -> Kernel {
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
    pub(crate) fn can_double(&self) -> bool {
        self.ring.doubler().is_some()
    }

    /// Whether each takes the other's slots, given that their moduli are equal.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        self.multiplier == other.multiplier && self.divisors.len() == other.divisors.len()
    }

    /// Changes if a bit flips in any number that this keeps. It is as secret as the moduli.
    pub fn checksum(&self) -> u64 {
        let kept = self.radix_squared.iter().map(Slots::checksum).chain([checksum(self.ring.constants())]);
        combine(self.divisors.iter().map(Divisor::checksum).chain(kept))
            ^ self.twin.as_ref().map_or(0, Twin::damage)
    }

    /// The most that this holds on the heap, with the allocator's own share and the wider form that it
    /// may still build, which is under twice as large.
    pub fn heap_bytes(&self) -> usize {
        const SMALL_PARTS: usize = 512;
        let divisors: usize = self.divisors.iter().map(|n| 8 * n.room() + SMALL_PARTS / 4).sum();
        let own = size_of::<Parts>()
            + size_of_val(self.ring.constants())
            + self.slot_bytes()
            + divisors
            + SMALL_PARTS;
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

    #[inline(always)]
    pub(crate) fn session<'a>(&'a self, guard: &'a Guard) -> Result<Session<'a>, Error> {
        guard.reach_with(self.depth);
        Session::new(guard, self)
    }
}

impl Parts {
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
            self.ring.unpack(&x.0, k, value);
            divisor.reduce(value);
        } else {
            self.ring.unpack(&x.0, k, long);
            divisor.remainder_of_bits(value, long, self.sizes.long_result);
        }
        value
    }
}
