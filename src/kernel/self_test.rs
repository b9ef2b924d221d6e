//! A known-answer test of each shape of multiplier, before the process first relies on it.
//!
//! By the binomial theorem, `(1 + m)^e = 1 + e m` modulo `m^2`. That gives an answer at any length,
//! with no stored table, and in Montgomery form the operands have no pattern.

use super::{Burst, Divisor, Kernel, MAX_MODULI, Moduli, Words, try_collect, words};
use crate::error::Error;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The shapes that have passed, then zeros. No lock guards it, as a fork could leave that held.
/// Threads that race each run the test, as does every use of a shape that finds the list full.
static PASSED: [AtomicUsize; 64] = [const { AtomicUsize::new(0) }; 64];
static FAILED: AtomicBool = AtomicBool::new(false);
static WAIVED: AtomicBool = AtomicBool::new(false);

/// Whether any kernel has failed in this process.
pub fn self_test_failed() -> bool {
    FAILED.load(Relaxed)
}

pub(super) fn waive() {
    WAIVED.store(true, Relaxed);
}

/// Tests the shape of `kernel`, which was built for `moduli`, unless that has passed before.
pub(super) fn admit(kernel: &dyn Kernel, moduli: &[Divisor], burst: Burst) -> Result<(), Error> {
    let (name, count) = (kernel.name(), moduli.len());
    let shape = kernel.sizes().radix_bits << 8 | (name as usize) << 4 | count;
    if PASSED.iter().any(|passed| passed.load(Relaxed) == shape) || WAIVED.load(Relaxed) {
        return Ok(());
    }
    // No shape is shorter than a word.
    let bits = moduli.iter().map(Divisor::bits).fold(64, usize::max);
    if !gives_known_answers(|moduli| name.build(moduli, burst), count, bits)? {
        FAILED.store(true, Relaxed);
        return Err(Error::SelfTestFailed);
    }
    _ = PASSED.iter().any(|place| place.compare_exchange(0, shape, Relaxed, Relaxed).is_ok());
    Ok(())
}

/// Runs every operation of a kernel on `count` different moduli of this length.
pub(super) fn gives_known_answers(
    build: impl FnOnce(&[Divisor]) -> Result<Box<dyn Kernel>, Error>,
    count: usize,
    bits: usize,
) -> Result<bool, Error> {
    let roots = try_collect((0..count).map(|k| root(bits, k as u64)))?;
    let divisors = try_collect(roots.iter().map(|m| Divisor::new(&words::product(m, m)?)))?;
    let moduli = Moduli::with_kernel(build(&divisors)?, divisors)?;
    let (len, room) = (moduli.slot_len(), bits.div_ceil(64));
    let powers = |exponent: fn(u64) -> u64| {
        try_collect((0..).zip(&roots).map(|(k, m)| {
            let mut power = Words::resized(&words::product(m, &[exponent(k)])?, room)?;
            // The low word of `e m` is not all ones: `e` is even, or it is 1 and `m` is 1 modulo 4.
            power[0] += 1;
            Ok::<_, Error>(power)
        }))
    };
    let (bases, answers) = (powers(|_| 1)?, powers(|k| 2 * (k + 1))?);
    let (mut table, mut x) = (moduli.slots(MAX_MODULI)?, moduli.slots(1)?);
    let mut results = try_collect((0..count).map(|_| Words::zeroed(room)))?;
    let mut session = moduli.session()?;

    // Entry `i` is power `i + 1`. Modulus `k` selects entry `k`, and squares it.
    let (base, rest) = table.split_at_mut(len);
    session.load(base, &try_collect(bases.iter().map(|base| Ok::<_, Error>(&**base)))?);
    session.enter(base);
    x.copy_from_slice(base);
    for entry in rest.chunks_mut(len) {
        session.multiply(&mut x, base);
        entry.copy_from_slice(&x);
    }
    x.fill(0);
    session.select(&mut x, &table, &std::array::from_fn(|k| k as u64));
    session.square(&mut x);
    session.leave(&mut x);
    session.store(&mut try_collect(results.iter_mut().map(|out| Ok::<_, Error>(&mut **out)))?, &x);
    Ok(results.iter().zip(&answers).all(|(result, answer)| **result == **answer))
}

/// A number with no pattern that is 1 modulo 4, and whose square has exactly this many bits.
fn root(bits: usize, seed: u64) -> Result<Words, Error> {
    let top = bits.div_ceil(2) - 1;
    let (mut m, mut state) = (Words::zeroed(top / 64 + 1)?, seed);
    for word in m.iter_mut() {
        state = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        *word = state;
    }
    m[top / 64] &= u64::MAX >> (63 - top % 64);
    // A square has an even length if its root starts with 110, and an odd one with 100.
    for (at, bit) in [(top, true), (top - 1, bits.is_multiple_of(2)), (top - 2, false)] {
        m[at / 64] = m[at / 64] & !(1 << (at % 64)) | u64::from(bit) << (at % 64);
    }
    m[0] = m[0] & !3 | 1;
    Ok(m)
}

#[cfg(test)]
mod tests {
    use super::super::{KernelName, Sizes, portable::Portable, try_box};
    use super::*;

    /// The portable kernel, with one bit wrong in each result of one operation.
    struct Faulty(Portable, &'static str);

    impl Faulty {
        fn spoil(&self, operation: &str, x: &mut [u64]) {
            x[0] ^= u64::from(self.1 == operation) << 7;
        }
    }

    impl Kernel for Faulty {
        fn name(&self) -> KernelName {
            self.0.name()
        }

        fn sizes(&self) -> Sizes {
            self.0.sizes()
        }

        fn constants(&self) -> &[u64] {
            self.0.constants()
        }

        fn pack(&self, x: &mut [u64], k: usize, value: &[u64]) {
            self.0.pack(x, k, value);
            self.spoil("pack", x);
        }

        fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]) {
            self.0.unpack(x, k, out);
            self.spoil("unpack", out);
        }

        fn square(&self, x: &mut [u64], temp: &mut [u64]) {
            self.0.square(x, temp);
            self.spoil("square", x);
        }

        fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
            self.0.multiply(x, y, temp);
            self.spoil("multiply", x);
        }

        fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
            self.0.select(x, entries, index);
            self.spoil("select", x);
        }
    }

    fn passes(fault: &'static str, bits: usize) -> bool {
        let build = |moduli: &[Divisor]| -> Result<Box<dyn Kernel>, Error> {
            assert_eq!(moduli[0].bits(), bits);
            Ok(try_box(Faulty(Portable::new(&moduli[0])?, fault))?)
        };
        gives_known_answers(build, 1, bits).unwrap()
    }

    #[test]
    fn a_sound_kernel_passes_at_every_length() {
        assert!((64..1100).chain([65_535, 65_536]).all(|bits| passes("none", bits)));
    }

    #[test]
    fn a_fault_in_any_operation_fails() {
        for fault in ["pack", "unpack", "square", "multiply", "select"] {
            assert!(![64, 1024, 2049].into_iter().any(|bits| passes(fault, bits)), "{fault}");
        }
    }
}
