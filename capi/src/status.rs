//! Error codes and their text.

use std::ffi::{CStr, c_char, c_int};

use powm::Error;

/// What a function returns. Later releases may add codes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum Status {
    PowmOk = 0,
    PowmErrNullPointer = 1,
    PowmErrOutOfMemory = 2,
    PowmErrOutputTooShort = 3,
    PowmErrZeroModulus = 4,
    PowmErrEvenModulus = 5,
    PowmErrModulusTooLarge = 6,
    PowmErrExponentTooLong = 7,
    PowmErrBudgetTooSmall = 8,
    PowmErrInvalidKey = 9,
    PowmErrFault = 10,
    PowmErrUnknownKernel = 11,
    PowmErrInternal = 12,
    PowmErrInputTooLarge = 13,
    PowmErrNotCoprime = 14,
    PowmErrNotInvertible = 15,
    PowmErrFactorCount = 16,
    PowmErrPrimeLength = 17,
    PowmErrNoRandomness = 18,
    PowmErrCancelled = 19,
    PowmErrUnprovableBase = 20,
    PowmErrInvalidProof = 21,
    PowmErrDamagedCheckpoint = 22,
    PowmErrForeignCheckpoint = 23,
    PowmErrFaultyMachine = 24,
    PowmErrSelfTestFailed = 25,
    PowmErrUnfitExponent = 26,
}

/// In the order of the codes.
const TEXTS: &[&CStr] = &[
    c"success",
    c"a pointer is null",
    c"out of memory",
    c"the output buffer is too short for the result",
    c"the modulus is zero",
    c"the modulus must be odd",
    c"the modulus has more than 65536 bits",
    c"a table covers exponents of at most 65536 bits",
    c"the memory budget is too small for any table",
    c"an RSA key needs two or more primes, each at least 3",
    c"the RSA result failed its check with the public exponent, or a table its checksum",
    c"the kernel is not auto, ifma, fma, adx or portable",
    c"a bug in powm",
    c"the RSA input must be below the modulus",
    c"two factors of the modulus are equal or share a divisor",
    c"the number shares a divisor with the modulus, so it has no inverse",
    c"a modulus needs at least one factor, and a power one exponent for each",
    c"a prime has 2 to 16384 bits, a safe one at least 3, and one for RSA at least 64",
    c"the source of random bytes failed or repeats itself",
    c"the work was cancelled",
    c"a proof needs a base that is not zero, is below the modulus, and is coprime to it",
    c"the proof does not hold",
    c"the checkpoint is damaged, or not one of a proof",
    c"the checkpoint is from another job, with another modulus, base or count",
    c"checks keep failing or memory has changed; this machine computes wrongly",
    c"the kernel failed its known-answer test on this CPU",
    c"the public exponent must be at least 3, and coprime to p - 1 and q - 1",
];

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory => Self::PowmErrOutOfMemory,
            Error::OutputTooShort => Self::PowmErrOutputTooShort,
            Error::ZeroModulus => Self::PowmErrZeroModulus,
            Error::EvenModulus => Self::PowmErrEvenModulus,
            Error::ModulusTooLarge => Self::PowmErrModulusTooLarge,
            Error::ExponentTooLong => Self::PowmErrExponentTooLong,
            Error::BudgetTooSmall => Self::PowmErrBudgetTooSmall,
            Error::InvalidKey => Self::PowmErrInvalidKey,
            Error::Fault => Self::PowmErrFault,
            Error::InputTooLarge => Self::PowmErrInputTooLarge,
            Error::NotCoprime => Self::PowmErrNotCoprime,
            Error::NotInvertible => Self::PowmErrNotInvertible,
            Error::FactorCount => Self::PowmErrFactorCount,
            Error::UnknownKernel => Self::PowmErrUnknownKernel,
            Error::PrimeLength => Self::PowmErrPrimeLength,
            Error::NoRandomness => Self::PowmErrNoRandomness,
            Error::Cancelled => Self::PowmErrCancelled,
            Error::UnprovableBase => Self::PowmErrUnprovableBase,
            Error::DamagedCheckpoint => Self::PowmErrDamagedCheckpoint,
            Error::ForeignCheckpoint => Self::PowmErrForeignCheckpoint,
            Error::FaultyMachine => Self::PowmErrFaultyMachine,
            Error::SelfTestFailed => Self::PowmErrSelfTestFailed,
            Error::UnfitExponent => Self::PowmErrUnfitExponent,
            _ => Self::PowmErrInternal,
        }
    }
}

/// The meaning of a `powm_status`, as a static string. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn powm_strerror(status: c_int) -> *const c_char {
    usize::try_from(status).ok().and_then(|i| TEXTS.get(i)).unwrap_or(&c"an unknown status").as_ptr()
}

#[test]
fn a_code_has_the_text_of_its_error() {
    use Error::*;
    let of_input = [ZeroModulus, EvenModulus, ModulusTooLarge, ExponentTooLong, BudgetTooSmall, InvalidKey];
    let of_factors = [InputTooLarge, NotCoprime, NotInvertible, FactorCount, UnfitExponent];
    let of_proofs = [UnprovableBase, DamagedCheckpoint, ForeignCheckpoint, FaultyMachine];
    let of_machine = [OutOfMemory, Fault, NoRandomness, Cancelled, SelfTestFailed];
    for error in [&of_input[..], &of_factors, &of_proofs, &of_machine].concat() {
        assert_eq!(TEXTS[Status::from(error) as usize].to_string_lossy(), error.to_string());
    }
}
