use super::{Number, OddModulus, out_of_memory};
use crate::algorithm::{invert, pow, pow_vartime};
use crate::error::Error;
use crate::kernel::{Guard, Moduli, Register, Session, Slot, Words, declassify, guard, words};
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// A value modulo an [`OddModulus`], kept in its kernel's form between operations.
///
/// `+`, `-`, `*` and `==` take residues or references to them, in constant time. An owned left operand
/// is reused for the result, so `x *= &y` and `x * &y * &z` allocate nothing.
///
/// ```
/// use powm::{Number, OddModulus, Residue};
///
/// let p = OddModulus::new(&Number::from(1_000_003))?;
/// let [a, b] = [1234, 567].map(|value| Residue::new(&p, &value.into()));
/// assert_eq!((&a + &b) * (&a - &b), a.clone().square() - b.pow(&2.into()));
/// assert_eq!((-&a * a.invert()?).to_number(), Number::from(1_000_002));
/// # Ok::<(), powm::Error>(())
/// ```
///
/// # Panics
///
/// Arithmetic on two residues panics unless their moduli are equal and on one kernel.
pub struct Residue<'a> {
    modulus: &'a OddModulus,
    register: Register,
}

impl<'a> Residue<'a> {
    /// `value` modulo `modulus`. The value may have any length.
    pub fn new(modulus: &'a OddModulus, value: &Number) -> Self {
        guard(|guard| Self::enter(guard, modulus, &value.words)).unwrap_or_else(out_of_memory)
    }

    fn zero(modulus: &'a OddModulus) -> Self {
        Self { modulus, register: Register::new(&modulus.moduli).unwrap_or_else(out_of_memory) }
    }

    /// The guard of an operation that follows also clears the registers that this has used.
    fn copy(&self) -> Self {
        let mut copy = Self::zero(self.modulus);
        copy.register.slot_mut().copy_from(self.register.slot());
        copy
    }

    fn enter(guard: &Guard, modulus: &'a OddModulus, value: &[u64]) -> Result<Self, Error> {
        let mut register = Register::new(&modulus.moduli)?;
        modulus.moduli.session(guard)?.load_and_enter(register.slot_mut(), &[value]);
        Ok(Self { modulus, register })
    }

    fn leave(&self, guard: &Guard) -> Result<Number, Error> {
        let (mut x, mut value) = (self.register.slot().try_clone()?, Number::cut(&[], self.modulus.bits())?);
        self.modulus.moduli.session(guard)?.leave_and_store(&mut [&mut value.words], &mut x[0]);
        Ok(value)
    }

    /// The residue of what `operation` makes of the plain value.
    fn map(
        &self,
        operation: impl FnOnce(&Guard, &Moduli, &mut [u64], &[u64]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        guard(|guard| {
            let mut result = Words::zeroed(self.modulus.words().len())?;
            operation(guard, &self.modulus.moduli, &mut result, &self.leave(guard)?.words)?;
            Self::enter(guard, self.modulus, &result)
        })
    }

    /// The value, fully reduced.
    pub fn to_number(&self) -> Number {
        guard(|guard| self.leave(guard)).unwrap_or_else(out_of_memory)
    }

    /// The modulus that it was made with.
    pub fn modulus(&self) -> &'a OddModulus {
        self.modulus
    }

    /// `self * self`, in less time.
    #[must_use]
    pub fn square(mut self) -> Self {
        self.register.square(&self.modulus.moduli);
        self
    }

    /// As [`OddModulus::pow`].
    #[must_use]
    pub fn pow(&self, exponent: &Number) -> Self {
        self.map(|guard, n, out, x| pow(guard, n, &mut [out], &[x], &[&exponent.words], exponent.bits()))
            .unwrap_or_else(out_of_memory)
    }

    /// As [`OddModulus::pow_vartime`].
    #[must_use]
    pub fn pow_vartime(&self, exponent: &Number) -> Self {
        self.map(|guard, n, out, x| pow_vartime(guard, n, out, x, &exponent.words))
            .unwrap_or_else(out_of_memory)
    }

    /// As [`OddModulus::invert`].
    pub fn invert(&self) -> Result<Self, Error> {
        self.map(invert)
    }

    fn update(&mut self, operation: impl FnOnce(&mut Session, &mut Slot)) {
        let (moduli, x) = (&self.modulus.moduli, self.register.slot_mut());
        guard(|guard| operation(&mut moduli.session(guard).unwrap_or_else(out_of_memory), x));
    }

    /// This as an operand of arithmetic modulo `modulus`.
    #[inline]
    #[track_caller]
    fn operand_for(&self, modulus: &OddModulus) -> &Slot {
        assert!(
            std::ptr::eq(self.modulus, modulus) || self.has_copy_of(modulus),
            "the two residues have different moduli or kernels"
        );
        self.register.slot()
    }

    fn has_copy_of(&self, modulus: &OddModulus) -> bool {
        self.modulus.moduli.has_form_of(&modulus.moduli)
            && declassify(guard(|_| words::are_equal(self.modulus.words(), modulus.words()))) == 1
    }
}

impl Clone for Residue<'_> {
    fn clone(&self) -> Self {
        guard(|_| self.copy())
    }
}

/// Residues of different moduli are unequal.
impl PartialEq for Residue<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.modulus == other.modulus) & (self.to_number() == other.to_number())
    }
}

impl Eq for Residue<'_> {}

impl AddAssign<&Self> for Residue<'_> {
    #[track_caller]
    fn add_assign(&mut self, other: &Self) {
        let y = other.operand_for(self.modulus);
        self.update(|session, x| session.add(x, y));
    }
}

impl SubAssign<&Self> for Residue<'_> {
    #[track_caller]
    fn sub_assign(&mut self, other: &Self) {
        let y = other.operand_for(self.modulus);
        self.update(|session, x| session.subtract(x, y));
    }
}

impl MulAssign<&Self> for Residue<'_> {
    #[track_caller]
    fn mul_assign(&mut self, other: &Self) {
        self.register.multiply(&self.modulus.moduli, other.operand_for(self.modulus));
    }
}

impl<'a> Neg for &Residue<'a> {
    type Output = Residue<'a>;

    fn neg(self) -> Residue<'a> {
        Residue::zero(self.modulus) - self
    }
}

impl Neg for Residue<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        -&self
    }
}

/// Derives every other form of an operator from the one that assigns from a reference.
macro_rules! operators {
    ($($operator:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl $assign for Residue<'_> {
            #[track_caller]
            fn $assign_method(&mut self, other: Self) {
                self.$assign_method(&other);
            }
        }

        operators!(@ $operator $method $assign_method Self, Residue<'a>, std::convert::identity);
        operators!(@ $operator $method $assign_method &Self, Residue<'a>, std::convert::identity);
        operators!(@ $operator $method $assign_method Residue<'a>, &Residue<'a>, Residue::copy);
        operators!(@ $operator $method $assign_method &Residue<'a>, &Residue<'a>, Residue::copy);
    )*};
    (@ $operator:ident $method:ident $assign_method:ident $right:ty, $left:ty, $own:path) => {
        impl<'a> $operator<$right> for $left {
            type Output = Residue<'a>;

            #[track_caller]
            fn $method(self, other: $right) -> Residue<'a> {
                let mut result = $own(self);
                result.$assign_method(other);
                result
            }
        }
    };
}
operators!(Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign);
