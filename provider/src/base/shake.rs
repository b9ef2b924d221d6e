//! SHAKE256 of FIPS 202, on the little-endian bytes of whole words.

use powm::internal::{Error, Guard, Words};

/// Words that one permutation takes in or gives out.
const RATE: usize = 17;

/// So many words of the hash of `parts`, which follow each other. All of it may be secret.
#[inline(never)]
pub fn shake256(guard: &Guard, parts: &[&[u64]], len: usize) -> Result<Words, Error> {
    guard.reach();
    let (mut state, mut out) = (Words::zeroed(25)?, Words::zeroed(len)?);
    let state = state.first_chunk_mut().expect("it has that length");
    let mut at = 0;
    for word in parts.iter().copied().flatten() {
        state[at] ^= word;
        at = (at + 1) % RATE;
        if at == 0 {
            keccak::f1600(state);
        }
    }
    // The padding.
    state[at] ^= 0x1f;
    state[RATE - 1] ^= 1 << 63;
    for block in out.chunks_mut(RATE) {
        keccak::f1600(state);
        block.copy_from_slice(&state[..block.len()]);
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    /// The answers are from Python's `hashlib`, for the words 0, 1, 2 and so on.
    #[test]
    fn known_answers_on_both_sides_of_a_block() {
        let answers: [(u64, [u64; 2]); 4] = [
            (0, [0x138d_a80b_2bdd_b946, 0x3aeb_5f75_452c_88ab]),
            (16, [0x082a_d28f_058a_7e71, 0xede5_75c0_d7d0_fcba]),
            (17, [0xff2d_5f81_a64b_f7c4, 0xa358_3362_32e5_27c6]),
            (38, [0x9dbd_dd8e_ed50_7b25, 0x59ac_9398_874e_42f8]),
        ];
        for (len, answer) in answers {
            let input: Vec<u64> = (0..len).collect();
            let (first, second) = input.split_at(input.len() / 3);
            let out = powm::internal::guard(|guard| super::shake256(guard, &[first, second], 35)).unwrap();
            assert_eq!([out[0], out[34]], answer, "{len} words");
        }
    }
}
