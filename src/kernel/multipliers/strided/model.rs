//! The IFMA lanes in plain words, so that any machine tests that kernel's logic.

use super::lanes::{Ifma, LIMB_MASK, Lanes, Registers};
use crate::kernel::multipliers::MAX_MODULI;

pub struct Model;

impl Registers for Model {
    type Ymm<const K: usize> = Vector<K, 4>;
    type Zmm<const K: usize> = Vector<K, 8>;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector<const K: usize, const N: usize>([u64; N]);

fn product(a: u64, b: u64) -> u128 {
    u128::from(a & LIMB_MASK) * u128::from(b & LIMB_MASK)
}

/// Defines each method by its word `i`. Left as calls, they compile quickly when unrolled.
macro_rules! by_word {
    ($i:ident: $($name:ident($($parameter:tt)*) = $word:expr;)*) => {$(
        #[inline(never)]
        fn $name($($parameter)*) -> Self {
            Self(std::array::from_fn(|#[allow(unused)] $i| $word))
        }
    )*};
}

// SAFETY: the type is its words, and needs nothing of the CPU.
unsafe impl<const K: usize, const N: usize> Lanes for Vector<K, N> {
    const MODULI: usize = K;
    const CHUNKS: usize = N / K;
    const BIAS: u64 = 0;

    fn is_available() -> bool {
        true
    }

    fn enable<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }

    by_word! { i:
        splat(self, word: u64) = word;
        splat_each(self, words: &[u64; MAX_MODULI]) = words[i % K];
        add(self, other: Self) = self.0[i].wrapping_add(other.0[i]);
        and(self, other: Self) = self.0[i] & other.0[i];
        or_and(self, a: Self, b: Self) = self.0[i] | (a.0[i] & b.0[i]);
        shl(self, bits: u64) = self.0[i] << bits;
        shr(self, bits: u64) = self.0[i] >> bits;
        equals(self, other: Self) = if self.0[i] == other.0[i] { u64::MAX } else { 0 };
        lane(&self, l: usize) = self.0[l * K + i % K];
        down(self, fill: Self) = if i + K < N { self.0[i + K] } else { fill.0[i + K - N] };
        up(self, fill: Self) = if i >= K { self.0[i - K] } else { fill.0[N - K + i] };
    }

    fn multiply_add<const I: usize, const LEN: usize>(
        self,
        limbs: &[Self; LEN],
        low: Self,
        high: Self,
    ) -> (Self, Self) {
        (low.add_low(self, limbs[I]), high.add_high(self, limbs[I]))
    }
}

impl<const K: usize, const N: usize> Ifma for Vector<K, N> {
    by_word! { i:
        add_low(self, a: Self, b: Self) = self.0[i].wrapping_add(product(a.0[i], b.0[i]) as u64 & LIMB_MASK);
        add_high(self, a: Self, b: Self) = self.0[i].wrapping_add((product(a.0[i], b.0[i]) >> 52) as u64);
        sub(self, other: Self) = self.0[i].wrapping_sub(other.0[i]);
        shr_signed(self, bits: u64) = (self.0[i] as i64 >> bits) as u64;
    }
}
