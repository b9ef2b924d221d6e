//! Diffie-Hellman's exponentiations, and the check of a peer's key.
//!
//! Every exponent is secret, though OpenSSL flags it only if it has built a Montgomery context.

use super::{moduli, tables};
use crate::base::{counts::Declined, once::Once};
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::dh_key::DhKey;
use crate::openssl::sys;
use powm::internal::{Error, Guard, Words, jacobi_vartime, pow_vartime, words};
use powm_counts::Fallback;

/// What RFC 7919 advises for the private values of each size of named group, and OpenSSL takes.
const ADVISED: [(usize, usize); 5] = [(2048, 225), (3072, 275), (4096, 325), (6144, 375), (8192, 400)];

/// How many bits of the private value to work through: those that the group gives its keys. For a
/// key that was not made that way it is whole words, whose count stock's time reveals too.
fn room(key: DhKey, exponent: Bignum, p: Bignum) -> usize {
    let advised = || ADVISED.iter().find(|group| key.is_named() && group.0 == p.bits()).map(|group| group.1);
    let bits = exponent.bits();
    let bound = key.private_length().or_else(advised).filter(|bound| (bits..bits + 64).contains(bound));
    bound.unwrap_or(bits.next_multiple_of(64))
}

pub fn public_value(
    guard: &Guard,
    out: Output,
    key: DhKey,
    g: Bignum,
    exponent: Bignum,
    p: Bignum,
) -> Result<(), Declined> {
    tables::pow(guard, out, g, exponent, room(key, exponent, p), p)
}

/// A peer's key never comes twice, so it gets no table.
pub fn shared_secret(
    guard: &Guard,
    out: Output,
    key: DhKey,
    peer: Bignum,
    exponent: Bignum,
    p: Bignum,
) -> Result<(), Declined> {
    let (modulus, room) = (moduli::of_group(guard, p)?, room(key, exponent, p));
    let (peer, exponent) = (peer.read()?, exponent.read_padded(room)?);
    modulus.write(out, |p, out| moduli::pow(guard, p, out, &peer, &exponent, room))
}

/// The named groups are safe primes, but for those of RFC 5114, whose `q` is short.
fn is_safe_prime(key: DhKey) -> bool {
    key.is_named() && matches!((key.p(), key.q()), (Ok(p), Ok(q)) if q.bits() + 1 == p.bits())
}

/// Whether stock would raise this public value to the power `q`. For a safe prime, a quick check
/// tests the range alone. From 3.4 so does a full one, and some distributions have taken that back to
/// older versions. So the first full check asks stock, through `passes`.
pub fn check_is_a_power(key: DhKey, is_quick: bool, passes: impl FnOnce(*const sys::DH) -> bool) -> bool {
    static TESTS_ONLY_RANGE: Once<bool> = Once::new();
    let ask = || key.passes_with_wrong_order(passes).ok_or(Error::OutOfMemory);
    key.q().is_ok() && !(is_safe_prime(key) && (is_quick || TESTS_ONLY_RANGE.get_or_try(ask) == Ok(&true)))
}

/// Succeeds only if `1 < y < p - 1` and `y^q = 1`. Each refusal, with its error codes, is stock's.
pub fn check_peer(guard: &Guard, key: DhKey) -> Result<(), Declined> {
    moduli::accept(key.p()?)?;
    let (mut p, q, y) = (key.p()?.read()?, key.q()?.read()?, key.public_value()?.read()?);
    p[0] -= 1;
    let in_range = words::is_below(&[1], &y) & words::is_below(&y, &p) & words::is_below(&q, &p) == 1;
    p[0] += 1;
    let is_member = in_range
        && key.p()?.bits() <= sys::OPENSSL_DH_MAX_MODULUS_BITS as usize
        && if is_safe_prime(key) {
            // With `p = 2 q + 1` prime, `y^q` is the Legendre symbol.
            jacobi_vartime(&y, &p)? == Some(1)
        } else {
            let mut power = Words::zeroed(p.len())?;
            moduli::of_group(guard, key.p()?)?.compute(|p| pow_vartime(guard, p, &mut power, &y, &q))?;
            words::are_equal(&power, &[1]) == 1
        };
    is_member.then_some(()).ok_or(Fallback::Unsupported.into())
}
