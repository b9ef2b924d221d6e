//! Keys and certificates, made once in each test run by the system's stock OpenSSL.

use std::{fs, path::Path, process::Command, sync::LazyLock};

use super::{succeed, system};

/// A 1024-bit safe-prime group that has no name. Finding one takes too long for every run.
const OWN_GROUP: &str = include_str!("own.params");

/// Each file, and the `openssl` arguments that make it.
const RECIPES: &[(&str, &str)] = &[
    ("rsa.pem", "genpkey -algorithm RSA"),
    ("rsa3.pem", "genpkey -algorithm RSA -pkeyopt primes:3"),
    // Stock blinds for so long an exponent, so its signatures take the path of a decryption.
    ("rsa-e.pem", "genpkey -algorithm RSA -pkeyopt rsa_keygen_pubexp:524287"),
    ("pss.pem", "genpkey -algorithm RSA-PSS -pkeyopt digest:SHA256 -pkeyopt saltlen:24"),
    ("dsa.params", "genpkey -genparam -algorithm DSA -pkeyopt pbits:2048 -pkeyopt qbits:256"),
    ("dh.params", "genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048"),
    ("short.params", "genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 -pkeyopt priv_len:400"),
    ("dhx.params", "genpkey -genparam -algorithm DHX -pkeyopt type:fips186_4 -pkeyopt pbits:2048"),
    ("dsa.pem", "genpkey -paramfile dsa.params"),
    ("dh.pem", "genpkey -paramfile dh.params"),
    ("own.pem", "genpkey -paramfile own.params"),
    ("dhx.pem", "genpkey -paramfile dhx.params"),
    ("rsa.crt", "req -x509 -key rsa.pem -subj /CN=localhost/OU=RSA"),
    ("dsa.crt", "req -x509 -key dsa.pem -subj /CN=localhost/OU=DSA"),
];

pub(super) fn write_to(directory: &Path) {
    static FILES: LazyLock<Vec<(&str, String)>> = LazyLock::new(generate);
    for (name, text) in FILES.iter() {
        fs::write(directory.join(name), text).unwrap();
    }
}

fn generate() -> Vec<(&'static str, String)> {
    let directory = tempfile::tempdir().unwrap();
    let save = |name, text: String| {
        fs::write(directory.path().join(name), &text).unwrap();
        (name, text)
    };
    let mut files = vec![save("own.params", OWN_GROUP.to_owned())];
    files.extend(RECIPES.iter().map(|&(name, arguments)| {
        let mut openssl = Command::new(system().program());
        openssl.args(arguments.split(' ')).current_dir(&directory).env("OPENSSL_CONF", "/dev/null");
        save(name, succeed(&mut openssl).stdout)
    }));
    files
}
