//! Fermat's test to base 2, in constant time and with no table.
//!
//! Every value is a power of two, and so is the Montgomery radix `R = 2^r`. So a window's factor
//! needs no table: the plain number `2^digit` is the form of `2^(digit - r)`, and adding `r` to
//! each digit of the exponent beforehand makes up for that. A window is as wide as its digits can be
//! with `2^digit` below the modulus: ten bits at 1024. A kernel that doubles as it squares needs no
//! factors at all.

use crate::error::Error;
use crate::kernel::{Guard, MAX_MODULI, Moduli, Session, Slot, Words, declassify, words};

/// For each modulus `n`, of at least 32 bits and all of one length, whether `2^n = 2`.
pub fn passes(guard: &Guard, moduli: &Moduli) -> Result<[bool; MAX_MODULI], Error> {
    let (bits, count) = (moduli.bits(), moduli.divisors().len());
    let width = bits.ilog2() as usize;
    let windows = (bits - 1) / width;
    let (exponents, len) = offset_exponents(moduli, width, windows)?;
    let digits = |window: usize, mask: u64| {
        exponents.chunks(len).map(move |exponent| words::bits_at(exponent, window * width) & mask)
    };
    // What lies above the windows is at most `2^width + r / (2^width - 1)`.
    let short = (1usize << width).div_ceil(64);
    let long = ((1 << width) + moduli.radix_bits() / ((1 << width) - 1)) / 64 + 1;
    let mut plain = Words::zeroed(count * long.max(len))?;
    let mut slots = moduli.slots(2)?;
    let ([x, factor], _) = slots.split();
    let mut session = moduli.session(guard)?;

    load_powers_of_two(&mut session, x, &mut plain[..count * long], long, digits(windows, u64::MAX));
    session.enter(x);
    for window in (0..windows).rev() {
        if moduli.can_double() {
            let mut all = digits(window, u64::MAX);
            let digits = [(); MAX_MODULI].map(|()| all.next().unwrap_or(0));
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
    session.leave(x);

    let (mut out, mut passed): ([&mut [u64]; MAX_MODULI], _) = (Default::default(), [false; MAX_MODULI]);
    out.iter_mut().zip(plain.chunks_mut(len)).for_each(|(out, room)| *out = room);
    session.store(&mut out[..count], x);
    for (passed, power) in passed.iter_mut().zip(&out[..count]) {
        *passed = declassify(words::are_equal(power, &[2])) == 1;
    }
    Ok(passed)
}

/// Each modulus plus `r` at each window, and the words that each of those sums takes.
fn offset_exponents(moduli: &Moduli, width: usize, windows: usize) -> Result<(Words, usize), Error> {
    let len = moduli.bits().div_ceil(64) + 1;
    let (mut ones, mut exponents) = (Words::zeroed(len)?, Words::zeroed(moduli.divisors().len() * len)?);
    (0..windows).map(|window| window * width).for_each(|at| ones[at / 64] |= 1 << (at % 64));
    for (exponent, modulus) in exponents.chunks_mut(len).zip(moduli.divisors()) {
        words::copy(exponent, modulus.modulus());
        words::add_multiple(exponent, &ones, moduli.radix_bits() as u64);
    }
    Ok((exponents, len))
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
