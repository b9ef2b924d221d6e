fn main() {
    // Keys and their methods outlive the provider, so the code must never be unmapped. And nothing
    // may be left for the host to resolve: libcrypto's symbols are often hidden from modules.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,--no-undefined");
    // Where shadow stacks are on, glibc refuses a module without this mark, and Rust's objects lack it.
    // It is true: every return in the module matches a call, and libgcc unwinds both stacks.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,shstk");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
