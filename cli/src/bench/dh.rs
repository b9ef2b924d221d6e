//! Diffie-Hellman rows, with the calls that a TLS server makes.

use std::collections::VecDeque;
use std::ffi::CString;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::keys::Keys;
use super::race::{Contestant, repeat};
use super::row::{Action, Family, Row, TURN, Usage};
use crate::libcrypto::{Context, Key, KeyContext, Part};

/// Exchanges take turns with this many peers, so that no branch predictor learns one's value.
const PEERS: usize = 32;

pub enum Group {
    Named(CString),
    /// PKCS #3 parameters in DER.
    Custom(Vec<u8>),
}

impl Group {
    /// The row's named group, or else a new one.
    pub fn new(row: Row, keys: &mut Keys) -> Result<Self> {
        Ok(match row.family {
            Family::Ffdhe => Self::Named(CString::new(format!("ffdhe{}", row.bits))?),
            _ => Self::Custom(keys.dh(row.bits)),
        })
    }

    fn generator(&self, context: Context) -> Result<KeyContext> {
        match self {
            Self::Named(name) => KeyContext::generator(context, c"DH", name),
            Self::Custom(der) => Key::decode(context, c"DH", Part::Parameters, der)?.generator(),
        }
    }
}

/// One side of exchanges in a group, and the keys of its peers, which are stock's.
struct Party {
    generator: KeyContext,
    peers: Vec<(Key, Vec<u8>)>,
    peer: usize,
    key: Option<Key>,
    deriver: Option<KeyContext>,
    secret: Vec<u8>,
}

impl Party {
    /// Does no exponentiation in `context`.
    fn new(group: &Group, context: Context, stock: Context, peers: usize) -> Result<Self> {
        let mut generator = group.generator(stock)?;
        let peer = |_| generator.generate().and_then(|key| key.share().map(|share| (key, share)));
        let peers = (0..peers).map(peer).collect::<Result<_>>()?;
        Ok(Self {
            generator: group.generator(context)?,
            peers,
            peer: 0,
            key: None,
            deriver: None,
            secret: vec![],
        })
    }

    fn call(&mut self, action: Action) -> Result<()> {
        let deriver = match (action, &mut self.deriver) {
            (Action::Derive, Some(deriver)) => deriver,
            _ => {
                let key = self.key.insert(self.generator.generate()?);
                if action == Action::Keygen {
                    return Ok(());
                }
                self.peer = (self.peer + 1) % self.peers.len();
                self.deriver.insert(key.deriver(&self.peers[self.peer].1)?)
            }
        };
        deriver.derive()?.clone_into(&mut self.secret);
        Ok(())
    }

    fn check(&mut self, action: Action) -> Result<()> {
        let Some(key) = &self.key else { unreachable!("a check follows a call") };
        let (peer, share) = &self.peers[self.peer];
        if action == Action::Keygen {
            self.secret = key.deriver(share)?.derive()?.to_vec();
        }
        ensure!(peer.deriver(&key.share()?)?.derive()? == self.secret, "the two secrets differ");
        Ok(())
    }
}

pub struct Dh {
    row: Row,
    context: Context,
    stock: Context,
    keys: Keys,
    /// The latest call was by the first.
    parties: VecDeque<Party>,
    calls: usize,
}

impl Dh {
    /// Works in `context`, with peers in `stock`. Any groups after the first come from `keys`.
    pub fn new(row: Row, context: Context, stock: Context, first: &Group, mut keys: Keys) -> Result<Self> {
        let peers = if row.action == Action::Exchange && row.usage == Usage::Warm { PEERS } else { 1 };
        let mut parties = VecDeque::from([Party::new(first, context, stock, peers)?]);
        for _ in 1..row.key_count() {
            parties.push_back(Party::new(&Group::new(row, &mut keys)?, context, stock, peers)?);
        }
        Ok(Self { row, context, stock, keys, parties, calls: 0 })
    }

    fn time_first_use(&mut self) -> Result<Duration> {
        let (group, party) = (Group::new(self.row, &mut self.keys)?, &mut self.parties[0]);
        *party = Party::new(&group, self.context, self.stock, 1)?;
        let clock = Instant::now();
        if self.row.usage == Usage::Load {
            party.generator = group.generator(self.context)?;
        }
        party.call(self.row.action)?;
        Ok(clock.elapsed())
    }
}

impl Contestant for Dh {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        if matches!(self.row.usage, Usage::Once | Usage::Load) {
            return (0..calls).map(|_| self.time_first_use()).sum();
        }
        repeat(calls, || {
            self.calls += 1;
            self.parties.rotate_left(self.calls.is_multiple_of(TURN).into());
            self.parties[0].call(self.row.action)
        })
    }

    fn check(&mut self) -> Result<()> {
        self.parties[0].check(self.row.action)
    }
}
