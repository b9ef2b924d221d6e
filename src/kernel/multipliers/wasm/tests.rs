//! Limbs at their bounds, which packed numbers never have. The model panics on any overflow.

use super::*;
use crate::kernel::words::MAX_BITS;
use num_bigint::BigInt;

const LIMIT: i16 = 11_500;

fn value(limbs: &[i16]) -> BigInt {
    limbs.iter().rfold(BigInt::ZERO, |value, &limb| (value << LIMB_BITS) + limb)
}

#[test]
fn limbs_stay_within_their_bounds() {
    for len in (1..=20).chain([SHORT / 8, SHORT / 8 + 1, MAX_BITS / BLOCK_BITS]) {
        for n_limb in [-8192, 8191] {
            // The longest modulus of this length, with limbs as far from zero as they can be.
            let mut n = vec![n_limb; 8 * len];
            (n[0], n[8 * len - 1]) = (n_limb | 1, 1023);
            let n = value(&n);
            let kernel = Wasm::new(&Divisor::new(&n.to_u64_digits().1).unwrap()).unwrap();
            let Sizes { slot, temp, radix_bits, .. } = kernel.sizes();
            assert_eq!(slot, 2 * len);

            let operand = |limb: i16| {
                let mut x = vec![0; slot];
                blocks_mut(&mut x).fill([limb; 8]);
                blocks_mut(&mut x)[len - 1][7] = 1023 * limb.signum();
                x
            };
            for (a, b) in [(LIMIT, None), (-LIMIT, None), (LIMIT, Some(LIMIT)), (LIMIT, Some(-LIMIT))] {
                let (mut x, y, temp) = (operand(a), operand(b.unwrap_or(a)), &mut vec![u64::MAX; temp]);
                let product = value(blocks(&x).as_flattened()) * value(blocks(&y).as_flattened());
                match b {
                    None => kernel.square(&mut x, temp),
                    Some(_) => kernel.multiply(&mut x, &y, temp),
                }
                let limbs = blocks(&x).as_flattened();
                assert!(limbs.iter().all(|limb| limb.abs() <= LIMIT), "{len} {a} {b:?}");
                assert!(value(limbs).magnitude() < n.magnitude(), "{len} {a} {b:?}");
                assert!(((value(limbs) << radix_bits) - product) % &n == BigInt::ZERO, "{len} {a} {b:?}");
            }
        }
    }
}

#[test]
fn each_word_of_a_vector_scans_for_its_own_entry() {
    const ENTRIES: u64 = 5;
    let indices = [0, 1, ENTRIES - 1, ENTRIES, 1 << 31, 1 << 32, (1 << 32) + 1, u64::MAX];
    for len in (2..=50).step_by(2) {
        let entries: Vec<_> = (1..=ENTRIES * len).map(|word| word << 33 | word << 1).collect();
        for index in indices.into_iter().flat_map(|even| indices.map(|odd| [even, odd])) {
            let mut x = vec![1; len as usize];
            select(&mut x, &entries, index);
            let expected = (0..len).map(|at| match index[at as usize % 2] {
                entry @ ..ENTRIES => 1 | entries[(entry * len + at) as usize],
                _ => 1,
            });
            assert!(x.into_iter().eq(expected), "{len} {index:?}");
        }
    }
}
