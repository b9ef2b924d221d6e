//! The choice for one use of a public modulus, which need not set a multiplier up at all.

use super::Choice;
use crate::kernel::cpu::{Cpu, Feature};
use crate::kernel::multipliers::{self, Burst, Kernel, Shape, montgomery::Montgomery};

/// The fastest routines on whole words for a modulus of so many.
pub fn routines(len: usize) -> &'static dyn Montgomery {
    #[cfg(adx)]
    if multipliers::adx::ADX.runs_on(Cpu::this()) && !multipliers::adx::ADX.has_failed() {
        return multipliers::adx::routines(len);
    }
    multipliers::portable::routines(len)
}

/// Whether so many squarings repay the set-up of a vector multiplier, against those routines.
pub fn vectors_repay(bits: usize, squarings: usize) -> bool {
    if usize::BITS == 64 && bits <= 512 {
        return false;
    }
    // A product gains nothing at one length, and the longer it is past that, the fewer it takes.
    let (cpu, shape) = (Cpu::this(), Shape { count: 1, bits });
    let multiplier = Choice::Auto.multiplier_for(cpu, shape, Burst::for_one_use(squarings));
    let (no_gain, set_up) = match multiplier.map(|multiplier| multiplier.kernel) {
        Some(Kernel::Fma | Kernel::Wasm) if cfg!(target_arch = "wasm32") => (0, 2_000),
        Some(Kernel::Ifma) => (448, 8_000),
        Some(Kernel::Fma) if !cpu.has(Feature::HalfWidth) => (576, 16_000),
        // Half-width vectors gain little, and only until those routines turn to a reduction with fewer products.
        Some(Kernel::Fma) if bits <= 127 * 64 => (6144, 40_000),
        _ => return false,
    };
    bits.saturating_sub(no_gain).saturating_mul(squarings) >= set_up
}
