//! The modulus in a PEM file of RSA keys or certificates.

use anyhow::{Context as _, Result, bail, ensure};
use num_bigint::BigUint;
use pem::Pem;
use pkcs1::{RsaPrivateKeyRef, RsaPublicKeyRef};
use pkcs8::der::{Decode, Reader as _, SliceReader};
use pkcs8::{ObjectIdentifier, PrivateKeyInfoRef};
use x509_cert::spki::SubjectPublicKeyInfoOwned;
use x509_cert::{Certificate, request::CertReq};

const RSA_PSS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.10");

/// A file may hold several blocks, such as a key and its certificate, if they agree.
pub fn modulus(text: &str) -> Result<BigUint> {
    // The parser's errors quote the text, which may be secret.
    let blocks = pem::parse_many(text).ok().context("the PEM file is damaged")?;
    let mut moduli = (1..).zip(&blocks).map(|(i, block)| {
        modulus_of(block).with_context(|| format!("cannot take a modulus from PEM block {i}"))
    });
    let first = moduli.next().context("the PEM file is cut short")??;
    for other in moduli {
        ensure!(other? == first, "the PEM file holds several moduli, as a chain does; give one block");
    }
    Ok(first)
}

fn modulus_of(block: &Pem) -> Result<BigUint> {
    let is_encrypted = block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some();
    ensure!(!is_encrypted, "the key is encrypted; `openssl pkey -pubout` gives its public half");
    let der = block.contents();
    match block.tag() {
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
