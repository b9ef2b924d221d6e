//! The work that the taint test and the tracer watch. Every number that a case takes is secret.

use std::hint::black_box;

use fastrand::Rng;
use num_bigint::BigUint;
use powm::internal::{self, Choice, Factor, Moduli, Multiplier, guard};
use powm::{CrtKey, Error, FixedBase, Kernel, Modulus, Number, OddModulus, PrimeKind, comba, pow_batch};
use zeroize::Zeroizing;

use super::keys::{E, Key};

#[derive(Clone, Copy, Debug)]
pub enum Case {
    /// Sets up `count` moduli side by side, and raises a base modulo each.
    Power { count: usize, bits: usize, exponent_bits: usize },
    /// The provider's RSA key, from its set-up to the check of its result.
    ProviderKey { prime_bits: usize },
    /// The same under the provider's blinding, from the key of its generator on.
    BlindedKey { prime_bits: usize },
    /// A public power of a secret base, on a modulus that is set up for one use.
    OneUse { bits: usize },
    /// The crate's RSA key, which also derives its own CRT values.
    CrateKey { prime_bits: usize },
    /// Builds a table and uses it.
    FixedBase { bits: usize, exponent_bits: usize },
    /// The operators of residues, and a product of two powers.
    Residues { bits: usize },
    /// Inverses, longer products of powers, known factors and conversions.
    Protocol { prime_bits: usize },
    /// The rest of the crate's constant-time functions.
    OtherFunctions { bits: usize },
    /// An inverse, and nothing after it that could wipe its traces.
    Inverse { prime_bits: usize },
    /// An RSA key's private values from its primes, likewise.
    PrivateValues { prime_bits: usize },
    /// A copy of a modulus, likewise.
    Clone { bits: usize },
    /// The search for a secret prime. The secret is the seed of its random bytes.
    Search { kind: PrimeKind, bits: usize },
    /// A power modulo an even number. Its time is no secret, but it wipes like any other.
    EvenPower { bits: usize },
    /// The test of a prime of one word.
    WordPrime,
    /// A control, which branches on its exponent.
    LeakyBranch,
    /// A control, which only looks up a table at a secret index.
    LeakyAddress,
    /// A control, which leaves its exponent on the stack and in freed memory.
    LeakyMemory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Random,
    Zeros,
    Ones,
}

/// Numbers as words, least significant first. Their lengths depend on the case alone.
pub type Secrets = Vec<Vec<u64>>;

fn words(value: &BigUint, bits: usize) -> Vec<u64> {
    let mut words = value.to_u64_digits();
    words.resize(bits.div_ceil(64), 0);
    words
}

fn number(words: &[u64]) -> Number {
    // SAFETY: any words are bytes. A copy would leave traces of its own.
    Number::from_le_bytes(unsafe { words.align_to().1 }).unwrap()
}

fn boxed<T>(object: T) -> Box<T> {
    black_box(Box::new(object))
}

fn products<const N: usize>(a: &[u64], b: &[u64]) -> [[[u64; N]; 2]; 2] {
    let [a, b] = [a, b].map(|words| words.first_chunk().unwrap());
    [comba::mul(a, b), comba::square(a)]
}

