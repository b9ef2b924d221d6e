//! The time-lock puzzle of Rivest, Shamir and Wagner: quick to make, and opened only by squaring for
//! a chosen time.
//!
//! ```text
//! cargo run --release --features crypto-bigint --example time_lock
//! ```

use crypto_bigint::U1024;
use powm::{CrtModulus, Error, Number, OddModulus, PrimeKind, Primes, Residue};

/// All of this is public. The message is `locked - 2^(2^count)` modulo `n`.
struct Puzzle {
    n: OddModulus,
    count: u64,
    locked: Number,
}

/// A secret prime `p`, and `2^(count - 1)` modulo the number of squares, `(p - 1) / 2`.
fn prime_and_shortcut(count: u64) -> Result<(OddModulus, Number), Error> {
    loop {
        let p = Primes::new().generate(1024, PrimeKind::RsaFactor)?;
        // Only an odd modulus may be secret, and for half of all primes this one is.
        match OddModulus::new(&(&U1024::try_from(&p)?.shr(1)).into()) {
            Ok(squares) => return Ok((OddModulus::new(&p)?, squares.pow(&2.into(), &(count - 1).into())?)),
            Err(Error::EvenModulus) => {}
            Err(error) => return Err(error),
        }
    }
}

impl Puzzle {
    /// Locks a message of up to 255 bytes behind one or more squarings.
    fn lock(message: &Number, count: u64) -> Result<Self, Error> {
        let [(p, for_p), (q, for_q)] = [prime_and_shortcut(count)?, prime_and_shortcut(count)?];
        let factors = CrtModulus::new(&[&p, &q])?;
        // The first squaring gives 4, which is a square, and the shortcuts stand for all the others.
        let (n, key) =
            (OddModulus::new(&factors.to_number())?, factors.pow_each(&4.into(), &[&for_p, &for_q])?);
        let locked = (Residue::new(&n, message) + Residue::new(&n, &key)).to_number();
        Ok(Self { n, count, locked })
    }

    fn open(&self) -> Result<Number, Error> {
        let key = self.n.square_repeatedly(&2.into(), self.count)?;
        Ok((Residue::new(&self.n, &self.locked) - Residue::new(&self.n, &key)).to_number())
    }
}

fn main() -> Result<(), Error> {
    let message = b"Not before its time.";
    let puzzle = Puzzle::lock(&Number::from_be_bytes(message)?, 200_000)?;
    let opened = puzzle.open()?.resized(message.len())?.to_be_bytes();
    assert_eq!(opened, message);
    println!("After {} squarings: {}", puzzle.count, String::from_utf8_lossy(&opened));
    Ok(())
}

#[test]
fn the_puzzle_opens() {
    main().unwrap();
}
