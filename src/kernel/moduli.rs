//! A kernel with its moduli, and the conversions into and out of Montgomery form.

use super::guard::Guard;
use super::power_of_two::PowerOfTwo;
use super::{Burst, Choice, Divisor, Kernel, KernelName, MAX_MODULI, Sizes, Words};
use super::{checksum, combine, declassify, self_test, try_box, try_collect, words};
use crate::error::Error;

/// Odd moduli that one kernel works on side by side. All that it holds is wiped on drop.
pub struct Moduli {
    kernel: Box<dyn Kernel>,
    sizes: Sizes,
    divisors: Vec<Divisor>,
    /// `R^2 mod N`, as a slot.
    radix_squared: Words,
}

impl Moduli {
    /// One modulus.
    pub fn new(modulus: &[u64], choice: Choice) -> Result<Self, Error> {
        Self::for_bursts(modulus, choice, Burst::Long)
    }

    pub fn for_bursts(modulus: &[u64], choice: Choice, burst: Burst) -> Result<Self, Error> {
        Self::leading(&[modulus], choice, burst)
    }

    /// Splits an RSA key's primes, in order, into the groups that run fastest.
    pub fn plan(mut moduli: &[&[u64]], choice: Choice) -> Result<Vec<Self>, Error> {
        let is_short = moduli.len() <= 2 && moduli.iter().all(|n| words::modulus_bits(n) <= 1024);
        let burst = if is_short { Burst::Brief } else { Burst::Long };
        try_collect(std::iter::from_fn(|| {
            let group = (!moduli.is_empty()).then(|| Self::leading(moduli, choice, burst))?;
            Some(group.inspect(|group| moduli = &moduli[group.divisors.len()..]))
        }))
    }

    /// The first group of the plan for `moduli`.
    pub(crate) fn leading(moduli: &[&[u64]], choice: Choice, burst: Burst) -> Result<Self, Error> {
        let (name, count) = choice.leading_group(moduli.iter().map(|n| words::modulus_bits(n)));
        let divisors = try_collect(moduli[..count].iter().map(|n| Divisor::new(n)))?;
        if divisors.iter().any(|n| declassify(n.modulus()[0] & 1) == 0) {
            return Err(Error::EvenModulus);
        }
        let kernel = name.build(&divisors, burst)?;
        self_test::admit(&*kernel, &divisors, burst)?;
        Self::with_kernel(kernel, divisors)
    }

    /// The one even modulus that a kernel serves: `2^exponent`, from 2 up.
    pub(crate) fn power_of_two(exponent: usize) -> Result<Self, Error> {
        let mut modulus = Words::zeroed(exponent / 64 + 1)?;
        modulus[exponent / 64] = 1 << (exponent % 64);
        let (kernel, divisors) = (try_box(PowerOfTwo { exponent })?, try_collect([Divisor::new(&modulus)])?);
        let sizes = kernel.sizes();
        Ok(Self { kernel, sizes, divisors, radix_squared: Words::resized(&[1], sizes.slot)? })
    }

    pub(super) fn with_kernel(kernel: Box<dyn Kernel>, divisors: Vec<Divisor>) -> Result<Self, Error> {
        let sizes = kernel.sizes();
        let mut moduli = Self { kernel, sizes, divisors, radix_squared: Words::zeroed(0)? };
        let mut x = Words::zeroed(sizes.slot)?;
        {
            // Division gives `R^(5/4)`, and two squarings make that `R^(3/2)` and then `R^2`.
            assert!(sizes.radix_bits.is_multiple_of(4));
            let mut session = moduli.session()?;
            for (k, divisor) in moduli.divisors.iter().enumerate() {
                let power = &mut session.temp[..divisor.room()];
                divisor.power_of_two(power, sizes.radix_bits + sizes.radix_bits / 4);
                moduli.kernel.pack(&mut x, k, power);
            }
            (0..2).for_each(|_| session.square(&mut x));
        }
        moduli.radix_squared = x;
        Ok(moduli)
    }

    pub fn kernel(&self) -> KernelName {
        self.kernel.name()
    }

    /// The length of the longest modulus.
    pub fn bits(&self) -> usize {
        self.divisors.iter().map(Divisor::bits).fold(0, usize::max)
    }

