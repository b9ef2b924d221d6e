//! Full TLS 1.3 handshakes on loopback. One thread plays both ends, and only the server's CPU time counts.
//!
//! Connections come in batches, as at a server that is short of CPU. One at a time, the client's
//! work would leave the vector units idle for so long that each signature had to wake them.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::keys::KeyPair;
use super::race::Contestant;
use crate::libcrypto::{Connection, Context, Endpoint, Key, Part};

const PATIENCE: Duration = Duration::from_secs(300);
/// A batch is 16 connections at 2048 bits, and fewer as signatures get longer.
const BATCH_BITS: u64 = 16 * 2048;

/// Adds the CPU time of `step`, the kernel's included, to `total`.
fn charge<T>(total: &mut Duration, step: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = clock_gettime(ClockId::ThreadCPUTime);
    let result = step()?;
    *total += Duration::try_from(clock_gettime(ClockId::ThreadCPUTime) - start)?;
    Ok(result)
}

/// Moves every connection on, and returns whether all are done.
fn advance(connections: &mut [Connection]) -> Result<bool> {
    connections.iter_mut().try_fold(true, |done, connection| Ok(done & connection.handshake()?))
}

pub struct Handshakes {
    batch: u32,
    listener: TcpListener,
    server: Endpoint,
    client: Endpoint,
}

impl Handshakes {
    /// The server works in `context`, and the client in `stock`.
    pub fn new(context: Context, stock: Context, pair: &KeyPair, bits: u64) -> Result<Self> {
        // A batch on each of 32 CPUs takes more than the usual limit of 1,024 descriptors.
        let maximum = getrlimit(Nofile).maximum;
        _ = setrlimit(Nofile, Rlimit { current: maximum, maximum });
        let key = Key::decode(context, pair.algorithm, Part::Private, &pair.private)?;
        Ok(Self {
            batch: (BATCH_BITS / bits).try_into()?,
            listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?,
            server: Endpoint::server(context, &key)?,
            client: Endpoint::client(stock)?,
        })
    }

    /// The server's time for `count` connections that arrive together.
    fn shake(&self, count: u32) -> Result<Duration> {
        let (mut time, start) = (Duration::ZERO, Instant::now());
        let connect = |_| self.client.connection(TcpStream::connect(self.listener.local_addr()?)?);
        let mut clients: Vec<_> = (0..count).map(connect).collect::<Result<_>>()?;
        let accept = |_| self.server.connection(self.listener.accept()?.0);
        let mut servers: Vec<_> = charge(&mut time, || (0..count).map(accept).collect())?;
        // Each side takes its turn, whatever the other's result.
        while !(advance(&mut clients)? & charge(&mut time, || advance(&mut servers))?) {
            ensure!(start.elapsed() < PATIENCE, "the handshakes do not end");
        }
        charge(&mut time, || {
            drop(servers);
            Ok(())
        })?;
        Ok(time)
    }
}

impl Contestant for Handshakes {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        let count = calls.max(self.batch);
        Ok(self.shake(count)? * calls / count)
    }

    /// The client has checked the signature in every handshake.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}
