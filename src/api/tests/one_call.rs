use super::*;

fn power(len: usize, base: &[u8], exponent: &[u8], modulus: &[u8]) -> Result<Vec<u8>, Error> {
    let mut out = vec![0xee; len];
    let outcome = mod_pow_vartime(&mut out, base, exponent, modulus);
    assert!(outcome.is_ok() || out.iter().all(|&byte| byte == 0xee));
    outcome.map(|()| out)
}

#[test]
fn bytes_of_any_length_with_any_leading_zeros() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..3000 {
        let lengths = [rng.usize(..40), rng.usize(..12), rng.usize(1..40)];
        let [base, exponent, n] =
            lengths.map(|len| if len == 0 { BigUint::ZERO } else { random(rng, 8 * len) });
        let [b, e, m] = [&base, &exponent, &n].map(|x| [vec![0; rng.usize(..20)], x.to_bytes_be()].concat());
        let out = power(lengths[2] + rng.usize(..20), &b, &e, &m).unwrap();
        assert_eq!(BigUint::from_bytes_be(&out), base.modpow(&exponent, &n));
    }
    assert_eq!(power(2, &[], &[], &[7]), Ok(vec![0, 1]));
    assert_eq!(power(1, &[], &[], &[0, 1]), Ok(vec![0]));
}

#[test]
fn only_the_modulus_and_the_room_can_be_wrong() {
    assert_eq!(power(4, &[2], &[3], &[]), Err(Error::ZeroModulus));
    assert_eq!(power(4, &[2], &[3], &[0; 9000]), Err(Error::ZeroModulus));
    assert_eq!(power(1, &[2], &[3], &[1, 0]), Err(Error::OutputTooShort));
    assert_eq!(power(9000, &[2], &[3], &[1; 8193]), Err(Error::ModulusTooLarge));
    let longest = [vec![0; 100], vec![0xff; 8192]].concat();
    assert_eq!(power(8192, &[2], &[1, 0, 3], &longest), Ok([vec![0; 8191], vec![8]].concat()));
    assert_eq!(power(1, &[0xff; 100_000], &[0xff; 100_000], &[128]), Ok(vec![127]));
}
