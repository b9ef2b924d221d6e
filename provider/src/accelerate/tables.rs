//! Fixed-base tables, shared by all keys with one modulus and base. They hold nothing secret.
//!
//! A table is paid for in advance. Each operation earns a part of the time that it has saved over
//! stock, and building spends that. So no order of keys makes the process slower than stock.

use super::moduli;
use super::state::settings;
use crate::base::counts::{self, Declined};
use crate::base::recent::Recent;
use crate::base::slot::Pinned;
use crate::base::uses::Uses;
use crate::openssl::number::{Number, NumberCopy, Output};
use powm::internal::{Comb, Exponents, checksum, guard, try_box};
use powm_counts::{Fallback, Operation};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static TABLES: Recent<Table, 128> = Recent::new();
static USES: Uses = Uses::new();
/// What the tables take, or may take once they are built.
static BYTES: AtomicUsize = AtomicUsize::new(0);
/// Time that has been saved and not yet spent, in the unit of [`Request::cost`].
static CREDIT: AtomicUsize = AtomicUsize::new(0);
/// Advances with each build, which is all the precision that eviction needs.
static CLOCK: AtomicUsize = AtomicUsize::new(0);

/// A table that pushes others out costs this many times more, since they may have to be built again.
const EVICTION_PREMIUM: usize = 16;
/// In powers. It keeps a long good run from funding a long bad one.
const MOST_CREDIT: usize = 256;

pub struct Table {
    pub comb: Comb,
    modulus: NumberCopy,
    base: NumberCopy,
    form: (usize, Exponents),
    last_used: AtomicUsize,
    _room: Room,
}

impl Table {
    fn is_intact(&self) -> Result<bool, Declined> {
        let [modulus, base] = [&self.modulus, &self.base].map(|copy| copy.get().read());
        Ok(*modulus? == *self.comb.modulus() && *base? == *self.comb.base())
    }
}

/// A share of [`BYTES`].
struct Room(usize);

impl Room {
    fn take(bytes: usize) -> Option<Self> {
        let fits = |held: usize| Some(held + bytes).filter(|&total| total <= settings().table_cache);
        BYTES.fetch_update(Relaxed, Relaxed, fits).ok().map(|_| Self(bytes))
    }

    /// Evicts what was used longest ago as needed.
    fn make(bytes: usize) -> Option<Self> {
        loop {
            match Self::take(bytes) {
                Some(room) => return Some(room),
                None => TABLES.all().min_by_key(|table| table.last_used.load(Relaxed))?.retire(),
            }
        }
    }

    fn shrunk_to(mut self, bytes: usize) -> Self {
        let spare = self.0.saturating_sub(bytes);
        BYTES.fetch_sub(spare, Relaxed);
        self.0 -= spare;
        self
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.0, Relaxed);
    }
}

/// A power of `base` with an exponent of `bits` bits.
pub struct Request<'a> {
    pub modulus: Number<'a>,
    pub base: Number<'a>,
    pub bits: usize,
    pub exponents: Exponents,
}

