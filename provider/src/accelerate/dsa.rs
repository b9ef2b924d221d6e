//! DSA's exponentiations. Nonces and the arithmetic modulo `q` stay OpenSSL's.

use super::moduli;
use super::tables::{self, Request};
use crate::base::counts::Declined;
use crate::openssl::bignum::{Bignum, Output};
use powm::internal::{Comb, Exponents, Guard, Words, product_of_powers_vartime};
use powm_counts::Fallback;

/// `g^k`. OpenSSL has added `q` to the nonce until it is exactly one bit longer than `q`.
pub fn power_of_nonce(
    guard: &Guard,
    out: Output,
    g: Bignum,
    k: Bignum,
    p: Bignum,
    q: Bignum,
) -> Result<(), Declined> {
    tables::pow(guard, out, g, k, q.bits() + 1, p)
}

/// `g^u1 y^u2`, for a verification, in which nothing is secret.
pub fn product_of_powers(
    guard: &Guard,
    out: Output,
    powers: [(Bignum, Bignum); 2],
    p: Bignum,
    q: Bignum,
) -> Result<(), Declined> {
    // For a base that is a multiple of `p`, stock gives 0 even if its exponent is 0.
    if powers.iter().any(|(base, _)| base.is(0) || base.compare_vartime(p).is_ge()) {
        return Err(Fallback::Unsupported.into());
    }
    moduli::accept(p)?;
    let [(g, u1), (y, u2)] = powers;
    let (u1, u2) = (u1.read()?, u2.read()?);
    let table =
        |base| Request { modulus: p, base, bits: q.bits(), exponents: Exponents::Public }.table(guard);
    let found = [table(g)?, table(y)?];
    let outcome = match &found {
        [Some(g), Some(y)] => {
            out.write(p.bits(), |out| Comb::product_vartime(guard, out, [(&g.comb, &u1), (&y.comb, &u2)]))
        }
        [Some(g), None] => with_one_table(guard, out, (&g.comb, &u1), (&y.read()?, &u2), p),
        [None, Some(y)] => with_one_table(guard, out, (&y.comb, &u2), (&g.read()?, &u1), p),
        [None, None] => {
            let (g, y) = (g.read()?, y.read()?);
            moduli::of_group(guard, p)?
                .write(out, |p, out| product_of_powers_vartime(guard, p, out, [(&g, &u1), (&y, &u2)]))
        }
    };
    tables::drop_damaged(&outcome, found.into_iter().flatten());
    outcome
}

fn with_one_table(
    guard: &Guard,
    out: Output,
    tabled: (&Comb, &[u64]),
    other: (&[u64], &[u64]),
    p: Bignum,
) -> Result<(), Declined> {
    moduli::of_group(guard, p)?.write(out, |p, out| {
        let mut power = Words::zeroed(out.len())?;
        Comb::product_vartime(guard, &mut power, [tabled])?;
        product_of_powers_vartime(guard, p, out, [other, (&power, &[1])])
    })
}
