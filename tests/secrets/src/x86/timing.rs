//! Times special secrets against random ones, in random order, and prints a Markdown table.

use std::hint::black_box;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use fastrand::Rng;
use num_bigint::BigUint;
use openssl_sys as ssl;
use powm::internal::{Burst, Choice, Moduli, Multiplier, Shape, guard, pow};
use powm_counts::{Counts, Operation};

use super::keys::{E, Key};
use super::welch::largest_t;

const KERNEL_TIME: Duration = Duration::from_secs(3);
const RSA_TIME: Duration = Duration::from_secs(18);
/// Inputs in each class. A fixed value is repeated as often, so that the caches treat all alike.
const POOL: usize = 256;
/// The control's leak, in nanoseconds.
const LEAK: u64 = 500;

/// Each makes a secret of its class out of random bytes, most significant first.
const CLASSES: [fn(&mut [u8]); 6] = [
    |_| (),
    |bytes| bytes.fill(0),
    |bytes| bytes.split_last_chunk_mut::<16>().unwrap().0.fill(0),
    |bytes| bytes.fill(0xff),
    |bytes| bytes[..9].fill(0),
    // The control, which takes longer.
    |bytes| bytes[..9].fill(0),
];

/// Prints a row. `prepare` turns each secret of `len` bytes into the input of `operation`.
fn row<T: Copy>(
    name: &str,
    time: Duration,
    len: usize,
    prepare: impl Fn(&[u8]) -> Vec<T>,
    mut operation: impl FnMut(&[T]),
) -> usize {
    let mut rng = Rng::with_seed(1);
    let inputs: Vec<_> = (0..POOL * CLASSES.len())
        .map(|i| {
            let mut secret = vec![0; len];
            rng.fill(&mut secret);
            CLASSES[i % CLASSES.len()](&mut secret);
            prepare(&secret)
        })
        .collect();
    let (mut input, mut samples, begun) = (inputs[0].clone(), Vec::new(), Instant::now());
    while begun.elapsed() < time {
        let i = rng.usize(..inputs.len());
        input.copy_from_slice(&inputs[i]);
        let pause = Duration::from_nanos(black_box(LEAK * u64::from(i % CLASSES.len() == CLASSES.len() - 1)));
        let start = Instant::now();
        operation(black_box(&input));
        let end = Instant::now();
        let mut now = end;
        while now < end + pause {
            now = Instant::now();
        }
        samples.push((i % CLASSES.len(), (now - start).as_nanos() as f64));
    }
    let times = |class| -> Vec<_> { samples.iter().filter(|s| s.0 == class).map(|s| s.1).collect() };
    let figures = (1..CLASSES.len()).map(|class| format!(" {:.1} |", largest_t(&times(0), &times(class))));
    println!("| {name} | {} |{}", samples.len(), figures.collect::<String>());
    samples.len()
}

/// Both halves of a key, of RSA-2048 where the multiplier takes that, with a 256-bit exponent for more
/// samples. The secret is both the base and the exponent, whose words are the base's first two and
/// last two.
fn kernel_row(multiplier: &'static Multiplier) {
    let len = if (multiplier.holds)(Shape { count: 1, bits: 1024 }) { 16 } else { 24 };
    let halves = Key::new(1024, false).primes.map(|prime| prime.to_u64_digits());
    let moduli = halves.map(|half| [&half[..len - 16], &half].concat());
    let groups = guard(|guard| {
        Moduli::plan(guard, &[&moduli[0], &moduli[1]], Choice::Forced(multiplier), Burst::Brief)
    })
    .unwrap();
    assert_eq!(groups[0].multiplier(), multiplier);
    let count = moduli.len() / groups.len();
    let words =
        |bytes: &[u8]| bytes.as_chunks().0.iter().rev().map(|&word| u64::from_be_bytes(word)).collect();
    let mut results = [[0; 24]; 2];
    row(&format!("`{}`", multiplier.name), KERNEL_TIME, 8 * len, words, |base: &[u64]| {
        let exponent = [base[0], base[1], base[len - 2], base[len - 1]];
        let mut out = results.each_mut().map(|result| &mut result[..]);
        guard(|guard| {
            pow(guard, &groups[0], &mut out[..count], &[base; 2][..count], &[&exponent[..]; 2][..count], 256)
        })
        .unwrap();
    });
}

/// Decryption with no padding, which shows a leak of the plaintext's length most clearly.
fn rsa_row() {
    let Key { primes: [p, q], n, d } = Key::new(1024, false);
    // A ciphertext is public, and that of zero is short, which OpenSSL reads faster. So the plaintext
    // is two more than the secret. It is a bit shorter than the modulus.
    let encrypt = |bytes: &[u8]| {
        let power = ((BigUint::from_bytes_be(bytes) >> 1u8) + 2u8).modpow(&E.into(), &n).to_bytes_be();
        [vec![0; bytes.len() - power.len()], power].concat()
    };
    // SAFETY: the key owns its numbers, each step is checked, and each buffer comes with its size.
    let samples = unsafe {
        let big = |value: &BigUint| {
            let bytes = value.to_bytes_be();
            ssl::BN_bin2bn(bytes.as_ptr(), bytes.len() as i32, null_mut())
        };
        let (rsa, key) = (ssl::RSA_new(), ssl::EVP_PKEY_new());
        ssl::RSA_set0_key(rsa, big(&n), big(&E.into()), big(&d));
        ssl::RSA_set0_factors(rsa, big(&p), big(&q));
        let [dp, dq] = [&p, &q].map(|prime| big(&(&d % (prime - 1u8))));
        ssl::RSA_set0_crt_params(rsa, dp, dq, big(&q.modinv(&p).unwrap()));
        assert_eq!(ssl::EVP_PKEY_set1_RSA(key, rsa), 1);
        let context = ssl::EVP_PKEY_CTX_new(key, null_mut());
        assert_eq!(ssl::EVP_PKEY_decrypt_init(context), 1);
        assert_eq!(ssl::EVP_PKEY_CTX_set_rsa_padding(context, ssl::RSA_NO_PADDING), 1);
        let version = std::ffi::CStr::from_ptr(ssl::OpenSSL_version(0)).to_string_lossy();
        let version = version.split(' ').nth(1).unwrap();
        let (mut out, mut size) = ([0; 256], 256);
        row(&format!("RSA-2048 decryption, OpenSSL {version}"), RSA_TIME, 256, encrypt, |input| {
            let status = ssl::EVP_PKEY_decrypt(context, out.as_mut_ptr(), &mut size, input.as_ptr(), 256);
            assert_eq!(status, 1);
        })
    };
    let counts = Counts::read(std::env::var_os("POWM_COUNTS").unwrap().as_ref()).unwrap();
    assert_eq!(counts.accelerated(Operation::RsaPrivate), samples as u64, "powm must do every decryption");
}

pub fn report() {
    println!("| | samples | zero | short | all ones | nine leading zero bytes | control, {LEAK} ns slower |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    Multiplier::available().for_each(kernel_row);
    rsa_row();
}
