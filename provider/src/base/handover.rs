//! Passing bytes around OpenSSL's own code, to a hook further down the same call.

/// It is a POSIX key, because the dynamic loader aborts if it cannot allocate a module's thread-local.
pub struct Handover(libc::pthread_key_t);

/// The bytes, and the address of what they are meant for.
type Parcel = (usize, *const [u8]);

impl Handover {
    pub fn new() -> Option<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(Self(key))
    }

    /// Offers `bytes` to `recipient` for the length of `call`, unless memory is short.
    ///
    /// # Safety
    ///
    /// `call` neither unwinds nor pauses an async job, which would leave the offer to other code.
    /// The bytes do not change until the recipient is done with them.
    pub unsafe fn during<T>(&self, recipient: usize, bytes: *const [u8], call: impl FnOnce() -> T) -> T {
        let parcel: Parcel = (recipient, bytes);
        // SAFETY: the key exists.
        unsafe {
            libc::pthread_setspecific(self.0, (&raw const parcel).cast());
            let result = call();
            libc::pthread_setspecific(self.0, std::ptr::null());
            result
        }
    }

    /// Runs `body` on what a caller is offering to `recipient`.
    pub fn receive<T>(&self, recipient: usize, body: impl FnOnce(Option<&[u8]>) -> T) -> T {
        // SAFETY: the key holds null, or a parcel that `during` keeps alive further up this call.
        let parcel = unsafe { libc::pthread_getspecific(self.0).cast::<Parcel>().as_ref() };
        body(parcel.filter(|parcel| parcel.0 == recipient).map(|parcel| {
            // SAFETY: the promise of `during`.
            unsafe { &*parcel.1 }
        }))
    }
}
