//! What is kept of private RSA keys. All of it is secret, and is wiped when its key is freed.

use super::moduli::{KeptModulus, accept_lengths};
use super::public_keys::MANY_USES;
use super::state::settings;
use crate::base::budget::Budget;
use crate::base::counts::Declined;
use crate::base::recent::{Held, Recent};
use crate::base::uses::Uses;
use crate::openssl::rsa_key::{MAX_PRIMES, RsaKey, StockKey, StockMethod};
use powm::internal::{Burst, CrtKey, Factor, Guard, Words, checksum, try_collect, words};
use powm_counts::Fallback;

/// They make 64 MB together. Each cache can evict only its own entries, so one must not fill the other's room.
static BUDGET: Budget = Budget::new(|| 63_000_000);
static STOCK_BUDGET: Budget = Budget::new(|| 1_000_000);
/// Each is tagged with the address of OpenSSL's key.
static PRIVATE: Recent<Private, 2048> = Recent::new();
static STOCK_KEYS: Recent<StockKey, 64> = Recent::new();
/// Of keys that found no room.
static USES: Uses<2048> = Uses::new();

pub struct Private {
    numbers: Numbers,
    pub crt: CrtKey,
    /// The check of each result needs it, so no flood of public keys may push it out.
    pub n: KeptModulus,
}

impl Private {
    /// Up to 256 bits that only a holder of the key knows: the low words of its first CRT exponent.
    pub fn secret(&self) -> &[u64] {
        let Numbers { words, len } = &self.numbers;
        &words[*len..][..4.min(*len)]
    }
}

/// Each prime, exponent and coefficient in as many words as the longest prime, and then a checksum.
struct Numbers {
    words: Words,
    len: usize,
}

impl Numbers {
    fn read(guard: &Guard, key: &RsaKey) -> Result<Self, Declined> {
        let mut lengths = [0; MAX_PRIMES];
        let lengths = &mut lengths[..key.prime_count()];
        for (i, length) in lengths.iter_mut().enumerate() {
            let mut bits = [0; 3];
            key.factor(i).zip(&mut bits).try_for_each(|(number, bits)| number.map(|n| *bits = n.bits()))?;
            let [prime, exponent, coefficient] = bits;
            if prime < exponent.max(coefficient).max(1) {
                return Err(Fallback::Unsupported.into());
            }
            *length = prime;
        }
        accept_lengths(lengths)?;
        Self::read_padded(guard, key, lengths.iter().fold(0, |len, bits| bits.div_ceil(64).max(len)))
    }

    /// Fails if a number is longer than `len` words.
    fn read_padded(guard: &Guard, key: &RsaKey, len: usize) -> Result<Self, Declined> {
        guard.reach();
        let mut words = Words::zeroed(3 * len * key.prime_count() + 1)?;
        let (sum, numbers) = words.split_last_mut().ok_or(Fallback::Internal)?;
        for (i, factor) in numbers.chunks_mut(3 * len).enumerate() {
            key.factor(i).zip(factor.chunks_mut(len)).try_for_each(|(number, out)| number?.read_into(out))?;
        }
        *sum = checksum(numbers);
        Ok(Self { words, len })
    }

    fn is_intact(&self) -> bool {
        self.words.split_last().is_some_and(|(&sum, numbers)| words::is_zero(sum ^ checksum(numbers)) == 1)
    }

    fn factors(&self) -> impl Iterator<Item = Factor<'_>> {
        self.words.chunks_exact(3 * self.len).map(|factor| {
            let [prime, exponent, coefficient] = [0, 1, 2].map(|i| &factor[i * self.len..][..self.len]);
            Factor { prime, exponent, coefficient }
        })
    }
}

/// The key in powm's form. `may_keep` says that we will hear when it is freed.
pub fn private(guard: &Guard, key: &RsaKey, may_keep: bool) -> Result<Held<'static, Private>, Declined> {
    if let Some(kept) = PRIVATE.find(key.address()) {
        let now = Numbers::read_padded(guard, key, kept.numbers.len);
        if now.is_ok_and(|now| words::are_equal(&kept.numbers.words, &now.words) == 1) && kept.n.is(key.n()?)
        {
            return Ok(kept);
        }
        let key_has_changed = kept.numbers.is_intact();
        kept.retire();
        if !key_has_changed {
            return Err(Fallback::Fault.into());
        }
    }
    let new = set_up(guard, key)?;
    if !may_keep {
        return Ok(new);
    }
    // Where the keys outnumber the room, most are set up for each use, and those that are kept stay.
    let may_evict = USES.count(key.address(), MANY_USES) == MANY_USES;
    let cost = (&BUDGET, size_of_val(&*new.numbers.words) + new.crt.heap_bytes() + new.n.heap_bytes());
    let held = PRIVATE.keep(key.address(), new, cost, may_evict);
    if let Held::Shared(_) = held {
        USES.reset(key.address());
    }
    Ok(held)
}

fn set_up(guard: &Guard, key: &RsaKey) -> Result<Held<'static, Private>, Declined> {
    let (numbers, n) = (Numbers::read(guard, key)?, KeptModulus::new(guard, key.n()?, Burst::Brief)?);
    let crt = CrtKey::new(guard, &try_collect(numbers.factors().map(Ok::<_, Declined>))?, settings().choice)?;
    Ok(Held::own(Private { numbers, crt, n })?)
}

/// A copy of the key for stock to work on, or `None` if memory is short. `may_keep` is as for [`private`].
pub fn stock_key(
    guard: &Guard,
    key: &RsaKey,
    method: StockMethod,
    may_keep: bool,
) -> Option<Held<'static, StockKey>> {
    if let Some(kept) = STOCK_KEYS.find(key.address()) {
        if kept.key().is_some_and(|copy| are_equal(guard, &copy, key).is_ok_and(|are_equal| are_equal)) {
            return Some(kept);
        }
        kept.retire();
    }
    let new = Held::own(StockKey::new(key, method)?).ok()?;
    // Stock adds a Montgomery context of three numbers for the modulus, and one for each prime.
    let bytes = key.numbers().flatten().flatten().map(|number| 5 * number.heap_bytes()).sum();
    Some(if may_keep { STOCK_KEYS.keep(key.address(), new, (&STOCK_BUDGET, bytes), true) } else { new })
}

fn are_equal(guard: &Guard, a: &RsaKey, b: &RsaKey) -> Result<bool, Declined> {
    guard.reach();
    let mut same = 1;
    for pair in a.numbers().zip(b.numbers()) {
        same &= match pair {
            (Some(a), Some(b)) => words::are_equal(&a?.read()?, &b?.read()?),
            (a, b) => u64::from(a.is_none() && b.is_none()),
        };
    }
    Ok(same == 1)
}

pub fn forget(address: usize) {
    USES.reset(address);
    PRIVATE.forget(address);
    STOCK_KEYS.forget(address);
}

pub fn forget_all() {
    PRIVATE.clear();
    STOCK_KEYS.clear();
}
