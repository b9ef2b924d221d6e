//! Powers with public exponents, modulo one modulus. The time depends on the exponents; the bases
//! and the modulus stay secret.

use crate::error::Error;
use crate::kernel::{Guard, Moduli, Pace, Session, Slot, SlotsMut, words};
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
    interleave(guard, modulus, out, &mut powers.map(Windows::new))
}

pub(super) fn interleave(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    powers: &mut [Windows],
) -> Result<(), Error> {
    let mut slots = modulus.slots(2 + powers.iter().map(Windows::entries).sum::<usize>())?;
    let ([x, plain], mut tables) = slots.split();
    let mut session = modulus.session(guard)?;

    let mut start = 0;
    for power in &*powers {
        session.load(plain, &[power.base]);
        tables[start].copy_from(plain);
        fill_with_odd_powers(&mut session, &mut tables, start..start + power.entries(), x);
        start += power.entries();
        session.count(power.entries())?;
    }

    // `x` is empty until the first window, which spares a multiplication by one.
    let (mut started, mut in_montgomery_form) = (false, true);
    let top = powers.iter().filter_map(|power| power.next).map(|window| window.at + 1).max();
    for at in (0..top.unwrap_or(0)).rev() {
        if started {
            session.square(x);
        }
        session.count(powers.len())?;
        let mut end = 0;
        for power in &mut *powers {
            end += power.entries();
            let Some(digit) = power.take_at(at) else { continue };
            let factor = &tables[end - power.entries() + digit / 2];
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

/// An odd `digit`, worth `digit 2^at` of an exponent.
#[derive(Clone, Copy)]
struct Window {
    at: usize,
    digit: usize,
}

/// A power, with its exponent cut into windows from the top.
pub(super) struct Windows<'a> {
    base: &'a [u64],
    exponent: &'a [u64],
    width: usize,
    cost: usize,
    next: Option<Window>,
}

impl<'a> Windows<'a> {
    pub fn new((base, exponent): (&'a [u64], &'a [u64])) -> Self {
        let bits = words::bit_length_vartime(exponent);
        // The table costs `2^(width - 1)` multiplications, and saves some of one for each set bit.
        let ones: usize = exponent.iter().map(|word| word.count_ones() as usize).sum();
        let cost = |&width: &usize| if width == 1 { ones } else { (1 << (width - 1)) + bits / (width + 1) };
        let width = (1..=6).min_by_key(cost).unwrap_or(1);
        let mut windows = Self { base, exponent, width, cost: cost(&width), next: None };
        windows.next = windows.first_below(bits);
        windows
    }

    /// About how many multiplications it takes, beside the squarings.
    pub fn cost(&self) -> usize {
        self.cost
    }

    fn entries(&self) -> usize {
        1 << (self.width - 1)
    }

    fn first_below(&self, end: usize) -> Option<Window> {
        let end = 1 + (0..end).rfind(|&bit| self.exponent[bit / 64] >> (bit % 64) & 1 == 1)?;
        let start = end.saturating_sub(self.width);
        let digit = words::bits_at(self.exponent, start) as usize & ((1 << (end - start)) - 1);
        Some(Window { at: start + digit.trailing_zeros() as usize, digit: digit >> digit.trailing_zeros() })
    }

    /// The digit of the window that ends at bit `at`, if one does.
    fn take_at(&mut self, at: usize) -> Option<usize> {
        let window = self.next.filter(|window| window.at == at)?;
        self.next = self.first_below(at);
        Some(window.digit)
    }
}
