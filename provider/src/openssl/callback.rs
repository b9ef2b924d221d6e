//! Replacing one function pointer in one of libcrypto's tables.
//!
//! OpenSSL hands its tables out as `const`, and some lie in read-only memory. Each edit is one
//! atomic exchange, so a thread that is calling through the table finds one function or the other.

use super::host::{self, Segment, Unfit};
use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// No method has more fields than this.
const MOST_FIELDS: usize = 32;

/// A field of a table, with the function that stock has there and ours.
pub struct Edit {
    place: &'static AtomicUsize,
    protection: c_int,
    stock: usize,
    ours: usize,
}

impl Edit {
    pub fn apply(&self) -> Result<(), Unfit> {
        self.exchange(self.stock, self.ours)
    }

    /// Leaves in place whatever someone else has put there since.
    pub fn undo(&self) -> Result<(), Unfit> {
        self.exchange(self.ours, self.stock)
            .or_else(|unfit| (unfit == Unfit::Edited).then_some(()).ok_or(unfit))
    }

    fn exchange(&self, old: usize, new: usize) -> Result<(), Unfit> {
        match self.place.load(SeqCst) {
            found if found == new => return Ok(()),
            found if found != old => return Err(Unfit::Edited),
            _ => (),
        }
        let page = self.place.as_ptr().map_addr(|address| address - address % host::page_size());
        // SAFETY: the page only gains a right for a moment.
        let protect = |protection| unsafe { libc::mprotect(page.cast(), host::page_size(), protection) } == 0;
        let is_read_only = self.protection & libc::PROT_WRITE == 0;
        if is_read_only && !protect(self.protection | libc::PROT_WRITE) {
            return Err(Unfit::ReadOnly);
        }
        let exchanged = self.place.compare_exchange(old, new, SeqCst, SeqCst);
        if is_read_only {
            protect(self.protection);
        }
        exchanged.map(drop).map_err(|_| Unfit::Edited)
    }
}

/// An [`Edit`] of a function pointer, whose type is `Option<F>`.
pub struct Callback<F> {
    pub edit: Edit,
    pub stock: Option<F>,
    /// Which word of its table it is.
    field: usize,
}

fn address<F: Copy>(function: F) -> usize {
    const { assert!(size_of::<Option<F>>() == size_of::<usize>()) };
    // SAFETY: `F` is a function pointer.
    unsafe { std::mem::transmute_copy(&function) }
}

impl<F: Copy> Callback<F> {
    /// Word `field` of `table`, which must hold what `is_stock` expects.
    ///
    /// # Safety
    ///
    /// That word is an `Option<F>` in a static of libcrypto's.
    pub unsafe fn at<T>(
        table: *const T,
        field: usize,
        ours: F,
        is_stock: impl Fn(usize) -> bool,
    ) -> Result<Self, Unfit> {
        // SAFETY: the caller's promise. libcrypto is never unloaded.
        unsafe {
            let place = AtomicUsize::from_ptr(table.cast::<usize>().add(field).cast_mut());
            let protection = Segment::holding(place.as_ptr().addr()).ok_or(Unfit::UnknownVersion)?.protection;
            let stock = Some(place.load(SeqCst)).filter(|&found| is_stock(found)).ok_or(Unfit::Edited)?;
            let edit = Edit { place, protection, stock, ours: address(ours) };
            Ok(Self { edit, stock: std::mem::transmute_copy(&stock), field })
        }
    }

    /// Whether a method, which may be an application's copy of stock's, has our function.
    pub unsafe fn is_ours_in<T>(&self, method: *const T) -> bool {
        // SAFETY: the method has the type of the table that this was found in.
        unsafe { AtomicUsize::from_ptr(method.cast::<usize>().add(self.field).cast_mut()) }.load(SeqCst)
            == self.edit.ours
    }
}

/// One of stock's method tables, and a copy on which to see what each public setter does.
pub struct MethodTable<M> {
    table: *const M,
    copy: *mut M,
    free: unsafe fn(*mut M),
}

impl<M> MethodTable<M> {
    pub unsafe fn new(
        table: *const M,
        duplicate: unsafe fn(*const M) -> *mut M,
        free: unsafe fn(*mut M),
    ) -> Result<Self, Unfit> {
        // SAFETY: the table is the caller's.
        let copy = unsafe { duplicate(table) };
        if copy.is_null() { Err(Unfit::OutOfMemory) } else { Ok(Self { table, copy, free }) }
    }

    /// The callback that `set` sets.
    pub unsafe fn callback<F: Copy>(
        &self,
        set: unsafe fn(*mut M, Option<F>) -> c_int,
        ours: F,
        is_stock: impl Fn(usize) -> bool,
    ) -> Result<Callback<F>, Unfit> {
        // SAFETY: the search ends at the field that the setter wrote, which lies within the copy.
        unsafe {
            set(self.copy, Some(ours));
            let field =
                (0..MOST_FIELDS).find(|&field| *self.copy.cast::<usize>().add(field) == address(ours));
            Callback::at(self.table, field.ok_or(Unfit::UnknownVersion)?, ours, is_stock)
        }
    }
}

impl<M> Drop for MethodTable<M> {
    fn drop(&mut self) {
        // SAFETY: no key has the copy.
        unsafe { (self.free)(self.copy) }
    }
}
