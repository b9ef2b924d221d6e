//! How the module treats its host, and what it does when memory or the CPU lets it down.
//! `docs/security.md` lists the claims.

use std::collections::BTreeSet;

use crate::cpus;
use crate::support::Operation::{self, *};
use crate::support::{
    Fallback, OpenSsl, Sandbox, compile, fastest_kernel, for_each_kernel, newest, succeed, system,
};
use crate::transcript::{Transcript, client};

/// The system's, which on Debian 12 is 3.0, and the newest.
fn both_ends() -> impl Iterator<Item = &'static OpenSsl> {
    let mut seen = BTreeSet::new();
    [system(), newest()].into_iter().filter(move |openssl| seen.insert(&openssl.prefix))
}

/// One run of a topic. Without a kernel, powm chooses.
struct Run<'a> {
    sandbox: Sandbox,
    openssl: &'a OpenSsl,
    kernel: Option<&'a str>,
}

fn on_this_cpu(kernel: &str) -> impl Iterator<Item = Run<'_>> {
    both_ends().map(|openssl| Run { sandbox: Sandbox::new(), openssl, kernel: Some(kernel) })
}

fn on_other_cpus() -> impl Iterator<Item = Run<'static>> {
    cpus::others().map(|sandbox| Run { sandbox, openssl: newest(), kernel: None })
}

/// The topic judges itself, since stock has no counterpart to the module's heap.
fn watch_heap(Run { sandbox, openssl, kernel }: Run, topic: &str, operation: Operation) {
    let program = compile(openssl, "heap", &["common", "heap"]);
    // A topic that unloads powm loads it itself.
    let mut command =
        if topic.ends_with("unload") { sandbox.stock(program) } else { sandbox.with_powm(program) };
    command.arg(topic).env("EXPECT_POWM", "1").envs(kernel.map(|kernel| ("POWM_KERNEL", kernel)));
    let (printed, work) = sandbox.run(&mut command);
    let context = format!("{topic} on {openssl}, kernel {kernel:?}: {work}");
    assert!(printed.stdout == "end: status 1\n" && work.accelerated(operation) > 0, "{context}");
    assert!(Operation::ALL.iter().all(|&any| work.fallback(any, Fallback::Internal) == 0), "{context}");
    let starved = work.fallback(operation, Fallback::OutOfMemory) > 0;
    assert_eq!(starved, topic.starts_with("starved"), "{context}");
}

fn compare_with_stock(Run { sandbox, openssl, kernel }: Run, topic: &str, operation: Operation) {
    Transcript::shared(&sandbox, openssl, topic).repeat_accelerated(kernel, &[operation]);
}

/// The topic loads powm itself, and judges the size of the heap.
fn flood(sandbox: Sandbox, topic: &str, kernel: Option<&str>, operation: Operation) {
    let mut command = sandbox.stock(client(newest()));
    command.arg(topic).env("EXPECT_POWM", "1").envs(kernel.map(|kernel| ("POWM_KERNEL", kernel)));
    assert!(sandbox.run(&mut command).1.accelerated(operation) > 0);
}

mod public_key_flood {
    use super::*;

    for_each_kernel!(|kernel| flood(Sandbox::new(), "public_key_flood", Some(kernel), RsaPublic));

    #[test]
    #[ignore = "needs avx2"]
    fn by_default_needs_avx2() {
        for sandbox in cpus::others().chain([Sandbox::new()]) {
            flood(sandbox, "public_key_flood", None, RsaPublic);
        }
    }
}

#[test]
#[ignore = "needs avx2"]
fn private_key_flood_needs_avx2() {
    flood(Sandbox::new(), "private_key_flood", Some("fma-table"), RsaPrivate);
}

macro_rules! topic {
    ($topic:ident: $check:ident, $operation:expr; $($tests:item)*) => {
        mod $topic {
            use super::*;

            fn check<'a>(runs: impl Iterator<Item = Run<'a>>) {
                runs.for_each(|run| $check(run, stringify!($topic), $operation));
            }

            #[test]
            #[ignore = "needs avx2"]
            fn on_other_cpus_needs_avx2() {
                check(on_other_cpus());
            }

            $($tests)*
        }
    };
}

