//! Plain products, and chains of squarings, modulo one modulus.

use crate::error::Error;
use crate::kernel::{Guard, Moduli};

/// `out = a b`
pub fn multiply(guard: &Guard, modulus: &Moduli, out: &mut [u64], a: &[u64], b: &[u64]) -> Result<(), Error> {
    let mut slots = modulus.slots(2)?;
    let ([x, y], _) = slots.split();
    let mut session = modulus.session(guard)?;
    session.load_and_enter(x, &[a]);
    session.load(y, &[b]);
    session.multiply(x, y);
    session.store(&mut [out], x);
    Ok(())
}

/// `out = base^(2^count)`
pub fn square_repeatedly(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    base: &[u64],
    count: u64,
) -> Result<(), Error> {
    let mut x = modulus.slots(1)?;
    let (x, mut session) = (&mut x[0], modulus.session(guard)?);
    session.load_and_enter(x, &[base]);
    // The share that is reported is in floating point.
    guard.set_default_mode(true);
    let step = 1 + (1 << 19) / modulus.bits();
    for done in (0..count).step_by(step) {
        guard.report(done as f64 / count as f64)?;
        (done..count).take(step).for_each(|_| session.square(x));
    }
    session.leave_and_store(&mut [out], x);
    Ok(())
}

/// `out = base^(count + 1)`, by the kernel's products and nothing else: the benchmarks' yardstick.
pub fn multiply_repeatedly(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    base: &[u64],
    count: u64,
) -> Result<(), Error> {
    let mut slots = modulus.slots(2)?;
    let (([x, y], _), mut session) = (slots.split(), modulus.session(guard)?);
    session.load(x, &[base]);
    y.copy_from(x);
    session.enter(y);
    (0..count).for_each(|_| session.multiply(x, y));
    session.store(&mut [out], x);
    Ok(())
}
