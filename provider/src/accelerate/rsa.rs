//! RSA's exponentiations. Usual signatures are blinded here, and all else arrives blinded by stock.

use super::public_keys::{self, Context};
use super::{moduli, private_keys};
use crate::base::{counts::Declined, random::Generator};
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::{rsa_call::RsaCall, rsa_key::RsaKey};
use powm::internal::{Burst, Error, Guard, Moduli, Words, declassify, pow_vartime, words};
use powm_counts::Fallback;
use std::ffi::c_int;

const USUAL_EXPONENT: u64 = 65_537;
/// With a longer or denser exponent, a new factor for each signature costs more than stock's inversions.
const MOST_BLINDED_EXPONENT_BITS: usize = 17;
const MOST_BLINDED_EXPONENT_ONES: u32 = 6;
/// A blinding factor that a prime divides spoils its signature. From this length, none ever is.
const LEAST_BLINDED_PRIME_BITS: usize = 128;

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

    /// What suits one power.
    fn one_use(&self) -> Burst {
        let ones: u32 = self.words().iter().map(|word| word.count_ones()).sum();
        match Burst::for_one_use((words::bit_length_vartime(self.words()) + ones as usize).saturating_sub(2))
        {
            Burst::Long => Burst::Brief,
            once => once,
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

/// Pads, blinds and signs, and returns the signature's size. `None` leaves the call to stock, which
/// either refuses it or brings it to [`private`]. `may_keep` is as for that.
///
/// A call without padding may be a decryption, so the input and the result are secret.
pub fn sign(guard: &Guard, call: &RsaCall, key: &RsaKey, may_keep: bool) -> Result<Option<c_int>, Declined> {
    let (Some(generator), Some(e)) = (Generator::get(), exponent_to_blind_with(call, key)) else {
        return Ok(None);
    };
    let private = private_keys::private(guard, key, may_keep)?;
    let Some(message) = call.padded_input()?.filter(|message| is_below(message, private.n.moduli())) else {
        return Ok(None);
    };
    let random = generator.draw(guard, private.secret(), &message, message.len() + 2)?;
    let mut signature = call.room()?;
    match private.n.checked(|n| private.crt.pow_blinded(guard, &mut signature, &message, n, e, &random)) {
        Ok(()) => Ok(Some(call.write(signature))),
        Err(error) => {
            if error == Error::Fault {
                private.retire();
            }
            Err(error.into())
        }
    }
}

/// The public exponent, if the call and the key suit powm's blinding.
#[inline(never)]
fn exponent_to_blind_with(call: &RsaCall, key: &RsaKey) -> Option<u64> {
    let is_long = |i| key.prime(i).is_ok_and(|prime| prime.bits() >= LEAST_BLINDED_PRIME_BITS);
    let e = call.e.short_vartime(MOST_BLINDED_EXPONENT_BITS)?;
    let is_quick = e.count_ones() <= MOST_BLINDED_EXPONENT_ONES;
    (e >= 3 && is_quick && call.fits_a_signature() && (0..key.prime_count()).all(is_long)).then_some(e)
}

fn is_below(input: &[u64], n: &Moduli) -> bool {
    declassify(words::is_below(input, n.modulus())) == 1
}

/// Raises a signature and writes its message. Returns the message's size, or else the power if its
/// padding is wrong. `None` leaves the call to stock, which either refuses it or brings it to [`flagged`].
pub fn verify(guard: &Guard, call: &RsaCall) -> Result<Option<Result<c_int, Words>>, Declined> {
    if !call.fits_a_verification() || call.n.is_flagged() || call.e.is_flagged() || !call.n.is_odd() {
        return Ok(None);
    }
    let kept = public_keys::earned(guard, call.n, call.e, Context::Spared)?;
    let (signature, e, mut result) = (call.input()?, Exponent::read(call.e)?, call.room()?);
    let mut is_in_range = false;
    let mut power = |n: &Moduli| {
        is_in_range = is_below(&signature, n);
        if is_in_range { pow_vartime(guard, n, &mut result, &signature, e.words()) } else { Ok(()) }
    };
    match kept {
        Some(kept) => kept.compute(power)?,
        None => power(&moduli::set_up(guard, call.n, e.one_use())?)?,
    }
    Ok(is_in_range.then(|| call.write_unpadded(result)))
}

/// Any other public operation.
pub fn public(guard: &Guard, out: Output, base: Bignum, e: Bignum, n: Bignum) -> Result<(), Declined> {
    let kept = public_keys::earned(guard, n, e, Context::Made)?;
    let (base, e) = (base.read()?, Exponent::read(e)?);
    let power = |n: &Moduli, out: &mut [u64]| pow_vartime(guard, n, out, &base, e.words());
    match kept {
        Some(kept) => kept.write(out, power),
        None => moduli::set_up(guard, n, e.one_use()).and_then(|n| out.write(n.bits(), |out| power(&n, out))),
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
        let n = moduli::set_up(guard, n, Exponent::Usual.one_use())?;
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
