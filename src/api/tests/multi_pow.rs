use super::*;

fn check(modulus: &OddModulus, n: &BigUint, powers: &[(BigUint, BigUint)], want: &BigUint) {
    let numbers: Vec<_> = powers.iter().map(|(base, exponent)| (ours(base), ours(exponent))).collect();
    let pairs: Vec<_> = numbers.iter().map(|(base, exponent)| (base, exponent)).collect();
    assert_is(modulus.multi_pow(&pairs), &(want % n));
    assert_is(modulus.multi_pow_vartime(&pairs), &(want % n));
}

fn product(powers: &[(BigUint, BigUint)], n: &BigUint) -> BigUint {
    powers.iter().fold(1u8 % n, |product, (base, exponent)| product * base.modpow(exponent, n) % n)
}

#[test]
fn a_few_bases_with_edge_values() {
    let rng = &mut Rng::with_seed(13);
    for (modulus, n) in moduli_on_every_kernel(rng, &[1, 64, 521, 1024, 2048]) {
        let bases = edge_values(rng, &n);
        let long = random(rng, if n.bits() < 1024 { 420 } else { 100 });
        let exponents = [BigUint::ZERO, 1u8.into(), 2u8.into(), two_to(64) - 1u8, two_to(64), long];
        for count in [0, 1, 2, 2, 3, 5] {
            let mut power = || (rng.choice(&bases).unwrap().clone(), rng.choice(&exponents).unwrap().clone());
            let powers: Vec<_> = (0..count).map(|_| power()).collect();
            check(&modulus, &n, &powers, &product(&powers, &n));
        }
    }
}

/// Enough for copies of the modulus with a short last row, several passes, and buckets.
#[test]
fn many_bases_with_uneven_exponents() {
    let rng = &mut Rng::with_seed(14);
    for (bits, count) in [(61, 3001), (512, 17), (1024, 403), (2048, 201), (3072, 19)] {
        let n = odd(rng, bits);
        let mut powers: Vec<_> = (0..count).map(|i| (random(rng, bits), random(rng, i % 5 * 12))).collect();
        powers[count / 2].1 = random(rng, 130);
        let want = product(&powers, &n);
        for choice in choices() {
            check(&OddModulus::with_choice(&ours(&n), choice).unwrap(), &n, &powers, &want);
        }
    }
}

#[test]
fn products_of_powers_modulo_even_numbers() {
    let rng = &mut Rng::with_seed(15);
    for (bits, twos, count) in [(1, 1, 2), (1, 200, 300), (700, 0, 3), (700, 65, 0), (700, 65, 300)] {
        let n = odd(rng, bits) << twos;
        let powers: Vec<_> = (0..count).map(|_| (odd(rng, 800), random(rng, 30))).collect();
        let numbers: Vec<_> = powers.iter().map(|(base, exponent)| (ours(base), ours(exponent))).collect();
        let pairs: Vec<_> = numbers.iter().map(|(base, exponent)| (base, exponent)).collect();
        assert_is(Modulus::new_vartime(&ours(&n)).unwrap().multi_pow_vartime(&pairs), &product(&powers, &n));
    }
}
