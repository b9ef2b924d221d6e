//! Builds the provider module and its loader, which the command embeds. Cargo cannot yet depend on a cdylib.

use std::{env, ffi::OsString, path::PathBuf, process::Command};

fn main() {
    // For a build that only lints, or that has the module already.
    println!("cargo::rerun-if-env-changed=POWM_PREBUILT_MODULE");
    let module = env::var_os("POWM_PREBUILT_MODULE").map_or_else(build_module, PathBuf::from);
    println!("cargo::rustc-env=POWM_MODULE={}", module.display());
    println!("cargo::rustc-env=POWM_LOADER={}", build_loader().display());
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"))
}

fn build_loader() -> PathBuf {
    let (source, output) =
        ("../provider/loader/loader.c", PathBuf::from(variable("OUT_DIR")).join("loader.so"));
    println!("cargo::rerun-if-changed={source}");
    let mut compiler = cc::Build::new().opt_level(2).debug(false).pic(true).get_compiler().to_command();
    // It remembers what it has done, and OpenSSL unloads config modules.
    compiler.args(["-shared", "-s", "-Wl,-z,nodelete", "-nostdlib", "-fno-stack-protector"]);
    // Where shadow stacks are on, glibc refuses a library that is not marked for them.
    compiler.args((variable("CARGO_CFG_TARGET_ARCH") == "x86_64").then_some("-fcf-protection=full"));
    compiler.args([source, "-o"]).arg(&output);
    assert!(compiler.status().expect("cannot start the C compiler").success(), "the loader did not build");
    output
}

fn build_module() -> PathBuf {
    let workspace = PathBuf::from(variable("CARGO_MANIFEST_DIR")).join("..");
    let output = PathBuf::from(variable("OUT_DIR")).join("provider");
    let target = variable("TARGET");

    // A path that does not exist would count as changed at every build.
    let inputs = ["Cargo.toml", "Cargo.lock", "build.rs", "src", "provider"].map(|name| workspace.join(name));
    for input in inputs.iter().filter(|input| input.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
    }

    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--locked", "-p", "powm-provider", "--target"])
        .arg(&target)
        .current_dir(workspace)
        // The outer cargo holds the locks of its own directories.
        .env("CARGO_TARGET_DIR", &output)
        .env("CARGO_BUILD_BUILD_DIR", &output)
        // Set by `cargo clippy`, which would lint the module here instead of only building it.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cannot start cargo");
    assert!(status.success(), "the provider module did not build");

    output.join(target).join("release/libpowm_provider.so")
}
