//! The block of counters that the provider keeps and that the command and the tests read.
//!
//! Version 1 is little-endian 64-bit words: a header of eight (the magic, the version, the kernel's
//! name and the module's release in NUL-padded ASCII, four of zero), then `[SHARDS][OPERATIONS][OUTCOMES]` counts. A figure
//! is the sum over the shards. Spare columns let a later release add reasons.
//!
//! In a process, the block is alone in a shared mapping, which forked children inherit.

mod switch;

pub use switch::{Position, Switch};

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs, io, io::Read, path::Path};

/// The first two words of every block.
pub const SIGNATURE: [u64; 2] = [u64::from_le_bytes(*b"powmcnts"), 1];
/// Stands for the kernel once a process has gone back to stock.
pub const OFF: &str = "off";
const HEADER: usize = 8;
const KERNEL: usize = 2;
const RELEASE: usize = 3;
const SHARDS: usize = 32;
const OPERATIONS: usize = 8;
const OUTCOMES: usize = 8;
const WORDS: usize = HEADER + SHARDS * OPERATIONS * OUTCOMES;

/// What OpenSSL asked for. The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    RsaPrivate = 0,
    RsaPublic = 1,
    DsaSign = 2,
    DsaVerify = 3,
    DhKeygen = 4,
    DhDerive = 5,
    /// A peer's key, where stock would raise it to the power `q`.
    DhCheck = 6,
    /// Not OpenSSL's request, but a fixed-base table that the provider built.
    TableBuild = 7,
}

impl Operation {
    pub const ALL: [Self; 8] = [
        Self::RsaPrivate,
        Self::RsaPublic,
        Self::DsaSign,
        Self::DsaVerify,
        Self::DhKeygen,
        Self::DhDerive,
        Self::DhCheck,
        Self::TableBuild,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::RsaPrivate => "rsa_private",
            Self::RsaPublic => "rsa_public",
            Self::DsaSign => "dsa_sign",
            Self::DsaVerify => "dsa_verify",
            Self::DhKeygen => "dh_keygen",
            Self::DhDerive => "dh_derive",
            Self::DhCheck => "dh_check",
            Self::TableBuild => "table_build",
        }
    }
}

/// Why an operation went to stock OpenSSL. The numbers are part of the format; 0 is "it did not".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// A key or request that powm does not serve, such as an even modulus.
    Unsupported = 1,
    /// Stock is at least as fast at this size on this CPU.
    NotFaster = 2,
    /// An RSA result failed the check with the public exponent, or what was kept failed its checksum.
    Fault = 3,
    OutOfMemory = 4,
    /// A bug in powm, caught at the module's boundary.
    Internal = 5,
    /// The kernel that the settings name failed its known-answer test.
    SelfTest = 6,
}

impl Fallback {
    pub const ALL: [Self; 6] =
        [Self::Unsupported, Self::NotFaster, Self::Fault, Self::OutOfMemory, Self::Internal, Self::SelfTest];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unsupported => "unsupported",
            Self::NotFaster => "not_faster",
            Self::Fault => "fault",
            Self::OutOfMemory => "out_of_memory",
            Self::Internal => "internal",
            Self::SelfTest => "self_test",
        }
    }
}

const fn position(shard: usize, operation: Operation, outcome: usize) -> usize {
    HEADER + (shard * OPERATIONS + operation as usize) * OUTCOMES + outcome
}

fn to_word(text: &str) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|i| text.as_bytes().get(i).copied().unwrap_or(0)))
}

fn from_word(word: u64) -> String {
    String::from_utf8_lossy(&word.to_le_bytes()).trim_end_matches('\0').to_owned()
}

/// The live counters. All zeros is a valid, unlabelled block.
#[repr(C, align(64))]
pub struct CounterBlock([AtomicU64; WORDS]);

impl CounterBlock {
    pub const fn zeroed() -> Self {
        Self([const { AtomicU64::new(0) }; WORDS])
    }

