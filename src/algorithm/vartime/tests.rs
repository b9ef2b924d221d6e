use super::products::{LONG_PRODUCT, LONG_SQUARE, LowProducts, product_vartime};
use super::reduction::LongReduction;
use super::*;
use crate::kernel::{Guard, routines, watched};
use crate::testing::{number, random, two_to};
use fastrand::Rng;
use num_bigint::BigUint;
use std::ops::ControlFlow;

/// Runs of extreme and random words, which make long carries and the rare corrections of a division.
fn awkward(rng: &mut Rng, len: usize) -> Vec<u64> {
    let (mut word, change) = (rng.u64(..), [255, 128, 16][rng.usize(..3)]);
    let next = |_| {
        if rng.u8(..) < change {
            word =
                [0, 1, 1 << 63, u64::MAX >> 1, u64::MAX - 1, u64::MAX, u64::MAX, rng.u64(..)][rng.usize(..8)];
        }
        word
    };
    (0..len).map(next).collect()
}

fn either(rng: &mut Rng, len: usize) -> Vec<u64> {
    if rng.bool() { awkward(rng, len) } else { (0..len).map(|_| rng.u64(..)).collect() }
}

#[track_caller]
fn check(base: &BigUint, exponent: &BigUint, n: &BigUint) {
    let [b, e, modulus] = [base, exponent, n].map(BigUint::to_u64_digits);
    let mut out = vec![u64::MAX; modulus.len()];
    mod_pow_vartime(&Guard::new(), &mut out, &b, &e, &modulus).unwrap();
    assert_eq!(number(&out), base.modpow(exponent, n), "{base:x} ^ {exponent:x} mod {n:x}");
}

#[test]
fn division_is_exact() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..100_000 {
        let (len, more) = (rng.usize(1..10), rng.usize(..5));
        let (mut divisor, mut x) = (either(rng, len), either(rng, len + more));
        divisor[len - 1] = (divisor[len - 1] >> (rng.u8(..128).saturating_sub(64))).max(1);
        // Where the leading words are the divisor's, they cannot tell the quotient.
        let shared = rng.usize(..=len);
        x[len + more - shared..].copy_from_slice(&divisor[len - shared..]);
        let (dividend, d) = (number(&x), number(&divisor));
        x.push(0);
        PublicDivisor::new_vartime(&divisor).divide_vartime(&mut x);
        assert_eq!(
            (number(&x[len..]), number(&x[..len])),
            (&dividend / &d, &dividend % &d),
            "{dividend:x} {d:x}"
        );
    }
}

#[test]
fn whole_and_half_products_at_each_length() {
    let rng = &mut Rng::with_seed(2);
    for len in (1..=2 * LONG_SQUARE.max(LONG_PRODUCT) + 20).chain([255, 1024]).flat_map(|len| [len; 6]) {
        let (routines, low) = (routines(len), LowProducts::new(len));
        for squares in [false, true] {
            let mut pair = |len| (either(rng, len), (!squares).then(|| either(rng, len)));
            let expected = |x: &[u64], y: &Option<Vec<u64>>| number(x) * number(y.as_deref().unwrap_or(x));
            let (x, y) = pair(routines.padded(len));
            let mut out = vec![1; 2 * x.len()];
            product_vartime(routines, &mut out, &x, y.as_deref(), &mut vec![1; 4 * x.len()]);
            assert_eq!(number(&out), expected(&x, &y), "{len}");

            let (mut x, y) = pair(low.padded(len));
            let (expected, mut temp) = (expected(&x, &y) % two_to(64 * x.len()), vec![1; 4 * x.len()]);
            low.product_vartime(&mut x, y.as_deref(), &mut temp);
            assert_eq!(number(&x), expected, "{len}");
        }
    }
}

/// It must give a number below `R` and at most `product / R + N`, which times `R` is the product.
#[test]
fn a_long_reduction_at_each_length() {
    let rng = &mut Rng::with_seed(6);
    for len in (17..=200).chain([256, 1023, 1024]) {
        let routines = routines(len);
        let (padded, mut n) = (routines.padded(len), either(rng, len));
        (n[0], n[len - 1]) = (n[0] | 1, n[len - 1].max(1));
        n.resize(padded, 0);
        let mut room = vec![0; LongReduction::room(routines, padded)];
        let (mut long, modulus) = (LongReduction::new(routines, &n, &mut room), number(&n));
        // The quotient of a small multiple of `N` is small, so its product has only zeros to give.
        let multiples = [0u8, 1, 2].map(|factor| (&modulus * factor).to_u64_digits());
        for mut product in multiples.into_iter().chain([(); 8].map(|()| either(rng, 2 * padded))) {
            product.resize(2 * padded, 0);
            let mut x = vec![1; padded];
            long.reduce_vartime(&mut x, &product);
            let (x, product) = (number(&x) << (64 * padded), number(&product));
            assert_eq!(&x % &modulus, &product % &modulus, "{len}");
            assert!(x <= product + (&modulus << (64 * padded)), "{len}");
        }
    }
}

