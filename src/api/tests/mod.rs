mod crt;
mod inverse;
mod multi_pow;
mod number;
mod one_call;
mod residue;

use super::*;
use crate::testing::{choices, moduli, random, runs, two_to};
use crate::{Error, Kernel};
use fastrand::Rng;
use num_bigint::BigUint;

fn ours(value: &BigUint) -> Number {
    Number::from_be_bytes(&value.to_bytes_be()).unwrap()
}

#[track_caller]
fn assert_is(result: Result<Number, Error>, want: &BigUint) {
    assert_eq!(&BigUint::from_bytes_be(&result.unwrap().to_be_bytes()), want);
}

fn odd(rng: &mut Rng, bits: usize) -> BigUint {
    random(rng, bits) | BigUint::from(1u8)
}

fn kernels() -> impl Iterator<Item = Kernel> {
    Kernel::ALL.iter().copied().filter(|&kernel| runs(kernel))
}

/// Random and extreme moduli of each length, on each multiplier that this CPU runs.
fn moduli_on_every_kernel(rng: &mut Rng, lengths: &[usize]) -> Vec<(OddModulus, BigUint)> {
    let all = lengths.iter().flat_map(|&bits| moduli(rng, bits));
    let on_each = |n: BigUint| {
        choices()
            .into_iter()
            .map(move |choice| (OddModulus::with_choice(&ours(&n), choice).unwrap(), n.clone()))
    };
    all.flat_map(on_each).collect()
}

fn edge_values(rng: &mut Rng, n: &BigUint) -> [BigUint; 7] {
    let bits = n.bits() as usize;
    [
        BigUint::ZERO,
        1u8.into(),
        n - 1u8,
        n.clone(),
        two_to(bits) - 1u8,
        random(rng, bits),
        random(rng, 2 * bits + 70),
    ]
}

#[test]
fn bad_moduli_are_errors() {
    let cases = [
        (Number::from_be_bytes(&[]).unwrap(), Some(Error::ZeroModulus), Some(Error::ZeroModulus)),
        (0.into(), Some(Error::ZeroModulus), Some(Error::ZeroModulus)),
        (2.into(), Some(Error::EvenModulus), None),
        (ours(&two_to(65_535)), Some(Error::EvenModulus), None),
        (ours(&two_to(65_536)), Some(Error::ModulusTooLarge), Some(Error::ModulusTooLarge)),
        (ours(&(two_to(65_536) - 1u8)), None, None),
    ];
    for (modulus, as_odd, as_any) in cases {
        assert_eq!((OddModulus::new(&modulus).err(), Modulus::new_vartime(&modulus).err()), (as_odd, as_any));
    }
}

#[test]
fn every_small_case() {
    for n in 1..=40u64 {
        let (any, odd) = (Modulus::new_vartime(&n.into()).unwrap(), OddModulus::new(&n.into()));
        for (base, exponent) in (0..45u64).flat_map(|base| (0..7).map(move |exponent| (base, exponent))) {
            let want = Number::from(base.pow(exponent as u32) % n);
            assert_eq!(
                any.pow_vartime(&base.into(), &exponent.into()).unwrap(),
                want,
                "{base}^{exponent} mod {n}"
            );
            if let Ok(odd) = &odd {
                assert_eq!(
                    odd.pow(&base.into(), &exponent.into()).unwrap(),
                    want,
                    "{base}^{exponent} mod {n}"
                );
            }
        }
    }
}

#[test]
fn moduli_with_any_power_of_two() {
    let rng = &mut Rng::with_seed(2);
    for (bits, twos) in
        [1, 63, 64, 700, 2048].into_iter().flat_map(|b| [0, 1, 63, 64, 65, 128, 900].map(|t| (b, t)))
    {
        let (n, a, e) = (odd(rng, bits) << twos, random(rng, bits + twos + 70), random(rng, 80));
        let modulus = Modulus::new_vartime(&ours(&n)).unwrap();
        assert_is(modulus.pow_vartime(&ours(&a), &ours(&e)), &a.modpow(&e, &n));
        assert_is(modulus.mul_vartime(&ours(&a), &ours(&e)), &(&a * &e % &n));
        assert_is(modulus.square_repeatedly_vartime(&ours(&a), 9), &a.modpow(&two_to(9), &n));
        assert_eq!(modulus.mul_vartime(&0.into(), &0.into()).unwrap().byte_len(), (bits + twos).div_ceil(8));
    }
}

