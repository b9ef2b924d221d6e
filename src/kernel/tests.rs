//! Every kernel against `num-bigint`, on both sides of every length at which its shape changes.

#[cfg(target_arch = "x86_64")]
use super::multipliers::strided::{model::Model, shapes};
use super::multipliers::{Sizes, portable::PORTABLE};
use super::*;
use crate::algorithm::{Power, multi_pow, pow, pow_vartime};
use crate::error::Error;
use crate::testing::{self, number, random, slices, two_to};
use fastrand::Rng;
use num_bigint::BigUint;

fn divisors(moduli: &[BigUint]) -> Vec<Divisor> {
    moduli.iter().map(|n| Divisor::new(&n.to_u64_digits()).unwrap()).collect()
}

/// Without the known-answer test, which only a listed multiplier can take.
fn untested(guard: &Guard, multiplier: &'static Multiplier, moduli: &[BigUint]) -> Moduli {
    let ring = words::Wiped::new((multiplier.build)(&divisors(moduli)).unwrap());
    Moduli::with_ring(guard, multiplier, ring, 0, divisors(moduli)).unwrap()
}

fn check_powers(multiplier: &'static Multiplier, moduli: &[BigUint], bases: &[BigUint], rng: &mut Rng) {
    let guard = &Guard::new();
    let context = untested(guard, multiplier, moduli);
    let bits = if moduli[0].bits() > 4200 { 5 } else { 30 };
    let exponents: Vec<_> = moduli.iter().map(|_| vec![rng.u64(1..1 << bits)]).collect();
    let words: Vec<_> = bases.iter().map(BigUint::to_u64_digits).collect();
    let mut out: Vec<_> = moduli.iter().map(BigUint::to_u64_digits).collect();
    let mut places: Vec<_> = out.iter_mut().map(Vec::as_mut_slice).collect();
    pow(guard, &context, &mut places, &slices(&words), &slices(&exponents), bits).unwrap();
    for (k, n) in moduli.iter().enumerate() {
        assert!(number(&out[k]) == bases[k].modpow(&number(&exponents[k]), n), "{k} of {moduli:x?}");
    }
    // For so short a modulus, `pow` has a loop of its own.
    if moduli.len() == 1 && out[0].len() <= 2 {
        let (mut product, mut sliding) = (out[0].clone(), out[0].clone());
        let power = || Power { base: &words[0], exponent: &exponents[0], bits };
        multi_pow(guard, &context, &mut product, &[power(), Power { exponent: &[0], ..power() }]).unwrap();
        pow_vartime(guard, &context, &mut sliding, &words[0], &exponents[0]).unwrap();
        assert!(product == out[0] && sliding == out[0], "{moduli:x?}");
    }
}

/// Operands whose limbs are all ones, which no value in Montgomery form is likely to be.
fn check_full_limbs(multiplier: &'static Multiplier, moduli: &[BigUint]) {
    let ring = (multiplier.build)(&divisors(moduli)).unwrap();
    let Sizes { slot, temp, radix_bits, long_result } = ring.sizes();
    let [mut x, mut y, mut temp] = [slot, slot, temp].map(|len| Words::zeroed(len).unwrap());
    // The vector kernels' results, and so their operands, reach past the modulus.
    let excess =
        |n: &BigUint| if radix_bits >= n.bits() as usize + 8 && slot * 64 > radix_bits { 2 } else { 0 };
    let operands: Vec<_> = moduli.iter().map(|n| two_to(n.bits() as usize + excess(n)) - 1u8).collect();
    for square in [true, false] {
        for (k, operand) in operands.iter().enumerate() {
            ring.pack(&mut x, k, &operand.to_u64_digits());
            ring.pack(&mut y, k, &operand.to_u64_digits());
        }
        if square {
            ring.square(&mut x, &mut temp)
        } else {
            ring.multiply(&mut x, &y, &mut temp)
        }
        for (k, (n, operand)) in moduli.iter().zip(&operands).enumerate() {
            let mut result = vec![0; long_result.max(radix_bits) / 64 + 2];
            ring.unpack(&x, k, &mut result);
            let limit = if long_result > 0 { two_to(long_result) } else { n << 57 };
            assert!(number(&result) < limit, "{k} of {moduli:x?}");
            assert!((number(&result) << radix_bits) % n == operand * operand % n, "{k} of {moduli:x?}");
        }
    }
}

