//! The module as it would be on other CPUs, and on this one with features hidden.

#[path = "../support/other_cpus.rs"]
mod other_cpus;

use crate::support::{Operation::RsaPrivate, Sandbox, installations, newest, succeed};

fn disguised(cpu: other_cpus::OtherCpu) -> Sandbox {
    // A failed test shows this.
    println!("as on the CPU {}", cpu.name);
    let sandbox = Sandbox::new();
    cpu.disguise(env!("POWM_MODULE").as_ref(), &sandbox.path("powm.so"));
    sandbox
}

/// A sandbox for each other CPU whose choice of multipliers this one can run. With AVX2 there is one.
pub fn others() -> impl Iterator<Item = Sandbox> {
    assert!(!other_cpus::all().is_empty());
    other_cpus::all().into_iter().map(disguised)
}

const NO_VECTORS: &str = "inert: this CPU lacks AVX2 and FMA";
const LIST: [&str; 3] = ["list", "-providers", "-verbose"];

#[test]
fn a_cpu_without_vectors_is_left_to_stock() {
    let sandbox = disguised(other_cpus::BASELINE);
    let list = succeed(sandbox.with_powm(newest().program()).args(LIST)).stdout;
    assert!(list.contains(NO_VECTORS), "{list}");
}

#[test]
#[ignore = "needs avx2"]
fn a_feature_that_openssl_is_told_to_hide_counts_as_absent_needs_avx2() {
    let missing = "inert: this CPU cannot run the chosen kernel";
    let cases = [
        // AVX-512, with and without AVX-IFMA, which is hidden where its vector is left out.
        (":~0x10000", "auto", "kernel fma"),
        (":~0x200000:~0x80000000000000", "ifma", missing),
        // AVX2, AVX, and AES-NI with the second vector left out.
        (":~0x20", "auto", NO_VECTORS),
        ("~0x1000000000000000:~0", "fma", missing),
        ("~0x200000000000000", "auto", NO_VECTORS),
        // ADX.
        (":~0x80000", "adx", missing),
        (":~0x80000", "fma", "kernel fma"),
        ("0:0", "portable", "kernel portable"),
    ];
    let sandbox = Sandbox::new();
    let sign = ["dgst", "-hex", "-sign", "rsa.pem", "rsa.crt"];
    for openssl in installations() {
        let signature = succeed(sandbox.stock(openssl.program()).args(sign)).stdout;
        for (mask, kernel, state) in cases {
            let run = |arguments: &[&str]| {
                let mut command = sandbox.with_powm(openssl.program());
                sandbox.run(command.args(arguments).env("OPENSSL_ia32cap", mask).env("POWM_KERNEL", kernel))
            };
            let (list, (printed, work)) = (run(&LIST).0.stdout, run(&sign));
            assert!(list.contains(state) && printed.stdout == signature, "{openssl} {mask}: {list}");
            assert_eq!(work.accelerated(RsaPrivate), state.starts_with("kernel").into(), "{openssl} {mask}");
        }
    }
}
