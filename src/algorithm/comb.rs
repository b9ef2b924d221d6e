//! Powers of a fixed base, from a table: the comb method of Lim and Lee.
//!
//! The exponent's bits are dealt into *teeth*, each a run of `spacing` bits. A *block* of the table
//! holds every product of the powers at which a few neighbouring teeth start. So one entry serves a
//! bit of each of those teeth, and a power needs only `spacing - 1` squarings.
//!
//! The blocks' products are independent. Where the kernel can hold the modulus several times over,
//! each copy works through its own share of them, and they are multiplied together at the end.
//!
//! A table lives long, and a DSA signature that a damaged entry spoils gives away bits of its nonce.
//! So all that a power has read is checked before it is released. For a secret exponent that is the
//! whole table, or the verdict would tell which entries it chose.

use super::pow;
use crate::error::Error;
use crate::kernel::{
    Burst, Choice, Guard, MAX_MODULI, Moduli, Session, Slot, Slots, SlotsRef, Tuning, Words, words,
};
use crate::kernel::{checksum, combine, declassify};

/// Whether a table's exponents are secret, so that a look-up must read a whole block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exponents {
    Secret,
    Public,
}

#[derive(Clone, Copy)]
struct Shape {
    /// In each block.
    teeth: usize,
    /// For each copy of the modulus.
    blocks: usize,
    spacing: usize,
}

impl Shape {
    /// The fastest for `bits` bits of exponent in at most `slots` slots.
    fn best(bits: usize, slots: usize, exponents: Exponents, tuning: Tuning) -> Option<Self> {
        // Wider blocks than these outgrow the caches. Costs are in thousandths of a multiplication.
        let (most_teeth, scan_per_entry) = match exponents {
            Exponents::Public => (8, 0),
            Exponents::Secret => (6, tuning.scan_cost),
        };
        let shapes = (1..=most_teeth).filter(|teeth| slots >> teeth > 0).flat_map(|teeth| {
            // Below a spacing of four, a table doubles to save a squaring or two.
            let least = bits.div_ceil(teeth * (slots >> teeth)).max(bits.div_ceil(teeth).min(4));
            (least..2 * least).map(move |spacing| Self {
                teeth,
                blocks: bits.div_ceil(teeth * spacing),
                spacing,
            })
        });
        shapes.min_by_key(|s| s.blocks * s.spacing * (1000 + (scan_per_entry << s.teeth)) + s.spacing * 800)
    }
}

#[derive(Clone)]
pub struct Comb {
    /// Copies of the modulus.
    pub(crate) moduli: Moduli,
    base: Words,
    shape: Shape,
    table: Slots,
    /// The checksums of the moduli with the base, of the whole table, and then of each entry.
    sums: Words,
}

struct Block<'a> {
    entries: SlotsRef<'a>,
    sums: &'a [u64],
}

impl Comb {
    /// A table of at most `budget` bytes, for exponents of up to `bits` bits.
    pub fn new(
        guard: &Guard,
        modulus: &[u64],
        choice: Choice,
        base: &[u64],
        bits: usize,
        budget: usize,
        exponents: Exponents,
    ) -> Result<Self, Error> {
        if bits > crate::kernel::MAX_BITS {
            return Err(Error::ExponentTooLong);
        }
        // Each copy must have enough to do to earn its last product.
        let (multiplier, _) =
            choice.leading_group([words::modulus_bits(modulus); 2].into_iter(), Burst::Long);
        let copies = [4, 2]
            .into_iter()
            .find(|copies| multiplier.tuning.copies_pay && bits >= 96 * copies)
            .unwrap_or(1);
        let moduli = Moduli::leading(guard, &[modulus; MAX_MODULI][..copies], choice, Burst::Long)?;
        let share = bits.div_ceil(moduli.divisors().len()).max(1);
        let shape = Shape::best(share, budget / moduli.slot_bytes(), exponents, moduli.tuning())
            .ok_or(Error::BudgetTooSmall)?;
        let table = Self::table(guard, &moduli, base, shape)?;
        let base = Words::resized(base, base.len())?;
        let mut sums = Words::zeroed(2 + table.count())?;
        (sums[0], sums[1]) = (combine([moduli.checksum(), checksum(&base)]), table.checksum());
        sums[2..].iter_mut().zip(table.iter()).for_each(|(sum, entry)| *sum = entry.checksum());
        Ok(Self { moduli, base, shape, table, sums })
    }

