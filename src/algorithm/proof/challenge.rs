//! Hashing a seed to a base, and a claim to a prime of 256 bits.

use super::Claim;
use crate::algorithm::primes::{Context, is_prime};
use crate::error::Error;
use crate::kernel::{Choice, Divisor, Guard, Words, try_collect, words};
use sha2::{Digest, Sha256};

fn update_with_number(hash: &mut Sha256, number: &[u64], len: usize) {
    (0..len).rev().for_each(|byte| hash.update([words::bits_at(number, 8 * byte) as u8]));
}

/// The hashes of `prefix` with each counter from 0, one after another.
fn stream(prefix: Sha256) -> impl Iterator<Item = u8> {
    (0u64..).flat_map(move |counter| prefix.clone().chain_update(counter.to_be_bytes()).finalize())
}

/// With 16 bytes more than the modulus has, the remainder is as good as uniform.
pub fn base_from_seed(modulus: &[u64], seed: &[u8]) -> Result<Words, Error> {
    let modulus = Divisor::new(modulus)?;
    let len = modulus.bits().div_ceil(8);
    let mut prefix = Sha256::new_with_prefix("powm-seed-1").chain_update((len as u64).to_be_bytes());
    update_with_number(&mut prefix, modulus.modulus(), len);
    let prefix = prefix.chain_update((seed.len() as u64).to_be_bytes()).chain_update(seed);
    let (bytes, mut base) =
        (try_collect(stream(prefix).take(len + 16).map(Ok::<_, Error>))?, Words::zeroed(modulus.room())?);
    modulus.remainder(&mut base, &Words::from_be_bytes(&bytes)?);
    Ok(base)
}

pub fn challenge(guard: &Guard, Claim { modulus, base, count, result }: Claim) -> Result<[u64; 4], Error> {
    let len = modulus.bits().div_ceil(8);
    let mut claim = Sha256::new_with_prefix("powm-wesolowski-1");
    claim.update((len as u64).to_be_bytes());
    claim.update(count.to_be_bytes());
    [modulus.modulus(), base, result]
        .into_iter()
        .for_each(|number| update_with_number(&mut claim, number, len));

    // The bases of the prime test come from the claim too, so every verifier finds the same prime.
    // Their input is one byte longer than any candidate's.
    let mut bases = stream(claim.clone().chain_update([0]));
    let mut source = |out: &mut [u8]| {
        out.iter_mut().zip(&mut bases).for_each(|(out, byte)| *out = byte);
        Ok(())
    };
    let mut context = Context::new(guard, Choice::Auto, &mut source);
    for counter in 0u64.. {
        let hash: [u8; 32] = claim.clone().chain_update(counter.to_be_bytes()).finalize().into();
        let mut candidate = [3, 2, 1, 0].map(|i| u64::from_be_bytes(hash.as_chunks().0[i]));
        (candidate[0], candidate[3]) = (candidate[0] | 1, candidate[3] | 1 << 63);
        if is_prime(&mut context, &candidate)? {
            return Ok(candidate);
        }
    }
    unreachable!("one candidate in 89 is prime")
}
