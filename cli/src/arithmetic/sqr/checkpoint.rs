//! The checkpoint file. `docs/arithmetic.md` gives its format, which later releases must still read.

use std::cell::{Cell, RefCell};
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt as _;
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use num_bigint::BigUint;
use powm::{Error, Prover};

use super::Job;
use crate::{files, input};

const MAGIC: &str = "powm-sqr-checkpoint";
const PLAIN: &str = "1";
/// The crate writes and reads this one.
const PROVING: &str = "2";
const IN_USE: &str = "another run of powm sqr is using it";
/// More than any checkpoint has.
const MAX_BYTES: u64 = 40 << 20;

pub struct Checkpoint {
    path: PathBuf,
    /// The file that this run has locked. A second run would take it back to its own, earlier, values.
    held: RefCell<Option<File>>,
    /// Whether another run has had it, so that it may be further on than this one.
    is_lost: Cell<bool>,
}

fn render(Job { modulus, base, count }: &Job, done: u64, value: &BigUint) -> String {
    let body = format!(
        "{MAGIC} {PLAIN}\nmodulus {modulus:x}\nbase {base:x}\ncount {count}\ndone {done}\nvalue {value:x}\n"
    );
    format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes()))
}

/// Letter case and the space between words do not count, so format 1 survives mail and editors.
fn text(bytes: &[u8]) -> String {
    input::decode(&bytes[..bytes.len().min(input::MAX_BYTES)]).to_ascii_lowercase()
}

/// One of the known formats, or `None` if the file ends before it says.
fn version(text: &str) -> Result<Option<&str>> {
    let mut words = text.split_whitespace();
    match (words.next(), words.next()) {
        (None, _) => bail!("it is empty"),
        (Some(MAGIC), known @ (None | Some(PLAIN | PROVING))) => Ok(known),
        (Some(MAGIC), Some(other)) => bail!("its format is version {other:?}, and this powm reads 1 and 2"),
        _ => bail!("it is not a checkpoint of powm sqr"),
    }
}

fn parse(text: &str) -> Result<(Job, u64, BigUint)> {
    ensure!(version(text)? != Some(PROVING), "its format is version {PROVING:?}, so it needs --prove");
    let words: Vec<_> = text.split_whitespace().collect();
    let fields = || {
        let [_, _, _, modulus, _, base, _, count, _, done, _, value, _, _] = words[..] else { return None };
        let hex = |word: &str| BigUint::parse_bytes(word.as_bytes(), 16);
        let job = Job { modulus: hex(modulus)?, base: hex(base)?, count: count.parse().ok()? };
        Some((job, done.parse().ok()?, hex(value)?))
    };
    let is_sound = |(job, done, value): &(Job, u64, BigUint)| {
        render(job, *done, value).split_whitespace().eq(words.iter().copied())
            && *done <= job.count
            && *value < job.modulus
    };
    fields().filter(is_sound).context("it is damaged")
}

impl Checkpoint {
    /// A symbolic link stays, and its target is the checkpoint.
    pub fn new(path: &Path) -> Result<Self> {
        let path = path.canonicalize().or_else(|_| path::absolute(path))?;
        Ok(Self { path, held: None.into(), is_lost: false.into() })
    }

    /// Locks the file that now has the name, if there is one. A save makes a new one, locked from the start.
    fn hold(&self) -> Result<()> {
        let identity = |file: &File| file.metadata().ok().map(|file| (file.dev(), file.ino()));
        // NFS locks only a file that is open for writing.
        let open = || File::options().write(true).open(&self.path).or_else(|_| File::open(&self.path));
        while let Ok(file) = open()
            && self.held.borrow().as_ref().and_then(identity) != identity(&file)
        {
            // If another run has replaced it meanwhile, the next round meets that one.
            // Any other error means that the file system has no locks.
            self.is_lost.update(|was| was || matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
            self.held.replace(Some(file));
        }
        ensure!(!self.is_lost.get(), IN_USE);
        Ok(())
    }

    fn refusal(&self) -> String {
        format!("cannot use the checkpoint {}, so it is left alone", self.path.display())
    }

    /// What `take` makes of the file, or `None` if there is none.
    fn read<T>(&self, take: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        let read = || {
            match fs::symlink_metadata(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                metadata => ensure!(metadata?.is_file(), "it is not a regular file"),
            }
            self.hold()?;
            take(&files::read_start(&self.path, MAX_BYTES)?).map(Some)
        };
        read().with_context(|| self.refusal())
    }

    /// The squarings done and the value after them.
    pub fn load(&self, wanted: &Job) -> Result<Option<(u64, BigUint)>> {
        self.read(|bytes| {
            let (job, done, value) = parse(&text(bytes))?;
            ensure!(job.modulus == wanted.modulus, "it is from another job, with another modulus");
            ensure!(job.base == wanted.base, "it is from another job, with another x");
            ensure!(job.count == wanted.count, "it is from another job, of {} squarings", job.count);
            Ok((done, value))
        })
    }

    /// Returns whether there is a file.
    pub fn load_proof(&self, prover: &mut Prover) -> Result<bool> {
        let resume = |bytes: &[u8]| {
            ensure!(
                version(&text(bytes))? != Some(PLAIN),
                "it is of format 1, from a run without --prove, and lacks the earlier values that a proof is \
                 made of; name another file, or leave out --prove"
            );
            prover.resume(bytes).map_err(|error| match error {
                Error::DamagedCheckpoint => anyhow!("it is damaged"),
                Error::ForeignCheckpoint => {
                    anyhow!("it is from another job, with another modulus, x or count")
                }
                _ => error.into(),
            })
        };
        Ok(self.read(resume)?.is_some())
    }

    pub fn save(&self, job: &Job, done: u64, value: &BigUint) -> Result<()> {
        self.write(render(job, done, value).as_bytes())
    }

    /// Only its owner can read it, as it gives a puzzle's solver a head start.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        // A file that this run has not read is that of a run which started beside it.
        let file = if self.held.borrow().is_none() {
            let made = files::create(&self.path, bytes, files::PRIVATE);
            ensure!(made.is_ok() || !self.path.exists(), "{}: {IN_USE}", self.refusal());
            made?
        } else {
            self.hold().with_context(|| self.refusal())?;
            files::install_over(&self.path, bytes, files::PRIVATE, self.path.metadata().ok().as_ref())?
        };
        self.held.replace(Some(file));
        Ok(())
    }
}