impl Request<'_> {
    fn words(&self) -> usize {
        self.modulus.bits().div_ceil(64)
    }

    /// In proportion to the time of the power without a table.
    fn cost(&self) -> usize {
        self.words().pow(2) * self.bits
    }

    fn earn(&self, amount: usize) {
        if CREDIT.load(Relaxed) < MOST_CREDIT * self.cost() {
            CREDIT.fetch_add(amount, Relaxed);
        }
    }

    /// The table, once use has shown that it will pay. A damaged one is dropped, and is a fault.
    pub fn table(&self) -> Result<Option<Pinned<'static, Table>>, Declined> {
        let form = (self.bits, self.exponents);
        let samples = [self.modulus, self.base].map(Number::sample_vartime);
        let tag = checksum(&[samples[0], samples[1], self.bits as u64, self.exponents as u64]);
        let tag = tag.rotate_left(32) as usize | 1;
        let Some(table) = TABLES.find(tag) else { return Ok(self.consider_building(tag)) };
        if table.form != form
            || !table.modulus.equals_vartime(self.modulus)
            || !table.base.equals_vartime(self.base)
        {
            if table.is_intact()? {
                return Ok(None);
            }
            table.retire();
            return Err(Fallback::Fault.into());
        }
        if table.last_used.load(Relaxed) != CLOCK.load(Relaxed) {
            table.last_used.store(CLOCK.load(Relaxed), Relaxed);
        }
        self.earn(self.cost());
        Ok(Some(table))
    }

    fn consider_building(&self, tag: usize) -> Option<Pinned<'static, Table>> {
        // Waiting for a few uses spares a short command, and a peer who floods us with groups.
        // A verification is two requests that share their squarings, so each saves less.
        let (uses, budget, powers_to_build, share_saved) = match self.exponents {
            Exponents::Secret => (8, 256 << 10, 4, 4),
            Exponents::Public => (16, 768 << 10, 10, 6),
        };
        // Below 1024 bits there may be no vector kernel, and then next to nothing is saved.
        self.earn(self.cost() / if self.words() >= 16 { share_saved } else { 64 });

        // The kernel's constants, the copies of both numbers and the checksums take under this.
        let budget = budget.min(settings().table_cache / 4);
        let rest = |table_bytes| 40 * 8 * self.words() + table_bytes / self.words();
        if self.base.bits() > 64 * self.words() || budget < 2 * rest(0) || !USES.reach(tag, uses) {
            return None;
        }
        let most = budget + rest(budget);
        let evicts = BYTES.load(Relaxed) + most > settings().table_cache;
        let price = self.cost() * powers_to_build * if evicts { EVICTION_PREMIUM } else { 1 };
        CREDIT.fetch_update(Relaxed, Relaxed, |credit| credit.checked_sub(price)).ok()?;
        USES.reset(tag);

        // From here, other threads find the tag and do not build the table again.
        let (claim, room) = (TABLES.claim(tag)?, Room::make(most)?);
        let (modulus, base) = (self.modulus.read().ok()?, self.base.read().ok()?);
        let comb = guard(|guard| {
            Comb::new(guard, &modulus, settings().choice, &base, self.bits, budget, self.exponents)
        })
        .ok()?;
        counts::add(Operation::TableBuild, Ok(()));
        let table = Table {
            _room: room.shrunk_to(comb.table_bytes() + rest(comb.table_bytes())),
            comb,
            modulus: NumberCopy::new(self.modulus).ok()?,
            base: NumberCopy::new(self.base).ok()?,
            form: (self.bits, self.exponents),
            last_used: AtomicUsize::new(CLOCK.fetch_add(1, Relaxed) + 1),
        };
        Some(claim.fill(try_box(table).ok()?))
    }
}

/// After a fault, drops the tables that took part.
pub fn drop_damaged(
    outcome: &Result<(), Declined>,
    tables: impl IntoIterator<Item = Pinned<'static, Table>>,
) {
    if let Err(Declined(Fallback::Fault)) = outcome {
        tables.into_iter().for_each(Pinned::retire);
    }
}

/// `out = g^exponent mod p` for a group's generator, in a time that depends on `room` and not on
/// the exponent.
pub fn pow(out: Output, g: Number, exponent: Number, room: usize, p: Number) -> Result<(), Declined> {
    moduli::accept(p)?;
    let exponent = exponent.read_padded(room)?;
    let request = Request { modulus: p, base: g, bits: room, exponents: Exponents::Secret };
    let Some(table) = request.table()? else {
        let base = g.read()?;
        return moduli::of_group(p)?.write(out, |p, out| moduli::pow(p, out, &base, &exponent, room));
    };
    let outcome = out.write(p.bits(), |out| guard(|guard| table.comb.pow(guard, out, &exponent, room)));
    drop_damaged(&outcome, [table]);
    outcome
}

pub fn forget_all() {
    TABLES.clear();
}
