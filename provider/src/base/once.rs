//! A static that is set once.

use powm::internal::{Error, try_box};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Threads that race each make a value, and all but the first drop theirs.
pub struct Once<T: Send + Sync>(AtomicPtr<T>);

impl<T: Send + Sync> Once<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[inline]
    pub fn get(&'static self) -> Option<&'static T> {
        // SAFETY: a published box is never freed.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn get_or_try<E: From<Error>>(
        &'static self,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<&'static T, E> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let ours = match make() {
            Ok(value) => Box::into_raw(try_box(value)?),
            // It may have failed over what the winner has done since.
            Err(error) => return self.get().ok_or(error),
        };
        // SAFETY: a box that loses was never shared, and one that wins is never freed.
        unsafe {
            let first = self.0.compare_exchange(null_mut(), ours, AcqRel, Acquire).err();
            Ok(&*first.inspect(|_| drop(Box::from_raw(ours))).unwrap_or(ours))
        }
    }
}
