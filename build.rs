//! Decides which kernels the build has, and assembles `adx`.

use std::env;

const SOURCE: &str = "src/kernel/multipliers/adx/adx.S";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rustc-check-cfg=cfg(adx, avx_ifma_as_evex, relaxed_simd, unoptimised, vectors)");
    let is_optimised = env::var("OPT_LEVEL").is_ok_and(|level| level != "0");
    if !is_optimised {
        println!("cargo::rustc-cfg=unoptimised");
    }
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let has = |feature| target("FEATURE").split(',').any(|other| other == feature);
    if is_optimised && target("ARCH") == "wasm32" && has("relaxed-simd") {
        println!("cargo::rustc-cfg=relaxed_simd");
    }
    if target("ARCH") != "x86_64" || target("POINTER_WIDTH") != "64" {
        return;
    }

    // Unoptimised, as in a dependent crate's debug build, the vector kernels are a hundred times
    // slower than `adx`, and leave secrets deeper in the stack than the guard wipes.
    if is_optimised {
        println!("cargo::rustc-cfg=vectors");
    }

    // ELF objects and the System V ABI with its red zone.
    if ["linux", "android", "freebsd", "netbsd", "openbsd"].contains(&target("OS").as_str()) {
        // One program may hold two versions of the crate, and each must call its own routines.
        let version = env!("CARGO_PKG_VERSION").replace(['.', '-', '+'], "_");
        let prefix = format!("powm_{version}_adx_");
        cc::Build::new().file(SOURCE).define("PREFIX", &*prefix).compile("powm_adx");
        println!("cargo::rustc-env=POWM_ADX_PREFIX={prefix}");
        println!("cargo::rustc-cfg=adx");
    }
}
