//! How much a prover keeps of its squarings.
//!
//! The proof is `x^q` for a `q` of `count` bits, which is known only at the end. The prover keeps
//! `x^(2^(i stride))` for each `i`, and cuts each stride of `q` into *rows* of one digit. A row takes a
//! product for each entry and one for each value of a digit, so all take
//! `count / width + rows 2^width`.

/// The widest digit. Its rows need as many entries as are ever kept.
const WIDEST: u64 = 12;
const MOST_ENTRIES: u64 = 1 << 14;
/// The prover holds the table twice, and a third time while it writes a checkpoint.
const MOST_TABLE_BITS: u64 = 1 << 28;
/// Keeping an entry, and reading it back, in products.
const ENTRY_COST: u64 = 4;

/// A checkpoint depends on all of this, so a change here needs a new version of that format.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Bits in a digit.
    pub width: u64,
    pub rows: u64,
    /// Squarings in a block of the check for hardware errors. It divides the stride.
    pub block: u64,
}

impl Plan {
    pub fn new(bits: usize, count: u64) -> Self {
        let most_entries = MOST_ENTRIES.min(MOST_TABLE_BITS / bits as u64);
        // A run stops only between blocks, so each is about ten milliseconds at most.
        let longest_block = ((1 << 38) / (bits as u64).pow(2)).clamp(128, 4096);
        let plans = (1..=WIDEST).map(|width| {
            let digits = count.div_ceil(width);
            let rows = (digits >> width)
                .saturating_mul(ENTRY_COST)
                .isqrt()
                .max(digits.div_ceil(most_entries))
                .max(1);
            let blocks = rows.div_ceil(longest_block / width);
            let rows_in_block = rows.div_ceil(blocks);
            Self { width, rows: blocks * rows_in_block, block: width * rows_in_block }
        });
        plans.min_by_key(|plan| plan.products(count)).expect("there are widths")
    }

    pub fn stride(self) -> u64 {
        self.width * self.rows
    }

    /// How many entries there are after `done` squarings.
    pub fn entries(self, done: u64) -> usize {
        (done / self.stride()) as usize + 1
    }

    /// What the proof adds to the squarings.
    pub fn products(self, count: u64) -> u128 {
        let entries = self.entries(count) as u128;
        u128::from(self.rows) * (entries + (1 << self.width)) + entries * u128::from(ENTRY_COST)
    }
}
