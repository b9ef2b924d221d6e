use super::*;

fn modulus(n: u64) -> OddModulus {
    OddModulus::new(&n.into()).unwrap()
}

#[test]
fn crt_keys() {
    // Mersenne primes, so that the lengths are unequal and the limbs extreme.
    let primes = [521, 607, 127].map(|bits| two_to(bits) - 1u8);
    let moduli = primes.each_ref().map(|p| OddModulus::new(&ours(p)).unwrap());
    let (e, input) = (BigUint::from(65_537u32), random(&mut Rng::with_seed(5), 1100));
    for count in [2, 3] {
        let n: BigUint = primes[..count].iter().product();
        let d = e.modinv(&primes[..count].iter().map(|p| p - 1u8).product()).unwrap();
        let key = |d: &BigUint| CrtKey::new(&moduli.each_ref()[..count], &ours(d), &ours(&e)).unwrap();
        for input in [&BigUint::ZERO, &primes[0], &input, &(&n - 1u8)] {
            assert_is(key(&d).pow(&ours(input)), &input.modpow(&d, &n));
            assert_is(key(&d).pow(&ours(input).resized(300).unwrap()), &input.modpow(&d, &n));
        }
        for input in [&n, &(&n + 1u8), &two_to(2000)] {
            assert_eq!(key(&d).pow(&ours(input)), Err(Error::InputTooLarge));
        }
        assert_eq!(key(&(d + 2u8)).pow(&ours(&input)), Err(Error::Fault));
    }
}

#[test]
fn crt_keys_refuse_bad_primes() {
    let (p, huge) = (modulus(61), OddModulus::new(&ours(&(two_to(65_535) + 1u8))).unwrap());
    let error = |primes: &[&OddModulus]| CrtKey::new(primes, &53.into(), &17.into()).err();
    assert_eq!(error(&[&p]), Some(Error::InvalidKey));
    assert_eq!(error(&[&p, &modulus(1)]), Some(Error::InvalidKey));
    assert_eq!(error(&[&p, &huge]), Some(Error::ModulusTooLarge));
    assert_eq!(error(&[&p, &p]), Some(Error::NotCoprime));
    assert_eq!(error(&[&p, &modulus(53), &modulus(61)]), Some(Error::NotCoprime));
    assert_eq!(error(&[&modulus(15), &modulus(21)]), Some(Error::NotCoprime));
}
