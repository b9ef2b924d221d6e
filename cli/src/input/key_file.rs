//! The modulus in a PEM file of RSA keys or certificates.

use anyhow::{Context as _, Result, bail, ensure};
use num_bigint::BigUint;
use pkcs1::{RsaPrivateKeyRef, RsaPublicKeyRef};
use pkcs8::der::{Decode, Reader as _, SliceReader, pem::Base64Decoder};
use pkcs8::{ObjectIdentifier, PrivateKeyInfoRef};
use x509_cert::spki::SubjectPublicKeyInfoOwned;
use x509_cert::{Certificate, request::CertReq};

use super::notation::PEM_MARK;

const RSA_PSS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.10");

/// A file may hold several blocks, such as a key and its certificate, if they agree.
pub fn modulus(text: &str) -> Result<BigUint> {
    let mut moduli = (1..).zip(text.split(PEM_MARK).skip(1)).map(|(i, block)| {
        modulus_of(block).with_context(|| format!("cannot take a modulus from PEM block {i}"))
    });
    let first = moduli.next().context("this is no PEM file")??;
    for other in moduli {
        ensure!(other? == first, "the PEM file holds several moduli, as a chain does; give one block");
    }
    Ok(first)
}

/// The label and the bytes of the block that starts after a [`PEM_MARK`]. The library's own parser takes
/// only lines of one width, with no space around them.
fn decode(block: &str) -> Result<(&str, Vec<u8>)> {
    let (label, rest) = block.trim_start().split_once("-----").context("it is cut short")?;
    let (body, _) = rest.split_once(&format!("-----END {label}-----")).context("it is cut short")?;
    let is_encrypted = label.starts_with("ENCRYPTED") || body.contains("DEK-Info:");
    ensure!(!is_encrypted, "the key is encrypted; `openssl pkey -pubout` gives its public half");
    let lines = body.split(['\r', '\n']).filter(|line| !line.contains(':'));
    let (digits, mut der) = (lines.flat_map(str::split_whitespace).collect::<String>(), Vec::new());
    let decoded =
        Base64Decoder::new(digits.as_bytes()).and_then(|mut all| all.decode_to_end(&mut der).map(drop));
    decoded.ok().context("it is damaged").map(|()| (label, der))
}

fn modulus_of(block: &str) -> Result<BigUint> {
    let (label, der) = &decode(block)?;
    match *label {
        "RSA PUBLIC KEY" => of_public_key(der),
        "RSA PRIVATE KEY" => of_private_key(der),
        "PUBLIC KEY" => of_subject(&Decode::from_der(der)?),
        "PRIVATE KEY" => {
            let info = PrivateKeyInfoRef::from_der(der)?;
            check_algorithm(info.algorithm.oid)?;
            of_private_key(info.private_key.as_bytes())
        }
        "CERTIFICATE" | "TRUSTED CERTIFICATE" => {
            // In the second, OpenSSL's settings follow the certificate.
            let certificate: Certificate = SliceReader::new(der)?.decode()?;
            of_subject(certificate.tbs_certificate().subject_public_key_info())
        }
        "CERTIFICATE REQUEST" => of_subject(&CertReq::from_der(der)?.info.public_key),
        _ => bail!("it is not an RSA key or certificate in one of OpenSSL's forms"),
    }
}

fn check_algorithm(algorithm: ObjectIdentifier) -> Result<()> {
    ensure!([pkcs1::ALGORITHM_OID, RSA_PSS].contains(&algorithm), "it is not an RSA key");
    Ok(())
}

fn of_subject(info: &SubjectPublicKeyInfoOwned) -> Result<BigUint> {
    check_algorithm(info.algorithm.oid)?;
    of_public_key(info.subject_public_key.raw_bytes())
}

fn of_public_key(der: &[u8]) -> Result<BigUint> {
    Ok(BigUint::from_bytes_be(RsaPublicKeyRef::from_der(der)?.modulus.as_bytes()))
}

fn of_private_key(der: &[u8]) -> Result<BigUint> {
    Ok(BigUint::from_bytes_be(RsaPrivateKeyRef::from_der(der)?.modulus.as_bytes()))
}
