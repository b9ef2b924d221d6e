//! Two library contexts of the system's OpenSSL in this process. One loads powm, and both get it.
//! This binary has one test, because it sets the environment.

mod support;

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::{env, fs, os::unix::ffi::OsStrExt};

use openssl_sys::*;
use support::Operation::{self, *};
use support::{Sandbox, Work};

// openssl-sys does not declare these.
unsafe extern "C" {
    fn EVP_PKEY_CTX_get0_pkey(ctx: *mut EVP_PKEY_CTX) -> *mut EVP_PKEY;
    fn PEM_read_bio_PrivateKey_ex(
        input: *mut BIO,
        key: *mut *mut EVP_PKEY,
        callback: pem_password_cb,
        argument: *mut c_void,
        context: *mut OSSL_LIB_CTX,
        query: *const c_char,
    ) -> *mut EVP_PKEY;
    fn EVP_PKEY_CTX_new_from_pkey(
        context: *mut OSSL_LIB_CTX,
        key: *mut EVP_PKEY,
        query: *const c_char,
    ) -> *mut EVP_PKEY_CTX;
}

const DIGEST: [u8; 32] = [0x5a; 32];

/// A library context. It, and all that is made in it, lives until the process ends.
struct Side<'a> {
    context: *mut OSSL_LIB_CTX,
    sandbox: &'a Sandbox,
}

impl<'a> Side<'a> {
    fn new(sandbox: &'a Sandbox, providers: &[&CStr]) -> Self {
        let directory = CString::new(sandbox.path("").as_os_str().as_bytes()).unwrap();
        // SAFETY: the context is checked, and the strings outlive the calls.
        unsafe {
            let context = OSSL_LIB_CTX_new();
            assert!(!context.is_null());
            assert_eq!(OSSL_PROVIDER_set_default_search_path(context, directory.as_ptr()), 1);
            assert!(providers.iter().all(|name| !OSSL_PROVIDER_load(context, name.as_ptr()).is_null()));
            Self { context, sandbox }
        }
    }

    /// A context for one operation with the key in `file`.
    fn operation(&self, file: &str) -> *mut EVP_PKEY_CTX {
        let pem = fs::read(self.sandbox.path(file)).unwrap();
        // SAFETY: the BIO is freed before the text that it borrows, and the key is checked.
        unsafe {
            let input = BIO_new_mem_buf(pem.as_ptr().cast(), pem.len() as c_int);
            let key = PEM_read_bio_PrivateKey_ex(input, null_mut(), None, null_mut(), self.context, null());
            BIO_free_all(input);
            assert!(!key.is_null());
            EVP_PKEY_CTX_new_from_pkey(self.context, key, null())
        }
    }

    /// Runs a step that returns OpenSSL's status. powm must count it exactly once, if it has been loaded.
    fn counted(&self, operation: Operation, step: impl FnOnce() -> c_int) {
        let (status, work) = Work::during(&self.sandbox.path("counts"), step);
        assert_eq!(status, 1, "{operation:?}");
        assert_eq!(work.accelerated(operation), u64::from(work.kernel().is_some()), "{operation:?}: {work}");
    }

    fn output(&self, operation: Operation, step: impl FnOnce(*mut u8, &mut usize) -> c_int) -> Vec<u8> {
        let mut bytes = vec![0; 1024];
        let mut size = bytes.len();
        self.counted(operation, || step(bytes.as_mut_ptr(), &mut size));
        bytes.truncate(size);
        bytes
    }

    fn sign(&self, file: &str, operation: Operation) -> Vec<u8> {
        let ctx = self.operation(file);
        // SAFETY: each buffer comes with its size.
        self.output(operation, |out, size| unsafe {
            assert_eq!(EVP_PKEY_sign_init(ctx), 1);
            EVP_PKEY_sign(ctx, out, size, DIGEST.as_ptr(), DIGEST.len())
        })
    }

    fn verify(&self, file: &str, operation: Operation, signature: &[u8]) {
        let ctx = self.operation(file);
        // SAFETY: each buffer comes with its size.
        self.counted(operation, || unsafe {
            assert_eq!(EVP_PKEY_verify_init(ctx), 1);
            EVP_PKEY_verify(ctx, signature.as_ptr(), signature.len(), DIGEST.as_ptr(), DIGEST.len())
        });
    }

    /// The secret that the key shares with itself.
    fn derive(&self, file: &str) -> Vec<u8> {
        let ctx = self.operation(file);
        // SAFETY: the context owns the key, and the buffer comes with its size.
        self.output(DhDerive, |out, size| unsafe {
            assert_eq!(EVP_PKEY_derive_init(ctx), 1);
            assert_eq!(EVP_PKEY_derive_set_peer(ctx, EVP_PKEY_CTX_get0_pkey(ctx)), 1);
            EVP_PKEY_derive(ctx, out, size)
        })
    }
}

#[test]
fn two_contexts_share_powm_and_agree_with_stock() {
    let sandbox = Sandbox::new();
    // SAFETY: no other thread reads the environment, as this is the only test.
    unsafe {
        env::set_var("OPENSSL_CONF", sandbox.path("stock.cnf"));
        env::set_var("POWM_COUNTS", sandbox.path("counts"));
        env::remove_var("POWM_KERNEL");
    }
    let signers = [
        ("rsa.pem", RsaPrivate, RsaPublic),
        ("rsa3.pem", RsaPrivate, RsaPublic),
        ("dsa.pem", DsaSign, DsaVerify),
    ];
    let groups = ["dh.pem", "own.pem", "dhx.pem"];
    let first = Side::new(&sandbox, &[c"default"]);
    let stocks_signatures = signers.map(|(file, signing, _)| first.sign(file, signing));
    let stocks_secrets = groups.map(|file| first.derive(file));
    assert!(!sandbox.path("counts").exists());

    let second = Side::new(&sandbox, &[c"default", c"powm"]);
    assert!(sandbox.path("counts").exists());
    for side in [first, second] {
        for ((file, signing, verifying), stocks) in signers.into_iter().zip(&stocks_signatures) {
            let ours = side.sign(file, signing);
            [&ours, stocks].into_iter().for_each(|signature| side.verify(file, verifying, signature));
            // A DSA signature has a random nonce.
            assert!(signing == DsaSign || ours == *stocks, "{file}");
        }
        assert_eq!(groups.map(|file| side.derive(file)), stocks_secrets);
    }
}
