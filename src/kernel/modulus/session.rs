//! One operation's use of a multiplier.

use super::{Slot, SlotsRef, moduli::Parts};
use crate::error::Error;
use crate::kernel::cpu::Guard;
use crate::kernel::multipliers::MAX_MODULI;
use crate::kernel::words::{self, Divisor, Words};

/// Arithmetic on [`Slot`]s. Lists of values have an entry for each modulus.
pub struct Session<'a> {
    moduli: &'a Parts,
    /// The multiplier's temporary space, a slot for the plain number 1, and room for two remainders.
    space: Words,
    guard: &'a Guard<'a>,
}

impl<'a> Session<'a> {
    pub(super) fn new(guard: &'a Guard, moduli: &'a Parts) -> Result<Self, Error> {
        guard.set_default_mode(moduli.multiplier.floating_point);
        let space = Words::zeroed(moduli.sizes.temp + moduli.sizes.slot + 2 * moduli.room())?;
        Ok(Self { moduli, space, guard })
    }

    /// Counts so many products as done. Every long loop calls this, so that a watcher can cancel it.
    #[inline]
    pub fn count(&self, products: usize) -> Result<(), Error> {
        self.guard.count(products * self.moduli.sizes.slot)
    }

    /// Room for two remainders modulo any of the moduli.
    fn remainders(&mut self) -> (&mut [u64], &mut [u64]) {
        let rest = &mut self.space[self.moduli.sizes.temp + self.moduli.sizes.slot..];
        rest.split_at_mut(rest.len() / 2)
    }

    /// `x = values mod N`, not in Montgomery form. A value may have any length.
    pub fn load(&mut self, x: &mut Slot, values: &[&[u64]]) {
        let Parts { ring, divisors, .. } = self.moduli;
        assert_eq!(values.len(), divisors.len());
        for (k, (divisor, &value)) in divisors.iter().zip(values).enumerate() {
            if 64 * value.len() <= divisor.bits() {
                ring.pack(&mut x.0, k, value);
            } else {
                let remainder = &mut self.remainders().0[..divisor.room()];
                divisor.remainder(remainder, value);
                ring.pack(&mut x.0, k, remainder);
            }
        }
    }

    /// Loads `2^exponent`, for an exponent of at least each modulus's bit length.
    pub(super) fn load_power_of_two(&mut self, x: &mut Slot, exponent: usize) {
        let Parts { ring, divisors, .. } = self.moduli;
        for (k, divisor) in divisors.iter().enumerate() {
            let power = &mut self.remainders().0[..divisor.room()];
            divisor.power_of_two(power, exponent);
            ring.pack(&mut x.0, k, power);
        }
    }

    /// The inverse of [`Self::load`]: writes the fully reduced values of the first moduli. None may
    /// be too short for its modulus.
    pub fn store(&mut self, out: &mut [&mut [u64]], x: &Slot) {
        let moduli = self.moduli;
        for (k, out) in out.iter_mut().enumerate() {
            assert!(out.len() >= moduli.divisors[k].modulus().len());
            words::copy(out, moduli.reduced(self.remainders().0, x, k));
        }
    }

    /// Copies modulus `from`'s share of `y` to modulus `to`'s share of `x`. The moduli are equal.
    pub fn transfer(&mut self, x: &mut Slot, to: usize, y: &Slot, from: usize) {
        let moduli = self.moduli;
        moduli.ring.pack(&mut x.0, to, moduli.reduced(self.remainders().0, y, from));
    }

    /// [`Self::load`], and then [`Self::enter`].
    pub fn load_and_enter(&mut self, x: &mut Slot, values: &[&[u64]]) {
        self.load(x, values);
        self.enter(x);
    }

    /// [`Self::leave`], and then [`Self::store`].
    pub fn leave_and_store(&mut self, out: &mut [&mut [u64]], x: &mut Slot) {
        self.leave(x);
        self.store(out, x);
    }

    /// Takes a loaded `x` into Montgomery form.
    pub fn enter(&mut self, x: &mut Slot) {
        if let Some(radix_squared) = &self.moduli.radix_squared {
            self.multiply(x, &radix_squared[0]);
        } else if self.moduli.sizes.radix_bits > 0 {
            self.enter_by_division(x);
        }
    }

    fn enter_by_division(&mut self, x: &mut Slot) {
        let moduli = self.moduli;
        for (k, divisor) in moduli.divisors.iter().enumerate() {
            let value = moduli.reduced(self.remainders().0, x, k);
            divisor.shift_left(value, moduli.sizes.radix_bits);
            moduli.ring.pack(&mut x.0, k, value);
        }
    }

    /// Takes `x` out of Montgomery form, ready to store.
    pub fn leave(&mut self, x: &mut Slot) {
        let Parts { ring, sizes, divisors, .. } = self.moduli;
        if sizes.radix_bits > 0 {
            let (temp, unit) = self.space[..sizes.temp + sizes.slot].split_at_mut(sizes.temp);
            (0..divisors.len()).for_each(|k| ring.pack(unit, k, &[1]));
            ring.multiply(&mut x.0, unit, temp);
        }
    }

    /// `x = 1`, in Montgomery form.
    pub fn one(&mut self, x: &mut Slot) {
        (0..self.moduli.divisors.len()).for_each(|k| self.moduli.ring.pack(&mut x.0, k, &[1]));
        self.enter(x);
    }

    /// `x = x + y`, in either form. It reduces both fully, at about the cost of a multiplication.
    pub fn add(&mut self, x: &mut Slot, y: &Slot) {
        self.combine(x, y, |modulus, x, y| {
            words::add_masked(x, y, u64::MAX);
            modulus.subtract_once(x);
        });
    }

    /// `x = x - y`, as for [`Self::add`].
    pub fn subtract(&mut self, x: &mut Slot, y: &Slot) {
        self.combine(x, y, Divisor::subtract);
    }

    fn combine(&mut self, x: &mut Slot, y: &Slot, operation: impl Fn(&Divisor, &mut [u64], &[u64])) {
        let moduli = self.moduli;
        let (left, right) = self.remainders();
        for (k, divisor) in moduli.divisors.iter().enumerate() {
            let result = moduli.reduced(left, x, k);
            operation(divisor, result, moduli.reduced(right, y, k));
            moduli.ring.pack(&mut x.0, k, result);
        }
    }

    #[inline]
    pub fn square(&mut self, x: &mut Slot) {
        self.moduli.ring.square(&mut x.0, &mut self.space[..self.moduli.sizes.temp]);
    }

    /// `x = x x 2^bits[k]`, if the moduli [can](super::Moduli::can_double). Each bit is 0 or 1.
    #[inline]
    pub fn square_and_double(&mut self, x: &mut Slot, bits: [u64; MAX_MODULI]) {
        let doubler = self.moduli.ring.doubler().expect("the caller has asked");
        doubler.square_and_double(&mut x.0, bits, &mut self.space[..self.moduli.sizes.temp]);
    }

    #[inline]
    pub fn multiply(&mut self, x: &mut Slot, y: &Slot) {
        self.moduli.ring.multiply(&mut x.0, &y.0, &mut self.space[..self.moduli.sizes.temp]);
    }

    /// Reads every one of `entries`, and ORs modulus `k`'s share of entry `index[k]` into `x`.
    /// An index past the end adds nothing.
    #[inline]
    pub fn select(&self, x: &mut Slot, entries: SlotsRef, index: &[u64; MAX_MODULI]) {
        self.moduli.ring.select(&mut x.0, entries.words, index);
    }
}
