use super::*;
use crate::error::Error;
use crate::kernel::{Burst, Choice, Guard, Moduli};
use crate::testing::{choices, moduli, number, random, slices, two_to};
use fastrand::Rng;
use num_bigint::BigUint;

fn odd(rng: &mut Rng, bits: usize) -> BigUint {
    random(rng, bits) | BigUint::from(1u8)
}

/// Exponents for each window width, with long runs of ones and of zeros.
fn exponents(rng: &mut Rng) -> Vec<BigUint> {
    let shaped = [0u64, 1, 2, 3, 17, 65_537, 1 << 40, u64::MAX].map(BigUint::from);
    let random = [7, 24, 25, 64, 96, 97, 256, 400, 401, 1100].map(|bits| random(rng, bits));
    shaped.into_iter().chain(random).chain([two_to(700) - 1u8, two_to(700) + 1u8]).collect()
}

#[test]
fn powers_agree_with_num_bigint() {
    let guard = &Guard::new();
    let rng = &mut Rng::with_seed(2);
    for (choice, bits) in
        choices().into_iter().flat_map(|choice| [1, 2, 64, 521, 1024].map(|bits| (choice, bits)))
    {
        let n = odd(rng, bits);
        let modulus = Moduli::new(guard, &n.to_u64_digits(), choice).unwrap();
        let mut out = vec![7; bits / 64 + 2];
        for (e, base) in exponents(rng).iter().flat_map(|e| [(e, random(rng, bits + 9)), (e, BigUint::ZERO)])
        {
            let (want, base_words, e_words) = (base.modpow(e, &n), base.to_u64_digits(), e.to_u64_digits());
            pow(guard, &modulus, &mut [&mut out], &[&base_words], &[&e_words], e.bits() as usize).unwrap();
            assert_eq!(number(&out), want, "{choice:?}");
            out.fill(7);
            pow_vartime(guard, &modulus, &mut out, &base_words, &e_words).unwrap();
            assert_eq!(number(&out), want, "{choice:?}");
        }
    }
}

#[test]
fn moduli_for_one_use_give_the_same_powers() {
    let (guard, rng) = (&Guard::new(), &mut Rng::with_seed(7));
    for bits in [1, 2, 63, 64, 65, 521, 1024, 2048, 2049] {
        let all = moduli(rng, bits);
        for (n, choice) in choices().into_iter().flat_map(|choice| all.clone().map(|n| (n, choice))) {
            let modulus =
                Moduli::for_bursts(guard, &n.to_u64_digits(), choice, Burst::for_one_use(17)).unwrap();
            let mut out = vec![7; bits.div_ceil(64)];
            for (base, e) in
                [(&n - 1u8, 3), (two_to(bits) - 1u8, 65_537), (random(rng, 2 * bits), 6), (n.clone(), 0)]
            {
                pow_vartime(guard, &modulus, &mut out, &base.to_u64_digits(), &[e]).unwrap();
                assert_eq!(number(&out), base.modpow(&e.into(), &n), "{choice:?} {n}");
            }
        }
    }
}

#[test]
fn a_secret_exponent_is_cut_or_padded_to_its_stated_length() {
    let guard = &Guard::new();
    let (modulus, mut out) = (Moduli::new(guard, &[1_000_003], Choice::Auto).unwrap(), [0]);
    for (bits, want) in [(0, 1), (1, 2), (3, 32), (4, 8192), (500, 8192)] {
        pow(guard, &modulus, &mut [&mut out], &[&[2]], &[&[13]], bits).unwrap();
        assert_eq!(out, [want]);
    }
}

