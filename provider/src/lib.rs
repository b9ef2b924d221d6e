//! The OpenSSL provider. It offers no algorithms, and instead puts a faster modular exponentiation
//! into the callbacks of stock's own RSA, DSA and DH methods. `docs/provider.md` has the design.
//!
//! Each layer imports only from those after it: `load`, `hooks`, `accelerate`, `openssl`, `base`.

mod accelerate;
mod base;
mod hooks;
mod load;
mod openssl;

use base::boundary;
use load::describe::{GETTABLE, describe};
use load::inert::Inert;
use load::instance::Instance;
use openssl::dispatch::Function;
use openssl::host::Unfit;
use openssl::sys::{self, OSSL_DISPATCH, OSSL_PARAM};
use openssl::upcalls::{Upcalls, Watcher};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An entry for one of our functions, which is checked against the type that OpenSSL expects.
macro_rules! entry {
    ($id:ident: $type:ident = $function:expr) => {
        OSSL_DISPATCH {
            function_id: sys::$id,
            // SAFETY: OpenSSL casts it back before the call.
            function: unsafe { std::mem::transmute::<sys::$type, Function>(Some($function)) },
        }
    };
}

static FUNCTIONS: [OSSL_DISPATCH; 4] = [
    entry!(OSSL_FUNC_PROVIDER_GETTABLE_PARAMS: OSSL_FUNC_provider_gettable_params_fn = gettable),
    entry!(OSSL_FUNC_PROVIDER_GET_PARAMS: OSSL_FUNC_provider_get_params_fn = get_params),
    entry!(OSSL_FUNC_PROVIDER_TEARDOWN: OSSL_FUNC_provider_teardown_fn = teardown),
    OSSL_DISPATCH { function_id: 0, function: None },
];

/// Never fails, because a provider that does can take the rest of `openssl.cnf` with it. The context
/// is an [`Instance`], or null if there was no memory for one.
///
/// # Safety
///
/// Only libcrypto may call this, as it loads the module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn OSSL_provider_init(
    handle: *const sys::OSSL_CORE_HANDLE,
    core: *const OSSL_DISPATCH,
    out: *mut *const OSSL_DISPATCH,
    context: *mut *mut c_void,
) -> c_int {
    static IS_SILENCED: AtomicBool = AtomicBool::new(false);
    // The module has its own copy of Rust's runtime, so this silences no one else. It takes a lock,
    // which a later load must not meet after a fork.
    if !IS_SILENCED.swap(true, Relaxed) {
        std::panic::set_hook(Box::new(|_| ()));
    }
    // SAFETY: the arguments are libcrypto's, and the instance stays in its box until the teardown.
    unsafe {
        let instance = powm::internal::try_box(Instance::new(Upcalls::new(handle, core))).map(Box::into_raw);
        let instance = instance.unwrap_or(std::ptr::null_mut());
        if let Some(instance) = instance.as_ref()
            && let Err(reason) = boundary(Err(Inert::Bug), || instance.start(|| Upcalls::watch(instance)))
        {
            instance.fail(reason);
        }
        (*out, *context) = (FUNCTIONS.as_ptr(), instance.cast());
    }
    1
}

unsafe extern "C" fn gettable(_: *mut c_void) -> *const OSSL_PARAM {
    GETTABLE.as_ptr()
}

unsafe extern "C" fn get_params(context: *mut c_void, params: *mut OSSL_PARAM) -> c_int {
    // SAFETY: the context is the one that we gave libcrypto, and the parameters are its own.
    boundary(0, || unsafe {
        let instance = context.cast::<Instance>().as_ref();
        let state = || instance.map_or(Inert::Host(Unfit::OutOfMemory).text(), Instance::description);
        let release = instance.and_then(|instance| instance.upcalls().release());
        describe(params, state, release.map_or(0, |function| function as usize));
        1
    })
}

unsafe extern "C" fn teardown(context: *mut c_void) {
    if !context.is_null() {
        // SAFETY: it is our box, and libcrypto is done with it.
        boundary((), || drop(unsafe { Box::from_raw(context.cast::<Instance>()) }));
    }
}
