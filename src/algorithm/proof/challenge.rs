//! Hashing a claim to a prime of 256 bits.

use super::Claim;
use crate::algorithm::primes::{Context, is_prime};
use crate::error::Error;
use crate::kernel::{Choice, Guard, words};
use sha2::{Digest, Sha256};

const DOMAIN: &[u8] = b"powm-wesolowski-1";

pub fn challenge(guard: &Guard, Claim { modulus, base, count, result }: Claim) -> Result<[u64; 4], Error> {
    let len = modulus.bits().div_ceil(8);
    let mut claim = Sha256::new_with_prefix(DOMAIN);
    claim.update((len as u64).to_be_bytes());
    claim.update(count.to_be_bytes());
    for number in [modulus.modulus(), base, result] {
        (0..len).rev().for_each(|byte| claim.update([words::bits_at(number, 8 * byte) as u8]));
    }

    // The bases of the prime test come from the claim too, so every verifier finds the same prime.
    // Their input is one byte longer than any candidate's.
    let (bases, mut blocks) = (claim.clone().chain_update([0]), 0u64..);
    let mut source = |out: &mut [u8]| {
        for (out, block) in out.chunks_mut(32).zip(&mut blocks) {
            out.copy_from_slice(&bases.clone().chain_update(block.to_be_bytes()).finalize()[..out.len()]);
        }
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
