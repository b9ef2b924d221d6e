use super::*;

#[track_caller]
fn assert_inverts(result: Result<Number, Error>, value: &BigUint, n: &BigUint) {
    match result {
        Ok(inverse) => {
            let inverse = BigUint::from_bytes_be(&inverse.to_be_bytes());
            assert!(inverse < *n && inverse * value % n == 1u8 % n, "{value} mod {n}");
        }
        Err(error) => assert_eq!((error, value.modinv(n)), (Error::NotInvertible, None), "{value} mod {n}"),
    }
}

#[test]
fn every_small_inverse() {
    for n in 1..=130u64 {
        let (any, odd) = (Modulus::new_vartime(&n.into()).unwrap(), OddModulus::new(&n.into()));
        for value in 0..n + 3 {
            let want = (0..n).find(|x| x * value % n == 1 % n).map(Number::from).ok_or(Error::NotInvertible);
            assert_eq!(any.invert_vartime(&value.into()), want, "{value} mod {n}");
            assert_eq!(any.invert_secret(&value.into()), want, "{value} mod {n}");
            assert!(odd.iter().all(|odd| odd.invert(&value.into()) == want), "{value} mod {n}");
        }
    }
}

#[test]
fn inverses_around_each_length_of_limb() {
    let rng = &mut Rng::with_seed(9);
    for bits in (2..=260).chain([1983, 1984, 1985, 2046, 2048]) {
        for n in moduli(rng, bits) {
            let (modulus, any) =
                (OddModulus::new(&ours(&n)).unwrap(), Modulus::new_vartime(&ours(&n)).unwrap());
            let edges =
                [BigUint::ZERO, 1u8.into(), 2u8.into(), &n >> 1, &n - 2u8, &n - 1u8, n.clone(), &n + 1u8];
            let others = [two_to(bits - 1), random(rng, bits), random(rng, bits / 2), random(rng, 3 * bits)];
            for value in edges.iter().chain(&others) {
                assert_inverts(modulus.invert(&ours(value)), value, &n);
                assert_inverts(any.invert_vartime(&ours(value)), value, &n);
            }
        }
    }
}

#[test]
fn inverses_modulo_even_and_long_numbers() {
    let rng = &mut Rng::with_seed(10);
    let shapes = [1, 64, 700].into_iter().flat_map(|bits| [1, 63, 64, 65, 128, 900].map(|twos| (bits, twos)));
    for (bits, twos) in shapes {
        let n = odd(rng, bits) << twos;
        let modulus = Modulus::new_vartime(&ours(&n)).unwrap();
        for value in [odd(rng, 9), odd(rng, bits + twos), odd(rng, 2000), &n - 1u8, odd(rng, 99) << 1] {
            assert_inverts(modulus.invert_vartime(&ours(&value)), &value, &n);
            assert_inverts(modulus.invert_secret(&ours(&value)), &value, &n);
        }
    }
    let n = odd(rng, 65_536);
    assert_is(OddModulus::new(&ours(&n)).unwrap().invert(&ours(&(&n >> 1))), &(&n - 2u8));

    // The lowest word alone would make this divisor look like 1.
    let divisor = two_to(200) + 1u8;
    let modulus = OddModulus::new(&ours(&(&divisor * 7u8))).unwrap();
    assert_eq!(modulus.invert(&ours(&divisor)), Err(Error::NotInvertible));
}

/// Euclid's algorithm backwards makes a pair with any quotients, and with any GCD.
#[test]
fn public_inverses_with_quotients_of_every_size() {
    let rng = &mut Rng::with_seed(11);
    for round in 0..3000 {
        let longest = [1, 2, 8, 33, 66, 200][round % 6];
        let gcd = if round % 7 == 0 { random(rng, 2 + round % 150) } else { 1u8.into() };
        let (mut n, mut value) = (gcd, BigUint::ZERO);
        for _ in 0..rng.usize(1..3000 / (longest + 8)) {
            let bits = if rng.u8(..) < 64 { rng.usize(1..=longest) } else { 1 };
            let quotient = if rng.bool() { random(rng, bits) } else { two_to(bits) - 1u8 };
            (n, value) = (&n * quotient + value, n);
        }
        let modulus = Modulus::new_vartime(&ours(&n)).unwrap();
        assert_inverts(modulus.invert_vartime(&ours(&value)), &value, &n);
    }
}
