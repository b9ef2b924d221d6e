//! The kernels, as users name them.

use std::{ffi::CStr, fmt};

/// A way to multiply. All are constant-time, and all give the same results.
///
/// ```
/// use powm::Kernel;
///
/// assert_eq!(" ADX\n".parse(), Ok(Kernel::Adx));
/// assert_eq!(Kernel::Adx.to_string(), "adx");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// The 52-bit integer multiplier of AVX-512 IFMA.
    Ifma,
    /// The double-precision multiplier of AVX2, or of WebAssembly's relaxed SIMD.
    Fma,
    /// The 64-bit integer multiplier, with MULX and ADX.
    Adx,
    /// Plain Rust, for any CPU.
    Portable,
    /// WebAssembly's SIMD128, in a build with that target feature.
    Wasm,
}

impl Kernel {
    /// Every kernel, fastest first. [`Self::Wasm`] is listed only in a build that has it.
    pub const ALL: &[Self] = &[
        Self::Ifma,
        Self::Fma,
        Self::Adx,
        #[cfg(target_feature = "simd128")]
        Self::Wasm,
        Self::Portable,
    ];

    /// The name in lower case, as in `POWM_KERNEL`.
    pub fn as_str(self) -> &'static str {
        self.as_c_str().to_str().expect("the names are ASCII")
    }

    #[doc(hidden)]
    pub fn as_c_str(self) -> &'static CStr {
        match self {
            Self::Ifma => c"ifma",
            Self::Fma => c"fma",
            Self::Adx => c"adx",
            Self::Portable => c"portable",
            Self::Wasm => c"wasm",
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
