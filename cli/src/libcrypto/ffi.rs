//! The functions and constants that the command uses. All are the same in OpenSSL 3 and 4.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};

/// A pointer to any of OpenSSL's opaque types.
pub type Object = *mut c_void;
pub type Text = *const c_char;

pub const INIT_NO_LOAD_CONFIG: u64 = 0x80;
pub const VERSION_STRING: c_int = 6;
pub const INFO_CONFIG_DIR: c_int = 1001;
pub const INFO_MODULES_DIR: c_int = 1003;
pub const PARAM_UTF8_PTR: c_uint = 6;

/// `OSSL_PARAM`. All zeros ends a list.
#[repr(C)]
#[derive(Default)]
pub struct Param {
    pub key: Text,
    pub data_type: c_uint,
    pub data: Object,
    pub data_size: usize,
    pub return_size: usize,
}

/// `CONF_VALUE`.
#[repr(C)]
pub struct ConfValue {
    pub section: Text,
    pub name: Text,
    pub value: Text,
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
            _library: libloading::Library,
        }

        impl Functions {
            pub fn find(library: libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of OpenSSL's headers, and the library is kept.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library }) }
            }

            $(pub unsafe fn $name(&self, $($argument: $type),*) $(-> $result)? {
                // SAFETY: the caller keeps the function's contract.
                unsafe { (self.$name)($($argument),*) }
            })*
        }
    };
}
pub(super) use functions;

functions! {
    fn OPENSSL_version_major() -> c_uint;
    fn OpenSSL_version(which: c_int) -> Text;
    fn OPENSSL_info(which: c_int) -> Text;
    fn OPENSSL_init_crypto(options: u64, settings: *const c_void) -> c_int;
    fn CRYPTO_free(memory: Object, file: Text, line: c_int);

    fn ERR_get_error_all(
        file: *mut Text, line: *mut c_int, function: *mut Text, data: *mut Text, flags: *mut c_int
    ) -> c_ulong;
    fn ERR_reason_error_string(code: c_ulong) -> Text;
    fn ERR_clear_error();

    fn OPENSSL_sk_num(stack: Object) -> c_int;
    fn OPENSSL_sk_value(stack: Object, index: c_int) -> Object;
    fn OPENSSL_sk_free(stack: Object);

    fn CONF_get1_default_config_file() -> *mut c_char;
    fn CONF_modules_load(config: Object, application: Text, flags: c_ulong) -> c_int;
    fn NCONF_new(method: Object) -> Object;
    fn NCONF_free(config: Object);
    fn BIO_new_mem_buf(bytes: *const u8, length: c_int) -> Object;
    fn BIO_free(bio: Object) -> c_int;
    fn NCONF_load_bio(config: Object, input: Object, error_line: *mut c_long) -> c_int;
    fn NCONF_get_section_names(config: Object) -> Object;
    fn NCONF_get_section(config: Object, name: Text) -> Object;

    fn OSSL_LIB_CTX_new() -> Object;
    fn OSSL_PROVIDER_set_default_search_path(context: Object, directory: Text) -> c_int;
    fn OSSL_PROVIDER_load(context: Object, name: Text) -> Object;
    fn OSSL_PROVIDER_do_all(
        context: Object, visit: unsafe extern "C" fn(Object, Object) -> c_int, argument: Object
    ) -> c_int;
    fn OSSL_PROVIDER_get0_name(provider: Object) -> Text;
    fn OSSL_PROVIDER_get_params(provider: Object, params: *mut Param) -> c_int;

    fn OSSL_DECODER_CTX_new_for_pkey(
        key: *mut Object, format: Text, structure: Text, algorithm: Text, selection: c_int,
        context: Object, query: Text
    ) -> Object;
    fn OSSL_DECODER_from_data(decoder: Object, data: *mut *const u8, length: *mut usize) -> c_int;
    fn OSSL_DECODER_CTX_free(decoder: Object);

    fn EVP_default_properties_is_fips_enabled(context: Object) -> c_int;

    fn X509_new_ex(context: Object, query: Text) -> Object;
    fn X509_free(certificate: Object);
    fn X509_getm_notBefore(certificate: Object) -> Object;
    fn X509_getm_notAfter(certificate: Object) -> Object;
    fn X509_gmtime_adj(time: Object, seconds: c_long) -> Object;
    fn X509_set_pubkey(certificate: Object, key: Object) -> c_int;
    fn X509_sign(certificate: Object, key: Object, digest: Object) -> c_int;

    fn EVP_sha256() -> Object;
    fn EVP_PKEY_new() -> Object;
    fn EVP_PKEY_free(key: Object);
    fn EVP_PKEY_get_size(key: Object) -> c_int;
    fn EVP_PKEY_copy_parameters(to: Object, from: Object) -> c_int;
    fn EVP_PKEY_get1_encoded_public_key(key: Object, bytes: *mut *mut u8) -> usize;
    fn EVP_PKEY_set1_encoded_public_key(key: Object, bytes: *const u8, length: usize) -> c_int;
    fn EVP_PKEY_CTX_new_from_name(context: Object, algorithm: Text, query: Text) -> Object;
    fn EVP_PKEY_CTX_new_from_pkey(context: Object, key: Object, query: Text) -> Object;
    fn EVP_PKEY_CTX_free(operation: Object);
    fn EVP_PKEY_CTX_set_signature_md(operation: Object, digest: Object) -> c_int;
    fn EVP_PKEY_CTX_set_group_name(operation: Object, name: Text) -> c_int;
    fn EVP_PKEY_sign_init(operation: Object) -> c_int;
    fn EVP_PKEY_verify_init(operation: Object) -> c_int;
    fn EVP_PKEY_encrypt_init(operation: Object) -> c_int;
    fn EVP_PKEY_decrypt_init(operation: Object) -> c_int;
    fn EVP_PKEY_keygen_init(operation: Object) -> c_int;
    fn EVP_PKEY_derive_init(operation: Object) -> c_int;
    fn EVP_PKEY_derive_set_peer(operation: Object, peer: Object) -> c_int;
    fn EVP_PKEY_sign(operation: Object, out: *mut u8, room: *mut usize, input: *const u8, length: usize) -> c_int;
    fn EVP_PKEY_encrypt(operation: Object, out: *mut u8, room: *mut usize, input: *const u8, length: usize) -> c_int;
    fn EVP_PKEY_decrypt(operation: Object, out: *mut u8, room: *mut usize, input: *const u8, length: usize) -> c_int;
    fn EVP_PKEY_verify(
        operation: Object, signature: *const u8, signature_length: usize, digest: *const u8, length: usize
    ) -> c_int;
    fn EVP_PKEY_keygen(operation: Object, key: *mut Object) -> c_int;
    fn EVP_PKEY_derive(operation: Object, out: *mut u8, room: *mut usize) -> c_int;
}
