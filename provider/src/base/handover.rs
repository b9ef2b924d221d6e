//! Passing word around OpenSSL's own code, to a hook further down the same call.

use std::ffi::c_void;

/// A value for each thread. It is a POSIX key, because the dynamic loader aborts if it cannot allocate a
/// module's thread-local.
struct Local(libc::pthread_key_t);

impl Local {
    fn new() -> Option<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(Self(key))
    }

    /// It stays null if memory is short.
    fn set(&self, value: *const c_void) {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(self.0, value) };
    }

    fn get(&self) -> *const c_void {
        // SAFETY: the key exists.
        unsafe { libc::pthread_getspecific(self.0) }
    }

    #[inline]
    fn during<T>(&self, value: *const c_void, call: impl FnOnce() -> T) -> T {
        self.set(value);
        let result = call();
        self.set(std::ptr::null());
        result
    }
}

/// Says that one hook has counted an operation and left it to stock, so that the next leaves it too.
///
/// A mark is only an address. If an async job pauses, the worst is that it sends another operation of
/// the same key to stock.
pub struct Mark(Local);

impl Mark {
    pub fn new() -> Option<Self> {
        Local::new().map(Self)
    }

    pub fn during<T>(&self, address: usize, call: impl FnOnce() -> T) -> T {
        self.0.during(std::ptr::without_provenance(address), call)
    }

    /// Removes the mark if it is on this address.
    pub fn take(&self, address: usize) -> bool {
        let is_marked = self.0.get().addr() == address;
        if is_marked {
            self.0.set(std::ptr::null());
        }
        is_marked
    }
}

/// Carries a result that is known already.
pub struct Handover(Local);

/// The words, and the address of what they are meant for.
type Parcel<'a> = (usize, &'a [u64]);

impl Handover {
    pub fn new() -> Option<Self> {
        Local::new().map(Self)
    }

    /// Offers `words` to `recipient` for the length of `call`, unless memory is short.
    ///
    /// # Safety
    ///
    /// `call` neither unwinds nor pauses an async job, which would leave the offer to other code.
    pub unsafe fn during<T>(&self, recipient: usize, words: &[u64], call: impl FnOnce() -> T) -> T {
        let parcel: Parcel = (recipient, words);
        self.0.during((&raw const parcel).cast(), call)
    }

    /// Runs `body` on what a caller is offering to `recipient`, if anything.
    pub fn receive<T>(&self, recipient: usize, body: impl FnOnce(&[u64]) -> T) -> Option<T> {
        // SAFETY: the key holds null, or a parcel that `during` keeps alive further up this call.
        let parcel = unsafe { self.0.get().cast::<Parcel>().as_ref() };
        parcel.filter(|parcel| parcel.0 == recipient).map(|parcel| body(parcel.1))
    }
}
