//! TLS handshakes on loopback, with powm on one side and stock on the other.

use std::{ffi::OsString, fs, process::Command};

use crate::support::Operation::{self, *};
use crate::support::{OpenSsl, Sandbox, Server, installations};

struct Handshake {
    client_options: &'static str,
    /// What `s_client -brief` reports when the options took effect.
    negotiated: &'static str,
    server_work: &'static [Operation],
    client_work: &'static [Operation],
}

const HANDSHAKES: [Handshake; 6] = [
    Handshake {
        client_options: "-tls1_2 -cipher ECDHE-RSA-AES128-GCM-SHA256",
        negotiated: "Ciphersuite: ECDHE-RSA-AES128-GCM-SHA256",
        server_work: &[RsaPrivate],
        client_work: &[RsaPublic],
    },
    Handshake {
        client_options: "-tls1_2 -cipher DHE-RSA-AES128-GCM-SHA256",
        negotiated: "Ciphersuite: DHE-RSA-AES128-GCM-SHA256",
        server_work: &[RsaPrivate, DhKeygen, DhDerive],
        client_work: &[RsaPublic, DhKeygen, DhDerive],
    },
    Handshake {
        client_options: "-tls1_2 -cipher DHE-DSS-AES128-GCM-SHA256",
        negotiated: "Ciphersuite: DHE-DSS-AES128-GCM-SHA256",
        server_work: &[DsaSign, DhKeygen, DhDerive],
        client_work: &[DsaVerify, DhKeygen, DhDerive],
    },
    Handshake {
        client_options: "-tls1_2 -cipher AES128-GCM-SHA256",
        negotiated: "Ciphersuite: AES128-GCM-SHA256",
        server_work: &[RsaPrivate],
        client_work: &[RsaPublic],
    },
    Handshake {
        client_options: "-tls1_3 -groups X25519",
        negotiated: "Temp Key: X25519",
        server_work: &[RsaPrivate],
        client_work: &[RsaPublic],
    },
    Handshake {
        client_options: "-tls1_3 -groups ffdhe3072",
        negotiated: "Temp Key: DH, 3072 bits",
        server_work: &[RsaPrivate, DhKeygen, DhDerive],
        client_work: &[RsaPublic, DhKeygen, DhDerive],
    },
];

const SERVER: &str = "s_server -www -cert rsa.crt -key rsa.pem -dcert dsa.crt -dkey dsa.pem -cipher ALL -groups X25519:ffdhe3072";
const CLIENT: &str = "s_client -brief -ign_eof -CAfile trusted.crt -verify_return_error";

type Side = fn(&Sandbox, OsString) -> Command;

/// Some systems take finite-field key exchange out of their libssl.
fn is_systems_dhe(openssl: &OpenSsl, handshake: &Handshake) -> bool {
    openssl.prefix.is_none() && handshake.server_work.contains(&DhDerive)
}

/// Fetches a page over each kind of handshake for which [`is_systems_dhe`] gives `systems_dhe`.
/// powm must do the operations that `expected` lists.
fn fetch_pages(
    systems_dhe: bool,
    server: Side,
    options: &[&str],
    client: Side,
    expected: fn(&Handshake) -> &[Operation],
) {
    for openssl in installations().iter().filter(|openssl| !systems_dhe || openssl.prefix.is_none()) {
        let sandbox = Sandbox::new();
        let certificates = ["rsa.crt", "dsa.crt"].map(|name| fs::read_to_string(sandbox.path(name)).unwrap());
        sandbox.write("trusted.crt", &certificates.concat());
        let request = sandbox.write("request", "GET / HTTP/1.0\r\n\r\n");
        let server = Server::s_server(
            server(&sandbox, openssl.program().into()).args(SERVER.split(' ')).args(options),
        );

        for handshake in
            HANDSHAKES.iter().filter(|handshake| is_systems_dhe(openssl, handshake) == systems_dhe)
        {
            let mut command = client(&sandbox, openssl.program().into());
            command.args(CLIENT.split(' ')).args(handshake.client_options.split(' '));
            command
                .arg("-connect")
                .arg(server.address().to_string())
                .stdin(fs::File::open(&request).unwrap());
            let (printed, work) = sandbox.run(&mut command);
            let context = format!("{openssl} {}\n{}", handshake.client_options, printed.stderr);
            assert!(printed.stderr.contains(handshake.negotiated), "{context}");
            assert!(printed.stderr.contains("Verification: OK"), "{context}");
            assert!(printed.stdout.starts_with("HTTP/1.0 200 ok"), "{context}");
            work.assert_accelerated(expected(handshake), context);
        }
    }
}

macro_rules! arrangements {
    ($($name:ident: $server:ident $options:tt, $client:ident => $work:ident;)+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn handshakes() {
                fetch_pages(false, Sandbox::$server, &$options, Sandbox::$client, |handshake| handshake.$work);
            }

            #[test]
            #[ignore = "needs dhe"]
            fn the_systems_dh_handshakes_needs_dhe() {
                fetch_pages(true, Sandbox::$server, &$options, Sandbox::$client, |handshake| handshake.$work);
            }
        }
    )+};
}

arrangements! {
    powm_in_the_server: with_powm [], stock => server_work;
    powm_in_the_client: stock [], with_powm => client_work;
    powm_in_an_async_server: with_powm ["-async"], stock => server_work;
    powm_in_a_server_with_a_dhparam_file: with_powm ["-dhparam", "dh.params"], stock => server_work;
}
