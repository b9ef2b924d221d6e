//! One row of a proof: `proof = proof^(2^width)`, times each entry to the power of its digit.
//!
//! From the highest digit down, a product gains that digit's entries and then joins the proof. So each
//! entry joins the proof as many times as its digit says.

use super::quotient::Quotient;
use crate::error::Error;
use crate::kernel::{Guard, Moduli, Session, Slot, Slots, try_collect};

/// The step in which the product joins the proof. Any other is the index of an entry.
const JOIN: u16 = u16::MAX;
/// The table is read in no order and outgrows the cache, so an entry is fetched this many steps early.
const AHEAD: usize = 3;

pub struct Row {
    /// The table in the kernel's form.
    table: Slots,
    quotient: Quotient,
    width: u64,
    /// The proof and the product.
    sums: Slots,
    /// For sorting: each entry's digit, and where each digit's steps go.
    digits: Vec<u16>,
    places: Vec<u16>,
    steps: Vec<u16>,
    left: std::ops::Range<usize>,
}

impl Row {
    pub fn new<'a>(
        guard: &Guard,
        modulus: &Moduli,
        entries: impl ExactSizeIterator<Item = &'a [u64]>,
        quotient: Quotient,
        width: u64,
    ) -> Result<Self, Error> {
        let (mut table, mut session) = (modulus.slots(entries.len())?, modulus.session(guard)?);
        entries.enumerate().for_each(|(i, entry)| session.load_and_enter(&mut table[i], &[entry]));
        let zeros = |len| try_collect::<_, Error>((0..len).map(|_| Ok(0)));
        let (digits, places) = (zeros(table.count())?, zeros(1 << width)?);
        let steps = zeros(digits.len() + places.len())?;
        Ok(Self { table, quotient, width, sums: modulus.slots(2)?, digits, places, steps, left: 0..0 })
    }

    pub fn is_finished(&self) -> bool {
        self.left.is_empty()
    }

    pub fn proof(&mut self) -> &mut Slot {
        &mut self.sums[0]
    }

    /// Starts the next row, from the proof so far.
    pub fn begin(&mut self, session: &mut Session, proof: &[u64]) {
        session.load_and_enter(&mut self.sums[0], &[proof]);
        (0..self.width).for_each(|_| session.square(&mut self.sums[0]));
        session.one(&mut self.sums[1]);

        // A counting sort. A digit's steps are its entries and a join, and those of zero are left out.
        self.places.fill(1);
        for (kept, digit) in self.digits.iter_mut().zip(self.quotient.next_row().chain(std::iter::repeat(0)))
        {
            *kept = digit as u16;
            self.places[digit] += 1;
        }
        self.places.iter_mut().rfold(0, |start, place| start + std::mem::replace(place, start));
        self.left = 0..self.places[0].into();
        self.steps.fill(JOIN);
        for (entry, &digit) in (0..).zip(&self.digits) {
            let place = &mut self.places[usize::from(digit)];
            self.steps[usize::from(*place)] = entry;
            *place += 1;
        }
    }

    /// Takes at most so many steps.
    pub fn advance(&mut self, session: &mut Session, most: usize) {
        let ([proof, product], _) = self.sums.split();
        for at in self.left.by_ref().take(most) {
            if let Some(&entry) = self.steps.get(at + AHEAD).filter(|&&step| step != JOIN) {
                self.table[entry.into()].prefetch();
            }
            match self.steps[at] {
                JOIN => session.multiply(proof, product),
                entry => session.multiply(product, &self.table[entry.into()]),
            }
        }
    }
}
