//! The digits of `q = 2^count / 2 l`, a row at a time from the highest.
//!
//! The digit at bit `at` is the next step of a long division that has left the remainder
//! `2^(count - 1 - at - width) mod l`. There is one such division for each entry of the table.

use super::plan::Plan;
use crate::algorithm::pow_vartime;
use crate::error::Error;
use crate::kernel::{Choice, Guard, Moduli, words};

pub struct Quotient {
    plan: Plan,
    count: u64,
    prime: [u64; 4],
    /// The rows that are still to come.
    rows: u64,
    /// For each entry whose part of `q` has begun.
    remainders: Vec<[u64; 4]>,
}

impl Quotient {
    /// Starts with row `rows - 1`.
    pub fn new(guard: &Guard, plan: Plan, count: u64, prime: [u64; 4], rows: u64) -> Result<Self, Error> {
        let mut quotient = Self { plan, count, prime, rows, remainders: Vec::new() };
        quotient.remainders.try_reserve_exact(plan.entries(count))?;
        let Some(lowest) = quotient.exponent(0) else { return Ok(quotient) };
        quotient.remainders.resize(plan.entries(lowest), [0; 4]);

        // From the highest entry down, each remainder is `2^stride` times the one before.
        let modulus = Moduli::new(guard, &prime, Choice::Auto)?;
        let (mut slots, mut plain) = (modulus.slots(2)?, [0; 4]);
        let ([x, factor], _) = slots.split();
        let mut session = modulus.session(guard)?;
        for (slot, exponent) in [(&mut *x, lowest % plan.stride()), (&mut *factor, plan.stride())] {
            pow_vartime(guard, &modulus, &mut plain, &[2], &[exponent])?;
            session.load(slot, &[&plain]);
        }
        session.enter(factor);
        for remainder in quotient.remainders.iter_mut().rev() {
            session.store(&mut [remainder], x);
            session.multiply(x, factor);
        }
        Ok(quotient)
    }

    /// The power of two that an entry's remainder is before the next row, unless it is negative.
    fn exponent(&self, entry: usize) -> Option<u64> {
        let above =
            (entry as u64).checked_mul(self.plan.stride())?.checked_add(self.rows * self.plan.width)?;
        self.count.checked_sub(above)?.checked_sub(1)
    }

    /// The next row's digit for each of the first entries. The others have zero.
    pub fn next_row(&mut self) -> impl Iterator<Item = usize> {
        if let Some(exponent) = self.exponent(self.remainders.len()) {
            self.remainders.push([1 << exponent, 0, 0, 0]);
        }
        self.rows -= 1;
        let (prime, width) = (self.prime, self.plan.width);
        let reciprocal = reciprocal(&prime);
        self.remainders.iter_mut().map(move |remainder| divide(remainder, width, &prime, reciprocal))
    }
}

/// About `2^288 / prime`, and never more.
pub(super) fn reciprocal(prime: &[u64; 4]) -> u64 {
    u64::MAX / ((prime[3] >> 32) + 1)
}

/// Divides `remainder 2^width` by the prime.
#[inline]
pub(super) fn divide(remainder: &mut [u64; 4], width: u64, prime: &[u64; 4], reciprocal: u64) -> usize {
    // The estimate has 30 right bits and is never too large, so it is seldom one too small.
    let mut digit = ((u128::from(remainder[3]) * u128::from(reciprocal)) >> (96 - width)) as u64;
    // Adding `digit (!prime + 1)` subtracts the multiple, and leaves `digit` too much in the word above.
    let mut rest = [digit, 0, 0, 0];
    let above = words::add_multiple(&mut rest, remainder, 1 << width)
        + words::add_multiple(&mut rest, &prime.map(|word| !word), digit);
    if above > digit || rest.iter().rev().ge(prime.iter().rev()) {
        words::subtract_masked(&mut rest, prime, u64::MAX);
        digit += 1;
    }
    *remainder = rest;
    digit as usize
}