    /// Changes if a bit flips in any number that this keeps. It is as secret as the moduli.
    pub fn checksum(&self) -> u64 {
        let kept = [self.kernel.constants(), &self.radix_squared].map(checksum);
        combine(self.divisors.iter().map(Divisor::checksum).chain(kept))
    }

    pub(crate) fn divisors(&self) -> &[Divisor] {
        &self.divisors
    }

    /// Words in a slot.
    pub(crate) fn slot_len(&self) -> usize {
        self.sizes.slot
    }

    /// `count` slots of zeros, one after another.
    pub(crate) fn slots(&self, count: usize) -> Result<Words, Error> {
        Words::zeroed(count.saturating_mul(self.sizes.slot))
    }

    pub(crate) fn session(&self) -> Result<Session<'_>, Error> {
        let room = self.divisors.iter().map(Divisor::room).fold(self.sizes.temp, usize::max);
        let (temp, unit) = (Words::zeroed(room)?, self.slots(1)?);
        Ok(Session { _guard: Guard::new(self.kernel()), moduli: self, temp, unit })
    }
}

/// One operation's use of a kernel. Lists of values have an entry for each modulus.
pub struct Session<'a> {
    _guard: Guard,
    moduli: &'a Moduli,
    temp: Words,
    /// A slot for the plain number 1.
    unit: Words,
}

impl Session<'_> {
    /// `x = values mod N`, not in Montgomery form. A value may have any length.
    pub fn load(&mut self, x: &mut [u64], values: &[&[u64]]) {
        assert_eq!(values.len(), self.moduli.divisors.len());
        for (k, (divisor, &value)) in self.moduli.divisors.iter().zip(values).enumerate() {
            if 64 * value.len() <= divisor.bits() {
                self.moduli.kernel.pack(x, k, value);
            } else {
                let remainder = &mut self.temp[..divisor.room()];
                divisor.remainder(remainder, value);
                self.moduli.kernel.pack(x, k, remainder);
            }
        }
    }

    /// The inverse of [`Self::load`]: writes the fully reduced values of the first moduli. None may
    /// be too short for its modulus.
    pub fn store(&mut self, out: &mut [&mut [u64]], x: &[u64]) {
        for (k, out) in out.iter_mut().enumerate() {
            assert!(out.len() >= self.moduli.divisors[k].modulus().len());
            words::copy(out, self.reduced(x, k));
        }
    }

    /// Copies modulus `from`'s share of `y` to modulus `to`'s share of `x`. The moduli are equal.
    pub fn transfer(&mut self, x: &mut [u64], to: usize, y: &[u64], from: usize) {
        self.moduli.kernel.pack(x, to, self.reduced(y, from));
    }

    fn reduced(&mut self, x: &[u64], k: usize) -> &[u64] {
        let divisor = &self.moduli.divisors[k];
        let value = &mut self.temp[..divisor.room()];
        self.moduli.kernel.unpack(x, k, value);
        divisor.reduce(value);
        value
    }

    /// Takes a loaded `x` into Montgomery form.
    pub fn enter(&mut self, x: &mut [u64]) {
        self.multiply(x, &self.moduli.radix_squared);
    }

    /// Takes `x` out of Montgomery form, ready to store.
    pub fn leave(&mut self, x: &mut [u64]) {
        (0..self.moduli.divisors.len()).for_each(|k| self.moduli.kernel.pack(&mut self.unit, k, &[1]));
        self.moduli.kernel.multiply(x, &self.unit, &mut self.temp[..self.moduli.sizes.temp]);
    }

    /// `x = 1`, in Montgomery form.
    pub fn one(&mut self, x: &mut [u64]) {
        x.copy_from_slice(&self.moduli.radix_squared);
        self.leave(x);
    }

    #[inline]
    pub fn square(&mut self, x: &mut [u64]) {
        self.moduli.kernel.square(x, &mut self.temp[..self.moduli.sizes.temp]);
    }

    #[inline]
    pub fn multiply(&mut self, x: &mut [u64], y: &[u64]) {
        self.moduli.kernel.multiply(x, y, &mut self.temp[..self.moduli.sizes.temp]);
    }

    /// Reads every slot of `entries`, and ORs modulus `k`'s share of slot `index[k]` into `x`.
    /// An index past the end adds nothing.
    #[inline]
    pub fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        self.moduli.kernel.select(x, entries, index);
    }
}