/// Doubles in every lane, then in each alone, and then in none.
fn check_doubling(guard: &Guard, context: &Moduli, moduli: &[BigUint]) {
    let (mut x, mut session) = (context.slots(1).unwrap(), context.session(guard).unwrap());
    let mut expected: Vec<_> = moduli.iter().map(|n| two_to(n.bits() as usize) / 3u8).collect();
    let mut words: Vec<_> = expected.iter().map(BigUint::to_u64_digits).collect();
    session.load(&mut x[0], &slices(&words));
    for pattern in [15, 15, 1, 2, 4, 8, 0] {
        let bits = [0, 1, 2, 3].map(|k| pattern >> k & 1);
        session.square_and_double(&mut x[0], bits);
        expected = (0..moduli.len()).map(|k| (expected[k].pow(2) << bits[k]) % &moduli[k]).collect();
    }
    words = moduli.iter().map(BigUint::to_u64_digits).collect();
    session.store(&mut words.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>(), &x[0]);
    assert!(words.iter().map(|words| number(words)).eq(expected), "{moduli:x?}");
}

fn check_length(multiplier: &'static Multiplier, count: usize, bits: usize) {
    let rng = &mut Rng::with_seed(bits as u64);
    let mut all = testing::moduli(rng, bits);
    // Each kind of modulus visits each lane, and meets another kind of base there.
    for round in 0..all.len() {
        all.rotate_left(1);
        let base = |(k, n): (usize, &BigUint)| match (round + 2 * k) % 4 {
            0 => n - 1u8,
            1 => random(rng, bits),
            2 => two_to(2 * bits + 70) - 1u8,
            _ => n * 3u8 + (k as u8),
        };
        let bases: Vec<_> = all[..count].iter().enumerate().map(base).collect();
        check_powers(multiplier, &all[..count], &bases, rng);
        check_full_limbs(multiplier, &all[..count]);
        let guard = &Guard::new();
        let context = untested(guard, multiplier, &all[..count]);
        assert_eq!(context.can_double(), multiplier.name == "fma-table");
        if context.can_double() {
            check_doubling(guard, &context, &all[..count]);
        }
    }
}

