//! The C and C++ libraries, through the files beside this one, which `benches/run` builds.

use std::ffi::{CStr, c_char, c_int, c_void};

use anyhow::{Result, ensure};
use libloading::Library;
use num_bigint::BigUint;

use super::{Entry, Task};
use crate::Options;

// The types of peer.h.
type Version = unsafe extern "C" fn() -> *const c_char;
type Load = unsafe extern "C" fn(*const u8, usize, usize) -> *mut c_void;
type Answer = unsafe extern "C" fn(*const c_void, *mut u8, usize) -> c_int;
type Routine = unsafe extern "C" fn(*mut c_void, usize) -> c_int;

pub struct Native {
    /// Never unloaded, as its tasks are never freed.
    pub library: &'static Library,
    /// With its version.
    pub name: String,
}

impl Native {
    pub fn gmp(options: &Options) -> Result<Self> {
        Self::open(options, "gmp", "GMP")
    }

    pub fn openssl(options: &Options) -> Result<Self> {
        Self::open(options, "openssl", "OpenSSL")
    }

    pub fn cryptopp(options: &Options) -> Result<Self> {
        Self::open(options, "cryptopp", "Crypto++")
    }

    fn open(options: &Options, file: &str, name: &str) -> Result<Self> {
        // SAFETY: the file implements peer.h, whose version is a static string.
        unsafe {
            let library = Box::leak(Box::new(Library::new(options.peers.join(format!("powers/{file}.so")))?));
            let version = CStr::from_ptr(library.get::<Version>(b"version")?()).to_str()?;
            Ok(Self { library, name: format!("{name} {version}") })
        }
    }

    pub fn load<'a>(&self, task: &'a Task) -> Result<Loaded<'a>> {
        let numbers = [&task.modulus, &task.base].into_iter().chain(&task.exponents);
        let numbers: Vec<_> = numbers.flat_map(BigUint::to_bytes_be).collect();
        let (bytes, count) = (task.bits / 8, 2 + task.exponents.len());
        assert_eq!(numbers.len(), bytes * count);
        // SAFETY: the lengths are those of `numbers`, which it copies.
        let state = unsafe { self.library.get::<Load>(b"load")?(numbers.as_ptr(), bytes, count) };
        ensure!(!state.is_null(), "{} refused the numbers", self.name);
        Ok(Loaded { library: self.library, task, state })
    }
}

/// A task in a library's own numbers.
#[derive(Clone, Copy)]
pub struct Loaded<'a> {
    library: &'static Library,
    task: &'a Task,
    state: *mut c_void,
}

impl<'a> Loaded<'a> {
    /// A routine, which the caller gives the argument that its file asks for.
    pub fn routine(self, name: &'static str) -> Result<impl Fn(usize) -> Result<()> + use<>> {
        // SAFETY: every routine has this type.
        let (routine, state) = (unsafe { self.library.get::<Routine>(name.as_bytes()) }?, self.state);
        Ok(move |argument| {
            // SAFETY: the state is this library's, and is never freed.
            ensure!(unsafe { routine(state, argument) } == 1, "a peer failed in {name}");
            Ok(())
        })
    }

    pub fn prepare(self, argument: usize) -> Result<Self> {
        self.routine("prepare")?(argument).map(|()| self)
    }

    pub fn answer(self) -> Result<BigUint> {
        let mut bytes = vec![0; self.task.bits / 8];
        // SAFETY: the state is this library's, and the length is the buffer's.
        let status =
            unsafe { self.library.get::<Answer>(b"answer")?(self.state, bytes.as_mut_ptr(), bytes.len()) };
        ensure!(status == 1, "a peer's answer is longer than its modulus");
        Ok(BigUint::from_bytes_be(&bytes))
    }

    /// Enters a routine that takes the index of an exponent.
    pub fn power(self, name: &'static str) -> Result<Entry<'a>> {
        Ok(self.task.enter(self.routine(name)?, move |()| self.answer()))
    }

    /// Enters OpenSSL's squarings, for a [`Task::squarings`].
    pub fn squarings(self) -> Result<Entry<'a>> {
        let square = self.prepare(0)?.routine("square")?;
        Ok(self.task.enter(move |_| square(self.task.bits - 1), move |()| self.answer()))
    }

    /// Enters the building of Crypto++'s table, which is checked by a power from it.
    pub fn building(self, entries: usize) -> Result<Entry<'a>> {
        let (prepare, power) = (self.routine("prepare")?, self.routine("table_power")?);
        Ok(self
            .task
            .enter(move |i| prepare(entries).map(|()| i), move |&i| power(i).and_then(|()| self.answer())))
    }
}
