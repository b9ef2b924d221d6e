//! Fermat's test to base 2, in constant time and with no table.
//!
//! Every value is a power of two, and so is the Montgomery radix `R = 2^r`. So a window's factor
//! needs no table: the plain number `2^digit` is the form of `2^(digit - r)`, and adding `r` to
//! each digit of the exponent beforehand makes up for that. A window is as wide as its digits can be
//! with `2^digit` below the modulus: ten bits at 1024. A kernel that doubles as it squares needs no
//! factors at all.

use super::list;
use crate::error::Error;
use crate::kernel::{Divisor, Guard, MAX_MODULI, Moduli, Session, Slot, Words, declassify, words};

/// For each modulus `n`, of at least 32 bits and all of one length, whether `2^n = 2`.
pub fn passes(guard: &Guard, moduli: &Moduli) -> Result<[bool; MAX_MODULI], Error> {
    let (count, len) = (moduli.divisors().len(), moduli.bits().div_ceil(64));
    let mut powers = Words::zeroed(count * len)?;
    let (mut out, exponents) =
        (list(powers.chunks_mut(len)), list(moduli.divisors().iter().map(Divisor::modulus)));
    powers_of_two(guard, moduli, &mut out[..count], &exponents[..count], moduli.bits())?;
    Ok(list(powers.chunks(len).map(|power| declassify(words::are_equal(power, &[2])) == 1)))
}

/// `out[k] = 2^exponents[k]` modulo each of those moduli, for exponents of 1 to `bits` bits.
pub fn powers_of_two(
    guard: &Guard,
    moduli: &Moduli,
    out: &mut [&mut [u64]],
    exponents: &[&[u64]],
    bits: usize,
) -> Result<(), Error> {
    let (width, count) = (moduli.bits().ilog2() as usize, exponents.len());
    let (windows, len) = ((bits - 1) / width, bits.div_ceil(64) + 1);
    let exponents = offset_exponents(moduli, exponents, len, width, windows)?;
    let digits = |window: usize, mask: u64| {
        exponents.chunks(len).map(move |exponent| words::bits_at(exponent, window * width) & mask)
    };
    // What lies above the windows is at most `2^width + r / (2^width - 1)`.
    let short = (1usize << width).div_ceil(64);
    let long = ((1 << width) + moduli.radix_bits() / ((1 << width) - 1)) / 64 + 1;
    let mut plain = Words::zeroed(count * long)?;
    let mut slots = moduli.slots(2)?;
    let ([x, factor], _) = slots.split();
    let mut session = moduli.session(guard)?;

    load_powers_of_two(&mut session, x, &mut plain, long, digits(windows, u64::MAX));
    session.enter(x);
    for window in (0..windows).rev() {
        if moduli.can_double() {
            let digits = list(digits(window, u64::MAX));
            (0..width)
                .rev()
                .for_each(|bit| session.square_and_double(x, digits.map(|digit| digit >> bit & 1)));
        } else {
            let digits = digits(window, (1 << width) - 1);
            load_powers_of_two(&mut session, factor, &mut plain[..count * short], short, digits);
            (0..width).for_each(|_| session.square(x));
            session.multiply(x, factor);
        }
        session.count(width)?;
    }
    session.leave_and_store(out, x);
    Ok(())
}

/// Each exponent plus `r` at each window, in `len` words.
fn offset_exponents(
    moduli: &Moduli,
    exponents: &[&[u64]],
    len: usize,
    width: usize,
    windows: usize,
) -> Result<Words, Error> {
    let (mut ones, mut sums) = (Words::zeroed(len)?, Words::zeroed(exponents.len() * len)?);
    (0..windows).map(|window| window * width).for_each(|at| ones[at / 64] |= 1 << (at % 64));
    for (sum, exponent) in sums.chunks_mut(len).zip(exponents) {
        words::copy(sum, exponent);
        words::add_multiple(sum, &ones, moduli.radix_bits() as u64);
    }
    Ok(sums)
}

/// Loads `2^digit` for each modulus, by way of `len` words of `plain` each.
fn load_powers_of_two(
    session: &mut Session,
    x: &mut Slot,
    plain: &mut [u64],
    len: usize,
    digits: impl Iterator<Item = u64>,
) {
    let (count, mut values): (_, [&[u64]; MAX_MODULI]) = (plain.len() / len, Default::default());
    for ((value, plain), digit) in values.iter_mut().zip(plain.chunks_mut(len)).zip(digits) {
        for (i, word) in (0..).zip(plain.iter_mut()) {
            *word = 1 << (digit % 64) & words::mask(words::is_zero((digit / 64) ^ i));
        }
        *value = plain;
    }
    session.load(x, &values[..count]);
}
