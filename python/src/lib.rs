//! The Python module. Doc comments of exported items are their docstrings.

#![deny(unsafe_code)]

mod batch;
mod call;
mod crt;
#[allow(unsafe_code)]
mod digits;
mod fixed_base;
mod int;
mod modulus;
mod power;
mod primes;
mod work;

#[pyo3::pymodule(name = "_powm")]
mod module {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batch::{pow_batch, pow_batch_vartime},
        call::{pow, pow_vartime},
        crt::{CrtKey, CrtModulus},
        fixed_base::FixedBase,
        modulus::Modulus,
        primes::{
            generate_prime, generate_prime_vartime, generate_rsa_primes, generate_safe_prime,
            generate_safe_prime_vartime, is_prime, is_probable_prime_vartime,
        },
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        powm::internal::watch_every_call(crate::work::watch);
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
