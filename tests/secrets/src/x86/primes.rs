//! The secret search for primes, with every random byte as a secret.

use std::ops::ControlFlow;

use fastrand::Rng;
use powm::internal::Choice;
use powm::{Error, PrimeKind, Primes};

/// Lengths that fill their last word and that do not, and one of more than sixteen words.
pub const SEARCHES: [(PrimeKind, usize); 6] = [
    (PrimeKind::Any, 33),
    (PrimeKind::Any, 1030),
    (PrimeKind::RsaFactor, 512),
    (PrimeKind::Safe, 129),
    (PrimeKind::SafeRsaFactor, 100),
    (PrimeKind::DhModulus, 128),
];

/// The bytes of a prime, which `is_prime` has seen too if it is short. `taint` gets all the random bytes.
/// Valgrind spoils the results of `fma-256`, so no candidate passes there, and the search is cancelled.
pub fn search(
    choice: Choice,
    kind: PrimeKind,
    bits: usize,
    is_public: bool,
    seed: u64,
    taint: fn(&[u8]),
) -> Result<Vec<u8>, Error> {
    let mut rng = Rng::with_seed(seed);
    let mut source = |out: &mut [u8]| {
        rng.fill(out);
        taint(out);
        Ok(())
    };
    let limit =
        if "fma-256".parse() == Ok(choice) && super::taint::is_under_valgrind() { 0.02 } else { 20.0 };
    let mut watch =
        |progress| if progress < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut primes = Primes::new().choice(choice).random(&mut source).watch(&mut watch);
    let prime = match kind {
        _ if is_public => primes.generate_vartime(bits, kind)?,
        PrimeKind::SafeRsaFactor => primes.generate_rsa(2 * bits, true)?.0,
        _ => primes.generate(bits, kind)?,
    };
    assert!(bits > 512 || primes.is_prime(&prime)?);
    // The generator's state is this check's own trace on the stack.
    rng.seed(0);
    std::hint::black_box(&rng);
    Ok(prime.to_be_bytes())
}