#[test]
fn every_small_power() {
    for (n, base, exponent) in
        (1..=40u8).flat_map(|n| (0..42u8).flat_map(move |b| (0..20u8).map(move |e| (n, b, e))))
    {
        check(&base.into(), &exponent.into(), &n.into());
    }
}

/// The exponents lie on both sides of each choice: to divide, to widen the window, and to set up vectors or
/// a long reduction.
#[test]
fn odd_moduli_of_each_length() {
    let rng = &mut Rng::with_seed(3);
    for len in (1..=40).chain([55, 56, 57, 72, 96, 97, 128, 150, 161]) {
        for bits in [1, 2, 3, 4, 5, 7, 8, 17, 40, 64, 65, 130, 700, 2000]
            .into_iter()
            .filter(|bits| bits * len < 20_000)
        {
            for _ in 0..1 + 40 / len {
                let (base_len, cut) = (rng.usize(..=2 * len + 1), rng.usize(..64));
                let n = (number(&either(rng, len)) | two_to(64 * len - 1)) >> cut | BigUint::from(1u8);
                let exponent = if rng.u8(..) < 200 { random(rng, bits) } else { two_to(bits) - rng.u8(..2) };
                check(&number(&either(rng, base_len)), &exponent, &n);
                check(&[&n - 1u8, n.clone(), &n + 1u8, 2u8.into()][rng.usize(..4)], &exponent, &n);
            }
        }
        // A power that is a multiple of the modulus must come out as zero.
        let root = random(rng, 32 * len) | BigUint::from(1u8);
        [2u8, 5, 100].into_iter().for_each(|exponent| check(&root, &exponent.into(), &(&root * &root)));
    }
}

#[test]
fn powers_of_two_and_even_moduli() {
    let rng = &mut Rng::with_seed(4);
    for k in (1..=200usize).chain((201..1300).step_by(23)).chain([1024, 1025, 2048, 4700]) {
        let series = 3 * k.isqrt().clamp(32, 64);
        for bits in [2, 7, 64, series, series + 1, k.max(3) - 2, k, k + 70] {
            let (odd_len, base_len) = (rng.usize(..=10) * rng.usize(..2), rng.usize(1..k / 64 + 4));
            let n = (number(&either(rng, odd_len)) | BigUint::from(1u8)) << k;
            let exponent =
                if rng.bool() { random(rng, bits) } else { number(&awkward(rng, bits.div_ceil(64))) };
            check(&(number(&either(rng, base_len)) | BigUint::from(1u8)), &exponent, &n);
        }
        // An even base gives zero from just the exponent at which its twos reach `k`.
        let twos = rng.usize(1..=k.min(70));
        let base = (random(rng, k) | BigUint::from(1u8)) << twos;
        let first = k.div_ceil(twos);
        for exponent in [(first - 1).into(), first.into(), two_to(63), two_to(64), two_to(k + 64)] {
            check(&base, &exponent, &(two_to(k) * 3u8));
        }
    }
}

/// Too long for a plain power: `x^e x^(2^k - e)` is 1, and `(x^e)^3` is `x^(3 e)`.
#[test]
fn the_longest_power_of_two() {
    let (rng, k) = (&mut Rng::with_seed(5), 65_535);
    let (n, x, e) = (two_to(k), random(rng, k) | BigUint::from(3u8), random(rng, 300));
    let power = |exponent: BigUint| {
        let mut out = vec![0; 1024];
        let [x, exponent, n] = [&x, &exponent, &n].map(BigUint::to_u64_digits);
        mod_pow_vartime(&Guard::new(), &mut out, &x, &exponent, &n).map(|()| number(&out)).unwrap()
    };
    let first = power(e.clone());
    assert_eq!(first.pow(3) % &n, power(&e * 3u8));
    assert_eq!(&first % two_to(2000), x.modpow(&e, &two_to(2000)));
    assert_eq!(first * power(&n - e) % &n, 1u8.into());
}

#[test]
fn each_long_path_can_be_cancelled() {
    let (base, exponent) = ([3], vec![u64::MAX; 1000]);
    for n in [5u8.into(), two_to(100) + 1u8, two_to(300) + 1u8, two_to(3000) + 1u8, two_to(20_000)] {
        let n: Vec<u64> = BigUint::to_u64_digits(&n);
        let work = |guard: &Guard| mod_pow_vartime(guard, &mut vec![0; n.len()], &base, &exponent, &n);
        assert_eq!(watched(Some(&|_| ControlFlow::Break(())), work), Err(Error::Cancelled));
    }
}
