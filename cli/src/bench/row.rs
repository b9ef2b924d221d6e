//! The names of what can be measured.

use std::{fmt, io, ops::RangeInclusive, str::FromStr, thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Rsa { primes: u64, e: u32 },
    Dsa,
    Ffdhe,
    Dh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Sign,
    Verify,
    Encrypt,
    Decrypt,
    Keygen,
    Derive,
    Exchange,
    Handshake,
}

impl Action {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// How the calls come by their keys and groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// All have the same.
    Warm,
    /// Each has a new one.
    Once,
    /// The same, and its decoding is timed too.
    Load,
    /// This many take turns, for [`TURN`] calls each.
    InTurn(usize),
}

/// Long enough to call for a table, and too short to repay one.
pub const TURN: usize = 17;
pub const USUAL_EXPONENT: u32 = 65537;
const ALL_CPUS: &str = "-all-cpus";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub family: Family,
    pub bits: u64,
    pub action: Action,
    pub usage: Usage,
    /// Whether every CPU does this work at once.
    pub all_cpus: bool,
}

impl Row {
    /// How many keys or groups it holds at a time.
    pub fn key_count(self) -> usize {
        if let Usage::InTurn(count) = self.usage { count } else { 1 }
    }

    /// How many threads do it. The process's affinity and its cgroup's quota limit the CPUs.
    pub fn threads(self) -> io::Result<usize> {
        Ok(if self.all_cpus { thread::available_parallelism()?.get() } else { 1 })
    }
}

fn number(text: &str, what: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or(format!("{what} must be from {} to {}", range.start(), range.end()))
}

fn parse_key(key: &str) -> Result<(Family, u64), String> {
    match key.split_at(key.find(|c: char| c.is_ascii_digit()).unwrap_or(key.len())) {
        ("rsa", size) => {
            let (size, e) = size.strip_suffix("e3").map_or((size, USUAL_EXPONENT), |size| (size, 3));
            let (bits, primes) = size.split_once('x').unwrap_or((size, "2"));
            let primes = number(primes, "the count of primes", 2..=5)?;
            Ok((Family::Rsa { primes, e }, number(bits, "the bits", 512..=16384)?))
        }
        ("dsa", bits) => Ok((Family::Dsa, number(bits, "the bits", 1024..=8192)?)),
        ("dh", bits) => Ok((Family::Dh, number(bits, "the bits", 1024..=8192)?)),
        ("ffdhe", bits) => match bits.parse() {
            Ok(bits @ (2048 | 3072 | 4096 | 6144 | 8192)) => Ok((Family::Ffdhe, bits)),
            _ => Err("the bits must be 2048, 3072, 4096, 6144 or 8192".into()),
        },
        _ => Err("a row starts with rsa, dsa, ffdhe or dh, as in rsa2048-sign".into()),
    }
}

fn parse_usage(name: &str) -> Result<(&str, Usage), String> {
    Ok(match name.rsplit_once('-') {
        Some((name, "once")) => (name, Usage::Once),
        Some((name, "load")) => (name, Usage::Load),
        Some((name, last)) if last.ends_with("keys") => (
            name,
            Usage::InTurn(number(last.trim_end_matches("keys"), "the count of keys", 2..=1000)? as usize),
        ),
        _ => (name, Usage::Warm),
    })
}

impl FromStr for Row {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        use Action::*;
        let name = name.trim().to_lowercase();
        let (name, all_cpus) = name.strip_suffix(ALL_CPUS).map_or((&*name, false), |name| (name, true));
        let (name, usage) = parse_usage(name)?;
        let (key, action) = name.split_once('-').unwrap_or((name, ""));
        let (family, bits) = parse_key(key)?;
        let actions: &[_] = match family {
            Family::Rsa { .. } => &[Sign, Verify, Encrypt, Decrypt, Handshake],
            Family::Dsa => &[Sign, Verify],
            Family::Ffdhe | Family::Dh => &[Keygen, Derive, Exchange],
        };
        let Some(&action) = actions.iter().find(|known| known.name() == action) else {
            let names: Vec<_> = actions.iter().map(|action| format!("{key}-{}", action.name())).collect();
            return Err(format!("the rows for {key} are {}", names.join(", ")));
        };
        if action == Handshake && (usage != Usage::Warm || bits < 1024) {
            return Err("a handshake needs 1024 bits or more, and takes no -once, -load or -keys".into());
        }
        if usage != Usage::Warm && (family == Family::Ffdhe || action == Derive) {
            return Err(format!("this is never the first use of a group; try dh{bits}-keygen-once"));
        }
        Ok(Self { family, bits, action, usage, all_cpus })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.bits;
        match self.family {
            Family::Rsa { primes, e } => {
                let primes = if primes == 2 { String::new() } else { format!("x{primes}") };
                write!(out, "rsa{bits}{primes}{}", if e == 3 { "e3" } else { "" })
            }
            Family::Dsa => write!(out, "dsa{bits}"),
            Family::Ffdhe => write!(out, "ffdhe{bits}"),
            Family::Dh => write!(out, "dh{bits}"),
        }?;
        write!(out, "-{}", self.action.name())?;
        match self.usage {
            Usage::Warm => Ok(()),
            Usage::Once => write!(out, "-once"),
            Usage::Load => write!(out, "-load"),
            Usage::InTurn(count) => write!(out, "-{count}keys"),
        }?;
        out.write_str(if self.all_cpus { ALL_CPUS } else { "" })
    }
}