#[test]
fn products_of_two_powers() {
    let guard = &Guard::new();
    let rng = &mut Rng::with_seed(3);
    let (n, g, y) = (odd(rng, 1024), random(rng, 1023), random(rng, 1030));
    let (all, mut out) = (exponents(rng), [0; 16]);
    for choice in choices() {
        let modulus = Moduli::new(guard, &n.to_u64_digits(), choice).unwrap();
        for (a, b) in
            all.iter().step_by(3).flat_map(|a| all.iter().step_by(2).chain([&all[1]]).map(move |b| (a, b)))
        {
            let [g_words, a_words, y_words, b_words] = [&g, a, &y, b].map(BigUint::to_u64_digits);
            product_of_powers_vartime(
                guard,
                &modulus,
                &mut out,
                [(&g_words, &a_words), (&y_words, &b_words)],
            )
            .unwrap();
            assert_eq!(number(&out), g.modpow(a, &n) * y.modpow(b, &n) % &n, "{choice:?}");
        }
    }
}

/// The first probable prime from `start` up for which `e` is a usable exponent.
fn next_prime(start: BigUint, e: &BigUint) -> BigUint {
    let one = BigUint::from(1u8);
    let passes = |p: &BigUint| {
        (3..2000u32).step_by(2).all(|d| p % d != BigUint::ZERO)
            && [2u8, 3].iter().all(|&base| BigUint::from(base).modpow(&(p - 1u8), p) == one)
    };
    let mut candidates = std::iter::successors(Some(start | &one), |p| Some(p + 2u8));
    candidates.find(|p| passes(p) && e.modinv(&(p - 1u8)).is_some()).unwrap()
}

struct Key {
    n: BigUint,
    e: BigUint,
    /// For each prime: itself, its exponent and its coefficient.
    parts: Vec<Vec<Vec<u64>>>,
}

impl Key {
    fn new(starts: Vec<BigUint>, e: BigUint) -> Self {
        let mut n = BigUint::from(1u8);
        let part = |start| {
            let p = next_prime(start, &e);
            let part =
                [&p, &e.modinv(&(&p - 1u8)).unwrap(), &n.modinv(&p).unwrap()].map(BigUint::to_u64_digits);
            n *= p;
            part.to_vec()
        };
        Self { parts: starts.into_iter().map(part).collect(), n, e }
    }

    /// With and without blinding, which must agree.
    fn private(&self, input: &BigUint, choice: Choice) -> Result<BigUint, Error> {
        let guard = &Guard::new();
        let factor = |part| {
            let [prime, exponent, coefficient] = slices(part)[..] else { unreachable!() };
            Factor { prime, exponent, coefficient }
        };
        let key =
            CrtKey::new(guard, &self.parts.iter().map(|part| factor(part)).collect::<Vec<_>>(), choice)?;
        let mut out = vec![0; self.n.to_u64_digits().len()];
        let n = Moduli::new(guard, &self.n.to_u64_digits(), choice)?;
        let result = key.pow(guard, &mut out, &input.to_u64_digits(), &n, &self.e.to_u64_digits());
        assert!(result.is_ok() || out.iter().all(|&word| word == 0), "a refused result was released");
        let random = random(&mut Rng::with_seed(8), self.n.bits() as usize + 128).to_u64_digits();
        let (e, mut unblinded) = (self.e.to_u64_digits()[0], vec![0; out.len()]);
        assert_eq!(key.pow_blinded(guard, &mut unblinded, &input.to_u64_digits(), &n, e, &random), result);
        assert_eq!(unblinded, out);
        result.map(|()| number(&out))
    }
}

