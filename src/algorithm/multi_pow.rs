//! Products of powers with secret exponents, by Straus's method: each base has its own table of
//! fixed windows, and all share the squarings.

use super::fixed_window::{fill_with_powers, window_width};
use crate::error::Error;
use crate::kernel::{Burst, Guard, MAX_MODULI, Moduli, Session, Slot, words};

/// The tables of one pass stay in the second-level cache. Each pass repeats the squarings.
const PASS_BYTES: usize = 256 << 10;
const FEWEST_ROWS_IN_A_PASS: usize = 8;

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

/// Two tables of six-bit windows would crowd the first cache.
fn width(moduli: &Moduli, powers: &[Power]) -> usize {
    window_width(moduli, longest(powers)).min(5)
}

/// How many copies of the modulus earn their set-up and their own squarings. A short modulus leaves the
/// multiplier waiting, so that a second copy is nearly free.
fn copies_for(modulus: &Moduli, powers: &[Power]) -> usize {
    let all_bits = powers.iter().fold(0, |all, power| power.bits.saturating_add(all));
    match powers.len() {
        _ if !modulus.tuning().copies_pay || all_bits < 256 => 1,
        16.. => MAX_MODULI,
        2.. if modulus.bits() <= 1280 => 2,
        _ => 1,
    }
}

/// `out` is the product of the powers. The time depends on their `bits` and on lengths alone.
pub fn multi_pow(guard: &Guard, modulus: &Moduli, out: &mut [u64], powers: &[Power]) -> Result<(), Error> {
    let wanted = copies_for(modulus, powers);
    let list = &[modulus.modulus(); MAX_MODULI][..wanted];
    let copies =
        (wanted > 1).then(|| Moduli::leading(guard, list, modulus.choice, Burst::Long)).transpose()?;
    let moduli = copies.as_ref().unwrap_or(modulus);
    let copies = moduli.divisors().len();
    let table_bytes = moduli.slot_bytes() << width(moduli, powers);

    let mut slots = moduli.slots(3)?;
    let ([shares, product, x], _) = slots.split();
    let mut session = moduli.session(guard)?;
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
    session.leave_and_store(&mut [out], product);
    Ok(())
}

/// Deals the powers into *rows* of one for each copy of the modulus, and sets `x` to the rows' product.
fn pass(moduli: &Moduli, session: &mut Session, x: &mut Slot, powers: &[Power]) -> Result<(), Error> {
    let (copies, width) = (moduli.divisors().len(), width(moduli, powers));
    let rows = powers.chunks(copies);
    let (mut tables, mut factors) = (moduli.slots(rows.len() << width)?, moduli.slots(rows.len())?);
    for (row, mut table) in rows.clone().zip(tables.chunks_mut(1 << width)) {
        let bases: [_; MAX_MODULI] = std::array::from_fn(|k| row.get(k).map_or(&[][..], |power| power.base));
        session.load_and_enter(x, &bases[..copies]);
        fill_with_powers(session, &mut table, x);
        session.count(1 << width)?;
    }

    session.one(x);
    let bits = longest(powers);
    for at in (0..bits).step_by(width).rev() {
        // The scans come first, so that no multiplication waits for one.
        let mut count = 0;
        for (row, table) in rows.clone().zip(tables.chunks(1 << width)).filter(|(row, _)| at < longest(row)) {
            let window = |power: &Power| words::bits_at(power.exponent, at) & ((1 << width) - 1);
            factors[count].clear();
            session.select(
                &mut factors[count],
                table,
                &std::array::from_fn(|k| row.get(k).map_or(0, window)),
            );
            count += 1;
        }
        if at + width < bits {
            (0..width).for_each(|_| session.square(x));
        }
        (0..count).for_each(|i| session.multiply(x, &factors[i]));
        session.count(width + count)?;
    }
    Ok(())
}
