//! Conversions between [`Number`](super::Number) and other crates' integers.

/// Both versions are under one feature, since cargo need not give this crate the caller's.
#[cfg(feature = "num-bigint")]
mod num_bigint {
    use crate::Number;
    use zeroize::Zeroizing;

    macro_rules! conversions {
        ($($version:ident)*) => {$(
            /// The length is the fewest whole words of 64 bits. `BigUint` itself keeps no secrets.
            impl From<&$version::BigUint> for Number {
                fn from(value: &$version::BigUint) -> Self {
                    let words = Zeroizing::new(value.to_u64_digits());
                    Self::from_words(&words, 64 * words.len())
                }
            }

            impl From<&Number> for $version::BigUint {
                fn from(value: &Number) -> Self {
                    Self::from_bytes_le(&Zeroizing::new(value.to_le_bytes()))
                }
            }
        )*};
    }
    conversions!(num_bigint num_bigint_05);
}

#[cfg(feature = "crypto-bigint")]
mod crypto_bigint {
    use crate::api::out_of_memory;
    use crate::kernel::{Guard, words};
    use crate::{Error, Number};
    use crypto_bigint::{BoxedUint, Uint, Word};

    /// A limb has 32 bits on some CPUs.
    const LIMB_BITS: usize = Word::BITS as usize;

    fn from_limbs(limbs: &[Word]) -> Number {
        let write = |_: &Guard, out: &mut [u64]| {
            for (at, &limb) in (0..).step_by(LIMB_BITS).zip(limbs) {
                out[at / 64] |= (u128::from(limb) << (at % 64)) as u64;
            }
            Ok(())
        };
        Number::compute(LIMB_BITS * limbs.len(), write).unwrap_or_else(out_of_memory)
    }

    fn limb(number: &Number, i: usize) -> Word {
        words::bits_at(&number.words, LIMB_BITS * i) as Word
    }

    /// In constant time. The length is the type's.
    impl<const LIMBS: usize> From<&Uint<LIMBS>> for Number {
        fn from(value: &Uint<LIMBS>) -> Self {
            from_limbs(value.as_words())
        }
    }

    /// In constant time. The length is the precision.
    impl From<&BoxedUint> for Number {
        fn from(value: &BoxedUint) -> Self {
            from_limbs(value.as_words())
        }
    }

    /// In constant time, but for [`Error::NumberTooLarge`] if the value does not fit.
    impl<const LIMBS: usize> TryFrom<&Number> for Uint<LIMBS> {
        type Error = Error;

        fn try_from(value: &Number) -> Result<Self, Error> {
            value.check_fits(Self::BYTES)?;
            Ok(Self::from_words(std::array::from_fn(|i| limb(value, i))))
        }
    }

    /// In constant time. The precision is the length in whole limbs, and at least one.
    impl From<&Number> for BoxedUint {
        fn from(value: &Number) -> Self {
            Self::from_words((0..value.bits().div_ceil(LIMB_BITS).max(1)).map(|i| limb(value, i)))
        }
    }
}

#[cfg(feature = "rug")]
mod rug {
    use crate::{Error, Number};
    use rug::{Integer, integer::Order};

    /// The length is the fewest whole words of 64 bits. `Integer` itself keeps no secrets. A negative
    /// one is [`Error::NegativeNumber`].
    impl TryFrom<&Integer> for Number {
        type Error = Error;

        fn try_from(value: &Integer) -> Result<Self, Error> {
            if *value < 0 {
                return Err(Error::NegativeNumber);
            }
            Self::compute(64 * value.significant_digits::<u64>(), |_, out| {
                value.write_digits(out, Order::Lsf);
                Ok(())
            })
        }
    }

    impl From<&Number> for Integer {
        fn from(value: &Number) -> Self {
            Self::from_digits(&value.words, Order::Lsf)
        }
    }
}
