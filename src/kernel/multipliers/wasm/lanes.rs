//! A vector of four 32-bit sums or eight 16-bit limbs: SIMD128, or a model of it for native tests.

#[cfg(target_feature = "simd128")]
pub use simd::Lanes;

#[cfg(not(target_feature = "simd128"))]
pub use model::Lanes;

impl Lanes {
    /// # Safety
    ///
    /// Eight limbs must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(from: *const i16) -> Self {
        // SAFETY: the caller's promise. Any bits are a vector.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    pub fn from_limbs(limbs: &[i16; 8]) -> Self {
        // SAFETY: there are eight.
        unsafe { Self::load(limbs.as_ptr()) }
    }

    #[inline(always)]
    pub fn limbs(self) -> [i16; 8] {
        // SAFETY: any bits are limbs.
        unsafe { std::mem::transmute(self) }
    }
}

#[cfg(target_feature = "simd128")]
mod simd {
    use std::arch::wasm32::*;

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Lanes(v128);

    impl Lanes {
        #[inline(always)]
        pub fn splat(value: i32) -> Self {
            Self(i32x4_splat(value))
        }

        /// Each value in two lanes.
        #[inline(always)]
        pub fn halves([low, high]: [i32; 2]) -> Self {
            Self(i32x4(low, low, high, high))
        }

        /// All ones in the lanes that are zero.
        #[inline(always)]
        pub fn zeros(self) -> Self {
            Self(i32x4_eq(self.0, i32x4_splat(0)))
        }

        #[inline(always)]
        pub fn and(self, other: Self) -> Self {
            Self(v128_and(self.0, other.0))
        }

        #[inline(always)]
        pub fn or(self, other: Self) -> Self {
            Self(v128_or(self.0, other.0))
        }

        /// Multiplies limb by limb, and adds neighbouring products.
        #[inline(always)]
        pub fn dot(self, other: Self) -> Self {
            Self(i32x4_dot_i16x8(self.0, other.0))
        }

        /// Multiplies limb by limb, where the products are limbs again.
        #[inline(always)]
        pub fn scale(self, other: Self) -> Self {
            Self(i16x8_mul(self.0, other.0))
        }

        /// A sum that does not overflow.
        #[inline(always)]
        pub fn add(self, other: Self) -> Self {
            self.wrapping_add(other)
        }

        #[inline(always)]
        pub fn wrapping_add(self, other: Self) -> Self {
            Self(i32x4_add(self.0, other.0))
        }

        /// `self - other 2^shift`, wrapping.
        #[inline(always)]
        pub fn less_shifted(self, other: Self, shift: u32) -> Self {
            Self(i32x4_sub(self.0, i32x4_shl(other.0, shift)))
        }

        #[inline(always)]
        pub fn shift_right(self, shift: u32) -> Self {
            Self(i32x4_shr(self.0, shift))
        }

        /// Moves each sum up a lane, and takes in the last of `below`.
        #[inline(always)]
        pub fn after(self, below: Self) -> Self {
            Self(i32x4_shuffle::<3, 4, 5, 6>(below.0, self.0))
        }

        /// Eight sums that each fit in a limb, as limbs.
        #[inline(always)]
        pub fn narrow([low, high]: [Self; 2]) -> Self {
            Self(i16x8_narrow_i32x4(low.0, high.0))
        }

        #[inline(always)]
        pub fn widen(self) -> [Self; 2] {
            [Self(i32x4_extend_low_i16x8(self.0)), Self(i32x4_extend_high_i16x8(self.0))]
        }

        /// Each limb beside the one before it, which for the first is the last of `below`.
        #[inline(always)]
        pub fn pairs(self, below: Self) -> [Self; 2] {
            let before = i16x8_shuffle::<7, 8, 9, 10, 11, 12, 13, 14>(below.0, self.0);
            [
                Self(i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(self.0, before)),
                Self(i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(self.0, before)),
            ]
        }
    }
}

/// The same operations, which panic wherever the kernel's bounds say that nothing overflows.
#[cfg(not(target_feature = "simd128"))]
mod model {
    use std::array::from_fn;

    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Lanes([i32; 4]);

    impl Lanes {
        pub fn splat(value: i32) -> Self {
            Self([value; 4])
        }

        pub fn halves([low, high]: [i32; 2]) -> Self {
            Self([low, low, high, high])
        }

        pub fn zeros(self) -> Self {
            Self(self.0.map(|sum| -i32::from(sum == 0)))
        }

        pub fn and(self, other: Self) -> Self {
            Self(from_fn(|i| self.0[i] & other.0[i]))
        }

        pub fn or(self, other: Self) -> Self {
            Self(from_fn(|i| self.0[i] | other.0[i]))
        }

        pub fn dot(self, other: Self) -> Self {
            let product = |i: usize| i32::from(self.limbs()[i]) * i32::from(other.limbs()[i]);
            Self(from_fn(|i| product(2 * i).checked_add(product(2 * i + 1)).unwrap()))
        }

        pub fn scale(self, other: Self) -> Self {
            Self::from_limbs(&from_fn(|i| self.limbs()[i].checked_mul(other.limbs()[i]).unwrap()))
        }

        pub fn add(self, other: Self) -> Self {
            Self(from_fn(|i| self.0[i].checked_add(other.0[i]).unwrap()))
        }

        pub fn wrapping_add(self, other: Self) -> Self {
            Self(from_fn(|i| self.0[i].wrapping_add(other.0[i])))
        }

        pub fn less_shifted(self, other: Self, shift: u32) -> Self {
            Self(from_fn(|i| self.0[i].wrapping_sub(other.0[i] << shift)))
        }

        pub fn shift_right(self, shift: u32) -> Self {
            Self(self.0.map(|sum| sum >> shift))
        }

        pub fn after(self, below: Self) -> Self {
            Self([below.0[3], self.0[0], self.0[1], self.0[2]])
        }

        pub fn narrow(sums: [Self; 2]) -> Self {
            Self::from_limbs(&from_fn(|i| sums[i / 4].0[i % 4].try_into().unwrap()))
        }

        pub fn widen(self) -> [Self; 2] {
            [0, 4].map(|first| Self(from_fn(|i| self.limbs()[first + i].into())))
        }

        pub fn pairs(self, below: Self) -> [Self; 2] {
            let both = [below.limbs(), self.limbs()];
            [8, 12].map(|first| Self::from_limbs(&from_fn(|i| both.as_flattened()[first + i / 2 - i % 2])))
        }
    }
}