#[test]
fn crt_with_any_primes() {
    let rng = &mut Rng::with_seed(4);
    let lengths: [&[usize]; 8] = [
        &[512, 512],
        &[500, 531],
        &[20, 900],
        &[900, 20],
        &[683; 3],
        &[512; 4],
        &[320; 5],
        &[64, 640, 640, 129],
    ];
    let mut starts: Vec<Vec<_>> =
        lengths.map(|all| all.iter().map(|&bits| random(rng, bits)).collect()).into();
    starts.push(vec![two_to(512) - 2000u32, two_to(511)]);
    starts.push(vec![two_to(512), two_to(512) - 2000u32]);
    for (starts, e) in starts.into_iter().zip([65_537u64, 3, u64::MAX - 58].into_iter().cycle()) {
        let key = Key::new(starts, e.into());
        let multiples = key.parts.iter().map(|part| number(&part[0]) * 2u8);
        let ordinary = [BigUint::ZERO, 1u8.into(), &key.n - 1u8, random(rng, key.n.bits() as usize - 1)];
        for message in multiples.chain(ordinary) {
            for choice in choices() {
                assert_eq!(
                    key.private(&message.modpow(&key.e, &key.n), choice).as_ref(),
                    Ok(&message),
                    "{choice:?}"
                );
            }
        }
    }
}

/// The primes meet `m r^e`, where `r` is the random number over the Montgomery radix.
#[test]
fn blinding_multiplies_by_a_random_power() {
    let (guard, rng) = (&Guard::new(), &mut Rng::with_seed(9));
    let (n, message) = (odd(rng, 1024), random(rng, 1000));
    for (choice, e) in choices().into_iter().flat_map(|choice| [3, 65_537, 131_071].map(|e| (choice, e))) {
        let (modulus, random) = (Moduli::new(guard, &n.to_u64_digits(), choice).unwrap(), random(rng, 1152));
        let blinded =
            blinding::Blinded::new(guard, &modulus, e, &message.to_u64_digits(), &random.to_u64_digits());
        let r = random * two_to(modulus.radix_bits()).modinv(&n).unwrap();
        assert_eq!(number(&blinded.unwrap().y), &message * r.modpow(&e.into(), &n) % &n, "{choice:?}");
    }
}

#[test]
fn crt_releases_nothing_from_a_damaged_key() {
    let rng = &mut Rng::with_seed(5);
    let (mut key, input) =
        (Key::new(vec![random(rng, 512), random(rng, 512)], 65_537u32.into()), random(rng, 1000));
    for choice in choices() {
        assert_eq!(key.private(&(&key.n + &input), choice), Err(Error::Fault));
        for (prime, value) in [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)] {
            key.parts[prime][value][3] ^= 4;
            assert_eq!(key.private(&input, choice), Err(Error::Fault));
            key.parts[prime][value][3] ^= 4;
        }
        assert!(key.private(&input, choice).is_ok());
    }
}

/// The textbook recursion, on `num-bigint`.
fn jacobi(value: &BigUint, n: &BigUint) -> i8 {
    let value = value % n;
    let Some(twos) = value.trailing_zeros() else { return i8::from(n.bits() == 1) };
    let odd = value >> twos;
    let flips = (twos % 2 == 1 && n.bit(1) != n.bit(2)) != (odd.bit(1) && n.bit(1));
    jacobi(n, &odd) * if flips { -1 } else { 1 }
}

#[test]
fn jacobi_symbols() {
    let rng = &mut Rng::with_seed(6);
    let small = (1..80u32).step_by(2).flat_map(|n| (0..90u32).map(move |value| (value.into(), n.into())));
    let mut cases: Vec<(BigUint, BigUint)> = small.collect();
    for bits in [63, 64, 65, 127, 128, 1024, 2048] {
        for n in moduli(rng, bits) {
            let shaped = [2u8.into(), &n - 1u8, &n - 2u8, &n >> 1, two_to(bits - 1), &n * 3u8];
            let values = shaped.into_iter().chain((0..12).map(|i| random(rng, bits - i * bits / 13)));
            cases.extend(values.map(|value| (value, n.clone())));
        }
    }
    for (value, n) in cases {
        let symbol = jacobi_vartime(&value.to_u64_digits(), &n.to_u64_digits());
        assert_eq!(symbol, Ok(Some(jacobi(&value, &n))), "{value} over {n}");
    }
    assert_eq!(jacobi_vartime(&[3], &[8]), Err(Error::EvenModulus));
}
