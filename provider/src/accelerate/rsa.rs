//! RSA's exponentiations. Padding and blinding happen around them.

use super::{moduli, private_keys, public_keys};
use crate::base::counts::Declined;
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::rsa_key::RsaKey;
use powm::internal::{Burst, Guard, Moduli, Words, pow_vartime};
use powm_counts::Fallback;

const USUAL_EXPONENT: u64 = 65_537;

/// A public exponent. The usual one needs no reading.
enum Exponent {
    Usual,
    Other(Words),
}

impl Exponent {
    fn read(e: Bignum) -> Result<Self, Declined> {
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
pub fn private(
    guard: &Guard,
    out: Output,
    input: Bignum,
    key: &RsaKey,
    may_keep: bool,
) -> Result<(), Declined> {
    let (private, bits) = (private_keys::private(guard, key, may_keep)?, key.n()?.bits());
    let (input, e) = (input.read_padded(bits)?, Exponent::read(key.e()?)?);
    let outcome =
        out.write(bits, |out| private.n.checked(|n| private.crt.pow(guard, out, &input, n, e.words())));
    if let Err(Declined(Fallback::Fault)) = outcome {
        private.retire();
    }
    outcome
}

/// A public operation. In a verification, `bytes` may be the base, which converts faster that way.
pub fn public(
    guard: &Guard,
    out: Output,
    base: Bignum,
    bytes: Option<&[u8]>,
    e: Bignum,
    n: Bignum,
) -> Result<(), Declined> {
    let kept = public_keys::earned(guard, n, e)?;
    let base = match bytes {
        Some(bytes) => Words::from_be_bytes(bytes)?,
        None => base.read()?,
    };
    let e = Exponent::read(e)?;
    let power = |n: &Moduli, out: &mut [u64]| pow_vartime(guard, n, out, &base, e.words());
    match kept {
        Some(kept) => kept.write(out, power),
        None => {
            moduli::set_up(guard, n, Burst::Brief).and_then(|n| out.write(n.bits(), |out| power(&n, out)))
        }
    }
}

/// A power with an operand that OpenSSL has flagged: a private operation without CRT values, or a
/// new blinding factor. As in stock, all three numbers then count as secret.
pub fn flagged(
    guard: &Guard,
    out: Output,
    base: Bignum,
    exponent: Bignum,
    n: Bignum,
) -> Result<(), Declined> {
    let (base, words) = (base.read()?, exponent.read()?);
    if !exponent.is_flagged() && exponent.is(USUAL_EXPONENT) {
        let n = moduli::set_up(guard, n, Burst::Brief)?;
        return out.write(n.bits(), |out| pow_vartime(guard, &n, out, &base, &words));
    }
    let n = moduli::set_up(guard, n, if exponent.is_flagged() { Burst::Long } else { Burst::Brief })?;
    out.write(n.bits(), |out| moduli::pow(guard, &n, out, &base, &words, 64 * words.len()))
}

/// The key at this address is being freed.
pub fn forget(address: usize, n: Option<Bignum>) {
    private_keys::forget(address);
    if let Some(n) = n {
        public_keys::forget(n);
    }
}
