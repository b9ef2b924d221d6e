//! Each test is a topic of the C client in tests/client, with the operations that powm must do in it.

use std::fs;

use crate::cpus;
use crate::support::Operation::{self, *};
use crate::support::{Sandbox, for_each_kernel, installations, newest};
use crate::transcript::{Transcript, client};

fn on_each_installation(topic: &str, operations: &[Operation]) {
    for openssl in installations() {
        Transcript::shared(&Sandbox::new(), openssl, topic).repeat_accelerated(None, operations);
    }
}

/// The topic loads powm itself.
fn without_a_config(topic: &str, operations: &[Operation]) {
    for openssl in installations() {
        let sandbox = Sandbox::new();
        Transcript::record(&sandbox, openssl, topic)
            .repeat_counted(&mut sandbox.stock(client(openssl)), operations);
    }
}

macro_rules! topics {
    ($run:ident: $($topic:ident => $operations:expr,)+) => {$(
        #[test]
        fn $topic() {
            $run(stringify!($topic), &$operations);
        }
    )+};
}

/// These also run under each kernel, as on other CPUs, and under `off`, on the newest.
macro_rules! arithmetic_topics {
    ($($topic:ident => $operations:expr,)+) => {$(
        mod $topic {
            use super::*;
            const TOPIC: &str = stringify!($topic);

            for_each_kernel!(|kernel| {
                Transcript::shared(&Sandbox::new(), newest(), TOPIC).repeat_accelerated(Some(kernel), &$operations)
            });

            #[test]
            #[ignore = "needs avx2"]
            fn on_other_cpus_needs_avx2() {
                for sandbox in cpus::others() {
                    Transcript::shared(&sandbox, newest(), TOPIC).repeat_accelerated(None, &$operations);
                }
            }

            #[test]
            fn by_default_and_when_off() {
                on_each_installation(TOPIC, &$operations);
                let sandbox = Sandbox::new();
                let mut off = sandbox.with_powm(client(newest()));
                Transcript::shared(&sandbox, newest(), TOPIC).repeat(off.env("POWM_KERNEL", "off")).assert_idle("off");
            }
        }
    )+};
}

const RSA: [Operation; 2] = [RsaPrivate, RsaPublic];
const DSA: [Operation; 2] = [DsaSign, DsaVerify];
const DH: [Operation; 2] = [DhKeygen, DhDerive];

topics! { on_each_installation:
    client_hello => [DhKeygen],
    containers => RSA,
    dh_parameter_files => DH,
    dh_peer_checks => [DhCheck],
    dsa_nonces => DSA,
    free_after_cleanup => RSA,
    keys => [RsaPrivate, RsaPublic, DsaSign, DsaVerify, DhDerive],
    paramgen => [DsaSign, DhKeygen, DhDerive],
    rsa_generated => RSA,
    rsa_schemes => RSA,
    sandboxed_exit => RSA,
    who_blinds => [RsaPrivate],
}

topics! { without_a_config:
    a_context_asks_for_another_kernel => RSA,
    a_context_asks_for_off => RSA,
    a_context_has_a_bad_setting => RSA,
    fips_asked_for_later => RSA,
    pending_cancellation => RSA,
    private_contexts => [RsaPrivate, DsaSign],
    refused_edit => [],
    small_file_limit => [],
    someone_elses_callback => [],
    unloading => RSA,
}

arithmetic_topics! {
    concurrency => [RsaPrivate, RsaPublic, DsaSign, DsaVerify, DhKeygen, DhDerive],
    dh_damaged => DH,
    dh_groups => DH,
    dh_sizes => DH,
    dsa_damaged => DSA,
    dsa_sizes => DSA,
    table_flood => [DhKeygen, TableBuild],
    tables => [DsaSign, DsaVerify, DhKeygen, TableBuild],
    random_order => [RsaPrivate, RsaPublic, DsaSign, DsaVerify, DhKeygen, DhDerive, TableBuild],
    rsa_calls => RSA,
    rsa_damaged => RSA,
    rsa_exponents => RSA,
    rsa_extreme_primes => RSA,
    rsa_inconsistent => [RsaPublic],
    rsa_large => RSA,
    rsa_limits => RSA,
    rsa_multi_prime => RSA,
    rsa_sizes => RSA,
    rsa_verification_limits => [RsaPublic],
    rsa_without_crt => RSA,
}

#[test]
fn second_libcrypto() {
    let others = installations().iter().cycle().skip(1);
    for (openssl, other) in installations().iter().zip(others) {
        let sandbox = Sandbox::new();
        // A copy loads as a second library even where there is only one installation.
        fs::copy(other.libcrypto(), sandbox.path("other-libcrypto.so")).unwrap();
        Transcript::record(&sandbox, openssl, "second_libcrypto").repeat_accelerated(None, &RSA);
    }
}
