use super::*;

#[test]
fn residues_agree_with_plain_arithmetic() {
    let rng = &mut Rng::with_seed(11);
    for (modulus, n) in moduli_on_every_kernel(rng, &[1, 2, 64, 65, 521, 1024, 2048, 3072, 4100]) {
        let values = edge_values(rng, &n);
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let [x, y] = [a, b].map(|value| Residue::new(&modulus, &ours(value)));
            assert_is(Ok((&x + &y).to_number()), &((a + b) % &n));
            assert_is(Ok((&x - &y).to_number()), &((a + &n - b % &n) % &n));
            assert_is(Ok((&x * &y).to_number()), &(a * b % &n));
            assert_eq!(x == y, a % &n == b % &n);
        }
        for a in &values {
            let (x, e) = (Residue::new(&modulus, &ours(a)), BigUint::from(rng.u8(..)));
            let power = ours(&a.modpow(&e, &n));
            assert!(x.pow(&ours(&e)).to_number() == power && x.pow_vartime(&ours(&e)).to_number() == power);
            assert_eq!(x.invert().map(|inverse| inverse.to_number()), modulus.invert(&ours(a)));
            assert_is(Ok(x.clone().square().to_number()), &(a * a % &n));
            assert_is(Ok((-x).to_number()), &((&n - a % &n) % &n));
        }
    }
}

/// A product is not fully reduced, and every operation must take it as it is.
#[test]
fn long_chains_of_mixed_operations() {
    let rng = &mut Rng::with_seed(12);
    for (modulus, n) in moduli_on_every_kernel(rng, &[61, 1024, 2048, 3072]) {
        let mut plain = [random(rng, 3000) % &n, &n - 1u8];
        let mut kept = plain.each_ref().map(|value| Residue::new(&modulus, &ours(value)));
        for _ in 0..100 {
            let ([a, b], [x, y]) = (plain, kept);
            let (c, z) = match rng.u8(..6) {
                0 => (a + &b, x + y.clone()),
                1 => (a + &n - &b, &x - y.clone()),
                2 => (&a * &a, x.square()),
                _ => (a * &b, x * &y),
            };
            (plain, kept) = ([b, c % &n], [y, z]);
        }
        assert_eq!(kept, plain.map(|value| Residue::new(&modulus, &ours(&value))));
    }
}

#[test]
fn residues_mix_only_under_equal_moduli() {
    let [p, q] = [101, 103].map(|n| OddModulus::new(&n.into()).unwrap());
    let copy = p.clone();
    let [x, same, other] = [&p, &copy, &q].map(|modulus| Residue::new(modulus, &20.into()));
    assert!(x == same && x != other);
    assert_eq!((&x * &same).to_number(), 97.into());
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| &x * &other)).is_err());
}
