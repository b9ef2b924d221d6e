//! Why powm leaves all the work to stock.

use crate::openssl::host::Unfit;
use std::ffi::CStr;

#[derive(Clone, Copy, PartialEq)]
pub enum Inert {
    Off,
    UnknownKernel,
    MissingKernel,
    NoVectorKernel,
    BadTableCache,
    OtherKernel,
    OtherContext,
    Fips,
    Unloaded,
    SelfTest,
    Host(Unfit),
    Bug,
}

impl Inert {
    pub fn text(self) -> &'static CStr {
        match self {
            Self::Off => c"inert: the kernel is set to off",
            Self::UnknownKernel => c"inert: the kernel must be auto, ifma, fma, adx, portable or off",
            Self::MissingKernel => c"inert: this CPU cannot run the chosen kernel",
            Self::NoVectorKernel => c"inert: this CPU lacks AVX2 and FMA, so stock is as fast",
            Self::BadTableCache => c"inert: the table cache must be a whole number of bytes, K, M or G",
            Self::OtherKernel => c"inert: the library contexts of this process ask for different kernels",
            Self::OtherContext => {
                c"inert: another library context of this process could not use its settings"
            }
            Self::Fips => c"inert: the default properties ask for FIPS",
            Self::Unloaded => c"inert: the provider has been unloaded",
            Self::SelfTest => c"inert: the kernel failed its known-answer test on this CPU",
            Self::Host(Unfit::Hidden) => {
                c"inert: the host's libcrypto does not export the functions that powm needs"
            }
            Self::Host(Unfit::Second) => c"inert: powm already serves another libcrypto in this process",
            Self::Host(Unfit::UnknownVersion) => c"inert: this OpenSSL is not built as versions 3 and 4 are",
            Self::Host(Unfit::Edited) => {
                c"inert: something else has changed a callback in OpenSSL's method tables"
            }
            Self::Host(Unfit::ReadOnly) => {
                c"inert: the system refuses to make OpenSSL's tables writable (mprotect)"
            }
            Self::Host(Unfit::OutOfMemory) => c"inert: out of memory",
            Self::Bug => c"inert: internal error",
        }
    }
}

impl From<Unfit> for Inert {
    fn from(unfit: Unfit) -> Self {
        Self::Host(unfit)
    }
}

impl From<powm::internal::Error> for Inert {
    fn from(error: powm::internal::Error) -> Self {
        Unfit::from(error).into()
    }
}
