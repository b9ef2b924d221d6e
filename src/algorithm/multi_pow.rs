//! Products of powers with secret exponents, by Straus's method: each base has its own table of
//! fixed windows, and all share the squarings.

use super::fixed_window::{fill_with_powers, window_width};
use crate::error::Error;
use crate::kernel::{Burst, Choice, MAX_MODULI, Moduli, Session, Slot, words};

/// The tables of one pass stay in the second-level cache. Each pass repeats the squarings.
const PASS_BYTES: usize = 256 << 10;
const FEWEST_ROWS_IN_A_PASS: usize = 8;
/// From so many powers, copies of the modulus earn their set-up and their own squarings.
const FEWEST_FOR_COPIES: usize = 16;

/// `base ^ exponent`, for an exponent below `2^bits`.
#[derive(Clone, Copy)]
pub struct Power<'a> {
    pub base: &'a [u64],
    pub exponent: &'a [u64],
    pub bits: usize,
}

fn longest(powers: &[Power]) -> usize {
    powers.iter().fold(0, |bits, power| power.bits.max(bits))
}

/// `out` is the product of the powers. The time depends on their `bits` and on lengths alone.
pub fn multi_pow(modulus: &Moduli, choice: Choice, out: &mut [u64], powers: &[Power]) -> Result<(), Error> {
    let copies = (powers.len() >= FEWEST_FOR_COPIES && modulus.tuning().copies_pay)
        .then(|| Moduli::leading(&[modulus.divisors()[0].modulus(); MAX_MODULI], choice, Burst::Long))
        .transpose()?;
    let moduli = copies.as_ref().unwrap_or(modulus);
    let copies = moduli.divisors().len();
    let table_bytes = moduli.slot_bytes() << window_width(longest(powers));

    let mut slots = moduli.slots(3)?;
    let ([shares, product, x], _) = slots.split();
    let mut session = moduli.session()?;
    session.one(shares);
    for powers in powers.chunks(copies * (PASS_BYTES / table_bytes).max(FEWEST_ROWS_IN_A_PASS)) {
        pass(moduli, &mut session, x, powers)?;
        session.multiply(shares, x);
    }
    product.copy_from(shares);
    for copy in 1..copies {
        session.transfer(x, 0, shares, copy);
        session.multiply(product, x);
    }
    session.leave(product);
    session.store(&mut [out], product);
    Ok(())
}

/// Deals the powers into *rows* of one for each copy of the modulus, and sets `x` to the rows' product.
fn pass(moduli: &Moduli, session: &mut Session, x: &mut Slot, powers: &[Power]) -> Result<(), Error> {
    let (copies, width) = (moduli.divisors().len(), window_width(longest(powers)));
    let rows = powers.chunks(copies);
    let (mut tables, mut factors) = (moduli.slots(rows.len() << width)?, moduli.slots(rows.len())?);
    for (row, mut table) in rows.clone().zip(tables.chunks_mut(1 << width)) {
        let bases: [_; MAX_MODULI] = std::array::from_fn(|k| row.get(k).map_or(&[][..], |power| power.base));
        session.load(x, &bases[..copies]);
        session.enter(x);
        fill_with_powers(session, &mut table, x);
    }

    // Where it costs less there, a share of each scan follows each squaring.
    let hidden = moduli.tuning().hides_scan && rows.len() <= 2;
    let share = (1usize << width).div_ceil(if hidden { width } else { 1 });
    session.one(x);
    for at in (0..longest(powers)).step_by(width).rev() {
        let begun = || rows.clone().enumerate().filter(|(_, row)| at < longest(row));
        for first in (0..).step_by(share).take(width) {
            session.square(x);
            for (i, row) in begun().take_while(|_| first < 1 << width) {
                let window = |power: &Power| words::bits_at(power.exponent, at) & ((1 << width) - 1);
                let index = std::array::from_fn(|k| row.get(k).map_or(0, window).wrapping_sub(first as u64));
                let entries = (i << width) + first..(i << width) + (first + share).min(1 << width);
                session.select(&mut factors[i], tables.range(entries), &index);
            }
        }
        for (i, _) in begun() {
            session.multiply(x, &factors[i]);
            factors[i].clear();
        }
    }
    Ok(())
}
