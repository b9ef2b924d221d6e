use super::public::Window;
use super::small::OddPrimes;
use super::trial::{Group, TrialDivision};
use super::*;
use crate::algorithm::vartime::OddRing;
use crate::kernel::{Choice, Guard, watched};
use crate::testing::{choices, number, random, two_to};
use fastrand::Rng;
use num_bigint::BigUint;
use std::ops::ControlFlow;

const KINDS: [PrimeKind; 5] =
    [PrimeKind::Any, PrimeKind::Safe, PrimeKind::DhModulus, PrimeKind::RsaFactor, PrimeKind::SafeRsaFactor];

fn seeded<T>(choice: Choice, seed: u64, work: impl FnOnce(&mut Context) -> T) -> T {
    let mut rng = Rng::with_seed(seed);
    let mut source = |out: &mut [u8]| {
        rng.fill(out);
        Ok(())
    };
    work(&mut Context::new(&Guard::new(), choice, &mut source))
}

/// Eratosthenes' sieve on `start..start + len`.
fn sieve(start: u64, len: usize) -> Vec<bool> {
    let (mut prime, end) = (vec![true; len], start + len as u64);
    (start..2).for_each(|n| prime[(n - start) as usize] = false);
    for d in 2..=end.isqrt() {
        (start.next_multiple_of(d).max(d * d)..end)
            .step_by(d as usize)
            .for_each(|n| prime[(n - start) as usize] = false);
    }
    prime
}

/// The textbook test of an odd `n` to one base.
fn is_strong_probable_prime(n: &BigUint, base: u32) -> bool {
    let below = n - 1u8;
    let twos = below.trailing_zeros().unwrap();
    let first = BigUint::from(base).modpow(&(&below >> twos), n);
    let mut squares = std::iter::successors(Some(first.clone()), |x| Some(x * x % n)).take(twos as usize);
    first == 1u8.into() || squares.any(|x| x == below)
}

/// For numbers that nobody chose to deceive it.
fn seems_prime(n: &BigUint) -> bool {
    match u16::try_from(n) {
        Ok(n) => sieve(n.into(), 1)[0],
        Err(_) => n.bit(0) && [2, 3, 5, 7, 11, 13].into_iter().all(|base| is_strong_probable_prime(n, base)),
    }
}

fn verdict(choice: Choice, n: &BigUint) -> bool {
    seeded(choice, 1, |context| is_prime(context, &n.to_u64_digits())).unwrap()
}

#[test]
fn is_prime_agrees_with_a_sieve() {
    seeded(Choice::Auto, 1, |context| {
        // Below 2^31, some numbers divide one of the fixed bases.
        for (start, len) in [
            (0, 1_300_000),
            (9_780_000, 1000),
            (299_210_000, 1000),
            (897_632_000, 1000),
            ((1 << 32) - 2000, 20_000),
            (1 << 44, 5000),
        ] {
            for (n, expected) in (start..).zip(sieve(start, len)) {
                assert_eq!(is_prime(context, &[n, 0]), Ok(expected), "{n}");
                assert_eq!(is_probable_prime_vartime(context.guard, &[n, 0]), Ok(expected), "{n}");
            }
        }
        assert_eq!(is_prime(context, &[]), Ok(false));
        assert_eq!(is_prime(context, &[1; 1025]), Err(Error::ModulusTooLarge));
    });
}

#[test]
fn miller_rabin_alone_agrees_with_a_sieve() {
    seeded(Choice::Auto, 2, |context| {
        for (n, expected) in (0..).zip(sieve(0, 4000)).skip(5).step_by(2) {
            assert_eq!(miller_rabin::passes(context, &[n], 16, 0.0), Ok(expected), "{n}");
        }
    });
}

#[test]
fn the_small_primes_are_those_of_a_sieve() {
    for bound in (0..130).chain([300_000]) {
        let mut primes = OddPrimes::below(bound);
        let expected = (0..)
            .zip(sieve(0, bound as usize + 2))
            .filter(|&(n, prime)| prime && n > 2 && n < u64::from(bound));
        assert!(
            std::iter::from_fn(|| primes.next_if(|_| true).unwrap()).eq(expected.map(|(n, _)| n)),
            "{bound}"
        );
    }
}

