//! A known-answer test of each shape of multiplier, before the process first relies on it.
//!
//! By the binomial theorem, `(1 + m)^e = 1 + e m` modulo `m^2`. That gives an answer at any length,
//! with no stored table, and in Montgomery form the operands have no pattern. The same run measures
//! how much stack the shape uses.

use super::Moduli;
use crate::error::Error;
use crate::kernel::cpu::{Feature, Guard, stack};
use crate::kernel::multipliers::{MAX_MODULI, Multiplier, Shape};
use crate::kernel::words::{self, Divisor, Wiped, Words, try_collect};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The shapes that have passed, each with its depth in cache lines in the low seven bits, and then zeros.
/// No lock guards it, as a fork could leave that held. Threads that race each run the test, as does
/// every use of a shape that finds the list full.
static PASSED: [AtomicUsize; 256] = [const { AtomicUsize::new(0) }; 256];
static WAIVED: AtomicBool = AtomicBool::new(false);

/// Opens two kernels to the taint test. Valgrind runs ADX but hides it from CPUID, and it ignores
/// the rounding mode of FMA, so that kernel takes its usual path to wrong results.
///
/// # Safety
///
/// The process runs under valgrind.
pub unsafe fn admit_kernels_under_valgrind() {
    Feature::Adx.assume();
    WAIVED.store(true, Relaxed);
}

/// Tests a multiplier at a shape for which it builds this variant, unless that has passed before.
/// Returns the bytes of stack that it uses there.
pub(super) fn pass(
    guard: &Guard,
    multiplier: &'static Multiplier,
    variant: usize,
    shape: Shape,
) -> Result<usize, Error> {
    // With the depth, this fits 32 bits.
    let key = variant << 7 | multiplier.rank() << 3 | shape.count;
    if let Some(passed) = PASSED.iter().map(|passed| passed.load(Relaxed)).find(|passed| passed >> 7 == key) {
        return Ok(64 * (passed & 127));
    }
    // No shape is shorter than a word.
    let (is_sound, depth) = examine(guard, multiplier, shape.count, shape.bits.max(64))?;
    if !is_sound && !WAIVED.load(Relaxed) {
        multiplier.mark_as_failed();
        return Err(Error::SelfTestFailed);
    }
    _ = PASSED
        .iter()
        .any(|place| place.compare_exchange(0, key << 7 | (depth / 64), Relaxed, Relaxed).is_ok());
    Ok(depth)
}