#[test]
fn the_longest_modulus_on_each_kernel() {
    let rng = &mut Rng::with_seed(3);
    let (n, a) = (odd(rng, 65_536), random(rng, 66_000));
    let want = a.modpow(&8u8.into(), &n);
    for kernel in kernels() {
        let modulus = OddModulus::with_kernel(&ours(&n), kernel).unwrap();
        assert_is(modulus.pow(&ours(&a), &ours(&8u8.into())), &want);
        assert_is(modulus.square_repeatedly(&ours(&a), 3), &want);
    }
}

#[test]
fn batches_of_mixed_sizes_and_kernels() {
    let rng = &mut Rng::with_seed(4);
    let lengths = [1024, 1024, 1000, 1024, 1024, 2048, 2048, 2040, 5, 512, 512, 512, 4096];
    let cases = lengths.map(|bits| [odd(rng, bits), random(rng, bits + 3), random(rng, 40 + bits % 99)]);
    let numbers = cases.each_ref().map(|case| case.each_ref().map(ours));
    for kernel in kernels() {
        let modulus = |(i, [n, ..]): (usize, &[Number; 3])| {
            if i == 10 { OddModulus::new(n) } else { OddModulus::with_kernel(n, kernel) }.unwrap()
        };
        let moduli: Vec<_> = numbers.iter().enumerate().map(modulus).collect();
        let powers: Vec<_> = moduli.iter().zip(&numbers).map(|(n, [_, base, e])| (n, base, e)).collect();
        let want = cases.each_ref().map(|[n, base, e]| ours(&base.modpow(e, n)));
        assert_eq!(pow_batch(&powers).unwrap(), want);
    }
    assert!(pow_batch(&[]).unwrap().is_empty());
}

#[test]
fn fixed_bases_with_any_exponent() {
    let rng = &mut Rng::with_seed(6);
    let shapes =
        [(1, 8), (61, 0), (256, 256), (1024, 160), (1024, 400), (1024, 1024), (2048, 257), (3072, 200)];
    for (kernel, (bits, length)) in kernels().flat_map(|kernel| shapes.map(|shape| (kernel, shape))) {
        let (n, g, y) = (odd(rng, bits), random(rng, bits + 5), random(rng, bits));
        let modulus = OddModulus::with_kernel(&ours(&n), kernel).unwrap();
        let budget = [3 << 10, 40 << 10, 300 << 10][rng.usize(..3)];
        let secret = FixedBase::new(&modulus, &ours(&g), length, budget).unwrap();
        let public = FixedBaseVartime::new(&modulus, &ours(&g), length, budget).unwrap();
        let other = FixedBaseVartime::new(&modulus, &ours(&y), length * 3 / 4, 20 << 10).unwrap();
        assert!(secret.table_bytes() <= budget && public.table_bytes() <= budget);

        let (short, all_ones) = (random(rng, length / 2), two_to(length) - 1u8);
        for e in [BigUint::ZERO, 1u8.into(), all_ones, random(rng, length), random(rng, 2 * length + 300)] {
            let want = g.modpow(&e, &n);
            assert_is(secret.pow(&ours(&e)), &want);
            assert_is(public.pow_vartime(&ours(&e)), &want);
            assert_is(
                public.pow_product_vartime(&ours(&e), &other, &ours(&short)),
                &(want * y.modpow(&short, &n) % &n),
            );
        }
    }
}

#[test]
fn fixed_bases_refuse_what_they_cannot_do() {
    let [p, q] = [1_000_003, 1_000_033].map(|n| OddModulus::new(&n.into()).unwrap());
    assert_eq!(FixedBase::new(&p, &2.into(), 64, 8).err(), Some(Error::BudgetTooSmall));
    assert_eq!(FixedBase::new(&p, &2.into(), usize::MAX, 1 << 20).err(), Some(Error::ExponentTooLong));
    let [g, y] = [p, q].map(|n| FixedBaseVartime::new(&n, &2.into(), 64, usize::MAX).unwrap());
    assert_eq!(g.pow_product_vartime(&1.into(), &y, &1.into()), Err(Error::DifferentModuli));
}