#[test]
fn trial_division_finds_each_prime_at_any_length() {
    let (mut rng, mut primes, mut room) = (Rng::with_seed(3), OddPrimes::below(3000), Default::default());
    let mut trial = TrialDivision::below(3000);
    while let Some((group, primes)) = Group::next(&mut primes, &mut room).unwrap() {
        for &p in primes {
            let bits = rng.usize(1..3300);
            for x in [random(&mut rng, bits), two_to(bits.next_multiple_of(64)) - 1u8] {
                assert_eq!(BigUint::from(group.remainder(&x.to_u64_digits()) % p), &x % p);
            }
            let multiple = BigUint::from(3001u32).pow(rng.u32(0..200)) * p;
            assert_eq!(trial.passes(&multiple.to_u64_digits(), false), Ok(false));
            assert_eq!(trial.passes(&(multiple / p).to_u64_digits(), false), Ok(true));
        }
    }
}

#[test]
fn a_window_keeps_exactly_what_trial_division_passes() {
    for kind in KINDS {
        let mut start =
            (random(&mut Rng::with_seed(4), 200) | BigUint::from(kind.low_bits())).to_u64_digits();
        let mut window = Window::new(&mut start, 200, kind).unwrap();
        seeded(Choice::Auto, 4, |context| window.sieve(context, &start, 50_000)).unwrap();
        let mut trial = TrialDivision::below(50_000);
        let passes = |&i: &u64| {
            trial.passes(&(number(&start) + window.step * i).to_u64_digits(), kind.is_safe()).unwrap()
        };
        let expected: Vec<_> = (0..if kind.is_safe() { 10_048 } else { 320 }).filter(passes).collect();
        assert!(expected.len() > 20 && window.survivors().eq(expected), "{kind:?}");
    }
}

#[test]
fn fermats_test_is_right_in_every_lane() {
    let guard = &Guard::new();
    // Each `2^k - 1` with a prime `k` passes, and each `2^(2^k) + 1`, whether or not it is prime.
    let passing = [37, 61, 67, 127, 257, 521, 1021, 2053].map(|k| two_to(k) - 1u8);
    let mut rng = Rng::with_seed(5);
    for n in passing.into_iter().chain([32, 64, 512, 1024].map(|k| two_to(k) + 1u8)) {
        for choice in choices() {
            let other = (random(&mut rng, n.bits() as usize) | BigUint::from(1u8)) / 6u8 * 6u8 + 3u8;
            let expected: [bool; MAX_MODULI] = std::array::from_fn(|k| k == 0 || rng.bool());
            let list = expected.map(|passes| if passes { &n } else { &other }.to_u64_digits());
            let moduli = Moduli::leading(guard, &crate::testing::slices(&list), choice, Burst::Long).unwrap();
            let (found, count) = (fermat::passes(guard, &moduli).unwrap(), moduli.divisors().len());
            assert_eq!(found[..count], expected[..count], "{choice:?} {n:x}");
        }
    }
}

#[test]
fn primes_pass_whatever_power_of_two_divides_the_number_below() {
    for twos in [1, 2, 31, 62, 63, 64, 65, 127, 128, 129, 500] {
        let mut candidates = (1u32..).step_by(2).map(|k| ((two_to(40) + k) << twos) + 1u8);
        let prime = candidates.find(seems_prime).unwrap();
        assert!(choices().into_iter().all(|choice| verdict(choice, &prime)), "{prime:x}");
    }
}

/// The first product of `factors(k)`, for `k = first + step i`, in which all are prime.
fn product_of_primes(first: BigUint, step: &BigUint, factors: impl Fn(&BigUint) -> [BigUint; 3]) -> BigUint {
    let mut trial = TrialDivision::below(20_000);
    let lists = std::iter::successors(Some(first), |k| Some(k + step)).map(|k| factors(&k));
    let mut rough =
        lists.filter(|list| list.iter().all(|p| trial.passes(&p.to_u64_digits(), false).unwrap()));
    rough.find(|list| list.iter().all(seems_prime)).unwrap().iter().product()
}

