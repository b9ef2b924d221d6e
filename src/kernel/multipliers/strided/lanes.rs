//! The vector operations that the multipliers are written in.

use crate::kernel::multipliers::MAX_MODULI;

/// The low 52 bits.
pub const LIMB_MASK: u64 = (1 << 52) - 1;

/// A vector of [`Self::CHUNKS`] lanes, each of [`Self::MODULI`] 64-bit words.
///
/// Only [`Self::first`] makes a value from nothing, and it tests the CPU. So a value proves that the
/// instructions exist, which is why even `splat` takes one.
///
/// # Safety
///
/// The type is exactly its words, and [`Self::is_available`] covers all that its methods execute.
pub unsafe trait Lanes: Copy + Send + Sync + 'static {
    const MODULI: usize;
    const CHUNKS: usize;
    /// What [`Self::multiply_add`] adds to `low` beyond the product, and takes from `high`.
    const BIAS: u64;

    fn is_available() -> bool;

    /// Calls `code` from a function that may use the instructions. `code`, and all that it calls,
    /// must be `#[inline(always)]`, or each operation becomes a call.
    fn enable<T>(self, code: impl FnOnce() -> T) -> T;

    /// The same for code that calls [`Self::multiply_add`]. It must do nothing but work on lanes.
    #[inline(always)]
    fn enable_products(self, code: impl FnOnce()) {
        self.enable(code);
    }

    fn splat(self, word: u64) -> Self;
    /// Word `k` in modulus `k`'s place in every lane.
    fn splat_each(self, words: &[u64; MAX_MODULI]) -> Self;
    fn add(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// `self | (a & b)`
    fn or_and(self, a: Self, b: Self) -> Self;
    fn shl(self, bits: u64) -> Self;
    fn shr(self, bits: u64) -> Self;
    /// All ones in the words that are equal. The result is hidden from the compiler, which would
    /// otherwise turn a scan under it into masked loads.
    fn equals(self, other: Self) -> Self;
    /// Lane `l`, in every lane.
    fn lane(&self, l: usize) -> Self;
    /// Lane `l + 1` moves to lane `l`, and lane 0 of `fill` enters at the top.
    fn down(self, fill: Self) -> Self;
    /// Lane `l` moves to lane `l + 1`, and the top lane of `fill` enters at lane 0.
    fn up(self, fill: Self) -> Self;

    /// Clears the bits above 52, unless the multiplier ignores them.
    #[inline(always)]
    fn trim(self) -> Self {
        self
    }
    /// A trimmed limb, in the form that one operand of [`Self::multiply_add`] must have.
    #[inline(always)]
    fn digit(self) -> Self {
        self
    }
    /// A trimmed limb, in the form that the other must have.
    #[inline(always)]
    fn factor(self) -> Self {
        self
    }
    /// Adds the low 52 bits of `self * limbs[I]` to `low`, and the high 52 to `high`.
    fn multiply_add<const I: usize, const N: usize>(
        self,
        limbs: &[Self; N],
        low: Self,
        high: Self,
    ) -> (Self, Self);

    /// Zeros. It panics on a CPU that lacks the instructions.
    #[inline(always)]
    fn first() -> Self {
        assert!(Self::is_available());
        // SAFETY: any words are a vector.
        unsafe { std::mem::zeroed() }
    }

    #[inline(always)]
    fn view(self, words: &[u64]) -> &[Self] {
        assert!(words.as_ptr().cast::<Self>().is_aligned());
        // SAFETY: the words are aligned, and any words are a vector.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words) / size_of::<Self>()) }
    }

    #[inline(always)]
    fn view_mut(self, words: &mut [u64]) -> &mut [Self] {
        let len = self.view(words).len();
        // SAFETY: as in `view`, which has made the check.
        unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), len) }
    }
}

/// Lanes that multiply plain integers, one half at a time, and ignore the bits above 52.
pub trait Ifma: Lanes {
    fn add_low(self, a: Self, b: Self) -> Self;
    fn add_high(self, a: Self, b: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn shr_signed(self, bits: u64) -> Self;
}

/// The two widths of [`Ifma`] vector, for `K` moduli.
pub trait Registers {
    type Ymm<const K: usize>: Ifma;
    type Zmm<const K: usize>: Ifma;
}

/// Defines methods whose bodies may use the instructions.
#[cfg(vectors)]
macro_rules! methods {
    ($(fn $name:ident($($parameter:tt)*) $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) -> Self {
            // SAFETY: `self` proves that the CPU has the instructions.
            Self(unsafe { $body })
        }
    )*};
}
#[cfg(vectors)]
pub(in crate::kernel) use methods;
