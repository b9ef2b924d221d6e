//! Which moduli we take on, and those that are kept set up. They hold nothing secret.

use super::state::settings;
use crate::base::counts::Declined;
use crate::base::recent::{Held, Recent};
use crate::openssl::number::{Number, NumberCopy, Output};
use crate::openssl::sys::OPENSSL_RSA_MAX_MODULUS_BITS;
use powm::internal::{Burst, Choice, Error, Kernel, Moduli, guard};
use powm_counts::Fallback;

/// Each is tagged with the address of OpenSSL's number.
static RSA: Recent<Kept, 2048> = Recent::new();
/// No hook tells when a DSA or DH key is freed, so this one is small.
static GROUPS: Recent<Kept, 16> = Recent::new();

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

pub fn accept(modulus: Number) -> Result<(), Fallback> {
    if modulus.is_odd() { accept_lengths(&[modulus.bits()]) } else { Err(Fallback::Unsupported) }
}

/// A modulus for one operation, which may be secret.
pub fn set_up(modulus: Number, burst: Burst) -> Result<Moduli, Declined> {
    accept(modulus)?;
    let words = modulus.read()?;
    Ok(guard(|guard| Moduli::for_bursts(guard, &words, settings().choice, burst))?)
}

/// `out = base^exponent`, in a time that depends on `room` and not on the exponent.
pub fn pow(
    modulus: &Moduli,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    room: usize,
) -> Result<(), Error> {
    guard(|guard| powm::internal::pow(guard, modulus, &mut [out], &[base], &[exponent], room))
}

pub struct Kept {
    number: NumberCopy,
    moduli: Moduli,
    checksum: u64,
}

pub struct Modulus(Held<'static, Kept>);

impl Modulus {
    /// Runs `work`, and then checks that no bit of the modulus has flipped. One that has is dropped.
    pub fn compute(self, work: impl FnOnce(&Moduli) -> Result<(), Error>) -> Result<(), Error> {
        let outcome = work(&self.0.moduli);
        if self.0.moduli.checksum() != self.0.checksum {
            self.0.retire();
            return Err(Error::Fault);
        }
        outcome
    }

    /// The same, for work with a result.
    pub fn write(
        self,
        out: Output,
        work: impl FnOnce(&Moduli, &mut [u64]) -> Result<(), Error>,
    ) -> Result<(), Declined> {
        out.write(self.0.moduli.bits(), |out| self.compute(|moduli| work(moduli, out)))
    }
}

fn find<const SETS: usize>(cache: &'static Recent<Kept, SETS>, number: Number) -> Option<Modulus> {
    let kept = cache.find(number.address())?;
    if !kept.number.equals_vartime(number) {
        kept.retire();
        return None;
    }
    Some(Modulus(Held::Shared(kept)))
}

fn get<const SETS: usize>(
    cache: &'static Recent<Kept, SETS>,
    number: Number,
    burst: Burst,
) -> Result<Modulus, Declined> {
    if let Some(found) = find(cache, number) {
        return Ok(found);
    }
    let moduli = set_up(number, burst)?;
    let kept = Kept { number: NumberCopy::new(number)?, checksum: moduli.checksum(), moduli };
    Ok(Modulus(cache.keep(number.address(), kept)?))
}

pub fn of_rsa(n: Number) -> Result<Modulus, Declined> {
    get(&RSA, n, Burst::Brief)
}

/// [`of_rsa`], if that costs no set-up.
pub fn find_rsa(n: Number) -> Option<Modulus> {
    find(&RSA, n)
}

pub fn forget_rsa(n: Number) {
    RSA.forget(n.address());
}

pub fn of_group(p: Number) -> Result<Modulus, Declined> {
    get(&GROUPS, p, Burst::Long)
}

pub fn forget_all() {
    RSA.clear();
    GROUPS.clear();
}
