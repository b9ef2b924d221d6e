//! Crossing from C: pointers become checked values, and errors and panics become codes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use powm::Number;
use powm::internal::{try_box, try_collect};

use crate::status::Status;

pub type Result<T> = std::result::Result<T, Status>;

pub fn guard(body: impl FnOnce() -> Result<()>) -> Status {
    catch_unwind(AssertUnwindSafe(body))
        .unwrap_or(Err(Status::PowmErrInternal))
        .err()
        .unwrap_or(Status::PowmOk)
}

/// `pointer` is null or valid.
pub unsafe fn object<'a, T>(pointer: *const T) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or(Status::PowmErrNullPointer)
}

/// `pointer` is null or valid for `len` items.
pub unsafe fn array<'a, T>(pointer: *const T, len: usize) -> Result<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(Status::PowmErrNullPointer),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { slice::from_raw_parts(pointer, possible::<T>(len)?) }),
    }
}

/// Refuses a length that no array has, as a negative `int` becomes, and one whose bits overflow.
fn possible<T>(len: usize) -> Result<usize> {
    (len <= usize::MAX / 8 / size_of::<T>()).then_some(len).ok_or(Status::PowmErrOutOfMemory)
}

/// As [`array`].
pub unsafe fn number(bytes: *const u8, len: usize) -> Result<Number> {
    // SAFETY: the caller's promise.
    Ok(Number::from_be_bytes(unsafe { array(bytes, len) }?)?)
}

/// A number in a list.
#[repr(C)]
pub struct Bytes {
    bytes: *const u8,
    len: usize,
}

/// As [`array`], for the list and for each number in it.
pub unsafe fn numbers(list: *const Bytes, count: usize) -> Result<Vec<Number>> {
    // SAFETY: the caller's promise.
    unsafe { try_collect(array(list, count)?.iter().map(|each| number(each.bytes, each.len))) }
}

/// Puts a new object in `*place`, or null after an error. `place` is null or valid.
pub unsafe fn create<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T>) -> Status {
    if place.is_null() {
        return Status::PowmErrNullPointer;
    }
    let mut object = ptr::null_mut();
    let status = guard(|| {
        object = Box::into_raw(try_box(make()?)?);
        Ok(())
    });
    // SAFETY: the caller's promise.
    unsafe { place.write(object) };
    status
}

/// `object` is null, or from [`create`] and not used again.
pub unsafe fn free<T>(object: *mut T) {
    if !object.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(object) });
    }
}

/// The caller's buffer. It is not borrowed until the inputs, which it may overlap, have been read.
pub struct Output {
    bytes: *mut u8,
    len: usize,
}

impl Output {
    /// `bytes` is null, or valid for writing `len` bytes while the result lives.
    pub unsafe fn new(bytes: *mut u8, len: usize, needed: usize) -> Result<Self> {
        match len {
            _ if bytes.is_null() => Err(Status::PowmErrNullPointer),
            _ if len < needed => Err(Status::PowmErrOutputTooShort),
            _ => Ok(Self { bytes, len: possible::<u8>(len)? }),
        }
    }

    pub fn write(&self, number: &Number) -> Result<()> {
        if self.len < number.byte_len() {
            return Err(Status::PowmErrOutputTooShort);
        }
        // SAFETY: the promise made to `new`. The buffer may be uninitialised until it is zeroed.
        let bytes = unsafe {
            self.bytes.write_bytes(0, self.len);
            slice::from_raw_parts_mut(self.bytes, self.len)
        };
        Ok(number.write_be_bytes(bytes)?)
    }

    /// Writes a number that has no more bytes than the buffer.
    pub fn write_bytes(&self, number: &[u8]) {
        let zeros = self.len.checked_sub(number.len()).expect("the number fits");
        // SAFETY: the promise made to `new`, and `number` is our own.
        unsafe {
            self.bytes.write_bytes(0, zeros);
            self.bytes.add(zeros).copy_from_nonoverlapping(number.as_ptr(), number.len());
        }
    }
}

#[test]
fn a_panic_becomes_a_code() {
    assert_eq!(guard(|| panic!("on purpose")), Status::PowmErrInternal);
}
