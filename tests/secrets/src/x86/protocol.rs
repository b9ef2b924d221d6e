//! The parts of the crate that protocols are written on, with an RSA key's numbers as their secrets.

use std::hint::black_box;

use crypto_bigint::{BoxedUint, U1024};
use powm::{CrtKey, CrtModulus, Error, Modulus, Number, OddModulus, Residue};

use super::keys::E;

/// `x` has any length, and `short` is an exponent of one byte.
pub fn residues(n: &OddModulus, x: &Number, short: &Number) -> Result<Number, Error> {
    let (a, b) = (Residue::new(n, &n.multi_pow(&[(x, short), (short, short)])?), Residue::new(n, x));
    black_box(a == b);
    Ok((-(&a + &b) * (a - b).square()).to_number())
}

/// All the rest.
pub fn run([p, q]: [&OddModulus; 2], [dp, dq, q_inv, x, short]: &[Number; 5]) -> Result<Number, Error> {
    black_box(CrtKey::from_crt_values(p, q, dp, dq, q_inv, &E.into())?);
    let n = CrtModulus::new(&[p, q])?;
    let x = n.pow_each(&n.pow(x, short)?, &[short, short])?;

    // The first takes copies of the modulus, the second sliding windows, and the third buckets.
    let x = p.multi_pow(&[(&x, &short.resized(16)?); 2])?;
    let x = p.multi_pow_vartime(&[(&x, &7.into()); 2])?;
    let x = p.multi_pow_vartime(&[(&x, &7.into()); 20])?;

    black_box(Modulus::with_kernel_vartime(&conversions(&p.to_number())?, p.kernel())?);
    let copy = p.clone();
    let (a, b) = (Residue::new(p, &x), Residue::new(&copy, dq));
    Ok((a.pow(short) * b.invert()?).to_number())
}

/// Text shows how many digits a number has, which is the same for all the primes of one length.
fn conversions(number: &Number) -> Result<Number, Error> {
    let number = Number::from_hex(&format!("{:x}", number.to_string().parse::<Number>()?))?;
    let number = Number::from(&BoxedUint::from(&Number::from(&U1024::try_from(&number)?)));
    Number::from_le_bytes(&number.resized(100)?.to_le_bytes())
}