/// A strong pseudoprime to each prime base below `bound`, by Arnault's method.
///
/// The factors are `p`, `a (p - 1) + 1` and `b (p - 1) + 1`. If all are 3 modulo 4, and alike modulo 8 and
/// each base, each base is a square modulo all or none. A Carmichael number then passes to that base, and to
/// a quarter of all others, which is the most. It needs `p = -1/b` modulo `a`, and `-1/a` modulo `b`.
fn strong_pseudoprime(bound: usize) -> BigUint {
    let bases: Vec<u32> = (0..).zip(sieve(0, bound)).filter(|pair| pair.1).map(|pair| pair.0).collect();
    let period = bases.iter().map(|&base| BigUint::from(base)).product::<BigUint>() * 4u8;
    let [a, b] = [&period + 1u8, &period * 2u8 + 1u8];
    let residues =
        [(&a, &a - b.modinv(&a).unwrap()), (&b, &b - a.modinv(&b).unwrap()), (&period, &period - 1u8)];
    let step = &a * &b * &period;
    let first =
        residues.map(|(m, residue)| &step / m * (&step / m).modinv(m).unwrap() * residue).iter().sum();
    let n = product_of_primes(first, &step, |p| [p.clone(), &a * (p - 1u8) + 1u8, &b * (p - 1u8) + 1u8]);
    assert!(bases.iter().all(|&base| is_strong_probable_prime(&n, base)));
    n
}

#[test]
fn numbers_built_to_deceive_are_refused() {
    // Chernick's Carmichael numbers pass Fermat's test to every base.
    let chernick = |k: &BigUint| [6u8, 12, 18].map(|factor| k * factor + 1u8);
    let carmichael = [12, 40, 90].map(|bits| product_of_primes(two_to(bits), &1u8.into(), chernick));
    let strong = [strong_pseudoprime(8), strong_pseudoprime(100), two_to(128) + 1u8, two_to(1021) - 1u8];
    for n in carmichael.iter().chain(&strong) {
        assert_eq!(BigUint::from(2u8).modpow(n, n), 2u8.into());
        assert!(choices().into_iter().all(|choice| !verdict(choice, n)), "{n:x}");
    }
}

#[test]
fn each_round_has_a_base_of_its_own() {
    let n = strong_pseudoprime(8).to_u64_digits();
    for choice in choices() {
        let passed = |rounds| {
            seeded(choice, 6, |c| {
                (0..800).filter(|_| miller_rabin::passes(c, &n, rounds, 0.0).unwrap()).count()
            })
        };
        assert!(
            (155..245).contains(&passed(1)) && (25..78).contains(&passed(2)) && passed(4) < 12,
            "{choice:?}"
        );
    }
}

fn check(prime: &[u64], bits: usize, kind: PrimeKind) {
    let p = number(prime);
    assert!(p.bits() == bits as u64 && seems_prime(&p), "{p} is no {kind:?} of {bits} bits");
    assert!(!kind.is_safe() || seems_prime(&(&p / 2u8)), "{p}");
    assert!(kind != PrimeKind::DhModulus || &p % 24u8 == 23u8.into(), "{p}");
    assert!(!kind.is_rsa_factor() || ((&p * &p).bits() == 2 * p.bits() && &p % 65_537u32 != 1u8.into()));
}

#[test]
fn both_searches_find_each_kind_at_any_length() {
    let short = (2..=70).chain([127, 128, 129, 193]).map(|bits| (Choice::Auto, bits));
    for (choice, bits) in short.chain(choices().into_iter().map(|choice| (choice, 330))) {
        for (kind, search) in
            KINDS.into_iter().flat_map(|kind| [generate, generate_vartime].map(|f| (kind, f)))
        {
            match seeded(choice, bits as u64, |context| search(context, bits, kind)) {
                Ok(prime) => check(&prime, bits, kind),
                Err(error) => {
                    assert_eq!(error, Error::PrimeLength);
                    assert!(bits < if matches!(kind, PrimeKind::Any | PrimeKind::Safe) { 3 } else { 64 });
                }
            }
        }
    }
    for (choice, bits) in choices().into_iter().flat_map(|choice| [(choice, 1024), (choice, 1100)]) {
        check(&seeded(choice, 7, |context| generate(context, bits, KINDS[3])).unwrap(), bits, KINDS[3]);
    }
    for bits in [0, 1, 16_385, usize::MAX] {
        assert!(seeded(Choice::Auto, 7, |context| generate(context, bits, KINDS[0])).is_err());
    }
}

