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

#[test]
fn crt_keys_from_the_values_in_key_files() {
    let ([p, q], e) = ([521, 607].map(|bits| two_to(bits) - 1u8), BigUint::from(65_537u32));
    let input = random(&mut Rng::with_seed(17), 1100);
    for (kernel, (p, q)) in kernels().flat_map(|kernel| [(kernel, (&p, &q)), (kernel, (&q, &p))]) {
        let d = e.modinv(&((p - 1u8) * (q - 1u8))).unwrap();
        let [dp, dq, q_inv] = [&d % (p - 1u8), &d % (q - 1u8), q.modinv(p).unwrap()]
            .map(|value| ours(&value).resized(100).unwrap());
        let [first, second] = [p, q].map(|prime| OddModulus::with_kernel(&ours(prime), kernel).unwrap());
        let key = |p, q, dp, dq| CrtKey::from_crt_values(p, q, dp, dq, &q_inv, &ours(&e));
        let good = key(&first, &second, &dp, &dq).unwrap().clone();
        assert_is(good.pow(&ours(&input)), &input.modpow(&d, &(p * q)));
        assert_eq!((good.modulus(), good.public_exponent()), (ours(&(p * q)), &ours(&e)));
        assert_eq!(key(&second, &first, &dq, &dp).err(), Some(Error::WrongCoefficient));
        assert_eq!(key(&first, &first, &dp, &dp).err(), Some(Error::NotCoprime));
        assert_eq!(key(&first, &second, &dq, &dp).unwrap().pow(&ours(&input)), Err(Error::Fault));
    }
}

#[test]
fn private_values_are_those_of_the_definition() {
    // The arithmetic needs no primes. These share any power of two and any odd divisor in `p - 1` and `q - 1`.
    let (rng, mut fit) = (&mut Rng::with_seed(19), 0);
    for round in 0..600 {
        let common = random(rng, 1 + round % 70) << (1 + round % 67);
        let [p, q] = [round % 130, round % 97].map(|bits| &common * random(rng, 1 + bits) + 1u8);
        let e = [3u8.into(), 65_537u32.into(), odd(rng, 300), 6u8.into()][round % 4].clone();
        let Some(q_inv) = q.modinv(&p) else { continue };
        let (mut divisor, mut rest) = (&p - 1u8, &q - 1u8);
        while rest != BigUint::ZERO {
            (rest, divisor) = (divisor % &rest, rest);
        }
        let d = e.modinv(&((&p - 1u8) * (&q - 1u8) / divisor)).ok_or(Error::UnfitExponent);
        let expected = d.map(|d| [&d, &(&d % (&p - 1u8)), &(&d % (&q - 1u8)), &q_inv].map(ours));
        let [p, q] = [p, q].map(|prime| OddModulus::new(&ours(&prime)).unwrap());
        assert_eq!(CrtKey::private_values(&p, &q, &ours(&e)), expected, "{round}");
        fit += usize::from(expected.is_ok());
    }
    assert!(fit > 200);
    let error = |p, q, e: u64| CrtKey::from_primes(&modulus(p), &modulus(q), &e.into()).err();
    assert_eq!([0, 1, 5].map(|e| error(61, 53, e)), [Some(Error::UnfitExponent); 3]);
    assert_eq!([error(61, 61, 17), error(61, 1, 17)], [Some(Error::NotCoprime), Some(Error::InvalidKey)]);
}

#[test]
fn crt_moduli_of_any_coprime_factors() {
    let rng = &mut Rng::with_seed(18);
    let shapes: [&[usize]; 6] =
        [&[700], &[2048, 2047], &[1, 64, 2], &[65, 1536, 1536, 9], &[512, 512, 500, 512, 512], &[1024; 3]];
    for (choice, lengths) in choices().into_iter().flat_map(|choice| shapes.map(|shape| (choice, shape))) {
        let (mut factors, mut n) = (vec![], BigUint::from(1u8));
        for &bits in lengths {
            let mut candidates = std::iter::repeat_with(|| odd(rng, bits));
            // Only 3 has two bits, so the earlier factors must leave it free.
            let is_free = |f: &BigUint| bits <= 2 || f % 3u8 != BigUint::ZERO && n.modinv(f).is_some();
            factors.push(candidates.find(is_free).unwrap());
            n *= factors.last().unwrap();
        }
        let moduli: Vec<_> =
            factors.iter().map(|f| OddModulus::with_choice(&ours(f), choice).unwrap()).collect();
        let crt = CrtModulus::new(&Vec::from_iter(&moduli)).unwrap().clone();
        assert_eq!(crt.to_number().to_be_bytes(), n.to_bytes_be());
        for (i, base) in edge_values(rng, &n).iter().chain(&factors[..1]).enumerate() {
            let exponents: Vec<_> = (i..).take(factors.len()).map(|i| random(rng, i % 4 * 23)).collect();
            assert_is(crt.pow(&ours(base), &ours(&exponents[0])), &base.modpow(&exponents[0], &n));
            let numbers: Vec<_> = exponents.iter().map(ours).collect();
            let joined = crt.pow_each(&ours(base), &Vec::from_iter(&numbers)).unwrap().to_be_bytes();
            let joined = BigUint::from_bytes_be(&joined);
            assert!(
                joined < n && factors.iter().zip(&exponents).all(|(f, e)| &joined % f == base.modpow(e, f))
            );
        }
    }
}

#[test]
fn crt_moduli_refuse_bad_factors() {
    let [a, b, c] = [two_to(32_768) - 1u8, two_to(32_768) + 1u8, two_to(32_768) + 3u8]
        .map(|n| OddModulus::new(&ours(&n)).unwrap());
    assert_eq!(CrtModulus::new(&[&a, &b]).unwrap().to_number(), ours(&(two_to(65_536) - 1u8)));
    assert_eq!(CrtModulus::new(&[&b, &c]).err(), Some(Error::ModulusTooLarge));
    assert_eq!(CrtModulus::new(&[]).err(), Some(Error::FactorCount));
    assert_eq!(CrtModulus::new(&[&modulus(49), &modulus(11), &modulus(35)]).err(), Some(Error::NotCoprime));
    let (n, one) = (CrtModulus::new(&[&modulus(49), &modulus(11)]).unwrap(), Number::from(1));
    for count in [0, 1, 3] {
        assert_eq!(n.pow_each(&one, &vec![&one; count]), Err(Error::FactorCount));
    }
}
