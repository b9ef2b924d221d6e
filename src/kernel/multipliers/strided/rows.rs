//! The multipliers of this folder, and where each is the fastest.

use super::avx_ifma::Vex;
use super::avx2::Doubles;
use super::avx512::Avx512;
use super::shapes;
use crate::kernel::cpu::Feature;
use crate::kernel::multipliers::{Burst, Kernel, Multiplier, Shape, Tuning};

const IFMA: Multiplier = Multiplier {
    name: "ifma-512",
    kernel: Kernel::Ifma,
    needs: &[Feature::Ifma],
    holds: shapes::wide_holds,
    suits: |_, _, _| true,
    pays: |Shape { count, bits }| bits > [448, 256, 192, 128][count - 1],
    stands_in: false,
    floating_point: false,
    tuning: Tuning { scan_cost: 10, hides_scan: true, copies_pay: true, ..Tuning::SCALAR },
    build: shapes::wide::<Avx512>,
};

pub static IFMA_512: Multiplier = IFMA;

/// For cores that slow down after 512-bit multiplications.
pub static IFMA_256: Multiplier = Multiplier {
    name: "ifma-256",
    holds: shapes::narrow_holds,
    suits: |cpu, _, burst| burst != Burst::Long && !cpu.has(Feature::Amd),
    build: shapes::narrow::<Avx512>,
    ..IFMA
};

/// For cores on which additions do not compete with the multiplier.
pub static IFMA_WINOGRAD: Multiplier = Multiplier {
    name: "ifma-winograd",
    holds: shapes::winograd_holds,
    suits: |cpu, _, _| cpu.has(Feature::Amd),
    build: shapes::winograd::<Avx512>,
    ..IFMA
};

/// For cores that have IFMA but no AVX-512, and so only sixteen registers.
pub static IFMA_AVX: Multiplier = Multiplier {
    name: "ifma-avx",
    needs: &[Feature::AvxIfma],
    holds: shapes::tiled_holds::<4>,
    suits: |cpu, _, _| !cpu.has(Feature::Ifma),
    pays: |Shape { count, bits }| bits > if count == 1 { 768 } else { 384 },
    tuning: Tuning { copies_pay: false, ..IFMA.tuning },
    build: |moduli| match moduli.len() {
        1 => shapes::tiled::<Vex<1>>(moduli),
        _ => shapes::tiled::<Vex<2>>(moduli),
    },
    ..IFMA
};

pub static FMA_256: Multiplier = Multiplier {
    name: "fma-256",
    kernel: Kernel::Fma,
    needs: &[Feature::Fma],
    holds: shapes::tiled_holds::<4>,
    suits: |_, _, _| true,
    pays: |Shape { count, bits }| bits > if count == 1 { 896 } else { 512 },
    stands_in: false,
    floating_point: true,
    tuning: Tuning { hides_scan: true, ..Tuning::SCALAR },
    build: |moduli| match moduli.len() {
        1 => shapes::tiled::<Doubles<1>>(moduli),
        _ => shapes::tiled::<Doubles<2>>(moduli),
    },
};