#[test]
fn an_rsa_factor_is_large_enough_and_suits_the_exponent() {
    let fits = |p: BigUint| secret::fits(&p.to_u64_digits(), 200, PrimeKind::RsaFactor).unwrap();
    let multiple = (two_to(200) / 65_537u32 - 1u8) * 65_537u32;
    assert!(!fits(&multiple + 1u8) && fits(&multiple + 3u8));
    assert!(!fits(two_to(399).sqrt()) && fits(two_to(399).sqrt() + two_to(137)));
}

/// The largest of several chi-squared statistics, each in standard deviations above its mean: for the
/// four bits below the top one, and for the classes that such primes may take modulo small numbers.
fn bias(primes: &[BigUint], kind: PrimeKind) -> f64 {
    let excess = |classes: Vec<u32>, class_of: &dyn Fn(&BigUint) -> BigUint| {
        let expected = primes.len() as f64 / classes.len() as f64;
        let found: Vec<u32> = primes.iter().map(|p| class_of(p).try_into().unwrap()).collect();
        let counts = classes.iter().map(|class| found.iter().filter(|&found| found == class).count() as f64);
        let freedom = (classes.len() - 1) as f64;
        (counts.map(|count| (count - expected).powi(2) / expected).sum::<f64>() - freedom)
            / (2.0 * freedom).sqrt()
    };
    let low = kind.low_bits() as u32;
    let odd = [5, 7, 11, 13, 23, 43, 47, 53, 59, 61u32];
    let odd = odd.map(|m| excess((1 + u32::from(kind.is_safe())..m).collect(), &|p| p % m));
    let twos = excess((low..32).step_by(low as usize + 1).collect(), &|p| p % 32u8);
    odd.into_iter().fold(twos.max(excess((16..32).collect(), &|p| p >> (p.bits() - 5))), f64::max)
}

#[test]
fn generated_primes_show_no_bias_where_a_planted_one_shows() {
    let cases = [
        (generate as fn(&mut Context, _, _) -> _, PrimeKind::Any, 128, 4000),
        (generate, PrimeKind::Safe, 64, 2000),
        (generate_vartime, PrimeKind::Any, 128, 4000),
    ];
    for (search, kind, bits, count) in cases {
        let primes: Vec<_> = seeded(Choice::Auto, 8, |c| {
            (0..count).map(|_| number(&search(c, bits, kind).unwrap())).collect()
        });
        assert!(bias(&primes, kind) < 4.5, "{kind:?}: {}", bias(&primes, kind));
        // Each drops a third of the primes that have some property.
        let properties: [&dyn Fn(&BigUint) -> bool; 3] =
            [&|p| p.bit(bits as u64 - 2), &|p| p.bit(2), &|p| p % 5u8 == 2u8.into()];
        for has in properties {
            let kept = primes.iter().enumerate().filter(|(i, p)| i % 3 > 0 || !has(p));
            assert!(bias(&kept.map(|(_, p)| p.clone()).collect::<Vec<_>>(), kind) > 4.5, "{kind:?}");
        }
    }
}

#[test]
fn the_rounds_meet_their_bound_and_fips() {
    for bits in 32..=16_384 {
        let (k, t) = (bits as f64, miller_rabin::rounds_for_random(bits) as f64);
        let average = 1.5 * k.log2() + t - 0.5 * t.log2() + 2.0 * (2.0 - (t * k).sqrt());
        assert!(t >= 72.0 || (t <= k / 9.0 && average < -144.0), "{bits}");
    }
    assert_eq!([512, 1024, 1536, 2048, 8192].map(miller_rabin::rounds_for_random), [16, 8, 5, 4, 4]);
}

