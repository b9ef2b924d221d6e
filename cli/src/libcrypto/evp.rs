//! Keys and operations, through the public EVP calls.

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};
use std::slice;

use anyhow::{Context as _, Result};

use super::Context;
use super::ffi::{Functions, Object};

/// What an encoding holds. The numbers are OpenSSL's `EVP_PKEY_*` selections.
#[derive(Clone, Copy)]
pub enum Part {
    Parameters = 0x84,
    Public = 0x86,
    Private = 0x87,
}

/// An `EVP_PKEY`.
pub struct Key {
    context: Context,
    pub(super) raw: Object,
}

// SAFETY: OpenSSL's objects belong to no thread, and count their references atomically.
unsafe impl Send for Key {}

impl Key {
    /// Reads the algorithm's own DER structure, such as PKCS #1.
    pub fn decode(context: Context, algorithm: &CStr, part: Part, der: &[u8]) -> Result<Self> {
        let library = context.libcrypto;
        let (format, structure) = (c"DER".as_ptr(), c"type-specific".as_ptr());
        let (mut raw, mut data, mut length) = (null_mut(), der.as_ptr(), der.len());
        // SAFETY: `raw` outlives the decoder, which writes the key to it.
        let status = unsafe {
            let (name, part) = (algorithm.as_ptr(), part as c_int);
            let decoder = library.0.OSSL_DECODER_CTX_new_for_pkey(
                &raw mut raw,
                format,
                structure,
                name,
                part,
                context.raw,
                null(),
            );
            let status = library.0.OSSL_DECODER_from_data(library.object(decoder)?, &mut data, &mut length);
            library.0.OSSL_DECODER_CTX_free(decoder);
            status
        };
        library.status(status).with_context(|| format!("cannot decode a key for {algorithm:?}"))?;
        Ok(Self { context, raw: library.object(raw)? })
    }

    /// The public value of a DH key, as TLS sends it.
    pub fn share(&self) -> Result<Vec<u8>> {
        let (library, mut bytes) = (self.context.libcrypto, null_mut());
        // SAFETY: OpenSSL allocates `length` bytes and hands them over, or leaves the pointer null.
        unsafe {
            let length = library.0.EVP_PKEY_get1_encoded_public_key(self.raw, &mut bytes);
            let memory = library.object(bytes.cast())?;
            let share = slice::from_raw_parts(bytes, length).to_vec();
            library.0.CRYPTO_free(memory, c"".as_ptr(), 0);
            Ok(share)
        }
    }

    fn start(&self, init: unsafe fn(&Functions, Object) -> c_int) -> Result<KeyContext> {
        let functions = self.context.libcrypto.0;
        // SAFETY: the key is live, and the new object takes its own reference to it.
        unsafe {
            let raw = functions.EVP_PKEY_CTX_new_from_pkey(self.context.raw, self.raw, null());
            let room = functions.EVP_PKEY_get_size(self.raw).try_into()?;
            KeyContext::start(self.context, raw, room, init)
        }
    }

    pub fn signer(&self) -> Result<KeyContext> {
        self.start(Functions::EVP_PKEY_sign_init)?.with_sha256()
    }

    pub fn verifier(&self) -> Result<KeyContext> {
        self.start(Functions::EVP_PKEY_verify_init)?.with_sha256()
    }

    pub fn encrypter(&self) -> Result<KeyContext> {
        self.start(Functions::EVP_PKEY_encrypt_init)
    }

    pub fn decrypter(&self) -> Result<KeyContext> {
        self.start(Functions::EVP_PKEY_decrypt_init)
    }

    /// Generates keys with this key's parameters.
    pub fn generator(&self) -> Result<KeyContext> {
        self.start(Functions::EVP_PKEY_keygen_init)
    }

    /// Takes a peer's share the way TLS does, OpenSSL's check of it included.
    pub fn deriver(&self, share: &[u8]) -> Result<KeyContext> {
        let library = self.context.libcrypto;
        let deriver = self.start(Functions::EVP_PKEY_derive_init)?;
        // SAFETY: all objects are live, and the deriver takes its own reference to the peer.
        unsafe {
            let peer = Self { context: self.context, raw: library.object(library.0.EVP_PKEY_new())? };
            library.status(library.0.EVP_PKEY_copy_parameters(peer.raw, self.raw))?;
            library.status(library.0.EVP_PKEY_set1_encoded_public_key(
                peer.raw,
                share.as_ptr(),
                share.len(),
            ))?;
            library.status(library.0.EVP_PKEY_derive_set_peer(deriver.raw, peer.raw))?;
        }
        Ok(deriver)
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: we hold one reference.
        unsafe { self.context.libcrypto.0.EVP_PKEY_free(self.raw) }
    }
}

