//! The sizes of everything, which depend on the count and the length of the moduli alone.
//!
//! With `C = 2^(53 - w)`, a limb of a residue is at most `2^(w-1) + C` in size, and one of a product
//! `C` more. These hold:
//!
//! 1. `1.25 (n + 3) + 2 <= C`, which keeps every column exact.
//! 2. `N < 2^(w n) / C`, which makes a fold fit `n + 1` limbs.

use super::doubles::Doubles;
use crate::kernel::multipliers::{MAX_MODULI, Shape};

/// What the sizes depend on in an instruction set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Registers {
    /// Doubles in a vector.
    pub lanes: usize,
    /// Vectors of a product that are summed at once, in two registers each. It is 4 or 6.
    pub block: usize,
    /// Whether loops take two rows at a time. An engine spends a move on each sum in each turn of a loop.
    pub two_rows: bool,
    /// The least length in bits. A fold starts with three vectors, and a division reads four limbs.
    shortest: usize,
    /// The limit for each count of moduli. Past it, smaller groups or another multiplier are faster.
    longest: [usize; MAX_MODULI],
}

/// Three moduli are faster as a pair and one.
#[cfg(any(vectors, test))]
pub const AVX2: Registers =
    Registers { lanes: 4, block: 6, two_rows: false, shortest: 384, longest: [16_384, 8192, 0, 1600] };

/// An engine keeps some of x86's sixteen registers for itself, and needs more for a product.
#[cfg(any(relaxed_simd, test))]
pub const RELAXED_SIMD: Registers =
    Registers { lanes: 2, block: 4, two_rows: true, shortest: 192, longest: [16_384, 8192, 0, 0] };

impl Registers {
    pub fn hold(&self, Shape { count, bits }: Shape) -> bool {
        (self.shortest..=self.longest[count - 1]).contains(&bits)
    }

    /// The zeros that a product may read on either side of an operand.
    pub const fn pad(&self) -> usize {
        self.lanes * self.block
    }
}

/// A larger table would not stay in the first cache, so it is cut and applied several times.
const TABLE_BYTES: usize = 20 << 10;

/// The table's rows are `N`, the two halves of the sum at which a fold starts, and then each `T[i]`.
pub const START: usize = 1;
pub const POWERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    pub count: usize,
    /// Bits in a limb.
    pub w: usize,
    /// Limbs in a modulus.
    pub n: usize,
    /// Words in a row of the table: `n` limbs of each modulus, in whole vectors.
    pub row: usize,
    /// Half the number of powers in the table.
    pub pairs: usize,
    /// Folds for each product. Each removes `2 pairs - 1` limbs.
    pub passes: usize,
}

impl Geometry {
    pub fn new<D: Doubles>(Shape { count, bits }: Shape) -> Self {
        let limbs = |w: usize| (bits + 53 - w).div_ceil(w);
        let w = (44..=47).rfind(|&w| 5 * (limbs(w) + 3) + 8 <= 4 << (53 - w)).expect("the length is held");
        Self::with_limbs::<D>(count, w, limbs(w))
    }

    #[inline(always)]
    pub fn with_limbs<D: Doubles>(count: usize, w: usize, n: usize) -> Self {
        let row = (n * count).next_multiple_of(D::LANES);
        let pairs = |passes: usize| ((n + 1).div_ceil(passes) + 1).div_ceil(2);
        // With fewer than twelve pairs, the carries of each pass cost more than the cache saves.
        let fits = |&passes: &usize| 16 * pairs(passes) * row <= TABLE_BYTES || pairs(passes) <= 12;
        let passes = (1..=n).find(fits).expect("a pass of one limb fits");
        Self { count, w, n, row, pairs: pairs(passes), passes }
    }

    /// The words past limb `n` are zeros.
    pub fn slot_len<D: Doubles>(&self) -> usize {
        ((self.n + 1) * self.count).next_multiple_of(D::LANES)
    }

    pub fn table_len(&self) -> usize {
        (POWERS + 2 * self.pairs) * self.row
    }

    /// The words past limb `2 n + 1` stay zeros.
    pub fn product_len<D: Doubles>(&self) -> usize {
        (2 * (self.n + 1 + self.passes) * self.count + D::REGISTERS.pad()).next_multiple_of(8)
    }

    /// A product, and two operands between zeros.
    pub fn temp_len<D: Doubles>(&self) -> usize {
        self.product_len::<D>() + 2 * self.slot_len::<D>() + 3 * D::REGISTERS.pad()
    }
}