macro_rules! on_each_kernel {
    ($($topic:ident: $check:ident, $operation:expr;)+) => {$(
        topic!($topic: $check, $operation; for_each_kernel!(|kernel| check(on_this_cpu(kernel))););
    )+};
}

macro_rules! on_the_fastest_kernel {
    ($($topic:ident: $operation:expr;)+) => {$(
        topic!($topic: watch_heap, $operation; #[test] fn here() { check(on_this_cpu(fastest_kernel())) });
    )+};
}

on_each_kernel! {
    async_job_stack: compare_with_stock, RsaPrivate;
    floating_point_modes: compare_with_stock, RsaPrivate;
    group_faults: watch_heap, TableBuild;
    residue: watch_heap, RsaPrivate;
    rsa_faults: watch_heap, RsaPrivate;
    small_thread_stack: compare_with_stock, RsaPrivate;
    smallest_thread_stack: compare_with_stock, RsaPrivate;
}

on_the_fastest_kernel! {
    copies_of_keys: RsaPrivate;
    crt_inputs_differ: RsaPrivate;
    forks: TableBuild;
    freeing_after_a_fork: RsaPrivate;
    oversized_keys: DsaSign;
    signing_needs_no_system_call: RsaPrivate;
    starved_operations: RsaPrivate;
    starved_start: RsaPrivate;
    stock_blinds_without_a_key: RsaPrivate;
    threads_at_unload: TableBuild;
    wiping_at_unload: TableBuild;
}

/// Valgrind ignores the rounding mode of FMA, which makes it a CPU on which that kernel is wrong.
#[test]
#[ignore = "needs avx2"]
fn a_kernel_that_fails_its_known_answer_test_gives_way_unless_it_is_named_needs_avx2() {
    let sandbox = Sandbox::new();
    sandbox.write("message", "text");
    let reason = "inert: the kernel failed its known-answer test";
    let sign = ["dgst", "-hex", "-sign", "rsa.pem", "message"];
    for openssl in both_ends() {
        let on_faulty_cpu = |kernel: &str, arguments: &[&str]| {
            let mut command = sandbox.with_powm("valgrind");
            command.env("POWM_KERNEL", kernel).args(["--quiet", "--tool=none"]).arg(openssl.program());
            sandbox.run(command.args(arguments))
        };
        let (printed, work) = on_faulty_cpu("fma", &sign);
        assert_eq!(printed.stdout, succeed(sandbox.stock(openssl.program()).args(sign)).stdout);
        assert_eq!((work.accelerated(RsaPrivate), work.fallback(RsaPrivate, Fallback::SelfTest)), (0, 1));

        let (under_auto, work) = on_faulty_cpu("auto", &sign);
        assert_eq!((under_auto.stdout, work.fallback(RsaPrivate, Fallback::SelfTest)), (printed.stdout, 0));
        // Valgrind hides ADX too, and the kernel after that is slower than stock.
        assert_eq!(work.kernel().unwrap(), "portable");
        assert_eq!(work.fallback(RsaPrivate, Fallback::NotFaster), 1);

        let listing = on_faulty_cpu("fma", &["list", "-providers", "-verbose"]).0.stdout;
        assert!(listing.contains(reason), "{listing}");
    }

    let mut status = sandbox.with_powm("valgrind");
    status.env("POWM_KERNEL", "fma").args(["--quiet", "--tool=none", "--trace-children=yes"]);
    let text =
        String::from_utf8(status.args([env!("CARGO_BIN_EXE_powm"), "status"]).output().unwrap().stdout)
            .unwrap();
    assert!(text.starts_with("powm is not active") && text.contains(reason), "{text}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_module_is_marked_for_shadow_stacks() {
    let notes = succeed(std::process::Command::new("readelf").args(["--notes", env!("POWM_MODULE")])).stdout;
    assert!(notes.contains("x86 feature: SHSTK"), "{notes}");
}
