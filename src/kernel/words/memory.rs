//! Allocation that fails with an error, where the standard library's would abort the host.

use crate::error::Error;
use std::alloc::{Layout, alloc, dealloc};
use std::mem::{ManuallyDrop, MaybeUninit};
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
        let mut words = Self::zeroed(bytes.len().div_ceil(8))?;
        super::read_be_bytes(&mut words, bytes);
        Ok(words)
    }

    /// `value`, cut or extended with zeros to `len` words.
    pub fn resized(value: &[u64], len: usize) -> Result<Self, Error> {
        let mut words = Self::zeroed(len)?;
        super::copy(&mut words, value);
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
        self.storage.fill(0);
        zeroize::optimization_barrier(&*self.storage);
    }
}

/// Lends runs of zero words of these lengths, for work on public numbers. Short ones are on the stack, and
/// are not wiped.
#[inline(always)]
pub fn with_scratch<const N: usize, T>(
    lengths: [usize; N],
    work: impl FnOnce([&mut [u64]; N]) -> Result<T, Error>,
) -> Result<T, Error> {
    let len = lengths.into_iter().fold(0, usize::saturating_add);
    let mut stack = [MaybeUninit::<u64>::uninit(); 160];
    let mut heap = None;
    let mut rest = match stack.get_mut(..len) {
        Some(words) => {
            words.fill(MaybeUninit::new(0));
            // SAFETY: each has just been written.
            unsafe { &mut *(std::ptr::from_mut(words) as *mut [u64]) }
        }
        None => heap.insert(Words::zeroed(len)?),
    };
    let mut runs = [(); N].map(|()| &mut [][..]);
    for (run, len) in runs.iter_mut().zip(lengths) {
        (*run, rest) = rest.split_at_mut(len);
    }
    work(runs)
}

/// A structure on the heap whose own bytes are wiped on drop. Its padding and its unused variants hold
/// whatever was on the stack where it was built. So any structure that has those, and is built under a
/// guard, lives in one of these and only the pointer moves.
pub struct Wiped<T: ?Sized>(ManuallyDrop<Box<T>>);

impl<T: ?Sized> Wiped<T> {
    pub fn new(value: Box<T>) -> Self {
        assert!(size_of_val(&*value) > 0);
        Self(ManuallyDrop::new(value))
    }
}

impl<T: ?Sized> Deref for Wiped<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for Wiped<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: ?Sized> Drop for Wiped<T> {
    fn drop(&mut self) {
        let layout = Layout::for_value::<T>(&self.0);
        // SAFETY: the box is not used again, and its block is the global allocator's, with this layout.
        unsafe {
            let place = Box::into_raw(ManuallyDrop::take(&mut self.0));
            place.drop_in_place();
            place.cast::<u8>().write_bytes(0, layout.size());
            zeroize::optimization_barrier(std::slice::from_raw_parts(place.cast::<u8>(), layout.size()));
            dealloc(place.cast(), layout);
        }
    }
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
