//! Paillier encryption, under which anyone can add up numbers without seeing them.
//!
//! ```text
//! cargo run --release --features crypto-bigint --example paillier
//! ```

use crypto_bigint::{NonZero, U1024, U2048, U4096};
use powm::{CrtModulus, Error, Number, OddModulus, Residue};

pub struct PublicKey {
    n: Number,
    n_squared: OddModulus,
}

pub struct PrivateKey {
    pub public: PublicKey,
    n: NonZero<U2048>,
    squares: CrtModulus,
    orders: [Number; 2],
}

impl PublicKey {
    /// `(1 + n)^message r^n`, for a message below `n` and a random `r`.
    pub fn encrypt(&self, message: &Number) -> Result<Residue<'_>, Error> {
        // With 16 bytes more than `n` has, `r` is as good as uniform modulo `n`.
        let mut bytes = zeroize::Zeroizing::new([0; 256 + 16]);
        getrandom::fill(&mut *bytes).map_err(|_| Error::NoRandomness)?;
        let [one, message, n, r] = [&1.into(), message, &self.n, &Number::from_be_bytes(&*bytes)?]
            .map(|value| Residue::new(&self.n_squared, value));
        // Only the exponent shows in the time, and it is public.
        Ok((one + message * n) * r.pow_vartime(&self.n))
    }
}

impl PrivateKey {
    /// A key from two primes of 1024 bits. `set_up` chooses the kernel.
    pub fn new(
        primes: [&Number; 2],
        set_up: impl Fn(&Number) -> Result<OddModulus, Error>,
    ) -> Result<Self, Error> {
        let (p, q) = (U1024::try_from(primes[0])?, U1024::try_from(primes[1])?);
        let [n, p_squared, q_squared]: [U2048; 3] =
            [(p, q), (p, p), (q, q)].map(|(a, b)| a.concatenating_mul(&b));
        let squares = CrtModulus::new(&[&set_up(&(&p_squared).into())?, &set_up(&(&q_squared).into())?])?;
        Ok(Self {
            public: PublicKey { n: (&n).into(), n_squared: set_up(&squares.to_number())? },
            n: n.to_nz().expect("no prime is zero"),
            orders: [p, q].map(|prime| (&prime.wrapping_sub(&U1024::ONE)).into()),
            squares,
        })
    }

    /// The power `p - 1` modulo `p²`, like `q - 1` modulo `q²`, removes `r` and leaves `1 - message n`.
    pub fn decrypt(&self, ciphertext: &Number) -> Result<Number, Error> {
        let power = self.squares.pow_each(ciphertext, &self.orders.each_ref())?;
        let [one, power] = [1.into(), power].map(|value| Residue::new(&self.public.n_squared, &value));
        let (message, _) = U4096::try_from(&(one - power).to_number())?.div_rem(&self.n);
        Number::from(&message).resized(256)
    }
}

fn main() -> Result<(), Error> {
    let (p, q) = powm::generate_rsa_primes(2048, false)?;
    let key = PrivateKey::new([&p, &q], OddModulus::new)?;
    let [a, b] = [key.public.encrypt(&20.into())?, key.public.encrypt(&7.into())?];
    // A product of ciphertexts adds their messages, and a power multiplies one.
    let total = key.decrypt(&(a.pow(&3.into()) * b).to_number())?;
    assert_eq!(total, 67.into());
    println!("3 * 20 + 7 = {total}");
    Ok(())
}

#[test]
fn the_sum_comes_out() {
    main().unwrap();
}