/// Checks the shortest and the longest modulus of every shape up to `limit` bits in all.
fn check_shapes(multiplier: &'static Multiplier, limit: usize) {
    for count in 1..=MAX_MODULI {
        let sizes = |bits| (multiplier.build)(&divisors(&vec![two_to(bits) - 1u8; count])).unwrap().sizes();
        let held: Vec<_> =
            (1..=limit / count).filter(|&bits| (multiplier.holds)(Shape { count, bits })).collect();
        let mut rest = &held[..];
        while let Some(&shortest) = rest.first() {
            let shape = sizes(shortest);
            let alike = rest.split_off(..rest.partition_point(|&bits| sizes(bits) == shape)).unwrap();
            check_length(multiplier, count, shortest);
            check_length(multiplier, count, alike[alike.len() - 1]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn check_longest(multiplier: &'static Multiplier) {
    for count in 1..=MAX_MODULI {
        if let Some(bits) = (1..=MAX_BITS).rfind(|&bits| (multiplier.holds)(Shape { count, bits })) {
            check_length(multiplier, count, bits);
        }
    }
}

/// The multiplier of this name, which this CPU must run.
#[cfg(any(adx, vectors))]
fn named(name: &str) -> &'static Multiplier {
    Multiplier::available().find(|multiplier| multiplier.name == name).expect("this CPU cannot run it")
}

#[test]
#[cfg(target_arch = "x86_64")]
fn ifma_on_the_model() {
    static WIDE: Multiplier =
        Multiplier { holds: shapes::wide_holds, build: shapes::wide::<Model>, ..PORTABLE };
    check_shapes(&WIDE, 16_384);
    check_longest(&WIDE);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn narrow_ifma_and_winograds_on_the_model() {
    static OTHERS: [Multiplier; 2] = [
        Multiplier { holds: shapes::narrow_holds, build: shapes::narrow::<Model>, ..PORTABLE },
        Multiplier { holds: shapes::winograd_holds, build: shapes::winograd::<Model>, ..PORTABLE },
    ];
    OTHERS.iter().for_each(|multiplier| check_shapes(multiplier, 16_384));
}

/// Runs a test of this module on one of the emulator's CPUs, if `POWM_TEST_EMULATOR` asks for that.
/// The variable does not reach the guest.
#[cfg(vectors)]
fn ran_on_emulator(cpu: &str, test: &str) -> bool {
    let asked = std::env::var("POWM_TEST_EMULATOR").is_ok_and(|value| value == "1");
    let emulator = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emulator/run-on-icelake");
    asked.then(|| testing::passes_under(&[emulator, "-c", cpu], &format!("kernel::tests::{test}"))).is_some()
}

#[test]
#[cfg(vectors)]
#[ignore = "needs ifma or emulator"]
fn ifma_needs_ifma_or_emulator() {
    if !ran_on_emulator("corei7_icelake_u", "ifma_needs_ifma_or_emulator") {
        ["ifma-512", "ifma-256", "ifma-winograd"]
            .into_iter()
            .for_each(|name| check_shapes(named(name), 16_384));
    }
}

#[test]
#[cfg(vectors)]
#[ignore = "needs avx_ifma or emulator"]
fn avx_ifma_needs_emulator_or_avx_ifma() {
    if !ran_on_emulator("arrow_lake", "avx_ifma_needs_emulator_or_avx_ifma") {
        check_shapes(named("ifma-avx"), 4200);
        assert_eq!(Choice::Auto.preferred(), Kernel::Ifma);
    }
}

#[test]
#[cfg(vectors)]
#[ignore = "needs avx2"]
fn fma_needs_avx2() {
    check_shapes(named("fma-256"), 16_384);
    check_longest(named("fma-256"));
}

#[test]
#[cfg(vectors)]
#[ignore = "needs avx2"]
fn fma_with_a_table_needs_avx2() {
    let (multiplier, rng) = (named("fma-table"), &mut Rng::with_seed(3));
    check_shapes(multiplier, 6400);
    check_longest(multiplier);
    // Each modulus of a group has its leading limbs in a place of its own.
    for (count, bits) in [(2, 384), (2, 1024), (2, 4096), (4, 1024)] {
        for (less, kind) in (0..=bits / 8).step_by(bits / 100).zip((0..4).cycle()) {
            let lengths = [bits - less, bits, bits - less / 2, bits - bits / 8];
            let moduli = lengths.map(|bits| testing::moduli(rng, bits)[kind].clone());
            check_powers(multiplier, &moduli[..count], &lengths.map(|bits| random(rng, bits))[..count], rng);
        }
    }
}

#[test]
#[cfg(all(vectors, adx))]
fn each_kind_of_cpu_gets_its_multiplier() {
    use cpu::{Cpu, Feature::*};
    let chosen = |features: &[_], burst| {
        let name = |(count, bits)| {
            let lengths = std::iter::repeat_n(bits, count);
            Choice::Auto.leading_group_on(Cpu::with(features), lengths, burst).0.name
        };
        [(1, 256), (1, 2048), (2, 1024), (2, 1536), (2, 2048), (1, 8192)].map(name).join(" ")
    };
    let (skylake, zen_3, sierra_forest) = ([Adx, Fma], [Adx, Fma, Amd], [Adx, Fma, AvxIfma]);
    let (ice_lake, zen_4) = ([Adx, Fma, Avx512, Ifma], [Adx, Fma, Avx512, Ifma, Amd]);
    let with_both = [Adx, Fma, Avx512, Ifma, AvxIfma];
    for burst in [Burst::Brief, Burst::Long] {
        assert_eq!(chosen(&[], burst), ["portable"; 6].join(" "));
        assert_eq!(chosen(&skylake, burst), "adx fma-256 fma-256 fma-256 fma-256 fma-256");
        assert_eq!(chosen(&zen_3, burst), "adx fma-table fma-table fma-table fma-table fma-table");
        assert_eq!(chosen(&sierra_forest, burst), "adx ifma-avx ifma-avx ifma-avx ifma-avx ifma-avx");
        assert_eq!(chosen(&zen_4, burst), "adx ifma-512 ifma-512 ifma-winograd ifma-512 ifma-512");
        assert_eq!(chosen(&with_both, burst), chosen(&ice_lake, burst));
    }
    let (zen_1, verification) = ([Adx, Fma, Amd, HalfWidth], Burst::for_one_use(17));
    assert_eq!(chosen(&zen_1, Burst::Long), "adx fma-table fma-table fma-table fma-table fma-256");
    for lengths in [&[1024][..], &[512; 2], &[768; 2]] {
        let chosen =
            |cpu| Choice::Auto.leading_group_on(Cpu::with(cpu), lengths.iter().copied(), Burst::Long);
        assert_eq!([chosen(&zen_1).0.name, chosen(&zen_3).0.name], ["adx", "fma-table"]);
    }
    assert_eq!(chosen(&zen_1, verification), "adx adx adx adx adx fma-256");
    assert_eq!(chosen(&zen_3, verification), chosen(&zen_3, Burst::Brief));
    assert_eq!(chosen(&zen_3, Burst::for_one_use(2)), "adx adx adx adx adx fma-table");
    assert_eq!(chosen(&ice_lake, verification), chosen(&ice_lake, Burst::Brief));
    assert_eq!(chosen(&ice_lake, Burst::for_one_use(2000)), chosen(&ice_lake, Burst::Long));
    assert_eq!(chosen(&ice_lake, Burst::Brief), "adx ifma-256 ifma-256 ifma-256 ifma-512 ifma-512");
    assert_eq!(chosen(&ice_lake, Burst::Long), "adx ifma-512 ifma-512 ifma-512 ifma-512 ifma-512");
}

#[test]
#[cfg(all(vectors, adx))]
#[ignore = "needs ifma"]
fn dense_operations_on_intel_take_wider_vectors_needs_ifma() {
    let guard = &Guard::new();
    use cpu::{Cpu, Feature::*};
    let (intel, rng) = (Cpu::with(&[Fma, Avx512, Ifma]), &mut Rng::with_seed(5));
    for (count, bits) in [(1, 2048), (2, 1024), (2, 1536)] {
        let moduli: Vec<_> = testing::moduli(rng, bits)[..count].iter().map(BigUint::to_u64_digits).collect();
        let set_up =
            |choice, burst| Moduli::leading_on(guard, intel, &slices(&moduli), choice, burst).unwrap();
        assert!(!set_up(Choice::Auto, Burst::Long).adapts());
        assert!(!set_up(Choice::Forced(named("ifma-256")), Burst::Brief).adapts());

        let group = set_up(Choice::Auto, Burst::Brief);
        let (checksum, sparse, dense) = (group.checksum(), Pace::start(false), Pace::dense());
        for (pace, name) in
            [(&sparse, "256"), (&dense, "256"), (&dense, "512"), (&sparse, "256"), (&dense, "512")]
        {
            let (group, mut out) = (group.at(guard, pace), moduli.clone());
            assert_eq!(group.multiplier().name, format!("ifma-{name}"));
            let mut places: Vec<_> = out.iter_mut().map(Vec::as_mut_slice).collect();
            pow(guard, group, &mut places, &[&[3][..]; 2][..count], &[&[9999][..]; 2][..count], 14).unwrap();
            assert!(
                out.iter()
                    .zip(&moduli)
                    .all(|(out, n)| number(out) == BigUint::from(3u8).pow(9999) % number(n))
            );
        }
        assert_eq!(group.checksum(), checksum);
    }
}

/// Valgrind ignores the rounding mode, on which one multiplier depends.
#[test]
#[cfg(vectors)]
#[ignore = "needs valgrind and avx2"]
fn a_multiplier_that_fails_gives_way_unless_named_needs_valgrind_and_avx2() {
    let guard = &Guard::new();
    const INSIDE: &str = "POWM_TEST_UNDER_VALGRIND";
    if std::env::var_os(INSIDE).is_none() {
        let test = "kernel::tests::a_multiplier_that_fails_gives_way_unless_named_needs_valgrind_and_avx2";
        return testing::passes_under(&["env", &format!("{INSIDE}=1"), "valgrind", "--tool=none"], test);
    }
    for bits in [1024, 2048] {
        let (n, mut out) = (two_to(bits) - 105u8, [0; 32]);
        let modulus = Moduli::new(guard, &n.to_u64_digits(), Choice::Auto).unwrap();
        pow(guard, &modulus, &mut [&mut out], &[&[3]], &[&[9999]], 14).unwrap();
        assert_eq!(number(&out), BigUint::from(3u8).pow(9999) % &n);
        assert!(self_test_failed());
        let named = Moduli::new(guard, &n.to_u64_digits(), Choice::Only(Kernel::Fma));
        assert_eq!(named.err(), Some(Error::SelfTestFailed));
    }
}

/// Words that start or end a long run of carries, in moduli and operands that fill the radix.
fn check_carries(multiplier: &'static Multiplier, len: usize) {
    let rng = &mut Rng::with_seed(len as u64);
    for round in 0..64 {
        let mut draw = || -> Vec<u64> {
            let rare = [0, 1, 1 << 63, u64::MAX - 1, rng.u64(..)];
            let common = if rng.u8(..4) == 0 { 0 } else { u64::MAX };
            (0..len).map(|_| *rare.get(rng.usize(..5 << (round % 4))).unwrap_or(&common)).collect()
        };
        let (mut n, a, b) = (draw(), draw(), draw());
        n[0] |= 1;
        n[len - 1] |= 1 << 63;
        let ring = (multiplier.build)(&[Divisor::new(&n).unwrap()]).unwrap();
        let Sizes { slot, temp, radix_bits, .. } = ring.sizes();
        let [mut product, mut square, y] = [&a, &a, &b].map(|value| Words::resized(value, slot).unwrap());
        ring.multiply(&mut product, &y, &mut vec![u64::MAX; temp]);
        ring.square(&mut square, &mut vec![u64::MAX; temp]);
        let [n, a, b] = [n, a, b].map(|value| number(&value));
        assert!((number(&product) << radix_bits) % &n == &a * &b % &n, "{a:x} {b:x} {n:x}");
        assert!((number(&square) << radix_bits) % &n == &a * &a % &n, "{a:x} {n:x}");
    }
}

#[test]
#[cfg(adx)]
#[ignore = "needs adx"]
fn adx_needs_adx() {
    let adx = named("adx");
    for len in 1..=72 {
        check_length(adx, 1, 64 * len - 63);
        check_length(adx, 1, 64 * len);
        check_carries(adx, len);
    }
    [16_384, MAX_BITS - 64, MAX_BITS].into_iter().for_each(|bits| check_length(adx, 1, bits));
}

#[test]
#[cfg(adx)]
#[ignore = "needs adx"]
fn adx_serves_what_the_vector_kernels_leave_needs_adx() {
    let chosen = |choice: Choice, bits| choice.kernel_for_longest(&[bits]);
    assert_eq!(chosen(Choice::Auto, 256), Kernel::Adx);
    assert_eq!(chosen(Choice::Only(Kernel::Fma), MAX_BITS), Kernel::Adx);
    assert_eq!(chosen(Choice::Only(Kernel::Portable), 256), Kernel::Portable);
}

#[test]
fn portable() {
    (1..=9).for_each(|len| check_carries(&PORTABLE, len));
    check_shapes(&PORTABLE, 1100);
    check_length(&PORTABLE, 1, 16_384);
}

#[test]
#[cfg(target_endian = "little")]
fn wasm_on_the_model() {
    check_shapes(&multipliers::wasm::WASM, 2200);
}

#[test]
fn sums_and_differences() {
    let guard = &Guard::new();
    let rng = &mut Rng::with_seed(7);
    for (choice, bits) in testing::choices().into_iter().flat_map(|choice| [(choice, 64), (choice, 1024)]) {
        for n in testing::moduli(rng, bits) {
            let modulus = Moduli::new(guard, &n.to_u64_digits(), choice).unwrap();
            let (mut slots, mut out) = (modulus.slots(2).unwrap(), n.to_u64_digits());
            let (([x, y], _), mut session) = (slots.split(), modulus.session(guard).unwrap());
            let values = [BigUint::ZERO, &n - 1u8, random(rng, bits - 1)];
            for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                for (slot, value) in [(&mut *x, a), (&mut *y, b)] {
                    session.load_and_enter(slot, &[&value.to_u64_digits()]);
                }
                session.add(x, y);
                session.subtract(y, x);
                for (slot, want) in [(&mut *x, (a + b) % &n), (&mut *y, (&n - a) % &n)] {
                    session.leave_and_store(&mut [&mut out], slot);
                    assert_eq!(number(&out), want, "{choice:?}");
                }
            }
        }
    }
}

#[test]
fn names_as_people_type_them() {
    for &name in Kernel::ALL {
        let typed = format!("\t{} \r\n", name.as_str().to_uppercase());
        assert_eq!((typed.parse(), typed.parse()), (Ok(name), Ok(Choice::Only(name))));
    }
    assert_eq!(" Auto\n".parse(), Ok(Choice::Auto));
    for text in ["", "avx", "a dx", "adx,fma"] {
        assert_eq!(text.parse::<Choice>(), Err(Error::UnknownKernel), "{text:?}");
    }
}

#[test]
fn division_by_moduli_of_every_short_length() {
    let rng = &mut Rng::with_seed(1);
    for bits in 1..=260 {
        for n in testing::moduli(rng, bits) {
            let divisor = Divisor::new(&n.to_u64_digits()).unwrap();
            let mut x = vec![0; divisor.room()];
            for value in
                [BigUint::ZERO, &n - 1u8, n.clone(), &n * &n, two_to(640) - 1u8, random(rng, 3 * bits)]
            {
                divisor.remainder(&mut x, &value.to_u64_digits());
                assert_eq!(number(&x), value % &n);
            }
            words::copy(&mut x, &((&n << 57u8) - 1u8).to_u64_digits());
            divisor.reduce(&mut x);
            assert_eq!(number(&x), &n - 1u8);
            divisor.power_of_two(&mut x, 2 * bits + 9);
            assert_eq!(number(&x), two_to(2 * bits + 9) % &n);
        }
    }
}

#[test]
fn unusable_moduli_are_errors() {
    let error = |modulus: &[u64]| Moduli::new(&Guard::new(), modulus, Choice::Auto).err();
    assert_eq!([error(&[]), error(&[0, 0])], [Some(Error::ZeroModulus); 2]);
    assert_eq!([error(&[2]), error(&[0, 1])], [Some(Error::EvenModulus); 2]);
    assert_eq!(error(&[1; MAX_BITS / 64 + 1]), Some(Error::ModulusTooLarge));
    assert_eq!(error(&[u64::MAX; MAX_BITS / 64]), None);
}

#[test]
fn moduli_too_long_to_share_a_vector_keep_their_kernel() {
    for bits in [1536, 2048, 2065, 3072, 4096, 8192] {
        let kernel =
            |count| Choice::Auto.leading_group(std::iter::repeat_n(bits, count), Burst::Long).0.kernel;
        for count in 2..=5 {
            assert_eq!(kernel(count), kernel(1), "{count} of {bits}");
        }
    }
}

#[test]
fn a_named_kernel_never_gives_way_to_another_vector_kernel() {
    for &name in Kernel::ALL {
        for bits in [1, 64, 512, 1024, 2048, 16_384, MAX_BITS] {
            let chosen = Choice::Only(name).kernel_for_longest(&[bits; 3]);
            assert!(chosen.is_available());
            assert!(chosen == name || !matches!(chosen, Kernel::Ifma | Kernel::Fma), "{name:?} {bits}");
        }
    }
}

#[cfg(all(target_arch = "x86_64", any(vectors, feature = "proofs")))]
fn swap_mxcsr(new: u32) -> u32 {
    let mut old = 0u32;
    // SAFETY: both pointers are valid, and the test does no floating point of its own.
    unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
    old
}

#[test]
#[cfg(vectors)]
#[ignore = "needs avx2"]
fn fma_ignores_and_restores_the_callers_floating_point_state_needs_avx2() {
    use crate::{Number, OddModulus};
    let prime = Number::from_be_bytes(&(two_to(1279) - 1u8).to_bytes_be()).unwrap();
    assert!(Kernel::Fma.is_available());
    for multiplier in Multiplier::available().filter(|multiplier| multiplier.kernel == Kernel::Fma) {
        // Rounding upwards with every exception unmasked, then flushing to zero with a flag raised.
        for state in [0x4000, 0x9fc1] {
            let before = swap_mxcsr(state);
            let modulus = OddModulus::with_choice(&prime, Choice::Forced(multiplier)).unwrap();
            assert_eq!(modulus.pow(&3.into(), &prime), Ok(3.into()));
            assert_eq!(swap_mxcsr(before), state);
        }
        // Each callback finds the mode that the last one left, and changes it again.
        #[cfg(feature = "primes")]
        {
            let (mode, before) = (std::cell::Cell::new(0x3fa0), swap_mxcsr(0x3fa0));
            let turn = || assert_eq!(swap_mxcsr(mode.get() ^ 0x6000), mode.replace(mode.get() ^ 0x6000));
            let (mut rng, mut calls) = (Rng::with_seed(1), 0);
            let mut source = |out: &mut [u8]| {
                turn();
                rng.fill(out);
                Ok(())
            };
            let mut watch = |_| {
                turn();
                calls += 1;
                std::ops::ControlFlow::Continue(())
            };
            let primes = crate::Primes::new().choice(Choice::Forced(multiplier));
            let verdict = primes.random(&mut source).watch(&mut watch).is_prime(&prime);
            assert_eq!((swap_mxcsr(before), verdict, calls > 64), (mode.get(), Ok(true), true));
        }
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", feature = "proofs"))]
fn no_call_traps_in_a_host_that_has_unmasked_every_exception() {
    use crate::{Number, OddModulus, PrimeKind, Primes, Prover};
    let prime = Number::from_be_bytes(&(two_to(1279) - 1u8).to_bytes_be()).unwrap();
    for &kernel in Kernel::ALL.iter().filter(|kernel| kernel.is_available()) {
        let (choice, x, before) = (Choice::Only(kernel), Number::from(3), swap_mxcsr(0));
        let modulus = OddModulus::with_choice(&prime, choice).unwrap();
        let squared = modulus.square_repeatedly(&x, 1009).unwrap();
        let proved = modulus.prove_vartime(&x, 1009).unwrap();
        let watched =
            Prover::new_vartime(&modulus, &x, 1009).unwrap().run(|_| std::ops::ControlFlow::Continue(()));
        let mut primes = Primes::new().choice(choice);
        let found = [
            primes.generate(100, PrimeKind::Any).unwrap(),
            primes.generate_vartime(100, PrimeKind::Safe).unwrap(),
        ];
        let are_prime = found.iter().all(|prime| primes.is_prime(prime).unwrap());
        assert_eq!(swap_mxcsr(before), 0);
        assert!(are_prime && squared == proved.0 && watched == Ok(Some(proved)));
    }
}
