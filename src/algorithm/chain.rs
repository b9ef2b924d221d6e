//! Plain products, and chains of squarings, modulo one modulus.

use crate::error::Error;
use crate::kernel::Moduli;

/// `out = a b`
pub fn multiply(modulus: &Moduli, out: &mut [u64], a: &[u64], b: &[u64]) -> Result<(), Error> {
    let mut slots = modulus.slots(2)?;
    let ([x, y], _) = slots.split();
    let mut session = modulus.session()?;
    session.load(x, &[a]);
    session.load(y, &[b]);
    session.enter(x);
    session.multiply(x, y);
    session.store(&mut [out], x);
    Ok(())
}

/// `out = base^(2^count)`
pub fn square_repeatedly(modulus: &Moduli, out: &mut [u64], base: &[u64], count: u64) -> Result<(), Error> {
    let mut x = modulus.slots(1)?;
    let (x, mut session) = (&mut x[0], modulus.session()?);
    session.load(x, &[base]);
    session.enter(x);
    (0..count).for_each(|_| session.square(x));
    session.leave(x);
    session.store(&mut [out], x);
    Ok(())
}

/// `out = base^(count + 1)`, by the kernel's products and nothing else: the benchmarks' yardstick.
pub fn multiply_repeatedly(modulus: &Moduli, out: &mut [u64], base: &[u64], count: u64) -> Result<(), Error> {
    let mut slots = modulus.slots(2)?;
    let (([x, y], _), mut session) = (slots.split(), modulus.session()?);
    session.load(x, &[base]);
    y.copy_from(x);
    session.enter(y);
    (0..count).for_each(|_| session.multiply(x, y));
    session.store(&mut [out], x);
    Ok(())
}
