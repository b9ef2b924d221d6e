//! What this CPU can run.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Feature {
    /// AVX2 and FMA, or in WebAssembly a `relaxed_madd` that rounds once.
    Fma = 1,
    /// AVX-512 F, DQ, VL and IFMA.
    Ifma = 2,
    /// BMI2 and ADX.
    Adx = 4,
    /// An AMD core, whose vector adds and shuffles do not compete with its multiplier.
    Amd = 8,
    /// AVX-512 F, DQ and VL.
    Avx512 = 16,
    /// AVX2, and IFMA in the VEX encoding.
    AvxIfma = 32,
    /// RDTSCP, which tells the time and the core.
    Clock = 64,
    /// A core that splits each 256-bit operation in two, as AMD's do before Zen 2.
    HalfWidth = 128,
}

/// A set of features.
#[derive(Clone, Copy)]
pub struct Cpu(u16);

impl Cpu {
    #[inline]
    pub fn this() -> Self {
        match FEATURES.load(Relaxed) {
            0 => Self::first_look(),
            features => Self(features),
        }
    }

    #[cold]
    fn first_look() -> Self {
        let [.., hidden, swapped] = std::hint::black_box(&DISGUISE).map(u16::from);
        let features = DETECTED | (detect() & !hidden) ^ (swapped * Feature::Amd as u16);
        // A thread that is late must not bring back what has been withheld since.
        Self(FEATURES.compare_exchange(0, features, Relaxed, Relaxed).err().unwrap_or(features))
    }

    #[cfg(all(test, vectors, adx))]
    pub fn with(features: &[Feature]) -> Self {
        Self(features.iter().fold(0, |all, &feature| all | feature as u16))
    }

    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        self.0 & feature as u16 != 0
    }
}

const DETECTED: u16 = 0x100;

/// A label, the features to hide, and whether to swap AMD and Intel. The tests change the last two bytes
/// in a copy of a built library, so that the code that ships chooses as it would on another CPU.
static DISGUISE: [u8; 19] = *b"powm-cpu-disguise\0\0";

/// CPUID costs microseconds in a virtual machine. No lock guards the answer, as a fork could leave
/// it held; threads that race find the same value.
static FEATURES: AtomicU16 = AtomicU16::new(0);

/// From now on the feature counts as absent. No modulus may have been set up with it.
pub fn withhold(feature: Feature) {
    Cpu::this();
    FEATURES.fetch_and(!(feature as u16), Relaxed);
}

impl Feature {
    #[inline]
    pub fn is_present(self) -> bool {
        Cpu::this().has(self)
    }

    /// Takes the feature to be present, whatever CPUID says.
    pub(crate) fn assume(self) {
        FEATURES.store(DETECTED | detect() | self as u16, Relaxed);
    }
}

#[cfg(target_arch = "x86_64")]
fn detect() -> u16 {
    /// The bits of XCR0 for XMM and YMM, and for those with the mask and ZMM registers.
    const YMM_STATE: u64 = 0x06;
    const ZMM_STATE: u64 = 0xe6;

    let cpuid = raw_cpuid::CpuId::new();
    let (Some(basic), Some(extended)) = (cpuid.get_feature_info(), cpuid.get_extended_feature_info()) else {
        return 0;
    };
    // SAFETY: OSXSAVE says that XGETBV is enabled.
    let saved = if basic.has_oxsave() { unsafe { std::arch::x86_64::_xgetbv(0) } } else { 0 };
    let fma = saved & YMM_STATE == YMM_STATE && basic.has_avx() && basic.has_fma() && extended.has_avx2();
    let avx512 = fma
        && saved & ZMM_STATE == ZMM_STATE
        && extended.has_avx512f()
        && extended.has_avx512dq()
        && extended.has_avx512vl();
    let ifma = avx512 && extended.has_avx512_ifma();
    let more = cpuid.get_extended_processor_and_feature_identifiers();
    let amd = cpuid.get_vendor_info().is_some_and(|vendor| vendor.as_str() == "AuthenticAMD");
    [
        (Feature::Fma, fma),
        (Feature::Avx512, avx512),
        (Feature::Ifma, ifma),
        (Feature::AvxIfma, if cfg!(avx_ifma_as_evex) { ifma } else { fma && extended.has_avx_ifma() }),
        (Feature::Clock, more.is_some_and(|more| more.has_rdtscp())),
        (Feature::Adx, extended.has_bmi2() && extended.has_adx()),
        (Feature::Amd, amd),
        // Zen 2 starts at this model. A virtual machine may hide the leaf that tells the width.
        (Feature::HalfWidth, amd && (basic.family_id(), basic.model_id()) < (0x17, 0x30)),
    ]
    .into_iter()
    .fold(0, |all, (feature, present)| all | (feature as u16 * u16::from(present)))
}

/// A known answer: `(2^30 + 1) (2^30 - 1) - 2^60` is -1, but 0 if the product is rounded first.
#[cfg(relaxed_simd)]
fn detect() -> u16 {
    use std::arch::wasm32::*;
    let root = f64::from(1 << 30);
    let [a, b, c] = std::hint::black_box([root + 1.0, root - 1.0, -root * root]);
    let sum = f64x2_relaxed_madd(f64x2_splat(a), f64x2_splat(b), f64x2_splat(c));
    let is_fused = i64x2_all_true(f64x2_eq(sum, f64x2_splat(-1.0)));
    Feature::Fma as u16 * u16::from(is_fused)
}

#[cfg(not(any(target_arch = "x86_64", relaxed_simd)))]
fn detect() -> u16 {
    0
}