impl Case {
    pub fn secrets(self, pattern: Pattern) -> Secrets {
        let mut rng = Rng::with_seed(1);
        let mut value = |bits: usize| -> Vec<u64> {
            let word = |_| if pattern == Pattern::Random { rng.u64(..) } else { 0 };
            let words = (0..bits.div_ceil(64)).map(word);
            words.map(|word| if pattern == Pattern::Ones { !word } else { word }).collect()
        };
        let mut power = |bits: usize, exponent_bits| {
            let (mut modulus, top) = (value(bits), 1 << ((bits - 1) % 64));
            let last = modulus.len() - 1;
            modulus[last] = modulus[last] & (top - 1) | top;
            modulus[0] |= 1;
            [modulus, value(bits + 64), value(exponent_bits)]
        };
        match self {
            Self::Power { count, bits, exponent_bits } => {
                (0..count).flat_map(|_| power(bits, exponent_bits)).collect()
            }
            Self::FixedBase { bits, exponent_bits } => power(bits, exponent_bits).into(),
            Self::OtherFunctions { bits }
            | Self::Residues { bits }
            | Self::Clone { bits }
            | Self::OneUse { bits } => power(bits, 64).into(),
            Self::EvenPower { bits } => power(bits, bits).into(),
            Self::Search { .. } => vec![value(64)],
            // One less than each ends in a different count of zeros.
            Self::WordPrime => {
                vec![vec![[0x9e37_79b9_7f4a_7c55, 0xffff_ffff_0000_0001, u64::MAX - 58][pattern as usize]]]
            }
            Self::LeakyBranch | Self::LeakyAddress | Self::LeakyMemory => power(64, 64).into(),
            Self::ProviderKey { prime_bits }
            | Self::BlindedKey { prime_bits }
            | Self::CrateKey { prime_bits }
            | Self::Inverse { prime_bits }
            | Self::PrivateValues { prime_bits }
            | Self::Protocol { prime_bits } => {
                let Key { primes: [p, q], n, d } = Key::new(prime_bits, pattern == Pattern::Ones);
                // Under `Zeros`, the input is zero and so is each half of the result.
                let mut input = value(2 * prime_bits);
                *input.last_mut().unwrap() >>= 1;
                let halves = [&p, &q, &(&d % (&p - 1u8)), &(&d % (&q - 1u8)), &q.modinv(&p).unwrap()];
                let wholes = [words(&n, 2 * prime_bits), words(&d, 2 * prime_bits), input];
                halves.map(|half| words(half, prime_bits)).into_iter().chain(wholes).collect()
            }
        }
    }

