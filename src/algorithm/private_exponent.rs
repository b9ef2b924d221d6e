//! RSA's private exponent from the primes, in constant time.
//!
//! The lengths of the common divisor and of the multiple are secret, so these work a bit at a time.

use super::invert;
use crate::error::Error;
use crate::kernel::words::{self, is_below, mask, subtract_masked};
use crate::kernel::{Choice, Guard, Kernel, Moduli, Words};

/// `1 / e` modulo `m = lcm(p - 1, q - 1)`, for odd `p` and `q` from 3 up. Only `e` may be public.
pub fn private_exponent(guard: &Guard, p: &[u64], q: &[u64], e: &[u64]) -> Result<Words, Error> {
    let len = p.len().max(q.len());
    let (mut p, mut q) = (Words::resized(p, len)?, Words::resized(q, len)?);
    (p[0], q[0]) = (p[0] & !1, q[0] & !1);
    let order = least_common_multiple(guard, &p, &q)?;

    // With `k = -1 / m` modulo `e`, that divides `1 + k m`, and the quotient is the inverse.
    let e = Moduli::new(guard, e, Choice::Only(Kernel::Portable))?;
    let (mut k, mut inverse) =
        (Words::resized(e.modulus(), e.modulus().len())?, Words::zeroed(e.modulus().len())?);
    invert(guard, &e, &mut inverse, &order)?;
    subtract_masked(&mut k, &inverse, u64::MAX);
    let mut multiple = words::product(&order, &k)?;
    multiple[0] |= 1;
    quotient(&multiple, e.modulus())
}

/// By the binary GCD, for two positive numbers of one length. Each round takes a bit off `u` or `v`.
fn least_common_multiple(guard: &Guard, a: &[u64], b: &[u64]) -> Result<Words, Error> {
    let copy = |x: &[u64]| Words::resized(x, x.len());
    let (mut u, mut v, mut reduced) = (copy(a)?, copy(b)?, copy(a)?);
    for _ in 0..2 * 64 * a.len() {
        // Only `u` can become zero, and `v` is then the odd part of the divisor.
        let both_odd = mask(u[0] & v[0] & 1);
        let swap = both_odd & mask(is_below(&u, &v));
        words::swap_masked(&mut u, &mut v, swap);
        subtract_masked(&mut u, &v, both_odd);
        let [u_even, v_even] = [u[0], v[0]].map(|low| mask(!low & 1));
        halve_masked(&mut u, u_even);
        halve_masked(&mut v, v_even);
        halve_masked(&mut reduced, u_even & v_even);
        guard.count(1)?;
    }
    words::product(&quotient(&reduced, &v)?, b)
}

fn halve_masked(x: &mut [u64], mask: u64) {
    (0..x.len()).for_each(|i| x[i] ^= (x[i] ^ words::bits_at(x, 64 * i + 1)) & mask);
}

/// `x / divisor`, by long division.
fn quotient(x: &[u64], divisor: &[u64]) -> Result<Words, Error> {
    let divisor = Words::resized(divisor, divisor.len() + 1)?;
    let (mut quotient, mut rest) = (Words::zeroed(x.len())?, Words::zeroed(divisor.len())?);
    for at in (0..64 * x.len()).rev() {
        rest.iter_mut()
            .fold(words::bits_at(x, at) & 1, |low, word| std::mem::replace(word, *word << 1 | low) >> 63);
        let fits = 1 ^ is_below(&rest, &divisor);
        subtract_masked(&mut rest, &divisor, mask(fits));
        quotient[at / 64] |= fits << (at % 64);
    }
    Ok(quotient)
}