    fn table(guard: &Guard, moduli: &Moduli, base: &[u64], shape: Shape) -> Result<Slots, Error> {
        let copies = moduli.divisors().len();
        let (mut table, mut power) = (moduli.slots(shape.blocks << shape.teeth)?, moduli.slots(1)?);
        let mut session = moduli.session(guard)?;
        session.load(&mut power[0], &[base; MAX_MODULI][..copies]);
        session.enter(&mut power[0]);

        // One chain of squarings passes the start of every tooth: entry `2^t` of its block.
        for copy in 0..copies {
            for mut block in table.chunks_mut(1 << shape.teeth) {
                for tooth in 0..shape.teeth {
                    session.select(&mut block[1 << tooth], power.all(), &only(copy));
                    (0..shape.spacing).for_each(|_| session.square(&mut power[0]));
                    session.count(shape.spacing)?;
                }
            }
        }
        for mut block in table.chunks_mut(1 << shape.teeth) {
            session.one(&mut block[0]);
            for entry in (1..1usize << shape.teeth).filter(|entry| !entry.is_power_of_two()) {
                let (known, product) = block.before(entry);
                let top = 1 << entry.ilog2();
                product.copy_from(&known[top]);
                session.multiply(product, &known[entry - top]);
                session.count(1)?;
            }
        }
        Ok(table)
    }

    pub fn modulus(&self) -> &[u64] {
        self.moduli.modulus()
    }

    pub fn base(&self) -> &[u64] {
        &self.base
    }

    pub fn table_bytes(&self) -> usize {
        self.table.bytes()
    }

    /// The most that this holds on the heap, where a large table takes whole pages.
    pub fn heap_bytes(&self) -> usize {
        self.moduli.heap_bytes() + self.table_bytes() + 8 * (self.base.len() + self.sums.len()) + 4096
    }

    /// Zero unless a bit has flipped in the moduli or the base.
    fn damage_to_constants(&self) -> u64 {
        self.sums[0] ^ combine([self.moduli.checksum(), checksum(&self.base)])
    }

    /// [`Error::Fault`] if a bit has flipped in any number that this keeps.
    pub fn check(&self) -> Result<(), Error> {
        verdict(self.damage_to_constants() | self.sums[1] ^ self.table.checksum())
    }

    /// The longest exponent that the table covers.
    fn bits(&self) -> usize {
        self.moduli.divisors().len() * self.shape.blocks * self.shape.teeth * self.shape.spacing
    }