    /// Returns the bytes of the results. Panics unless the multiplier's kernel does the work.
    pub fn run(self, multiplier: &'static Multiplier, secrets: &Secrets) -> Result<Vec<u8>, Error> {
        let (choice, kernel) = (Choice::Forced(multiplier), multiplier.kernel);
        // Objects go on the heap, as in C and Python, so that their own bytes are freed too.
        let odd = |words: &[u64]| {
            OddModulus::with_choice(&number(words), choice)
                .inspect(|n| assert_eq!(n.kernel(), kernel))
                .map(boxed)
        };
        let bytes = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        match (self, &secrets[..]) {
            (Self::Power { count, exponent_bits, .. }, _) => {
                let list = |i| secrets.iter().skip(i).step_by(3).map(Vec::as_slice).collect::<Vec<_>>();
                let mut results = Zeroizing::new(vec![0; count * secrets[0].len()]);
                let mut out: Vec<_> = results.chunks_mut(secrets[0].len()).collect();
                guard(|guard| {
                    let [group] = &Moduli::plan(guard, &list(0), choice, internal::Burst::Long)?[..] else {
                        panic!("the moduli are apart")
                    };
                    assert_eq!(group.multiplier(), multiplier);
                    internal::pow(guard, group, &mut out, &list(1), &list(2), exponent_bits)
                })?;
                Ok(bytes(&results))
            }
            (
                Self::ProviderKey { .. } | Self::BlindedKey { .. },
                [p, q, dp, dq, coefficient, n, d, input],
            ) => {
                let factors =
                    [(q, dq), (p, dp)].map(|(prime, exponent)| Factor { prime, exponent, coefficient });
                let mut out = Zeroizing::new(vec![0; n.len()]);
                guard(|guard| {
                    let n = Moduli::for_bursts(guard, n, choice, internal::Burst::Brief)?;
                    let key = internal::CrtKey::new(guard, &factors, choice)?;
                    if let Self::ProviderKey { .. } = self {
                        return key.pow(guard, &mut out, input, &n, &[E]);
                    }
                    let random = crate::shake::shake256(guard, &[&d[..4], &dq[..4], input], input.len() + 2)?;
                    key.pow_blinded(guard, &mut out, input, &n, E, &random)
                })?;
                Ok(bytes(&out))
            }
            (Self::OneUse { .. }, [n, base, _]) => {
                let mut out = Zeroizing::new(vec![0; n.len()]);
                guard(|guard| {
                    let n = Moduli::for_bursts(guard, n, choice, internal::Burst::for_one_use(2))?;
                    internal::pow_vartime(guard, &n, &mut out, base, &[3])
                })?;
                Ok(bytes(&out))
            }
            (Self::CrateKey { .. }, [p, q, .., d, input]) => {
                let key = boxed(CrtKey::new(&[&*odd(p)?, &*odd(q)?], &number(d), &E.into())?);
                Ok(key.pow(&number(input))?.to_be_bytes())
            }
            (Self::Residues { .. }, [n, base, exponent]) => {
                let short = Number::from_be_bytes(&[exponent[0] as u8])?;
                Ok(super::protocol::residues(&*odd(n)?, &number(base), &short)?.to_be_bytes())
            }
            (Self::Protocol { .. }, [p, q, dp, dq, coefficient, _, d, input]) => {
                let short = Number::from_be_bytes(&[d[1] as u8])?;
                let numbers = [number(dp), number(dq), number(coefficient), number(input), short];
                Ok(super::protocol::run([&*odd(p)?, &*odd(q)?], &numbers)?.to_be_bytes())
            }
            (Self::FixedBase { exponent_bits, .. }, [n, base, exponent]) => {
                let table = boxed(FixedBase::new(&*odd(n)?, &number(base), exponent_bits, 32 << 10)?);
                Ok(table.pow(&number(exponent))?.to_be_bytes())
            }
            (Self::OtherFunctions { .. }, [n, base, exponent]) => {
                black_box((products::<2>(n, base), products::<4>(n, base), products::<9>(n, base)));
                let (n, base, exponent) = (odd(n)?, number(base), number(exponent));
                let batch = pow_batch(&[(&*n, &base, &exponent), (&*n, &exponent, &exponent)])?;
                let product = n.mul(&batch[0], &n.pow(&batch[1], &exponent)?)?;
                black_box(product == base);
                Ok(n.square_repeatedly(&n.pow_vartime(&product, &E.into())?, 3)?.to_be_bytes())
            }
            (Self::Inverse { .. }, [p, q, ..]) => Ok(odd(p)?.invert(&number(q))?.to_be_bytes()),
            (Self::PrivateValues { .. }, [p, q, ..]) => {
                boxed(CrtKey::from_primes(&*odd(p)?, &*odd(q)?, &E.into())?);
                Ok(CrtKey::private_values(&*odd(p)?, &*odd(q)?, &E.into())?[0].to_be_bytes())
            }
            (Self::Clone { .. }, [n, ..]) => {
                black_box(odd(n)?.clone());
                Ok(Vec::new())
            }
            (Self::Search { kind, bits }, [seed]) => {
                super::primes::search(choice, kind, bits, false, seed[0], |_| ())
            }
            // The base is the secret that is always odd, as an even one gives zero at once.
            (Self::EvenPower { .. }, [base, ..]) => {
                let even = [vec![0; base.len()], vec![3]].concat();
                let modulus = boxed(Modulus::with_choice(&number(&even), choice)?);
                Ok(modulus
                    .pow_vartime(&number(base), &number(&vec![u64::MAX / 3; base.len()]))?
                    .to_be_bytes())
            }
            (Self::WordPrime, [n]) => {
                let prime = number(n);
                assert!(powm::is_prime(&prime)?);
                Ok(prime.to_be_bytes())
            }
            (Self::LeakyBranch, [n, base, exponent]) => {
                Ok(odd(n)?.pow_vartime(&number(base), &number(&[exponent[0] & 0x1f]))?.to_be_bytes())
            }
            (Self::LeakyAddress, [.., exponent]) => {
                Ok(vec![black_box(&[0; 256])[exponent[0] as usize % 256]])
            }
            (Self::LeakyMemory, [.., exponent]) => {
                black_box((&[exponent[0]; 512], vec![exponent[0]]));
                Ok(Vec::new())
            }
            _ => unreachable!("the secrets are this case's"),
        }
    }
}

pub const CONTROLS: [Case; 2] = [Case::LeakyBranch, Case::LeakyAddress];

/// For each count of moduli, lengths that reach every routine of the multiplier.
fn lengths(multiplier: &Multiplier) -> Vec<Vec<usize>> {
    let at = |chunks: usize, vectors: &[usize]| vectors.iter().map(|v| chunks * (52 * v - 3) - 8).collect();
    match multiplier.name {
        // Each unrolled shape, each width of window, and a sum that carries between blocks.
        "ifma-512" => vec![
            [at(4, &[3, 4, 5]), at(8, &[3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16, 30])].concat(),
            at(4, &[3, 4, 5, 6, 7, 8, 9, 10]),
            at(2, &[7]),
            at(2, &[5, 7, 8, 10]),
        ],
        "ifma-256" => vec![at(4, &[3, 4, 5, 8, 10, 15, 20]), at(2, &[10, 15])],
        "ifma-winograd" => vec![vec![3072], vec![1536]],
        // Each width of window in one tile and in several, and a sum that carries between blocks.
        "fma-256" | "ifma-avx" => {
            [4, 2].map(|chunks| at(chunks, &[5, 6, 7, 8, 10, 12, 14, 15, 16, 20, 130])).into()
        }
        // Each width of the last blocks, and then a table that takes several passes.
        "fma-table" => {
            let with = |longest| (384..1100).step_by(47).chain([longest]).collect();
            vec![with(4096), with(2048), vec![], with(1536)]
        }
        "adx" => vec![(1..=16).chain([24, 64]).map(|words| 64 * words - 1).collect()],
        "portable" => vec![(1..=9).chain([16, 64]).map(|words| 64 * words - 1).chain([2]).collect()],
        name => panic!("{name} needs a list of lengths"),
    }
}

