//! As much of libssl as a handshake needs.

#![allow(non_snake_case)]

use std::ffi::{c_int, c_long};
use std::io::Read;
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result};
use libloading::Library;

use super::ffi::{Object, Text, functions};
use super::{Context, Key, Libcrypto};

const ERROR_WANT_READ: c_int = 2;
const CTRL_SET_MIN_PROTO_VERSION: c_int = 123;
const TLS1_3_VERSION: c_long = 0x304;

functions! {
    fn TLS_method() -> Object;
    fn SSL_CTX_new_ex(context: Object, query: Text, method: Object) -> Object;
    fn SSL_CTX_free(endpoint: Object);
    fn SSL_CTX_ctrl(endpoint: Object, command: c_int, number: c_long, pointer: Object) -> c_long;
    fn SSL_CTX_set_security_level(endpoint: Object, level: c_int);
    fn SSL_CTX_use_certificate(endpoint: Object, certificate: Object) -> c_int;
    fn SSL_CTX_use_PrivateKey(endpoint: Object, key: Object) -> c_int;
    fn SSL_new(endpoint: Object) -> Object;
    fn SSL_free(connection: Object);
    fn SSL_set_fd(connection: Object, socket: c_int) -> c_int;
    fn SSL_set_accept_state(connection: Object);
    fn SSL_set_connect_state(connection: Object);
    fn SSL_do_handshake(connection: Object) -> c_int;
    fn SSL_write(connection: Object, bytes: *const u8, length: c_int) -> c_int;
    fn SSL_get_error(connection: Object, status: c_int) -> c_int;
}

pub(super) fn beside(libcrypto: &Path) -> PathBuf {
    libcrypto
        .with_file_name(libcrypto.file_name().unwrap_or_default().to_string_lossy().replace("crypto", "ssl"))
}

/// Loads the libssl that lies beside `libcrypto`. It stays until the process ends.
fn open(libcrypto: Libcrypto) -> Result<&'static Functions> {
    let file = beside(&libcrypto.file()?);
    // SAFETY: whoever vouches for the one library vouches for the other.
    let functions = unsafe { Library::new(&file) }.and_then(Functions::find).context("cannot load libssl")?;
    Ok(Box::leak(Box::new(functions)))
}

/// An `SSL_CTX` for TLS 1.3 with OpenSSL's default groups and suites, and keys of any size.
pub struct Endpoint {
    libcrypto: Libcrypto,
    libssl: &'static Functions,
    raw: Object,
    is_server: bool,
}

// SAFETY: as for `Key`.
unsafe impl Send for Endpoint {}

impl Endpoint {
    /// It checks the server's signature, trusts any certificate and resumes no session.
    pub fn client(context: Context) -> Result<Self> {
        let (libcrypto, libssl) = (context.libcrypto, open(context.libcrypto)?);
        // SAFETY: the context is live, and the method static.
        unsafe {
            let raw = libcrypto.object(libssl.SSL_CTX_new_ex(context.raw, null(), libssl.TLS_method()))?;
            let this = Self { libcrypto, libssl, raw, is_server: false };
            libssl.SSL_CTX_set_security_level(raw, 0);
            let status = libssl.SSL_CTX_ctrl(raw, CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, null_mut());
            libcrypto.status(status.try_into()?)?;
            Ok(this)
        }
    }

    /// Its certificate is signed by its own key, and has no names.
    pub fn server(context: Context, key: &Key) -> Result<Self> {
        let mut this = Self::client(context)?;
        this.is_server = true;
        let Self { libcrypto, libssl, raw, .. } = this;
        // SAFETY: the objects are live, and the endpoint takes its own references to them.
        unsafe {
            let (functions, now) = (libcrypto.0, 0);
            let certificate = libcrypto.object(functions.X509_new_ex(context.raw, null()))?;
            let is_used =
                !functions.X509_gmtime_adj(functions.X509_getm_notBefore(certificate), now).is_null()
                    && !functions.X509_gmtime_adj(functions.X509_getm_notAfter(certificate), now).is_null()
                    && functions.X509_set_pubkey(certificate, key.raw) > 0
                    && functions.X509_sign(certificate, key.raw, functions.EVP_sha256()) > 0
                    && libssl.SSL_CTX_use_certificate(raw, certificate) > 0;
            functions.X509_free(certificate);
            libcrypto.status(is_used.into())?;
            libcrypto.status(libssl.SSL_CTX_use_PrivateKey(raw, key.raw))?;
        }
        Ok(this)
    }

    /// Its calls do not wait for the peer.
    pub fn connection(&self, socket: TcpStream) -> Result<Connection<'_>> {
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let start =
            if self.is_server { Functions::SSL_set_accept_state } else { Functions::SSL_set_connect_state };
        // SAFETY: the endpoint is live, and the connection keeps the socket open.
        unsafe {
            let raw = self.libcrypto.object(self.libssl.SSL_new(self.raw))?;
            let connection = Connection { endpoint: self, raw, socket };
            self.libcrypto.status(self.libssl.SSL_set_fd(raw, connection.socket.as_raw_fd()))?;
            start(self.libssl, raw);
            Ok(connection)
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        // SAFETY: we own the object.
        unsafe { self.libssl.SSL_CTX_free(self.raw) }
    }
}

/// An `SSL` and its socket.
pub struct Connection<'a> {
    endpoint: &'a Endpoint,
    raw: Object,
    socket: TcpStream,
}

impl Connection<'_> {
    /// Goes as far as the peer's messages allow, and returns whether the handshake is done.
    pub fn handshake(&mut self) -> Result<bool> {
        let Endpoint { libcrypto, libssl, .. } = self.endpoint;
        // SAFETY: the object is live.
        match unsafe { libssl.SSL_get_error(self.raw, libssl.SSL_do_handshake(self.raw)) } {
            0 => Ok(true),
            ERROR_WANT_READ => Ok(false),
            _ => Err(libcrypto.error().context("the handshake failed")),
        }
    }

    /// Waits for the rest of the handshake, and sends `request`.
    pub fn send(&mut self, request: &[u8]) -> Result<()> {
        let Endpoint { libcrypto, libssl, .. } = self.endpoint;
        self.socket.set_nonblocking(false)?;
        // SAFETY: the length is the buffer's.
        libcrypto.status(unsafe { libssl.SSL_write(self.raw, request.as_ptr(), request.len().try_into()?) })
    }

    /// After `send`, waits until the peer closes the connection.
    pub fn drain(mut self) -> Result<()> {
        Ok(self.socket.read_to_end(&mut Vec::new()).map(drop)?)
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the object.
        unsafe { self.endpoint.libssl.SSL_free(self.raw) }
    }
}
