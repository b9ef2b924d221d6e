//! Word-by-word Montgomery multiplication in plain Rust: any CPU, one modulus of any length.

use super::montgomery::Montgomery;
use super::{Kernel, Multiplier, Tuning, fixed};

pub static PORTABLE: Multiplier = Multiplier {
    name: "portable",
    kernel: Kernel::Portable,
    needs: &[],
    holds: |shape| shape.count == 1,
    suits: |_, _, _| true,
    pays: |_| true,
    stands_in: true,
    floating_point: false,
    tuning: Tuning::SCALAR,
    build: |moduli| routines(moduli[0].modulus().len()).ring(&moduli[0]),
};

/// The routines for a modulus of so many words.
pub fn routines(len: usize) -> &'static dyn Montgomery {
    fixed::routines(len).unwrap_or(&AnyLength)
}

struct AnyLength;

impl Montgomery for AnyLength {}
