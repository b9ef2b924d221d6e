use std::{collections::TryReserveError, fmt};

/// Why an operation gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The modulus is zero.
    ZeroModulus,
    /// The modulus is even where an odd one is needed.
    EvenModulus,
    /// The modulus has more than 65,536 bits.
    ModulusTooLarge,
    /// A table was asked to cover exponents of more than 65,536 bits.
    ExponentTooLong,
    /// Not even the smallest table fits in the budget.
    BudgetTooSmall,
    /// Two tables that are used together are modulo different numbers.
    DifferentModuli,
    /// The buffer is shorter than the number's length.
    OutputTooShort,
    /// An RSA key has fewer than two primes, or a prime below 3.
    InvalidKey,
    /// An RSA result failed the check with the public exponent: the key's numbers do not fit
    /// together, or the hardware erred. Or a bit has flipped in a table of powers.
    Fault,
    /// The input of an RSA key is not below its modulus.
    InputTooLarge,
    /// Two factors of a modulus are equal or share a divisor.
    NotCoprime,
    /// A modulus was given no factor, or a power not one exponent for each factor.
    FactorCount,
    /// An RSA key's `qInv` is not the inverse of `q` modulo `p`.
    WrongCoefficient,
    /// An RSA public exponent is below 3, or shares a divisor with `p - 1` or `q - 1`.
    UnfitExponent,
    /// The number shares a divisor with the modulus, so it has no inverse.
    NotInvertible,
    /// The text of a number has no digit, or something that is not a digit of its base.
    InvalidDigit,
    /// The number is negative.
    NegativeNumber,
    /// The number does not fit the length or the type that was asked for.
    NumberTooLarge,
    /// An allocation failed.
    OutOfMemory,
    /// The kernel that the caller named gave a wrong answer in the test before its first use, or
    /// every kernel did. `fma` does so under valgrind, which ignores the rounding mode.
    SelfTestFailed,
    /// The text is not the name of a kernel.
    UnknownKernel,
    /// No prime of that kind is generated at that length.
    PrimeLength,
    /// The source of random bytes failed or repeated itself, or the target has none.
    NoRandomness,
    /// The caller's watcher ended the work.
    Cancelled,
    /// The base of a proof is zero, not below the modulus, or not coprime to it.
    UnprovableBase,
    /// The bytes are not a checkpoint of a proof, or have changed since they were one.
    DamagedCheckpoint,
    /// The checkpoint is of a proof with another modulus, base or count.
    ForeignCheckpoint,
    /// A proof's checks keep failing, or a value that it keeps has changed in memory.
    FaultyMachine,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ZeroModulus => "the modulus is zero",
            Self::EvenModulus => "the modulus must be odd",
            Self::ModulusTooLarge => "the modulus has more than 65536 bits",
            Self::ExponentTooLong => "a table covers exponents of at most 65536 bits",
            Self::BudgetTooSmall => "the memory budget is too small for any table",
            Self::DifferentModuli => "the two tables have different moduli",
            Self::OutputTooShort => "the buffer is too short for the number",
            Self::InvalidKey => "an RSA key needs two or more primes, each at least 3",
            Self::Fault => {
                "the RSA result failed its check with the public exponent, or a table its checksum"
            }
            Self::InputTooLarge => "the RSA input must be below the modulus",
            Self::NotCoprime => "two factors of the modulus are equal or share a divisor",
            Self::FactorCount => "a modulus needs at least one factor, and a power one exponent for each",
            Self::WrongCoefficient => "qInv is not the inverse of q modulo p: p and q may be swapped",
            Self::UnfitExponent => "the public exponent must be at least 3, and coprime to p - 1 and q - 1",
            Self::NotInvertible => "the number shares a divisor with the modulus, so it has no inverse",
            Self::InvalidDigit => "a number must be decimal digits, or hex digits after 0x",
            Self::NegativeNumber => "the number is negative",
            Self::NumberTooLarge => "the number is too large for that length",
            Self::OutOfMemory => "out of memory",
            Self::SelfTestFailed => "the kernel failed its known-answer test on this CPU",
            Self::UnknownKernel => "the kernel is not ifma, fma, adx or portable",
            Self::PrimeLength => {
                "a prime has 2 to 16384 bits, a safe one at least 3, and one for RSA or DH at least 64"
            }
            Self::NoRandomness => "the source of random bytes failed or repeats itself",
            Self::Cancelled => "the work was cancelled",
            Self::UnprovableBase => {
                "a proof needs a base that is not zero, is below the modulus, and is coprime to it"
            }
            Self::DamagedCheckpoint => "the checkpoint is damaged, or not one of a proof",
            Self::ForeignCheckpoint => {
                "the checkpoint is from another job, with another modulus, base or count"
            }
            Self::FaultyMachine => "checks keep failing or memory has changed; this machine computes wrongly",
        })
    }
}

impl std::error::Error for Error {}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
