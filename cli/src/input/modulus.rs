//! A modulus from the command line, on the kernel that `POWM_KERNEL` names.

use std::env;

use anyhow::{Result, bail, ensure};
use num_bigint::BigUint;
use powm::{Error, Kernel, Modulus, Number, OddModulus};

use super::notation::{self, PEM_MARK, Radix};
use super::{WrongCall, key_file, not_an_option};

const RSA_2048_CHALLENGE: &str = include_str!("rsa-2048-challenge.hex");
const VARIABLE: &str = "POWM_KERNEL";

#[derive(clap::Args)]
pub struct ModulusOption {
    /// The modulus N, in hex [default: the RSA-2048 challenge number]
    #[arg(long, value_name = "HEX", allow_hyphen_values = true, value_parser = not_an_option)]
    modulus: Option<String>,
    /// Read N and x as decimal, unless they start with 0x
    #[arg(long)]
    decimal: bool,
}

impl ModulusOption {
    pub const NAME: &str = "--modulus";

    pub fn radix(&self) -> Radix {
        if self.decimal { Radix::Decimal } else { Radix::Hex }
    }

    pub fn read(&self) -> Result<BigUint> {
        match &self.modulus {
            Some(argument) => read(Self::NAME, argument, self.radix()),
            None => notation::parse(RSA_2048_CHALLENGE, Radix::Hex),
        }
    }

    pub fn for_proofs(&self) -> Result<(BigUint, OddModulus)> {
        let n = self.read()?;
        ensure!(n.bit(0), WrongCall::new(Self::NAME, "a proof needs an odd modulus"));
        odd(Self::NAME, &n).map(|modulus| (n, modulus))
    }
}

/// As [`super::read`], and also from an RSA key or certificate.
pub fn read(name: &str, argument: &str, radix: Radix) -> Result<BigUint> {
    super::read_with(name, argument, |text| {
        if text.contains(PEM_MARK) { key_file::modulus(text) } else { notation::parse(text, radix) }
    })
}

/// `None` leaves the choice to the crate. There is no stock code here, so `off` is the plainest kernel.
pub fn wanted_kernel() -> Result<Option<Kernel>> {
    let value = env::var_os(VARIABLE).unwrap_or_default();
    let name = value.to_string_lossy().trim().to_ascii_lowercase();
    let kernel = match (name.as_str(), name.parse()) {
        (_, Ok(kernel)) => kernel,
        ("" | "auto", _) => return Ok(None),
        ("off", _) => Kernel::Portable,
        _ => {
            bail!(WrongCall::new(VARIABLE, format!("{value:?} is not auto, ifma, fma, adx, portable or off")))
        }
    };
    ensure!(kernel.is_available(), "{VARIABLE}: this CPU cannot run the {name} kernel");
    Ok(Some(kernel))
}

fn set_up<M>(
    name: &str,
    n: &BigUint,
    new: fn(&Number) -> Result<M, Error>,
    with_kernel: fn(&Number, Kernel) -> Result<M, Error>,
) -> Result<M> {
    let n = n.into();
    match wanted_kernel()?.map_or_else(|| new(&n), |kernel| with_kernel(&n, kernel)) {
        Err(cause @ (Error::ZeroModulus | Error::ModulusTooLarge)) => bail!(WrongCall::new(name, cause)),
        modulus => Ok(modulus?),
    }
}

/// An error names the argument `name`.
pub fn any(name: &str, n: &BigUint) -> Result<Modulus> {
    set_up(name, n, Modulus::new_vartime, Modulus::with_kernel_vartime)
}

pub fn odd(name: &str, n: &BigUint) -> Result<OddModulus> {
    set_up(name, n, OddModulus::new, OddModulus::with_kernel)
}
