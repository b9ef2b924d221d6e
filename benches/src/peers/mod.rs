//! RSA signing and verification in libraries other than OpenSSL.

#[cfg(feature = "aws-lc")]
mod aws_lc;
pub mod ipp;

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use powm_cli::bench::keys::KeyPair;
use powm_cli::bench::race::{Contestant, repeat};
use powm_cli::bench::{Action, Arena, Row};
use powm_cli::libcrypto::{Key, Part};
use sha2::{Digest, Sha256};

use crate::setup::Cpu;

const MESSAGE: &[u8] = b"one block to hash";

/// A row's key, and stock's PKCS #1 v1.5 signature of the message, which every peer must agree with.
pub struct Task {
    signs: bool,
    key: KeyPair,
    signature: Vec<u8>,
}

impl Task {
    pub fn new(arena: &Arena, row: Row) -> Result<Self> {
        let key = arena.keys.borrow_mut().rsa(row.bits, 2, 65537)?;
        let private = Key::decode(arena.stock, key.algorithm, Part::Private, &key.private)?;
        let signature = private.signer()?.sign(&Sha256::digest(MESSAGE))?.to_vec();
        Ok(Self { signs: row.action == Action::Sign, key, signature })
    }
}

pub trait Peer {
    fn name(&self) -> String;
    fn enter<'a>(&'a self, task: &'a Task) -> Result<Entrant<'a>>;
}

pub fn all(installed: &Path) -> Result<Vec<Box<dyn Peer>>> {
    let mut peers: Vec<Box<dyn Peer>> = vec![
        #[cfg(feature = "aws-lc")]
        Box::new(aws_lc::AwsLc),
        Box::new(ipp::Ipp::open(installed, 1)?),
    ];
    if Cpu::Ifma.is_present() {
        peers.push(Box::new(ipp::Ipp::open(installed, 8)?));
    }
    Ok(peers)
}

type Call<'a> = Box<dyn FnMut(&mut [u8]) -> Result<()> + 'a>;

/// A call that does `batch` operations and writes their answers.
pub struct Entrant<'a> {
    call: Call<'a>,
    batch: u32,
    answer: Vec<u8>,
    expected: Vec<u8>,
}

impl<'a> Entrant<'a> {
    fn new(batch: u32, expected: &[u8], call: impl FnMut(&mut [u8]) -> Result<()> + 'a) -> Self {
        let expected = expected.repeat(batch as usize);
        Self { call: Box::new(call), batch, answer: vec![0; expected.len()], expected }
    }
}

impl Contestant for Entrant<'_> {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let batches = calls.div_ceil(self.batch);
        Ok(repeat(batches, || (self.call)(&mut self.answer))? * calls / (batches * self.batch))
    }

    fn check(&mut self) -> Result<()> {
        ensure!(self.answer == self.expected, "a peer's answer is not stock's");
        Ok(())
    }
}
