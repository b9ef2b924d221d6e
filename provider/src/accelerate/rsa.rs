//! RSA's exponentiations. Padding and blinding happen around them.

use super::moduli::{self, Modulus};
use super::rsa_keys;
use super::state::settings;
use crate::base::counts::Declined;
use crate::base::uses::Uses;
use crate::openssl::number::{Number, Output};
use crate::openssl::rsa_key::RsaKey;
use powm::internal::{Burst, Choice, Words, guard, pow_vartime};
use powm_counts::Fallback;

const USUAL_EXPONENT: u64 = 65_537;

/// Of moduli that are not set up, by address.
static USES: Uses = Uses::new();

/// A public exponent. The usual one needs no reading.
enum Exponent {
    Usual,
    Other(Words),
}

impl Exponent {
    fn read(e: Number) -> Result<Self, Declined> {
        Ok(if e.is(USUAL_EXPONENT) { Self::Usual } else { Self::Other(e.read()?) })
    }

    fn words(&self) -> &[u64] {
        match self {
            Self::Usual => &[USUAL_EXPONENT],
            Self::Other(words) => words,
        }
    }
}

/// The private operation on a blinded `input`. `may_keep` says that we will hear when the key is freed.
pub fn private(out: Output, input: Number, key: &RsaKey, may_keep: bool) -> Result<(), Declined> {
    let private = rsa_keys::private(key, may_keep)?;
    let (input, e) = (input.read_padded(key.n()?.bits())?, Exponent::read(key.e()?)?);
    let outcome = moduli::of_rsa(key.n()?)?
        .write(out, |n, out| guard(|guard| private.crt.pow(guard, out, &input, n, e.words())));
    if let Err(Declined(Fallback::Fault)) = outcome {
        private.retire();
    }
    outcome
}

/// A public operation. In a verification, `bytes` may be the base, which converts faster that way.
pub fn public(out: Output, base: Number, bytes: Option<&[u8]>, e: Number, n: Number) -> Result<(), Declined> {
    let modulus = earned_modulus(n, e)?;
    let base = match bytes {
        Some(bytes) => Words::from_be_bytes(bytes)?,
        None => base.read()?,
    };
    let e = Exponent::read(e)?;
    modulus.write(out, |n, out| guard(|guard| pow_vartime(guard, n, out, &base, e.words())))
}

/// OpenSSL has set the modulus up for itself already. A short or small power takes many uses to
/// repay a second set-up, and the very briefest never does.
fn earned_modulus(n: Number, e: Number) -> Result<Modulus, Declined> {
    let (bits, is_short) = (n.bits(), e.bits() <= 16);
    if settings().choice != Choice::Auto || bits >= 1024 && !is_short {
        return moduli::of_rsa(n);
    }
    if bits < 768 && is_short {
        return Err(Fallback::NotFaster.into());
    }
    match moduli::find_rsa(n) {
        Some(modulus) => Ok(modulus),
        None if USES.reach(n.address(), 64) => {
            USES.reset(n.address());
            moduli::of_rsa(n)
        }
        None => Err(Fallback::NotFaster.into()),
    }
}

/// A power with an operand that OpenSSL has flagged: a private operation without CRT values, or a
/// new blinding factor. As in stock, all three numbers then count as secret.
pub fn flagged(out: Output, base: Number, exponent: Number, n: Number) -> Result<(), Declined> {
    let (base, words) = (base.read()?, exponent.read()?);
    if !exponent.is_flagged() && exponent.is(USUAL_EXPONENT) {
        let n = moduli::set_up(n, Burst::Brief)?;
        return out.write(n.bits(), |out| guard(|guard| pow_vartime(guard, &n, out, &base, &words)));
    }
    let n = moduli::set_up(n, if exponent.is_flagged() { Burst::Long } else { Burst::Brief })?;
    out.write(n.bits(), |out| moduli::pow(&n, out, &base, &words, 64 * words.len()))
}

/// The key at this address is being freed.
pub fn forget(address: usize, n: Option<Number>) {
    rsa_keys::forget(address);
    if let Some(n) = n {
        moduli::forget_rsa(n);
        USES.reset(n.address());
    }
}