    /// Each block, with the entry that each copy needs of it for bit `step` of the teeth.
    fn look_ups<'a>(
        &'a self,
        exponent: &'a [u64],
        step: usize,
    ) -> impl Iterator<Item = (Block<'a>, [u64; MAX_MODULI])> {
        let Shape { teeth, blocks, spacing } = self.shape;
        let index = move |block: usize| {
            let at = |tooth: usize| (block * teeth + tooth) * spacing + step;
            (0..teeth)
                .fold(0, |index, t| index | (words::word(exponent, at(t) / 64) >> (at(t) % 64) & 1) << t)
        };
        let copies = self.moduli.divisors().len();
        let all = self.table.chunks(1 << teeth).zip(self.sums[2..].chunks(1 << teeth));
        all.enumerate().map(move |(block, (entries, sums))| {
            (
                Block { entries, sums },
                std::array::from_fn(|copy| if copy < copies { index(copy * blocks + block) } else { 0 }),
            )
        })
    }

    /// `out = base^exponent`, for an exponent below `2^bits`. The time depends on `bits` alone.
    /// Past the table's length, this is an ordinary power.
    pub fn pow(&self, guard: &Guard, out: &mut [u64], exponent: &[u64], bits: usize) -> Result<(), Error> {
        if bits > self.bits() {
            verdict(self.damage_to_constants())?;
            let moduli = Moduli::new(guard, self.modulus(), self.moduli.choice)?;
            return pow(guard, &moduli, &mut [out], &[&self.base], &[exponent], bits);
        }
        Self::evaluate(guard, out, [(self, exponent)], |session, factor, block, index| {
            session.select(factor, block.entries, index)
        })?;
        self.check().inspect_err(|_| out.fill(0))
    }

    /// `out` is the product of the powers, whose tables must all be modulo the same number.
    pub fn product_vartime<const N: usize>(
        guard: &Guard,
        out: &mut [u64],
        powers: [(&Self, &[u64]); N],
    ) -> Result<(), Error> {
        let first = powers[0].0;
        powers.iter().try_for_each(|(comb, _)| verdict(comb.damage_to_constants()))?;
        if powers.iter().any(|(comb, _)| comb.modulus() != first.modulus()) {
            return Err(Error::DifferentModuli);
        }
        let fits = |&(comb, exponent): &(&Self, &[u64])| {
            comb.moduli.has_form_of(&first.moduli) && words::bit_length_vartime(exponent) <= comb.bits()
        };
        if !powers.iter().all(fits) {
            let powers = powers.map(|(comb, exponent)| (comb.base(), exponent));
            return super::product_of_powers_vartime(
                guard,
                &Moduli::new(guard, first.modulus(), first.moduli.choice)?,
                out,
                powers,
            );
        }
        let mut damage = 0;
        Self::evaluate(guard, out, powers, |session, factor, block, index| {
            for (copy, &i) in index.iter().enumerate().take(first.moduli.divisors().len()) {
                let entry = block.entries.range(i as usize..i as usize + 1);
                session.select(factor, entry, &only(copy));
                damage |= block.sums[i as usize] ^ entry.checksum();
            }
        })?;
        verdict(damage).inspect_err(|_| out.fill(0))
    }

    fn evaluate<const N: usize>(
        guard: &Guard,
        out: &mut [u64],
        powers: [(&Self, &[u64]); N],
        mut look_up: impl FnMut(&Session, &mut Slot, Block, &[u64; MAX_MODULI]),
    ) -> Result<(), Error> {
        let moduli = &powers[0].0.moduli;
        let copies = moduli.divisors().len();
        let mut slots = moduli.slots(1 + powers.iter().map(|(comb, _)| comb.shape.blocks).sum::<usize>())?;
        let ([x], mut factors) = slots.split();
        let mut session = moduli.session(guard)?;

        let mut started = false;
        for step in (0..powers.iter().fold(0, |most, (comb, _)| comb.shape.spacing.max(most))).rev() {
            // The look-ups come first, so that no multiplication waits for one.
            let mut count = 0;
            for (comb, exponent) in powers.iter().filter(|(comb, _)| step < comb.shape.spacing) {
                for (block, index) in comb.look_ups(exponent, step) {
                    factors[count].clear();
                    look_up(&session, &mut factors[count], block, &index);
                    count += 1;
                }
            }
            let is_first = !std::mem::replace(&mut started, true);
            if is_first {
                x.copy_from(&factors[0])
            } else {
                session.square(x)
            }
            (usize::from(is_first)..count).for_each(|i| session.multiply(x, &factors[i]));
            session.count(count)?;
        }
        let factor = &mut factors[0];
        // Halve the number of partial products until the first copy holds them all.
        for half in [2, 1].into_iter().filter(|&half| half < copies) {
            (0..half).for_each(|copy| session.transfer(factor, copy, x, copy + half));
            session.multiply(x, factor);
        }
        session.leave_and_store(&mut [out], x);
        Ok(())
    }
}

fn verdict(damage: u64) -> Result<(), Error> {
    if declassify(words::is_zero(damage)) == 1 { Ok(()) } else { Err(Error::Fault) }
}

/// The index at which a scan of one slot takes this copy's share, and no other.
#[inline]
fn only(copy: usize) -> [u64; MAX_MODULI] {
    std::array::from_fn(|k| u64::from(k != copy))
}