/// Runs every operation of a multiplier on `count` different moduli of this length. Returns whether it
/// gives the known answers, and the stack that it uses.
#[inline(never)]
fn examine(
    guard: &Guard,
    multiplier: &'static Multiplier,
    count: usize,
    bits: usize,
) -> Result<(bool, usize), Error> {
    let roots = try_collect((0..count).map(|k| root(bits, k as u64)))?;
    let divisors = try_collect(roots.iter().map(|m| Divisor::new(&words::product(m, m)?)))?;
    let moduli =
        Moduli::with_ring(guard, multiplier, Wiped::new((multiplier.build)(&divisors)?), 0, divisors)?;
    let room = bits.div_ceil(64);
    let powers = |exponent: fn(u64) -> u64| {
        try_collect((0..).zip(&roots).map(|(k, m)| {
            let mut power = Words::resized(&words::product(m, &[exponent(k)])?, room)?;
            // The low word of `e m` is not all ones: `e` is even, or it is 1 and `m` is 1 modulo 4.
            power[0] += 1;
            Ok::<_, Error>(power)
        }))
    };
    let (bases, answers) = (powers(|_| 1)?, powers(|k| 2 * (k + 1))?);
    let mut slots = moduli.slots(1 + MAX_MODULI)?;
    let ([x], mut table) = slots.split();
    let mut results = try_collect((0..count).map(|_| Words::zeroed(room)))?;
    let mut session = moduli.session(guard)?;

    // Entry `i` is power `i + 1`. Modulus `k` selects entry `k`, and squares it.
    session.load_and_enter(x, &try_collect(bases.iter().map(|base| Ok::<_, Error>(&**base)))?);
    table[0].copy_from(x);
    for i in 1..MAX_MODULI {
        session.multiply(x, &table[0]);
        table[i].copy_from(x);
    }
    x.clear();
    session.select(x, table.all(), &std::array::from_fn(|k| k as u64));
    session.square(x);
    session.leave_and_store(&mut try_collect(results.iter_mut().map(|out| Ok::<_, Error>(&mut **out)))?, x);

    let (ring, mut temp) = (&*moduli.ring, Words::zeroed(moduli.sizes.temp)?);
    let depth = stack::depth_of(&mut || {
        x.clear();
        ring.select(&mut x.0, table.words, &[0; MAX_MODULI]);
        ring.square(&mut x.0, &mut temp);
        ring.multiply(&mut x.0, &table[0].0, &mut temp);
    });
    Ok((results.iter().zip(&answers).all(|(result, answer)| **result == **answer), depth))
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
    use super::*;
    use crate::kernel::multipliers::portable::PORTABLE;
    use crate::kernel::multipliers::{Ring, Sizes, descriptor::Built};

    /// The portable kernel, with one bit wrong in each result of one operation.
    struct Faulty(Box<dyn Ring>, &'static str);

    impl Faulty {
        fn spoil(&self, operation: &str, x: &mut [u64]) {
            x[0] ^= u64::from(self.1 == operation) << 7;
        }
    }

    impl Ring for Faulty {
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

    const OPERATIONS: [&str; 5] = ["pack", "unpack", "square", "multiply", "select"];

    const fn faulty<const OPERATION: usize>() -> Multiplier {
        let build = |moduli: &[Divisor]| -> Built {
            Ok(Box::new(Faulty((PORTABLE.build)(moduli)?, OPERATIONS[OPERATION])))
        };
        Multiplier { build, ..PORTABLE }
    }

    #[test]
    fn a_sound_kernel_passes_at_every_length() {
        for bits in (64..1100).chain([65_535, 65_536]) {
            let m = root(bits, 0).unwrap();
            assert_eq!(words::modulus_bits(&words::product(&m, &m).unwrap()), bits);
            assert!(examine(&Guard::new(), &PORTABLE, 1, bits).unwrap().0);
        }
    }

    fn ring(multiplier: &Multiplier, Shape { count, bits }: Shape) -> Box<dyn Ring> {
        let m = root(bits, 0).unwrap();
        let divisors = try_collect((0..count).map(|_| Divisor::new(&words::product(&m, &m)?)));
        (multiplier.build)(&divisors.unwrap()).unwrap()
    }

    #[test]
    fn variants_are_few_and_each_has_one_layout() {
        for multiplier in Multiplier::available() {
            for count in 1..=MAX_MODULI {
                let mut layouts = std::collections::HashMap::new();
                let shapes = (64..=2400).step_by(13).map(|bits| Shape { count, bits });
                for shape in shapes.filter(|&shape| (multiplier.holds)(shape)) {
                    let ring = ring(multiplier, shape);
                    let Sizes { slot, temp, radix_bits, .. } = ring.sizes();
                    let layout = [slot, temp, radix_bits, ring.constants().len()];
                    let first = *layouts.entry(ring.variant()).or_insert(layout);
                    assert_eq!(first, layout, "{multiplier:?} {shape:?}");
                }
                assert!(layouts.len() < PASSED.len() / 4, "{multiplier:?} {count}");
            }
        }
    }

    /// Products modulo the shorter skip their last subtraction.
    #[test]
    #[cfg(adx)]
    #[ignore = "needs adx"]
    fn a_padded_modulus_is_another_variant_needs_adx() {
        let adx = &crate::kernel::multipliers::adx::ADX;
        let [padded, full] = [23, 24].map(|len| ring(adx, Shape { count: 1, bits: 64 * len }));
        assert!(padded.sizes() == full.sizes() && padded.variant() != full.variant());
    }

    #[test]
    fn a_fault_in_any_operation_fails() {
        static FAULTY: [Multiplier; 5] =
            [faulty::<0>(), faulty::<1>(), faulty::<2>(), faulty::<3>(), faulty::<4>()];
        for (multiplier, operation) in FAULTY.iter().zip(OPERATIONS) {
            for bits in [64, 1024, 2049] {
                assert!(!examine(&Guard::new(), multiplier, 1, bits).unwrap().0, "{operation}");
            }
        }
    }
}
