//! Seeded operands, as `num-bigint` numbers: the tests' independent arithmetic.

use crate::kernel::{Choice, Kernel, Multiplier};
use fastrand::Rng;
use num_bigint::BigUint;

pub fn number(words: &[u64]) -> BigUint {
    BigUint::from_bytes_le(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}

pub fn two_to(exponent: usize) -> BigUint {
    BigUint::from(1u8) << exponent
}

/// A number of exactly this length.
pub fn random(rng: &mut Rng, bits: usize) -> BigUint {
    let words: Vec<_> = (0..bits.div_ceil(64)).map(|_| rng.u64(..)).collect();
    (number(&words) % two_to(bits)) | (two_to(bits) >> 1)
}

/// Odd moduli of exactly this length: a random one, the largest, the smallest, and one for which
/// the inverses of small powers of two are nearly all ones.
pub fn moduli(rng: &mut Rng, bits: usize) -> [BigUint; 4] {
    let largest = two_to(bits) - 1u8;
    let low = (bits - 1).min(128);
    [random(rng, bits), largest.clone(), two_to(bits - 1), largest >> low << low]
        .map(|n| n | BigUint::from(1u8))
}

pub fn slices(numbers: &[Vec<u64>]) -> Vec<&[u64]> {
    numbers.iter().map(Vec::as_slice).collect()
}

/// Whether this CPU runs the kernel. Each kernel that it lacks has a test that counts as skipped.
pub fn runs(name: Kernel) -> bool {
    name.is_available()
}

/// Runs one test of this binary under `runner`, where it must pass.
#[cfg(vectors)]
pub fn passes_under(runner: &[&str], test: &str) {
    let mut command = std::process::Command::new(runner[0]);
    command.args(&runner[1..]).arg(std::env::current_exe().unwrap());
    let output = command.args(["--include-ignored", "--exact", test]).output().expect(runner[0]);
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
}

/// `Auto`, and each multiplier that this CPU runs.
pub fn choices() -> Vec<Choice> {
    Multiplier::available().map(Choice::Forced).chain([Choice::Auto]).collect()
}
