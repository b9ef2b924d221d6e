//! Allocation that fails with an error, where the standard library's would abort the host.

use crate::error::Error;
use std::alloc::{Layout, alloc};
use std::ops::{Deref, DerefMut};

/// Words in a cache line.
const LINE: usize = 8;

/// Words that start on a cache line and are wiped on drop.
pub struct Words {
    storage: Vec<u64>,
    start: usize,
}

impl Words {
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        // Aligning by hand is several times faster than the C library's aligned allocation.
        let mut storage = Vec::<u64>::new();
        storage.try_reserve_exact(len.saturating_add(LINE - 1))?;
        let start = (storage.as_ptr().addr() / 8).wrapping_neg() % LINE;
        storage.resize(start + len, 0);
        Ok(Self { storage, start })
    }

    /// The number whose bytes these are, most significant first.
    pub fn from_be_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (top, whole) = bytes.as_rchunks();
        let mut words = Self::zeroed(bytes.len().div_ceil(8))?;
        words.iter_mut().zip(whole.iter().rev()).for_each(|(word, &chunk)| *word = u64::from_be_bytes(chunk));
        if let Some(word) = words.get_mut(whole.len()) {
            *word = top.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        }
        Ok(words)
    }

    /// `value`, cut or extended with zeros to `len` words.
    pub fn resized(value: &[u64], len: usize) -> Result<Self, Error> {
        let mut words = Self::zeroed(len)?;
        super::words::copy(&mut words, value);
        Ok(words)
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        Self::resized(self, self.len()).unwrap_or_else(out_of_memory)
    }
}

impl Deref for Words {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Words {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.storage[self.start..]
    }
}

impl Drop for Words {
    fn drop(&mut self) {
        wipe(&mut self.storage);
    }
}

/// Zeroes `words` at the speed of `memset`, even if nothing reads them again.
#[inline]
pub fn wipe(words: &mut [u64]) {
    words.fill(0);
    zeroize::optimization_barrier(words);
}

/// Ends the process as a `Vec` would, for a function that has no way to report a failed allocation.
pub fn out_of_memory<T>(_: Error) -> T {
    std::alloc::handle_alloc_error(Layout::new::<u64>())
}

pub fn try_box<T>(value: T) -> Result<Box<T>, Error> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the layout is not empty. `Box` may own memory that the global allocator gave for
    // `T`'s layout, once it holds a `T`.
    unsafe {
        let place = alloc(Layout::new::<T>()).cast::<T>();
        if place.is_null() {
            return Err(Error::OutOfMemory);
        }
        place.write(value);
        Ok(Box::from_raw(place))
    }
}

/// Collects `items`, up to the first error.
pub fn try_collect<T, E: From<Error>>(items: impl IntoIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    let mut all = Vec::new();
    for item in items {
        all.try_reserve(1).map_err(Error::from)?;
        all.push(item?);
    }
    Ok(all)
}
