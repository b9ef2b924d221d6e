//! Miller and Rabin's test to random bases, several side by side, in constant time for a prime.
//!
//! With `n - 1 = 2^s d`, a base passes if `a^d = 1`, or `a^(2^j d) = -1` for some `j < s`. No `j`
//! from `s` up can give -1, as each factor of `n`, and so `n`, would be 1 modulo `2^(s + 1)`. So the
//! test may square on to the end of the word that holds bit `s`, and show nothing else of `s`.

use super::{Context, list, shifted_right};
use crate::algorithm::pow;
use crate::error::Error;
use crate::kernel::{Burst, Divisor, Guard, MAX_MODULI, Moduli, Words, declassify, words};

/// The rounds after which a random number of this length that passed is composite with a chance
/// below `2^-144`. That leaves a factor of `2^16` for the ways in which a search narrows its draws.
pub fn rounds_for_random(bits: usize) -> usize {
    // Damgård, Landrock and Pomerance bound it by `k^(3/2) 2^t t^(-1/2) 4^(2 - √(t k))` for
    // `3 <= t <= k / 9`, and Burthe by `4^-t` throughout. FIPS 186-5 never asks for fewer than four.
    let fixed = 144 + 4 + (3 * (bits.ilog2() as usize + 1)).div_ceil(2);
    (4..=bits / 9).find(|&t| (4 * t * bits).isqrt() >= fixed + t).unwrap_or(72)
}

/// Whether an odd `n` from 5 up passes so many rounds, which together are `share` of the work.
pub fn passes(context: &mut Context, n: &[u64], rounds: usize, share: f64) -> Result<bool, Error> {
    let mut below = Words::resized(n, n.len())?;
    below[0] &= !1;
    let zero_words = below.iter().take_while(|&&word| declassify(words::is_zero(word)) == 1).count();
    let odd = shifted_right(&below, zero_words, trailing_zeros(below[zero_words]))?;
    words::subtract_masked(&mut below, &Words::resized(&[2], n.len())?, u64::MAX);
    let range = Divisor::new(&below)?;

    let (mut left, mut kept) = (rounds, None);
    while left > 0 {
        let moduli = match kept.take().filter(|moduli: &Moduli| moduli.divisors().len() <= left) {
            Some(moduli) => moduli,
            None => Moduli::leading(
                context.guard,
                &[n; MAX_MODULI][..left.min(MAX_MODULI)],
                context.choice,
                Burst::Long,
            )?,
        };
        let (count, len) = (moduli.divisors().len(), n.len() + 1);
        let (mut bases, mut powers) = (Words::zeroed(count * len)?, Words::zeroed(count * len)?);
        bases.chunks_mut(len).try_for_each(|base| draw_base(context, base, &range))?;
        let bits = moduli.bits() - (64 * zero_words).max(1);
        let (out, exponents) = (&mut list(powers.chunks_mut(len))[..count], [&*odd; MAX_MODULI]);
        let bases = &list(bases.chunks(len))[..count];
        pow(context.guard, &moduli, out, bases, &exponents[..count], bits)?;
        if !reach_minus_one(context.guard, &moduli, out, 64 * zero_words + 63)? {
            return Ok(false);
        }
        context.guard.advance(share * count as f64 / rounds as f64)?;
        (left, kept) = (left - count, Some(moduli));
    }
    Ok(true)
}

/// Without the instruction, for which the compiler may use a branch.
fn trailing_zeros(word: u64) -> u64 {
    let below_lowest = !word & word.wrapping_sub(1);
    (0..64).fold(0, |count: u64, bit| count.wrapping_add(words::hide(below_lowest >> bit & 1)))
}

/// A base from 2 to `n - 2`, where `range` is `n - 3`. Twice the length is drawn, so that what bias
/// is left weighs less than the two liars, 1 and `n - 1`, that are left out.
fn draw_base(context: &mut Context, base: &mut [u64], range: &Divisor) -> Result<(), Error> {
    let mut drawn = Words::zeroed(2 * range.room())?;
    context.fill(&mut drawn)?;
    range.remainder(&mut base[..range.room()], &drawn);
    words::copy(&mut drawn, &[2]);
    words::add_masked(base, &drawn, u64::MAX);
    Ok(())
}

/// Whether each power is 1, or has -1 among the first `terms` of itself and its repeated squares.
fn reach_minus_one(
    guard: &Guard,
    moduli: &Moduli,
    powers: &mut [&mut [u64]],
    terms: usize,
) -> Result<bool, Error> {
    let n = moduli.modulus();
    let (mut one, mut minus_one) = (Words::zeroed(n.len())?, Words::resized(n, n.len())?);
    let mut x = moduli.slots(1)?;
    let (x, mut session) = (&mut x[0], moduli.session(guard)?);
    // All are compared in Montgomery form.
    session.one(x);
    session.store(&mut [&mut one], x);
    words::subtract_masked(&mut minus_one, &one, u64::MAX);

    let mut passed = list(powers.iter().map(|power| words::are_equal(power, &[1])));
    session.load_and_enter(x, &list(powers.iter().map(|power| &**power))[..powers.len()]);
    for _ in 0..terms {
        session.store(powers, x);
        for (passed, power) in passed.iter_mut().zip(&*powers) {
            *passed |= words::are_equal(power, &minus_one);
        }
        session.square(x);
        session.count(1)?;
    }
    Ok(declassify(passed[..powers.len()].iter().fold(1, |all, passed| all & passed)) == 1)
}
