//! OpenSSL's ABI. Each function calls into the host's libcrypto, once [`FUNCTIONS`] is set.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::upper_case_acronyms)]

use crate::base::once::Once;
use std::ffi::{self, CStr};

pub static FUNCTIONS: Once<Functions> = Once::new();

macro_rules! host_functions {
    ($(pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        /// The address of each function.
        pub struct Functions {
            $(pub $name: usize,)*
        }

        impl Functions {
            pub fn find(find: impl Fn(&CStr) -> Option<usize>) -> Option<Self> {
                Some(Self {
                    $($name: find(CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).ok()?)?,)*
                })
            }
        }

        $(
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub unsafe fn $name($($argument: $type),*) $(-> $result)? {
                type Function = unsafe extern "C" fn($($type),*) $(-> $result)?;
                let address = FUNCTIONS.get().expect("libcrypto is bound").$name;
                // SAFETY: it is the function of this name, and the arguments are the caller's.
                unsafe { std::mem::transmute::<usize, Function>(address)($($argument),*) }
            }
        )*
    };
}

include!("bindings.rs");
