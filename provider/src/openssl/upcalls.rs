//! What libcrypto's core does for one loaded instance of a provider.

use super::dispatch::{self, Function, NO_MORE, param};
use super::host;
use super::sys::{self, OSSL_CORE_HANDLE, OSSL_DISPATCH};
use crate::base::{boundary, environment::copy_text};
use powm::internal::Error;
use std::ffi::{CStr, c_char, c_int, c_void};

/// The core's function with this id, if any, as the type that OpenSSL gives that id.
macro_rules! function {
    ($upcalls:expr, $id:ident: $type:ident) => {
        std::mem::transmute::<Function, sys::$type>(
            dispatch::entry($upcalls.functions, sys::$id).and_then(|entry| (*entry).function),
        )
    };
}

/// What happens in an instance's library context. The core holds its locks meanwhile.
pub trait Watcher {
    /// A provider has been activated or deactivated.
    fn provider_changed(&self, is_this_one: bool, is_active: bool);
    /// The default property query is now this, as OpenSSL writes it out.
    fn query_changed(&self, query: &[u8]);
    fn upcalls(&self) -> &Upcalls;
}

pub struct Upcalls {
    handle: *const OSSL_CORE_HANDLE,
    functions: *const OSSL_DISPATCH,
}

impl Upcalls {
    /// # Safety
    ///
    /// These are the arguments of `OSSL_provider_init`, and the result goes at the teardown.
    pub unsafe fn new(handle: *const OSSL_CORE_HANDLE, functions: *const OSSL_DISPATCH) -> Self {
        Self { handle, functions }
    }

    /// The core's `provider_free`, which can drop a reference to a provider and leave it active.
    /// No public function does that.
    pub fn release(&self) -> sys::OSSL_FUNC_provider_free_fn {
        // SAFETY: the table is the core's.
        unsafe { function!(self, OSSL_FUNC_PROVIDER_FREE: OSSL_FUNC_provider_free_fn) }
    }

    /// A key of the provider's config section.
    pub fn setting(&self, key: &'static CStr) -> Result<Option<Vec<u8>>, Error> {
        let mut value: *const c_char = std::ptr::null();
        let mut request = [param(key, sys::OSSL_PARAM_UTF8_PTR, (&raw mut value).cast()), NO_MORE];
        // SAFETY: the core writes a pointer to a string.
        unsafe {
            if let Some(get) = function!(self, OSSL_FUNC_CORE_GET_PARAMS: OSSL_FUNC_core_get_params_fn) {
                get(self.handle, request.as_mut_ptr());
            }
            copy_text(value)
        }
    }

    /// The library context, as whoever loaded the provider named it.
    pub fn context(&self) -> Option<*mut sys::OSSL_LIB_CTX> {
        // SAFETY: the handle is live.
        Some(
            unsafe { function!(self, OSSL_FUNC_CORE_GET_LIBCTX: OSSL_FUNC_core_get_libctx_fn)?(self.handle) }
                .cast(),
        )
    }

    /// An address in the code of the libcrypto that has loaded this instance.
    pub fn caller(&self) -> Option<usize> {
        self.release().map(|function| function as usize)
    }

    /// Runs `body`, and leaves that libcrypto's error queue as it was. It need not be bound.
    pub fn quietly<T>(&self, body: impl FnOnce() -> Option<T>) -> Option<T> {
        // SAFETY: the handle is live.
        unsafe {
            let mark = function!(self, OSSL_FUNC_CORE_SET_ERROR_MARK: OSSL_FUNC_core_set_error_mark_fn)?;
            let pop = function!(self, OSSL_FUNC_CORE_POP_ERROR_TO_MARK: OSSL_FUNC_core_pop_error_to_mark_fn)?;
            mark(self.handle);
            let result = body();
            pop(self.handle);
            result
        }
    }

    /// Activates the default provider for as long as the context lives. The core has no function for
    /// that, so this fails in a libcrypto that exports no symbols.
    pub fn activate_default(&self) -> Option<()> {
        type Load = unsafe extern "C" fn(*mut sys::OSSL_LIB_CTX, *const c_char) -> *const OSSL_CORE_HANDLE;
        let load = host::function_beside(self.caller()?, c"OSSL_PROVIDER_load")?;
        // SAFETY: a provider is its own handle, and the context's store keeps a reference to it.
        self.quietly(|| unsafe {
            let default = std::mem::transmute::<usize, Load>(load)(self.context()?, c"default".as_ptr());
            self.release()?(default.as_ref()?, 0);
            Some(())
        })
    }

    /// Tells `watcher` of the query and of each active provider, and then of every change. This is
    /// meant for child contexts, and unlike `OSSL_PROVIDER_available` it activates no fallback.
    ///
    /// # Safety
    ///
    /// `watcher` stays where it is until [`Self::unwatch`].
    pub unsafe fn watch<W: Watcher + Sync>(watcher: &W) -> Option<()> {
        unsafe extern "C" fn changed<W: Watcher, const IS_ACTIVE: bool>(
            provider: *const OSSL_CORE_HANDLE,
            watcher: *mut c_void,
        ) -> c_int {
            // SAFETY: it is the watcher that was registered.
            let watcher = unsafe { &*watcher.cast::<W>() };
            boundary((), || watcher.provider_changed(provider == watcher.upcalls().handle, IS_ACTIVE));
            1
        }
        unsafe extern "C" fn query<W: Watcher>(query: *const c_char, watcher: *mut c_void) -> c_int {
            // SAFETY: as above, and the query is a string.
            boundary((), || unsafe {
                (*watcher.cast::<W>()).query_changed(CStr::from_ptr(query).to_bytes())
            });
            1
        }
        let (upcalls, data) = (watcher.upcalls(), std::ptr::from_ref(watcher).cast_mut().cast());
        // SAFETY: the callbacks take this very argument.
        unsafe {
            let watch = function!(upcalls, OSSL_FUNC_PROVIDER_REGISTER_CHILD_CB: OSSL_FUNC_provider_register_child_cb_fn)?;
            let (added, removed) = (changed::<W, true>, changed::<W, false>);
            (watch(upcalls.handle, Some(added), Some(removed), Some(query::<W>), data) != 0).then_some(())
        }
    }

    pub fn unwatch(&self) {
        // SAFETY: the handle is live. Without a watcher this does nothing.
        unsafe {
            let unwatch = function!(self, OSSL_FUNC_PROVIDER_DEREGISTER_CHILD_CB: OSSL_FUNC_provider_deregister_child_cb_fn);
            unwatch.inspect(|unwatch| unwatch(self.handle));
        }
    }
}

// SAFETY: the core's functions take their own locks.
unsafe impl Sync for Upcalls {}
