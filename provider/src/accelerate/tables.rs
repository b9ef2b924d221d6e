//! Fixed-base tables, shared by all keys with one modulus and base. They hold nothing secret.
//!
//! A table is paid for in advance. Each operation earns a part of the time that it has saved over
//! stock, and building spends that. So no order of keys makes the process slower than stock.

use super::moduli;
use super::state::{TABLE_CACHE, settings};
use crate::base::counts::{self, Declined};
use crate::base::recent::{Charged, Held, Recent};
use crate::base::uses::Uses;
use crate::openssl::bignum::{Bignum, BignumCopy, Output};
use powm::internal::{Comb, Exponents, Guard, checksum, try_box};
use powm_counts::{Fallback, Operation};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static TABLES: Recent<BaseTable, 128> = Recent::new();
static USES: Uses<256> = Uses::new();
/// Time that has been saved and not yet spent, in the unit of [`Request::cost`].
static CREDIT: AtomicUsize = AtomicUsize::new(0);
/// Advances with each build, which is all the precision that eviction needs.
static CLOCK: AtomicUsize = AtomicUsize::new(0);

/// A table that pushes others out costs this many times more, since they may have to be built again.
const EVICTION_PREMIUM: usize = 16;
/// In powers. It keeps a long good run from funding a long bad one.
const MOST_CREDIT: usize = 256;

pub struct BaseTable {
    pub comb: Comb,
    modulus: BignumCopy,
    base: BignumCopy,
    form: (usize, Exponents),
    last_used: AtomicUsize,
}

impl BaseTable {
    fn is_intact(&self) -> Result<bool, Declined> {
        let [modulus, base] = [&self.modulus, &self.base].map(|copy| copy.get().read());
        Ok(*modulus? == *self.comb.modulus() && *base? == *self.comb.base())
    }
}

/// Gives up a group's modulus, which is quick to set up again, or else the table used longest ago.
fn evict() -> bool {
    let oldest = || TABLES.all().min_by_key(|table| table.last_used.load(Relaxed));
    moduli::evict_group() || oldest().map(Held::retire).is_some()
}

/// A power of `base` with an exponent of `bits` bits.
pub struct Request<'a> {
    pub modulus: Bignum<'a>,
    pub base: Bignum<'a>,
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
    pub fn table(&self, guard: &Guard) -> Result<Option<Held<'static, BaseTable>>, Declined> {
        let form = (self.bits, self.exponents);
        let samples = [self.modulus, self.base].map(Bignum::sample_vartime);
        let tag = checksum(&[samples[0], samples[1], self.bits as u64, self.exponents as u64]);
        let tag = tag.rotate_left(32) as usize | 1;
        let Some(table) = TABLES.find(tag) else { return Ok(self.consider_building(guard, tag)) };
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

    fn consider_building(&self, guard: &Guard, tag: usize) -> Option<Held<'static, BaseTable>> {
        // Waiting for a few uses spares a short command, and a peer who floods us with groups.
        // A verification is two requests that share their squarings, so each saves less.
        let (uses, budget, powers_to_build, share_saved) = match self.exponents {
            Exponents::Secret => (8, 256 << 10, 4, 4),
            Exponents::Public => (16, 768 << 10, 10, 6),
        };
        // Below 1024 bits there may be no vector kernel, and then next to nothing is saved.
        self.earn(self.cost() / if self.words() >= 16 { share_saved } else { 64 });

        // Room for under eighty numbers makes no table that is worth its upkeep.
        let budget = budget.min(settings().table_cache / 4);
        if self.base.bits() > 64 * self.words()
            || budget < 80 * 8 * self.words()
            || USES.count(tag, uses) < uses
        {
            return None;
        }
        // The modulus and the checksums add about an eighth. Groups make way at no premium.
        let evicts = TABLE_CACHE.shortfall(budget + budget / 8) > moduli::bytes_of_groups();
        let price = self.cost() * powers_to_build * if evicts { EVICTION_PREMIUM } else { 1 };
        CREDIT.fetch_update(Relaxed, Relaxed, |credit| credit.checked_sub(price)).ok()?;
        USES.reset(tag);

        // From here, other threads find the tag and do not build the table again.
        let reservation = TABLES.reserve(tag, true)?;
        let (modulus, base) = (self.modulus.read().ok()?, self.base.read().ok()?);
        let comb =
            Comb::new(guard, &modulus, settings().choice, &base, self.bits, budget, self.exponents).ok()?;
        counts::add(Operation::TableBuild, Ok(()));
        let bytes = size_of::<Charged<BaseTable>>() + comb.heap_bytes() + 2 * self.modulus.heap_bytes();
        let charge = Some(TABLE_CACHE.charge(bytes, evict)?);
        let value = BaseTable {
            comb,
            modulus: BignumCopy::new(self.modulus).ok()?,
            base: BignumCopy::new(self.base).ok()?,
            form: (self.bits, self.exponents),
            last_used: AtomicUsize::new(CLOCK.fetch_add(1, Relaxed) + 1),
        };
        Some(Held::Shared(reservation.fill(try_box(Charged { value, charge }).ok()?)))
    }
}

/// After a fault, drops the tables that took part.
pub fn drop_damaged(
    outcome: &Result<(), Declined>,
    tables: impl IntoIterator<Item = Held<'static, BaseTable>>,
) {
    if let Err(Declined(Fallback::Fault)) = outcome {
        tables.into_iter().for_each(Held::retire);
    }
}

/// `out = g^exponent mod p` for a group's generator, in a time that depends on `room` and not on
/// the exponent.
pub fn pow(
    guard: &Guard,
    out: Output,
    g: Bignum,
    exponent: Bignum,
    room: usize,
    p: Bignum,
) -> Result<(), Declined> {
    moduli::accept(p)?;
    let exponent = exponent.read_padded(room)?;
    let request = Request { modulus: p, base: g, bits: room, exponents: Exponents::Secret };
    let Some(table) = request.table(guard)? else {
        let base = g.read()?;
        return moduli::of_group(guard, p)?
            .write(out, |p, out| moduli::pow(guard, p, out, &base, &exponent, room));
    };
    let outcome = out.write(p.bits(), |out| table.comb.pow(guard, out, &exponent, room));
    drop_damaged(&outcome, [table]);
    outcome
}

pub fn forget_all() {
    TABLES.clear();
}
