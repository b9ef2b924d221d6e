//! The kinds of prime that a search finds.

use crate::error::Error;

/// The longest prime that a search takes on.
const MAX_BITS: usize = 16_384;

/// What a generated prime `p` must be, besides prime and of the length that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrimeKind {
    /// Any prime, from 2 bits.
    Any,
    /// `(p - 1) / 2` is prime too. From 3 bits.
    Safe,
    /// A safe prime that is 23 modulo 24, so that 2 generates the subgroup of prime order, as in
    /// OpenSSL's Diffie-Hellman parameters. From 64 bits.
    DhModulus,
    /// At least `√2 2^(bits - 1)`, so that the lengths of two add up in their product, and with
    /// `p - 1` coprime to 65537, as FIPS 186-5 asks of an RSA key's primes. From 64 bits.
    RsaFactor,
    /// Both an [`RsaFactor`](Self::RsaFactor) and [`Safe`](Self::Safe). From 64 bits.
    SafeRsaFactor,
}

impl PrimeKind {
    pub(super) fn check_length(self, bits: usize) -> Result<(), Error> {
        let shortest = match self {
            Self::Any => 2,
            Self::Safe => 3,
            Self::DhModulus | Self::RsaFactor | Self::SafeRsaFactor => 64,
        };
        if (shortest..=MAX_BITS).contains(&bits) { Ok(()) } else { Err(Error::PrimeLength) }
    }

    pub(super) fn is_safe(self) -> bool {
        matches!(self, Self::Safe | Self::DhModulus | Self::SafeRsaFactor)
    }

    pub(super) fn is_rsa_factor(self) -> bool {
        matches!(self, Self::RsaFactor | Self::SafeRsaFactor)
    }

    /// The low bits, all ones, of each long prime of this kind.
    pub(super) fn low_bits(self) -> u64 {
        match self {
            Self::Any | Self::RsaFactor => 1,
            Self::Safe | Self::SafeRsaFactor => 3,
            Self::DhModulus => 7,
        }
    }

    /// How many numbers with no factor below `depth` it takes to find one, by Mertens' theorem.
    pub(super) fn expected_tests(self, bits: usize, depth: u32) -> f64 {
        const E_TO_THE_GAMMA: f64 = 1.781;
        let one = bits as f64 / (E_TO_THE_GAMMA * (f64::from(depth.ilog2()) + 0.5));
        if self.is_safe() { one * one } else { one }
    }
}
