//! Powers with public exponents, modulo one modulus. The time depends on the exponents; the bases
//! and the modulus stay secret.

use super::windows::Windows;
use crate::error::Error;
use crate::kernel::{Guard, Moduli, Pace, Session, Slot, SlotsMut};
use std::ops::Range;

/// `out = base ^ exponent`
pub fn pow_vartime(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
) -> Result<(), Error> {
    let pace = Pace::start(modulus.adapts());
    product_of_powers_vartime(guard, modulus.at(guard, &pace), out, [(base, exponent)])
}

/// `out` is the product of each `base ^ exponent`. The powers share their squarings.
pub fn product_of_powers_vartime<const N: usize>(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    powers: [(&[u64], &[u64]); N],
) -> Result<(), Error> {
    interleave(
        guard,
        modulus,
        out,
        &mut powers.map(|(base, exponent)| (base, Windows::new_vartime(exponent))),
    )
}

pub(super) fn interleave(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    powers: &mut [(&[u64], Windows)],
) -> Result<(), Error> {
    let mut slots = modulus.slots(2 + powers.iter().map(|(_, windows)| windows.entries()).sum::<usize>())?;
    let ([x, plain], mut tables) = slots.split();
    let mut session = modulus.session(guard)?;

    let mut start = 0;
    for (base, windows) in &*powers {
        session.load(plain, &[base]);
        tables[start].copy_from(plain);
        fill_with_odd_powers(&mut session, &mut tables, start..start + windows.entries(), x);
        start += windows.entries();
        session.count(windows.entries())?;
    }

    // `x` is empty until the first window, which spares a multiplication by one.
    let (mut started, mut in_montgomery_form) = (false, true);
    let top = powers.iter().filter_map(|(_, windows)| windows.next_at()).map(|at| at + 1).max();
    for at in (0..top.unwrap_or(0)).rev() {
        if started {
            session.square(x);
        }
        session.count(powers.len())?;
        let mut end = 0;
        for (_, windows) in &mut *powers {
            end += windows.entries();
            let Some(digit) = windows.take_at(at) else { continue };
            let factor = &tables[end - windows.entries() + digit / 2];
            if !started {
                x.copy_from(factor);
                started = true;
            } else if (at, digit) == (0, 1) && end == tables.count() {
                // The last base as it was loaded has no factor `R`, so this also leaves the form.
                session.multiply(x, plain);
                in_montgomery_form = false;
            } else {
                session.multiply(x, factor);
            }
        }
    }
    if !started {
        session.one(x);
    }
    if in_montgomery_form {
        session.leave(x);
    }
    session.store(&mut [out], x);
    Ok(())
}

/// Given a loaded base in the first of `entries`, sets them to its odd powers in Montgomery form.
fn fill_with_odd_powers(
    session: &mut Session,
    table: &mut SlotsMut,
    entries: Range<usize>,
    square: &mut Slot,
) {
    session.enter(&mut table[entries.start]);
    if entries.len() > 1 {
        square.copy_from(&table[entries.start]);
        session.square(square);
    }
    for i in entries.skip(1) {
        let (known, entry) = table.before(i);
        entry.copy_from(&known[i - 1]);
        session.multiply(entry, square);
    }
}
