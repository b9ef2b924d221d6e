//! The interface that every multiplier implements.

/// The most moduli that one multiplier works on side by side.
pub const MAX_MODULI: usize = 4;

/// The sizes that a multiplier asks of its caller.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    /// Words in a slot.
    pub slot: usize,
    /// Words of temporary space for a multiplication. It starts as zeros, and only the multiplier writes it.
    pub temp: usize,
    /// The Montgomery radix is `R = 2^radix_bits`.
    pub radix_bits: usize,
    /// The bits of a result, if it may reach `2^57 N`. Else zero.
    pub long_result: usize,
}

/// What a multiplier builds: arithmetic modulo one to [`MAX_MODULI`] odd moduli `N`, all at once.
///
/// Slots and temporary space are the caller's, cut from `Words` at multiples of their sizes.
/// No branch or address depends on a modulus, a residue or an index. An operand is a packed value
/// or an earlier result; a result is below `2^57 N` unless its sizes say otherwise. Calls need
/// a guard that has been told of the multiplier's floating point and stack.
pub trait Ring: Send + Sync {
    fn sizes(&self) -> Sizes;

    /// A number below `2^18`. Rings of one multiplier and one count of moduli share it only if they run
    /// the same code, so that one known-answer test speaks for them all.
    fn variant(&self) -> usize {
        self.sizes().radix_bits
    }

    /// All the words that it keeps of its moduli.
    fn constants(&self) -> &[u64];

    /// Writes `value`, which has no more bits than modulus `k`, to that modulus's share of `x`.
    fn pack(&self, x: &mut [u64], k: usize, value: &[u64]);

    /// Writes the low words of modulus `k`'s share of `x` to `out`.
    fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]);

    /// `x = x x / R`
    fn square(&self, x: &mut [u64], temp: &mut [u64]);

    /// `x = x y / R`
    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]);

    /// Itself, if it can double a square at no cost.
    fn doubler(&self) -> Option<&dyn Doubler> {
        None
    }

    /// Reads every slot of `entries`, and ORs modulus `k`'s share of slot `index[k]` into `x`.
    /// An index past the end adds nothing.
    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]);
}

/// A [`Ring`] whose `R` is 1.
pub trait Doubler {
    /// `x = x x 2^bits[k]` for each modulus `k`. Each bit is 0 or 1, and may be secret.
    fn square_and_double(&self, x: &mut [u64], bits: [u64; MAX_MODULI], temp: &mut [u64]);
}
