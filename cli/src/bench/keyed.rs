//! RSA and DSA rows. Keys are decoded from DER, as a server's are, and padding is PKCS #1 v1.5.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::keys::{KeyPair, Keys};
use super::race::{Contestant, repeat};
use super::row::{Action, Family, Row, TURN, Usage};
use crate::libcrypto::{Context, Key, KeyContext, Part};

/// What is signed, as a SHA-256 digest, or encrypted.
const MESSAGE: &[u8; 32] = b"thirty-two bytes to sign or hide";
/// Stock inverts a new blinding factor after so many private RSA operations.
const BLINDING_PERIOD: u32 = 32;

/// A key, and the input for an action with it.
#[derive(Clone)]
pub struct Case {
    pair: KeyPair,
    input: Vec<u8>,
}

fn decode(context: Context, pair: &KeyPair, action: Action) -> Result<Key> {
    match action {
        Action::Sign | Action::Decrypt => Key::decode(context, pair.algorithm, Part::Private, &pair.private),
        _ => Key::decode(context, pair.algorithm, Part::Public, &pair.public),
    }
}

fn start(key: &Key, action: Action) -> Result<KeyContext> {
    match action {
        Action::Sign => key.signer(),
        Action::Verify => key.verifier(),
        Action::Encrypt => key.encrypter(),
        _ => key.decrypter(),
    }
}

fn call(operation: &mut KeyContext, action: Action, input: &[u8], answer: &mut Vec<u8>) -> Result<()> {
    match action {
        Action::Sign => operation.sign(input)?,
        Action::Verify => return operation.verify(input, MESSAGE),
        Action::Encrypt => operation.encrypt(input)?,
        _ => operation.decrypt(input)?,
    }
    .clone_into(answer);
    Ok(())
}

fn answer(context: Context, pair: &KeyPair, action: Action, input: &[u8]) -> Result<Vec<u8>> {
    let mut answer = Vec::new();
    call(&mut start(&decode(context, pair, action)?, action)?, action, input, &mut answer)?;
    Ok(answer)
}

impl Case {
    pub fn new(stock: Context, pair: KeyPair, action: Action) -> Result<Self> {
        let input = match action {
            Action::Verify => answer(stock, &pair, Action::Sign, MESSAGE)?,
            Action::Decrypt => answer(stock, &pair, Action::Encrypt, MESSAGE)?,
            _ => MESSAGE.to_vec(),
        };
        Ok(Self { pair, input })
    }

    /// One with a new key. Neither side shares anything between RSA key objects, so decoding again makes one.
    fn next(&self, row: Row, stock: Context, keys: &mut Keys) -> Result<Self> {
        if row.family == Family::Dsa {
            Self::new(stock, keys.dsa(row.bits)?, row.action)
        } else {
            Ok(self.clone())
        }
    }
}

pub struct Keyed {
    row: Row,
    context: Context,
    stock: Context,
    keys: Keys,
    /// The latest call was with the first.
    ready: VecDeque<(Case, KeyContext)>,
    calls: usize,
    answer: Vec<u8>,
}

impl Keyed {
    /// Works in `context`, and has its answers checked in `stock`. Any keys after the first come from `keys`.
    pub fn new(row: Row, context: Context, stock: Context, first: &Case, mut keys: Keys) -> Result<Self> {
        let mut ready = VecDeque::new();
        for index in 0..row.key_count() {
            let case = if index == 0 { first.clone() } else { first.next(row, stock, &mut keys)? };
            let operation = start(&decode(context, &case.pair, row.action)?, row.action)?;
            ready.push_back((case, operation));
        }
        Ok(Self { row, context, stock, keys, ready, calls: 0, answer: Vec::new() })
    }

    /// The time includes the freeing of the key.
    fn time_first_use(&mut self) -> Result<Duration> {
        let case = &mut self.ready[0].0;
        *case = case.next(self.row, self.stock, &mut self.keys)?;
        let before_decoding = Instant::now();
        let key = decode(self.context, &case.pair, self.row.action)?;
        let clock = if self.row.usage == Usage::Load { before_decoding } else { Instant::now() };
        call(&mut start(&key, self.row.action)?, self.row.action, &case.input, &mut self.answer)?;
        drop(key);
        Ok(clock.elapsed())
    }
}

impl Contestant for Keyed {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        if matches!(self.row.usage, Usage::Once | Usage::Load) {
            return (0..calls).map(|_| self.time_first_use()).sum();
        }
        // A shorter slice would seldom hold an inversion. With longer keys that is too little to show.
        let is_periodic = matches!(self.row.family, Family::Rsa { .. })
            && matches!(self.row.action, Action::Sign | Action::Decrypt)
            && self.row.bits <= 3072;
        let count = if is_periodic { calls.next_multiple_of(BLINDING_PERIOD) } else { calls };
        let time = repeat(count, || {
            self.calls += 1;
            self.ready.rotate_left(self.calls.is_multiple_of(TURN).into());
            let (case, operation) = &mut self.ready[0];
            call(operation, self.row.action, &case.input, &mut self.answer)
        })?;
        Ok(time * calls / count)
    }

    fn check(&mut self) -> Result<()> {
        let Case { pair, input } = &self.ready[0].0;
        let right = match self.row.action {
            Action::Sign => answer(self.stock, pair, Action::Verify, &self.answer).is_ok(),
            Action::Verify => {
                decode(self.context, pair, Action::Verify)?.verifier()?.verify(input, &[7; 32]).is_err()
            }
            Action::Encrypt => answer(self.stock, pair, Action::Decrypt, &self.answer)? == MESSAGE,
            _ => self.answer == MESSAGE,
        };
        ensure!(right, "the answer is wrong");
        Ok(())
    }
}