/// Whether it has routines of their own for the shortest moduli.
fn is_scalar(multiplier: &Multiplier) -> bool {
    matches!(multiplier.kernel, Kernel::Adx | Kernel::Portable)
}

/// The cases after which the stack and freed memory are searched.
pub fn with_traces(multiplier: &Multiplier) -> Vec<Case> {
    let holds = |count, bits| (multiplier.holds)(internal::Shape { count, bits });
    let short = [64, 128, 256, 512, 576].map(|bits| (1, bits)).into_iter().filter(|_| is_scalar(multiplier));
    let powers = [(1, 1024), (1, 3072), (1, 6144), (1, 8192), (2, 1024), (2, 1536), (2, 2048), (4, 1024)];
    let held = powers.into_iter().filter(|&(count, bits)| holds(count, bits)).chain(short);
    let powers = held.map(|(count, bits)| Case::Power { count, bits, exponent_bits: 64 });
    let rest = [
        Case::ProviderKey { prime_bits: 1024 },
        Case::BlindedKey { prime_bits: 1024 },
        Case::OneUse { bits: 1024 },
        Case::CrateKey { prime_bits: 1024 },
        Case::FixedBase { bits: 1024, exponent_bits: 64 },
        Case::Residues { bits: 1024 },
        Case::Inverse { prime_bits: 1024 },
        Case::PrivateValues { prime_bits: 512 },
        Case::Clone { bits: 1024 },
        Case::Search { kind: PrimeKind::RsaFactor, bits: 520 },
        Case::Search { kind: PrimeKind::Safe, bits: 129 },
        Case::Search { kind: PrimeKind::SafeRsaFactor, bits: 129 },
    ];
    let short = [
        Case::Residues { bits: 512 },
        Case::EvenPower { bits: 512 },
        Case::EvenPower { bits: 2048 },
        Case::WordPrime,
    ];
    let short = short.into_iter().filter(|_| is_scalar(multiplier));
    powers.chain(rest.into_iter().filter(|_| holds(1, 1024))).chain(short).collect()
}

/// A short power at each of those lengths, and then the rest, if the multiplier serves any length.
pub fn all(multiplier: &Multiplier) -> Vec<Case> {
    let shapes = (1..).zip(lengths(multiplier)).flat_map(|(count, lengths)| {
        lengths.into_iter().map(move |bits| Case::Power { count, bits, exponent_bits: 4 })
    });
    if !(multiplier.holds)(internal::Shape { count: 1, bits: 512 }) {
        return shapes.collect();
    }
    // The other widths of window. An RSA key has the widest.
    let windows = [30, 100].map(|exponent_bits| Case::Power { count: 1, bits: 521, exponent_bits });
    let rest = [
        Case::ProviderKey { prime_bits: 1024 },
        Case::BlindedKey { prime_bits: 1024 },
        Case::OneUse { bits: 1024 },
        Case::CrateKey { prime_bits: 512 },
        Case::FixedBase { bits: 2048, exponent_bits: 64 },
        Case::FixedBase { bits: 1024, exponent_bits: 384 },
        Case::Residues { bits: 1024 },
        Case::Protocol { prime_bits: 512 },
        Case::PrivateValues { prime_bits: 512 },
        Case::OtherFunctions { bits: 1000 },
    ];
    // A power modulo one or two words has a loop of its own, so these reach the multiplier there.
    let short = [Case::Residues { bits: 64 }, Case::Residues { bits: 128 }, Case::WordPrime];
    shapes.chain(windows).chain(rest).chain(short.into_iter().filter(|_| is_scalar(multiplier))).collect()
}
