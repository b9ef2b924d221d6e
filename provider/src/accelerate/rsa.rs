//! RSA's exponentiations. Padding and blinding happen around them.

use super::state::settings;
use super::{moduli, rsa_keys};
use crate::base::counts::Declined;
use crate::base::uses::Uses;
use crate::openssl::number::{Number, Output};
use crate::openssl::rsa_key::RsaKey;
use powm::internal::{Burst, Choice, Words, pow_vartime};
use powm_counts::Fallback;

const USUAL_EXPONENT: u64 = 65_537;

/// The private operation on a blinded `input`. `may_keep` says that we will hear when the key is freed.
pub fn private(out: Output, input: Number, key: &RsaKey, may_keep: bool) -> Result<(), Declined> {
    let private = rsa_keys::private(key, may_keep)?;
    let (input, e) = (input.read_padded(key.n()?.bits())?, key.e()?.read()?);
    let outcome = moduli::of_rsa(key.n()?)?.write(out, |n, out| private.crt.pow(out, &input, n, &e));
    if let Err(Declined(Fallback::Fault)) = outcome {
        private.retire();
    }
    outcome
}

/// A public operation. In a verification, `bytes` may be the base, which converts faster that way.
pub fn public(out: Output, base: Number, bytes: Option<&[u8]>, e: Number, n: Number) -> Result<(), Declined> {
    let modulus = match moduli::find_rsa(n) {
        Some(modulus) => modulus,
        None if has_earned_its_set_up(n, e) => moduli::of_rsa(n)?,
        None => return Err(Fallback::NotFaster.into()),
    };
    let base = match bytes {
        Some(bytes) => Words::from_be_bytes(bytes)?,
        None => base.read()?,
    };
    let e = e.read()?;
    modulus.write(out, |n, out| pow_vartime(n, out, &base, &e))
}

/// OpenSSL has set the modulus up for itself already, and a brief power cannot repay a second set-up.
fn has_earned_its_set_up(n: Number, e: Number) -> bool {
    static USES: Uses = Uses::new();
    if settings().choice != Choice::Auto || n.bits() >= 1024 && e.bits() > 16 {
        return true;
    }
    let has_earned = USES.reach(n.address(), 64);
    if has_earned {
        USES.reset(n.address());
    }
    has_earned
}

/// A power with an operand that OpenSSL has flagged: a private operation without CRT values, or a
/// new blinding factor. As in stock, all three numbers then count as secret.
pub fn flagged(out: Output, base: Number, exponent: Number, n: Number) -> Result<(), Declined> {
    let (base, words) = (base.read()?, exponent.read()?);
    if !exponent.is_flagged() && exponent.is(USUAL_EXPONENT) {
        let n = moduli::set_up(n, Burst::Brief)?;
        return out.write(n.bits(), |out| pow_vartime(&n, out, &base, &words));
    }
    let n = moduli::set_up(n, if exponent.is_flagged() { Burst::Long } else { Burst::Brief })?;
    out.write(n.bits(), |out| moduli::pow(&n, out, &base, &words, 64 * words.len()))
}

/// The key at this address is being freed.
pub fn forget(address: usize, n: Option<Number>) {
    rsa_keys::forget(address);
    n.into_iter().for_each(moduli::forget_rsa);
}
