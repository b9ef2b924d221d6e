//! Powers with secret exponents: fixed windows, each of which reads the whole table.

use super::short;
use crate::error::Error;
use crate::kernel::{Guard, MAX_MODULI, Moduli, Session, Slot, SlotsMut, words};

/// `out[k] = bases[k] ^ (exponents[k] mod 2^bits)` modulo each of the moduli.
///
/// The time depends on `bits` and on lengths alone. A base may have any length.
pub fn pow(
    guard: &Guard,
    moduli: &Moduli,
    out: &mut [&mut [u64]],
    bases: &[&[u64]],
    exponents: &[&[u64]],
    bits: usize,
) -> Result<(), Error> {
    assert_eq!(exponents.len(), bases.len());
    if let ([modulus], [out]) = (moduli.divisors(), &mut *out)
        && short::serves(modulus.modulus())
        // Only an odd modulus has a radix.
        && moduli.radix_bits() > 0
    {
        return short::pow(guard, modulus, out, bases[0], exponents[0], bits);
    }
    let width = window_width(moduli, bits);
    let mut slots = moduli.slots(2 + (1 << width))?;
    let ([x, factor], mut table) = slots.split();
    let mut session = moduli.session(guard)?;

    session.load_and_enter(x, bases);
    fill_with_powers(&mut session, &mut table, x);

    let window = |at: usize| -> [u64; MAX_MODULI] {
        let mask = (1 << width.min(bits - at)) - 1;
        std::array::from_fn(|k| exponents.get(k).map_or(0, |exponent| words::bits_at(exponent, at) & mask))
    };
    let top = bits.saturating_sub(1) / width * width;
    x.clear();
    session.select(x, table.all(), &window(top));

    // Where it costs less there, a share of the scan follows each squaring.
    let share = (1usize << width).div_ceil(if moduli.tuning().hides_scan { width } else { 1 });
    for at in (0..top).step_by(width).rev() {
        let index = window(at);
        let mut shares = table.chunks(share);
        factor.clear();
        for first in (0..).step_by(share).take(width) {
            session.square(x);
            if let Some(entries) = shares.next() {
                session.select(factor, entries, &index.map(|i| i.wrapping_sub(first)));
            }
        }
        session.multiply(x, factor);
        session.count(width)?;
    }
    session.leave_and_store(out, x);
    Ok(())
}

/// A wider window saves multiplications, but doubles the table to build and to scan.
pub(super) fn window_width(moduli: &Moduli, bits: usize) -> usize {
    match bits {
        0..=24 => 2,
        25..=96 => 3,
        97..=400 => 4,
        2048.. if moduli.tuning().wide_windows && moduli.divisors().len() == 1 => 6,
        _ => 5,
    }
}

/// Sets slot `i` of `table` to `base^i`.
pub(super) fn fill_with_powers(session: &mut Session, table: &mut SlotsMut, base: &Slot) {
    session.one(&mut table[0]);
    table[1].copy_from(base);
    for i in 2..table.count() {
        let (known, entry) = table.before(i);
        entry.copy_from(&known[if i % 2 == 0 { i / 2 } else { i - 1 }]);
        if i % 2 == 0 { session.square(entry) } else { session.multiply(entry, base) }
    }
}
