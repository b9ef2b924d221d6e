//! Copies of a built library that choose their multipliers as other CPUs would.
//!
//! The crate keeps two bytes after a label, in `src/kernel/cpu/features.rs`: the features to hide, and
//! whether to swap AMD and Intel. Nothing else of the library changes.

use std::{fs, path::Path};

const LABEL: &[u8] = b"powm-cpu-disguise";
/// The crate's bits for AVX-512, for its IFMA and for AVX-IFMA.
const BEYOND_AVX2: u8 = 16 | 2 | 32;

#[derive(Clone, Copy, Debug)]
pub struct OtherCpu {
    pub name: &'static str,
    hidden: u8,
    swaps_vendor: bool,
}

/// A CPU with no vectors, on which the provider leaves all work to stock.
pub const BASELINE: OtherCpu = OtherCpu { name: "baseline", hidden: u8::MAX, swaps_vendor: false };

/// The other CPUs with vectors whose choice this one can run.
pub fn all() -> Vec<OtherCpu> {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap();
    let has = |flag| info.split_whitespace().any(|word| word == flag);
    let has_ifma = has("avx512ifma") || has("avx_ifma");
    let kinds = [
        (has("avx2"), OtherCpu { name: "other-vendor", hidden: 0, swaps_vendor: true }),
        (has_ifma, OtherCpu { name: "avx2", hidden: BEYOND_AVX2, swaps_vendor: false }),
        (has_ifma, OtherCpu { name: "other-vendor-avx2", hidden: BEYOND_AVX2, swaps_vendor: true }),
    ];
    kinds.into_iter().filter_map(|(runs, cpu)| runs.then_some(cpu)).collect()
}

impl OtherCpu {
    pub fn disguise(self, library: &Path, copy: &Path) {
        let mut bytes = fs::read(library).unwrap();
        let at = bytes.windows(LABEL.len()).position(|window| window == LABEL).expect("the label is there");
        bytes[at + LABEL.len()..][..2].copy_from_slice(&[self.hidden, self.swaps_vendor.into()]);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }
}