#[test]
fn residue_sets_find_every_small_cycle() {
    let long = random(&mut Rng::with_seed(7), 300);
    for (n, base) in (1..=72u64).flat_map(|n| (0..n).map(move |base| (n, base))) {
        let sequence: Vec<_> = std::iter::successors(Some(base), |x| Some(x * x % n)).take(80).collect();
        let earlier = |i: usize| Some((sequence[..i].iter().position(|&x| x == sequence[i])?, i));
        let (offset, end) = (0..80).find_map(earlier).unwrap();
        let modulus = Modulus::new_vartime(&n.into()).unwrap();
        let set = ResidueSet::new_vartime(&modulus, &base.into(), 80).unwrap();
        assert_eq!((set.offset(), set.period()), (Some(offset), Some(end - offset)), "{base} mod {n}");
        for e in [BigUint::ZERO, 1u8.into(), two_to(200) - 1u8, long.clone()] {
            assert_is(set.pow_vartime(&ours(&e)), &BigUint::from(base).modpow(&e, &n.into()));
        }
    }
}

#[test]
fn residue_sets_without_a_cycle() {
    let rng = &mut Rng::with_seed(8);
    for (n, limit) in [(odd(rng, 1024), 100), (odd(rng, 600) << 300u32, 100), (odd(rng, 1024), 0)] {
        let (base, modulus) = (odd(rng, 1000), Modulus::new_vartime(&ours(&n)).unwrap());
        let set = ResidueSet::new_vartime(&modulus, &ours(&base), limit).unwrap();
        assert_eq!((set.offset(), set.period()), (None, None));
        for e in [0, 1, 99, 100, 101, 400].map(|bits| random(rng, bits)) {
            assert_is(set.pow_vartime(&ours(&e)), &base.modpow(&e, &n));
            #[cfg(feature = "rayon")]
            assert_is(set.par_pow_vartime(&ours(&e)), &base.modpow(&e, &n));
        }
    }
}

#[test]
fn clones_outlive_their_originals_and_getters_give_what_went_in() {
    let rng = &mut Rng::with_seed(16);
    let (g, e) = (random(rng, 1000), random(rng, 400));
    for (kernel, twos) in kernels().flat_map(|kernel| [(kernel, 0), (kernel, 70)]) {
        let n = odd(rng, 1021) << twos;
        let modulus = Modulus::with_kernel_vartime(&ours(&n).resized(200).unwrap(), kernel).unwrap().clone();
        assert_eq!((modulus.bits(), modulus.to_number().to_be_bytes()), (1021 + twos, n.to_bytes_be()));
        assert!(modulus.kernel() == kernel && modulus == Modulus::new_vartime(&ours(&n)).unwrap());
        assert_ne!(modulus, Modulus::new_vartime(&ours(&(&n + 2u8))).unwrap());
        assert_is(modulus.pow_vartime(&ours(&g), &ours(&e)), &g.modpow(&e, &n));
        assert_eq!(modulus.as_odd().is_some(), twos == 0);
        if let Some(odd) = modulus.as_odd() {
            let table = FixedBase::new(odd, &ours(&g), 400, 40 << 10).unwrap().clone();
            assert_eq!((table.base(), table.modulus()), (ours(&g), odd.to_number()));
            assert_is(table.pow(&ours(&e)), &g.modpow(&e, &n));
            let table = FixedBaseVartime::new(odd, &ours(&g), 400, 40 << 10).unwrap().clone();
            assert_eq!((table.base(), table.modulus()), (ours(&g), odd.to_number()));
            assert_is(table.pow_vartime(&ours(&e)), &g.modpow(&e, &n));
        }
    }
}

#[test]
#[cfg(feature = "proofs")]
fn primes_and_proofs_have_the_fewest_bytes_that_their_range_needs() {
    for bits in [3, 8, 9, 64, 65, 129] {
        let primes = [crate::generate_prime(bits).unwrap(), crate::generate_prime_vartime(bits).unwrap()];
        let modulus = OddModulus::new(&primes[0].resized(40).unwrap()).unwrap();
        let (result, proof) = modulus.prove_vartime(&2.into(), 1).unwrap();
        assert_eq!([&primes[0], &primes[1], &result, &proof].map(Number::byte_len), [bits.div_ceil(8); 4]);
    }
}

/// A private field could take this from a type, and no other code of the crate would notice.
const _: () = {
    const fn threads_may_share<T: Send + Sync>() {}
    threads_may_share::<(Number, Modulus, OddModulus, Residue, CrtKey, CrtModulus)>();
    threads_may_share::<(FixedBase, FixedBaseVartime, ResidueSet, Error, Kernel)>();
    #[cfg(feature = "proofs")]
    threads_may_share::<crate::Prover>();
};
