//! The values of `POWM_KERNEL`.

/// The fastest that this CPU can run, found without powm's own detection.
pub fn fastest_kernel() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;
        if has!("avx512ifma") && has!("avx512vl") {
            return "ifma";
        }
        if has!("avx2") && has!("fma") {
            return "fma";
        }
    }
    "portable"
}

/// A test for each kernel, which calls `$test` with the kernel's name.
#[allow(unused_macros, reason = "not every test binary has such tests")]
macro_rules! for_each_kernel {
    ($test:expr) => {
        #[test]
        #[ignore = "needs ifma"]
        fn on_ifma_needs_ifma() {
            $test("ifma");
        }

        #[test]
        #[ignore = "needs avx2"]
        fn on_fma_needs_avx2() {
            $test("fma");
        }

        #[test]
        #[ignore = "needs adx"]
        fn on_adx_needs_adx() {
            $test("adx");
        }

        #[test]
        fn on_portable() {
            $test("portable");
        }
    };
}

pub(crate) use for_each_kernel;
