//! What is kept of private RSA keys. All of it is secret, and is wiped when its key is freed.

use super::moduli::accept_lengths;
use super::state::settings;
use crate::base::counts::Declined;
use crate::base::recent::{Held, Recent};
use crate::openssl::rsa_key::{MAX_PRIMES, RsaKey, StockMethod, Twin};
use powm::internal::{CrtKey, Factor, Words, checksum, guard, try_collect, words};
use powm_counts::Fallback;

/// Each is tagged with the address of OpenSSL's key.
static PRIVATE: Recent<Private, 2048> = Recent::new();
static TWINS: Recent<Twin, 64> = Recent::new();

pub struct Private {
    numbers: Numbers,
    pub crt: CrtKey,
}

/// Each prime, exponent and coefficient in as many words as the longest prime, and then a checksum.
struct Numbers {
    words: Words,
    len: usize,
}

impl Numbers {
    fn read(key: &RsaKey) -> Result<Self, Declined> {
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
        Self::read_padded(key, lengths.iter().fold(0, |len, bits| bits.div_ceil(64).max(len)))
    }

    /// Fails if a number is longer than `len` words.
    fn read_padded(key: &RsaKey, len: usize) -> Result<Self, Declined> {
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
pub fn private(key: &RsaKey, may_keep: bool) -> Result<Held<'static, Private>, Declined> {
    if let Some(kept) = PRIVATE.find(key.address()) {
        let now = Numbers::read_padded(key, kept.numbers.len);
        if now.is_ok_and(|now| words::are_equal(&kept.numbers.words, &now.words) == 1) {
            return Ok(Held::Shared(kept));
        }
        let key_has_changed = kept.numbers.is_intact();
        kept.retire();
        if !key_has_changed {
            return Err(Fallback::Fault.into());
        }
    }
    let numbers = Numbers::read(key)?;
    let factors = try_collect(numbers.factors().map(Ok::<_, Declined>))?;
    let crt = guard(|guard| CrtKey::new(guard, &factors, settings().choice))?;
    let private = Private { numbers, crt };
    Ok(if may_keep { PRIVATE.keep(key.address(), private) } else { Held::own(private) }?)
}

/// A twin of the key, or `None` if memory is short. `may_keep` is as for [`private`].
pub fn twin(key: &RsaKey, method: StockMethod, may_keep: bool) -> Option<Held<'static, Twin>> {
    if let Some(kept) = TWINS.find(key.address()) {
        if kept.key().is_some_and(|twin| are_equal(&twin, key).is_ok_and(|are_equal| are_equal)) {
            return Some(Held::Shared(kept));
        }
        kept.retire();
    }
    let twin = Twin::new(key, method)?;
    if may_keep { TWINS.keep(key.address(), twin) } else { Held::own(twin) }.ok()
}

fn are_equal(a: &RsaKey, b: &RsaKey) -> Result<bool, Declined> {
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
    PRIVATE.forget(address);
    TWINS.forget(address);
}

pub fn forget_all() {
    PRIVATE.clear();
    TWINS.clear();
}