/// An `EVP_PKEY_CTX`, set up for one kind of operation. OpenSSL refuses the other kinds.
pub struct KeyContext {
    context: Context,
    raw: Object,
    output: Vec<u8>,
}

// SAFETY: as for `Key`.
unsafe impl Send for KeyContext {}

type Transform = unsafe fn(&Functions, Object, *mut u8, *mut usize, *const u8, usize) -> c_int;

impl KeyContext {
    /// # Safety
    /// `raw` is null or a new `EVP_PKEY_CTX`, and `init` an `EVP_PKEY_*_init`.
    unsafe fn start(
        context: Context,
        raw: Object,
        room: usize,
        init: unsafe fn(&Functions, Object) -> c_int,
    ) -> Result<Self> {
        let library = context.libcrypto;
        let this = Self { context, raw: library.object(raw)?, output: vec![0; room] };
        // SAFETY: the caller's promise.
        library.status(unsafe { init(library.0, raw) })?;
        Ok(this)
    }

    /// Generates keys in a named group.
    pub fn generator(context: Context, algorithm: &CStr, group: &CStr) -> Result<Self> {
        let library = context.libcrypto;
        // SAFETY: the context is live, and OpenSSL copies the names.
        unsafe {
            let raw = library.0.EVP_PKEY_CTX_new_from_name(context.raw, algorithm.as_ptr(), null());
            let this = Self::start(context, raw, 0, Functions::EVP_PKEY_keygen_init)?;
            library.status(library.0.EVP_PKEY_CTX_set_group_name(raw, group.as_ptr()))?;
            Ok(this)
        }
    }

    fn with_sha256(self) -> Result<Self> {
        let library = self.context.libcrypto;
        // SAFETY: the object is live and the digest static.
        let status = unsafe { library.0.EVP_PKEY_CTX_set_signature_md(self.raw, library.0.EVP_sha256()) };
        library.status(status)?;
        Ok(self)
    }

    fn transform(&mut self, function: Transform, input: &[u8]) -> Result<&[u8]> {
        let (library, output, mut room) =
            (self.context.libcrypto, self.output.as_mut_ptr(), self.output.len());
        // SAFETY: the lengths are the buffers'.
        library.status(unsafe {
            function(library.0, self.raw, output, &mut room, input.as_ptr(), input.len())
        })?;
        Ok(&self.output[..room])
    }

    pub fn sign(&mut self, digest: &[u8]) -> Result<&[u8]> {
        self.transform(Functions::EVP_PKEY_sign, digest)
    }

    pub fn encrypt(&mut self, message: &[u8]) -> Result<&[u8]> {
        self.transform(Functions::EVP_PKEY_encrypt, message)
    }

    pub fn decrypt(&mut self, ciphertext: &[u8]) -> Result<&[u8]> {
        self.transform(Functions::EVP_PKEY_decrypt, ciphertext)
    }

    pub fn verify(&mut self, signature: &[u8], digest: &[u8]) -> Result<()> {
        let library = self.context.libcrypto;
        // SAFETY: the lengths are the buffers'.
        let status = unsafe {
            library.0.EVP_PKEY_verify(
                self.raw,
                signature.as_ptr(),
                signature.len(),
                digest.as_ptr(),
                digest.len(),
            )
        };
        library.status(status).context("the signature does not verify")
    }

    pub fn generate(&mut self) -> Result<Key> {
        let (library, mut raw) = (self.context.libcrypto, null_mut());
        // SAFETY: given a null key, OpenSSL allocates one.
        library.status(unsafe { library.0.EVP_PKEY_keygen(self.raw, &mut raw) })?;
        Ok(Key { context: self.context, raw })
    }

    pub fn derive(&mut self) -> Result<&[u8]> {
        let (library, mut room) = (self.context.libcrypto, self.output.len());
        // SAFETY: the length is the buffer's.
        let status = unsafe { library.0.EVP_PKEY_derive(self.raw, self.output.as_mut_ptr(), &mut room) };
        library.status(status)?;
        Ok(&self.output[..room])
    }
}

impl Drop for KeyContext {
    fn drop(&mut self) {
        // SAFETY: we own the object.
        unsafe { self.context.libcrypto.0.EVP_PKEY_CTX_free(self.raw) }
    }
}
