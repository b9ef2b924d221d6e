//! Names the shared library. The number changes only if a program built earlier would break.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpowm.so.0");
    // Where shadow stacks are on, glibc refuses a library without this mark. provider/build.rs says why it is true.
    let target = |part| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("ARCH") == "x86_64" && target("OS") == "linux" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,shstk");
    }
}
