//! Which moduli we take on, and those of groups that are kept set up. They hold nothing secret.

use super::state::{TABLE_CACHE, settings};
use crate::base::counts::Declined;
use crate::base::recent::{Held, Recent};
use crate::openssl::bignum::{Bignum, BignumCopy, Output};
use crate::openssl::sys::OPENSSL_RSA_MAX_MODULUS_BITS;
use powm::internal::{Burst, Choice, Error, Guard, Kernel, Moduli};
use powm_counts::Fallback;

/// Each is tagged with the address of OpenSSL's number. No hook tells when a DSA or DH key is freed,
/// so the cache is small, and a new group may always push an old one out.
static GROUPS: Recent<KeptModulus, 16> = Recent::new();

/// Whether to take on moduli of these bit lengths. Left to choose, we decline those at which
/// stock is as fast.
pub fn accept_lengths(lengths: &[usize]) -> Result<(), Fallback> {
    match settings().choice {
        _ if lengths.iter().sum::<usize>() > OPENSSL_RSA_MAX_MODULUS_BITS as usize + lengths.len() - 1 => {
            Err(Fallback::Unsupported)
        }
        Choice::Auto if Choice::Auto.kernel_for_longest(lengths) == Kernel::Portable => {
            Err(Fallback::NotFaster)
        }
        _ => Ok(()),
    }
}

pub fn accept(modulus: Bignum) -> Result<(), Fallback> {
    if modulus.is_odd() { accept_lengths(&[modulus.bits()]) } else { Err(Fallback::Unsupported) }
}

/// A modulus for one operation, which may be secret.
pub fn set_up(guard: &Guard, modulus: Bignum, burst: Burst) -> Result<Moduli, Declined> {
    accept(modulus)?;
    let moduli = Moduli::for_bursts(guard, &modulus.read()?, settings().choice, burst)?;
    // A multiplier may just have failed its test, and given way to one that is slower than stock.
    if powm::internal::self_test_failed() {
        accept(modulus)?;
    }
    Ok(moduli)
}

/// `out = base^exponent`, in a time that depends on `room` and not on the exponent.
pub fn pow(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    room: usize,
) -> Result<(), Error> {
    powm::internal::pow(guard, modulus, &mut [out], &[base], &[exponent], room)
}

/// A modulus that is set up to serve more than one operation.
pub struct KeptModulus {
    number: BignumCopy,
    moduli: Moduli,
    checksum: u64,
}

impl KeptModulus {
    pub fn new(guard: &Guard, number: Bignum, burst: Burst) -> Result<Self, Declined> {
        let moduli = set_up(guard, number, burst)?;
        Ok(Self { number: BignumCopy::new(number)?, checksum: moduli.checksum(), moduli })
    }

    pub fn is(&self, number: Bignum) -> bool {
        self.number.equals_vartime(number)
    }

    /// Only [`Self::checked`] shows that it is undamaged.
    pub fn moduli(&self) -> &Moduli {
        &self.moduli
    }

    pub fn heap_bytes(&self) -> usize {
        self.number.get().heap_bytes() + self.moduli.heap_bytes()
    }

    /// Runs `work`, and then checks that no bit of the modulus has flipped.
    pub fn checked(&self, work: impl FnOnce(&Moduli) -> Result<(), Error>) -> Result<(), Error> {
        let outcome = work(&self.moduli);
        if self.moduli.checksum() == self.checksum { outcome } else { Err(Error::Fault) }
    }
}

impl Held<'static, KeptModulus> {
    /// What `cache` has for this number. It drops one that was made from other digits.
    pub fn find<const SETS: usize>(
        cache: &'static Recent<KeptModulus, SETS>,
        number: Bignum,
    ) -> Option<Self> {
        let kept = cache.find(number.address())?;
        if !kept.is(number) {
            kept.retire();
            return None;
        }
        Some(kept)
    }

    /// Runs `work`, and drops the modulus after a fault.
    pub fn compute(self, work: impl FnOnce(&Moduli) -> Result<(), Error>) -> Result<(), Error> {
        let outcome = self.checked(work);
        if outcome == Err(Error::Fault) {
            self.retire();
        }
        outcome
    }

    /// The same, for work with a result.
    pub fn write(
        self,
        out: Output,
        work: impl FnOnce(&Moduli, &mut [u64]) -> Result<(), Error>,
    ) -> Result<(), Declined> {
        out.write(self.moduli.bits(), |out| self.compute(|moduli| work(moduli, out)))
    }
}

pub fn of_group(guard: &Guard, p: Bignum) -> Result<Held<'static, KeptModulus>, Declined> {
    if let Some(found) = Held::find(&GROUPS, p) {
        return Ok(found);
    }
    let new = Held::own(KeptModulus::new(guard, p, Burst::Long)?)?;
    let cost = (&TABLE_CACHE, new.heap_bytes());
    Ok(GROUPS.keep(p.address(), new, cost, true))
}

pub fn bytes_of_groups() -> usize {
    GROUPS.all().map(|group| group.heap_bytes()).sum()
}

/// Gives up some group, if one is kept.
pub fn evict_group() -> bool {
    GROUPS.evict_one()
}

pub fn forget_all() {
    GROUPS.clear();
}
