//! Wesolowski's proof that `y = x^(2^count)`. `docs/proofs.md` specifies it.

mod challenge;
mod checkpoint;
mod plan;
mod prover;
mod quotient;
mod row;
#[cfg(test)]
mod tests;

pub use challenge::base_from_seed;
pub use prover::Prover;

use super::{invert, pow_vartime, product_of_powers_vartime};
use crate::error::Error;
use crate::kernel::{Choice, Guard, Moduli, Words, words};
use challenge::challenge;

/// What a proof is about.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub modulus: &'a Moduli,
    pub base: &'a [u64],
    pub count: u64,
    pub result: &'a [u64],
}

/// Whether `proof^(2 l) x^r = y`, where `l` is the challenge and `r = 2^count mod 2 l`.
///
/// With `l` in place of `2 l`, the negative of a proof for the challenge of `-y` would prove `-y`.
pub fn verify_vartime(guard: &Guard, claim: Claim, proof: &[u64]) -> Result<bool, Error> {
    let Claim { modulus, base, count, result } = claim;
    let n = modulus.modulus();
    let is_reduced = |value: &[u64]| words::is_below(value, n) == 1;
    if ![base, result, proof].into_iter().all(is_reduced)
        || words::are_equal(proof, &smaller_sign(proof, n)?) == 0
        || !is_unit(guard, modulus, base)?
        || !is_unit(guard, modulus, result)?
    {
        return Ok(false);
    }
    // With `y` a unit, the equation holds only for a proof that is one.
    let prime = challenge(guard, claim)?;
    let mut remainder = [1, 0, 0, 0, 0];
    if count > 0 {
        let mut half = [0; 4];
        pow_vartime(guard, &Moduli::new(guard, &prime, Choice::Auto)?, &mut half, &[2], &[count - 1])?;
        remainder.copy_from_slice(&words::product(&half, &[2])?);
    }
    let (twice, mut found) = (words::product(&prime, &[2])?, Words::zeroed(n.len())?);
    product_of_powers_vartime(guard, modulus, &mut found, [(proof, &twice), (base, &remainder)])?;
    Ok(words::are_equal(&found, result) == 1)
}

fn is_unit(guard: &Guard, modulus: &Moduli, value: &[u64]) -> Result<bool, Error> {
    match invert(guard, modulus, &mut Words::zeroed(modulus.bits().div_ceil(64))?, value) {
        Err(Error::NotInvertible) => Ok(false),
        // Modulo 1, zero is its own inverse.
        other => other.map(|()| words::bit_length_vartime(value) > 0),
    }
}

/// The smaller of a reduced `value` and `n - value`. Both meet the equation, and this one is the proof.
fn smaller_sign(value: &[u64], n: &[u64]) -> Result<Words, Error> {
    let (value, mut negative) = (Words::resized(value, n.len())?, Words::resized(n, n.len())?);
    words::subtract_masked(&mut negative, &value, u64::MAX);
    Ok(if words::is_below(&negative, &value) == 1 { negative } else { value })
}