    /// Writes the header. `kernel` is cut to eight bytes.
    pub fn label(&self, kernel: &str) {
        for (word, text) in [(KERNEL, kernel), (RELEASE, env!("CARGO_PKG_VERSION"))] {
            self.0[word].store(to_word(text), Relaxed);
        }
        self.0.iter().zip(SIGNATURE).for_each(|(word, value)| word.store(value, Relaxed));
    }

    /// Counts one operation. Threads on different CPUs write to different cache lines.
    pub fn add(&self, cpu: usize, operation: Operation, outcome: Result<(), Fallback>) {
        let outcome = outcome.map_or_else(|reason| reason as usize, |()| 0);
        self.0[position(cpu % SHARDS, operation, outcome)].fetch_add(1, Relaxed);
    }
}

/// A copy of a block at one moment.
#[derive(Clone, Debug)]
pub struct Counts(Vec<u64>);

impl Counts {
    /// Reads the file that `POWM_COUNTS` named.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(size_of::<CounterBlock>() + 1);
        fs::File::open(path)?.take(size_of::<CounterBlock>() as u64 + 1).read_to_end(&mut bytes)?;
        Self::parse(&bytes)
    }

    pub fn parse(bytes: &[u8]) -> io::Result<Self> {
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        if bytes.len() == size_of::<CounterBlock>() && words.starts_with(&SIGNATURE) {
            Ok(Self(words))
        } else {
            Err(io::Error::new(io::ErrorKind::InvalidData, "not a version 1 block of powm's counters"))
        }
    }

    /// The kernel that the provider prefers.
    pub fn kernel(&self) -> String {
        from_word(self.0[KERNEL])
    }

    /// The release of the module that last opened the block. The first left that word zero.
    pub fn version(&self) -> String {
        if self.0[RELEASE] == 0 { "0.1.0".into() } else { from_word(self.0[RELEASE]) }
    }

    pub fn accelerated(&self, operation: Operation) -> u64 {
        self.total(operation, 0)
    }

    /// Operations left to stock for any reason.
    pub fn fallback(&self, operation: Operation) -> u64 {
        (1..OUTCOMES).map(|outcome| self.total(operation, outcome)).sum()
    }

    pub fn fallback_for(&self, operation: Operation, reason: Fallback) -> u64 {
        self.total(operation, reason as usize)
    }

    fn total(&self, operation: Operation, outcome: usize) -> u64 {
        (0..SHARDS).map(|shard| self.0[position(shard, operation, outcome)]).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(block: &CounterBlock) -> Vec<u8> {
        block.0.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect()
    }

    #[test]
    fn version_1_keeps_its_layout() {
        let block = CounterBlock::zeroed();
        block.label("ifma");
        block.add(33, Operation::DsaSign, Err(Fallback::Fault));
        let bytes = bytes(&block);
        assert_eq!(bytes.len(), 16448);
        assert_eq!(&bytes[..24], b"powmcnts\x01\0\0\0\0\0\0\0ifma\0\0\0\0");
        assert_eq!(bytes[64 + 512 + 2 * 64 + 3 * 8], 1);
    }

    #[test]
    fn figures_are_sums_over_cpus() {
        let block = CounterBlock::zeroed();
        block.label("portable");
        (0..100).for_each(|cpu| block.add(cpu, Operation::RsaPublic, Ok(())));
        Fallback::ALL.into_iter().for_each(|reason| block.add(7, Operation::RsaPublic, Err(reason)));
        let counts = Counts::parse(&bytes(&block)).unwrap();
        assert_eq!(counts.kernel(), "portable");
        assert_eq!(Operation::ALL.map(|operation| counts.accelerated(operation)), [0, 100, 0, 0, 0, 0, 0, 0]);
        assert_eq!(counts.fallback(Operation::RsaPublic), 6);
        assert_eq!(counts.fallback_for(Operation::RsaPublic, Fallback::Fault), 1);
    }

    #[test]
    fn other_files_are_refused() {
        let block = CounterBlock::zeroed();
        assert!(Counts::parse(&bytes(&block)).is_err());
        block.label("fma");
        assert!(Counts::parse(&bytes(&block)[..4096]).is_err());
    }
}
