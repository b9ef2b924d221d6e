//! The Python module. Doc comments of exported items are their docstrings.

#![forbid(unsafe_code)]

mod batch;
mod crt;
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
        batch::pow_batch,
        crt::{CrtKey, CrtModulus},
        fixed_base::FixedBase,
        modulus::Modulus,
        power::pow,
        primes::{
            generate_prime, generate_prime_vartime, generate_rsa_primes, generate_safe_prime,
            generate_safe_prime_vartime, is_prime,
        },
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        powm::internal::watch_every_call(crate::work::watch);
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
