//! RSA blinding without an inversion, in constant time.
//!
//! For a random `r`, let `x = m r^(e-1)`. Then `y = x r = m r^e` is as random as `r`, whatever `m` is.
//! And `x y^(d-1) = m^d r^(ed-1) = m^d`, unless `r` shares a prime with `n`. All of that is modulo `n`,
//! so the primes meet nothing but `y`.

use crate::error::Error;
use crate::kernel::{Guard, Moduli, Slots, Words, declassify, words};

/// One message under one `r`. Both are secret.
pub(super) struct Blinded {
    x: Slots,
    pub y: Words,
}

impl Blinded {
    /// `r` comes from `random` modulo `n`. The exponent is 2 or more.
    ///
    /// This and [`Self::unblind`] keep their frames off the stack that the power between them needs.
    #[inline(never)]
    pub fn new(guard: &Guard, n: &Moduli, e: u64, message: &[u64], random: &[u64]) -> Result<Self, Error> {
        let (mut x, mut y, mut slots) = (n.slots(1)?, Words::zeroed(n.modulus().len())?, n.slots(2)?);
        let (([r, power], _), mut session) = (slots.split(), n.session(guard)?);
        // A random number is as random when it is taken to be in Montgomery form already.
        session.load(r, &[random]);
        power.copy_from(r);
        for bit in (0..(e - 1).ilog2()).rev() {
            session.square(power);
            if (e - 1) >> bit & 1 == 1 {
                session.multiply(power, r);
            }
        }
        // The message is not in that form, and so neither are its products.
        session.load(&mut x[0], &[message]);
        session.multiply(&mut x[0], power);
        session.multiply(r, &x[0]);
        session.store(&mut [&mut y], r);
        Ok(Self { x, y })
    }

    /// `m^d`, given `y^(d-1)` and the same `n`. A power that is not below `n` shows a damaged key.
    #[inline(never)]
    pub fn unblind(&self, guard: &Guard, n: &Moduli, power: &[u64]) -> Result<Words, Error> {
        if declassify(words::is_below(power, n.modulus())) == 0 {
            return Err(Error::Fault);
        }
        let (mut slots, mut result) = (n.slots(1)?, Words::zeroed(self.y.len())?);
        let mut session = n.session(guard)?;
        session.load_and_enter(&mut slots[0], &[&power[..power.len().min(result.len())]]);
        session.multiply(&mut slots[0], &self.x[0]);
        session.store(&mut [&mut result], &slots[0]);
        Ok(result)
    }
}