#[test]
fn rsa_primes_are_ordered_and_apart_and_fill_their_modulus() {
    for (bits, &kind) in
        (128..200).chain([1024]).flat_map(|bits| KINDS[3..].iter().map(move |kind| (bits, kind)))
    {
        let [p, q] = seeded(Choice::Auto, bits as u64, |context| generate_rsa(context, bits, kind)).unwrap();
        check(&p, bits.div_ceil(2), kind);
        check(&q, bits / 2, kind);
        assert!(number(&p) > number(&q) && (number(&p) * number(&q)).bits() == bits as u64);
    }
    for (distance, expected) in [(0u8, false), (16, false), (17, true)] {
        let [mut p, mut q] = [two_to(103), two_to(103) + distance].map(|prime| prime.to_u64_digits());
        assert_eq!(secret::sort_and_are_apart(&mut p, &mut q, 104), Ok(expected));
    }
}

#[test]
fn a_stuck_source_or_a_watcher_ends_the_work() {
    let guard = &Guard::new();
    let prime = (two_to(2203) - 1u8).to_u64_digits();
    let works: [&dyn Fn(&mut Context) -> _; 3] = [
        &|context| is_prime(context, &prime).err(),
        &|context| generate(context, 2048, PrimeKind::Safe).err(),
        &|context| generate_vartime(context, 2048, PrimeKind::Safe).err(),
    ];
    for (i, work) in works.into_iter().enumerate() {
        let mut zeros = |_: &mut [u8]| Ok(());
        assert_eq!(work(&mut Context::new(guard, Choice::Auto, &mut zeros)), Some(Error::NoRandomness));
        let mut same = |out: &mut [u8]| {
            Rng::with_seed(9).fill(out);
            Ok(())
        };
        // The public search needs only one filling until it has found its prime.
        if i < 2 {
            assert_eq!(work(&mut Context::new(guard, Choice::Auto, &mut same)), Some(Error::NoRandomness));
        }
        let (stop, mut rng) = (|_| ControlFlow::Break(()), Rng::with_seed(9));
        let mut sound = |out: &mut [u8]| {
            rng.fill(out);
            Ok(())
        };
        assert_eq!(
            watched(Some(&stop), |guard| work(&mut Context::new(guard, Choice::Auto, &mut sound))),
            Some(Error::Cancelled)
        );
    }
}

/// Each half of Baillie-PSW, on the scalar routines and on each multiplier, which must all agree.
fn halves(n: &BigUint, choices: &[Choice]) -> [bool; 2] {
    let (guard, n) = (&Guard::new(), &n.to_u64_digits());
    let run = |vectors: Option<&Moduli>| {
        OddRing::with(&words::PublicDivisor::new_vartime(n), 64 * n.len(), |ring| {
            let strong = baillie_psw::is_strong_to_base_two(guard, ring, vectors, n)?;
            Ok([strong, baillie_psw::is_strong_lucas(guard, ring, vectors, n)?])
        })
    };
    for &choice in choices {
        assert_eq!(run(Some(&Moduli::new(guard, n, choice).unwrap())), run(None), "{choice:?} {n:x?}");
    }
    run(None).unwrap()
}

/// The strong Lucas test with Selfridge's parameters, by the recurrence that defines it.
fn is_strong_lucas_probable_prime(n: i64) -> bool {
    let symbol = |d: i64| crate::algorithm::jacobi_vartime(&[d.rem_euclid(n) as u64], &[n as u64]).unwrap();
    let mut all = (5..).step_by(2).map(|size| if size % 4 == 1 { size } else { -size });
    let Some(d) = all.find(|&d| symbol(d) != Some(1)).filter(|&d| symbol(d) == Some(-1)) else {
        return false;
    };
    let sequence = |start: [i64; 2]| {
        std::iter::successors(Some(start), move |&[a, b]| Some([b, (b - (1 - d) / 4 * a) % n]))
            .map(|pair| pair[0])
    };
    let twos = (n + 1).trailing_zeros();
    let odd = (n + 1) as usize >> twos;
    sequence([0, 1]).nth(odd) == Some(0) || (0..twos).any(|j| sequence([2, 1]).nth(odd << j) == Some(0))
}

