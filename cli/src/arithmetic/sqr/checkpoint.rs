//! The checkpoint file. `docs/arithmetic.md` gives its format, which later releases must still read.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use num_bigint::BigUint;

use super::Job;
use crate::arithmetic::input;
use crate::files;

const MAGIC: &str = "powm-sqr-checkpoint";
const VERSION: &str = "1";

pub struct Checkpoint<'a> {
    path: PathBuf,
    job: &'a Job,
}

fn render(Job { modulus, base, count }: &Job, done: u64, value: &BigUint) -> String {
    let body = format!(
        "{MAGIC} {VERSION}\nmodulus {modulus:x}\nbase {base:x}\ncount {count}\ndone {done}\nvalue {value:x}\n"
    );
    format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes()))
}

/// Letter case and the space between words do not count, so a file survives mail and editors.
fn parse(text: &str) -> Result<(Job, u64, BigUint)> {
    let text = text.to_ascii_lowercase();
    let words: Vec<_> = text.split_whitespace().collect();
    match words[..] {
        [] => bail!("it is empty"),
        [MAGIC] | [MAGIC, VERSION, ..] => {}
        [MAGIC, version, ..] => bail!("its format is version {version:?}, and this powm reads {VERSION}"),
        _ => bail!("it is not a checkpoint of powm sqr"),
    }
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

impl<'a> Checkpoint<'a> {
    /// A symbolic link stays, and its target is the checkpoint.
    pub fn new(path: &Path, job: &'a Job) -> Result<Self> {
        Ok(Self { path: path.canonicalize().or_else(|_| path::absolute(path))?, job })
    }

    /// The squarings done and the value after them, or `None` if there is no file.
    pub fn load(&self) -> Result<Option<(u64, BigUint)>> {
        let load = || {
            match fs::symlink_metadata(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                metadata => ensure!(metadata?.is_file(), "it is not a regular file"),
            }
            let (job, done, value) = parse(&input::decode(&input::read_limited(File::open(&self.path)?)?))?;
            ensure!(job.modulus == self.job.modulus, "it is from another job, with another modulus");
            ensure!(job.base == self.job.base, "it is from another job, with another x");
            ensure!(job.count == self.job.count, "it is from another job, of {} squarings", job.count);
            Ok(Some((done, value)))
        };
        load().with_context(|| {
            format!("cannot use the checkpoint {}, so it is left alone", self.path.display())
        })
    }

    /// Only its owner can read it, as it gives a puzzle's solver a head start.
    pub fn save(&self, done: u64, value: &BigUint) -> Result<()> {
        files::install(&self.path, render(self.job, done, value).as_bytes(), files::PRIVATE)
    }
}