#[test]
fn each_half_of_baillie_psw_passes_exactly_the_textbooks_numbers() {
    let mut liars = [0; 2];
    for (n, is_prime) in (0u32..).zip(sieve(0, 11_000)).skip(61).step_by(2) {
        let expected = [is_strong_probable_prime(&n.into(), 2), is_strong_lucas_probable_prime(n.into())];
        assert_eq!(halves(&n.into(), &[]), expected, "{n}");
        (0..2).for_each(|half| liars[half] += usize::from(expected[half] && !is_prime));
    }
    // 2047, 3277, 4033, 4681 and 8321, and then 5459, 5777 and 10877.
    assert_eq!(liars, [5, 3]);
}

#[test]
fn baillie_psw_on_long_numbers_and_each_multiplier() {
    let (rng, guard) = (&mut Rng::with_seed(20), &Guard::new());
    let check = |n: &BigUint, expected: [bool; 2]| {
        assert_eq!(halves(n, &choices()), expected, "{n}");
        assert_eq!(is_probable_prime_vartime(guard, &n.to_u64_digits()), Ok(expected == [true; 2]), "{n}");
    };
    for bits in [40, 64, 65, 128, 129, 192, 193, 256, 520, 577, 800, 1100] {
        let [p, q] = [0, 1].map(|seed| {
            number(
                &seeded(Choice::Auto, seed, |context| generate_vartime(context, bits, PrimeKind::Any))
                    .unwrap(),
            )
        });
        check(&p, [true; 2]);
        check(&(&p * q), [false; 2]);
        let any = random(rng, bits) | BigUint::from(1u8);
        assert_eq!(is_probable_prime_vartime(guard, &any.to_u64_digits()), Ok(seems_prime(&any)));
    }
    // Here `n + 1` or `n - 1` is nearly all twos. The composites are strong probable primes to base 2.
    [61, 127, 521, 2281].into_iter().for_each(|k| check(&(two_to(k) - 1u8), [true; 2]));
    [189, 534].into_iter().for_each(|k| check(&(two_to(k) * 3u8 + 1u8), [true; 2]));
    [67, 257, 1021].into_iter().for_each(|k| check(&(two_to(k) - 1u8), [true, false]));
    [64, 128, 1024].into_iter().for_each(|k| check(&(two_to(k) + 1u8), [true, false]));
    // These are long enough for the long reduction.
    assert_eq!(halves(&(two_to(6101) - 1u8), &[]), [true, false]);
    assert_eq!(halves(&(two_to(11_213) - 1u8), &[]), [true; 2]);
    // No `D` suits a square.
    [1093u32, 3511].into_iter().for_each(|p| assert_eq!(halves(&(p * p).into(), &[]), [true, false]));
    assert_eq!(is_probable_prime_vartime(guard, &[1; 1025]), Err(Error::ModulusTooLarge));
}

/// `(k + 1) (m k + 1)` with both factors prime deceives many bases, and so each of the fixed ones sooner or later.
#[test]
fn the_two_tests_of_one_word_agree() {
    let (rng, guard) = (&mut Rng::with_seed(21), &Guard::new());
    let mut liars = 0;
    for round in 0..100_000 {
        let (k, m) = (rng.u64(1 << 16..1 << 29) * 2, rng.u64(2..8));
        let n =
            if round % 8 == 0 { (rng.u64(..) | 1 << 63) >> rng.u8(..32) | 1 } else { (k + 1) * (m * k + 1) };
        let is_prime = word::is_prime(n);
        assert_eq!(is_probable_prime_vartime(guard, &[n]), Ok(is_prime), "{n}");
        assert!(round % 8 == 0 || !is_prime, "{n}");
        liars += usize::from(round % 2 == 1 && is_strong_probable_prime(&n.into(), 2));
    }
    assert!(liars > 20, "{liars}");
}
