//! Finding the libcrypto that loaded us.
//!
//! Linking one would pick the wrong copy for some hosts. It may be a library, the executable
//! itself, hidden in a static link, or in the process twice; we serve the first that we can use.

use super::sys::{self, FUNCTIONS, Functions};
use crate::base::boundary;
use libc::{RTLD_LAZY, RTLD_NOLOAD, dl_phdr_info};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;

/// Why powm cannot serve this libcrypto.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfit {
    Hidden,
    Second,
    UnknownVersion,
    /// Someone else has changed a callback.
    Edited,
    /// The system will not make a table's page writable.
    ReadOnly,
    OutOfMemory,
}

impl From<powm::internal::Error> for Unfit {
    fn from(_: powm::internal::Error) -> Self {
        Self::OutOfMemory
    }
}

/// Binds [`sys`] to the object whose code holds `caller`.
pub fn bind(caller: usize) -> Result<(), Unfit> {
    let segment = Segment::holding(caller).ok_or(Unfit::Hidden)?;
    let functions = FUNCTIONS.get_or_try(|| functions_in(&segment))?;
    segment.range.contains(&functions.OPENSSL_version_major).then_some(()).ok_or(Unfit::Second)
}

fn functions_in(code: &Segment) -> Result<Functions, Unfit> {
    let symbols = Symbols::of(code).ok_or(Unfit::Hidden)?;
    let functions = Functions::find(|name| symbols.find(name)).ok_or(Unfit::Hidden)?;
    // SAFETY: the function of that name has this type.
    let major =
        unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(functions.OPENSSL_version_major) };
    if !matches!(major(), 3 | 4) {
        return Err(Unfit::UnknownVersion);
    }
    // The handle stays open, and so the functions stay where they are.
    std::mem::forget(symbols);
    Ok(functions)
}

/// One function of the object whose code holds `caller`, whether or not [`sys`] is bound to that.
pub fn function_beside(caller: usize, name: &CStr) -> Option<usize> {
    Symbols::of(&Segment::holding(caller)?)?.find(name)
}

/// The functions that an object exports. Looking for one leaves no error for the host's `dlerror`.
struct Symbols {
    handle: *mut c_void,
    code: Range<usize>,
}

impl Symbols {
    fn of(code: &Segment) -> Option<Self> {
        // SAFETY: the object is running us, so it and its name stay loaded. The executable's name is
        // empty, which `dlopen` takes to mean it.
        unsafe {
            let handle = libc::dlopen(code.object, RTLD_LAZY | RTLD_NOLOAD);
            libc::dlerror();
            (!handle.is_null()).then(|| Self { handle, code: code.range.clone() })
        }
    }

    /// A symbol counts only if it lies in that very object. `dladdr` would cost a millisecond.
    fn find(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open.
        let (address, _) = unsafe { (libc::dlsym(self.handle, name.as_ptr()).addr(), libc::dlerror()) };
        self.code.contains(&address).then_some(address)
    }
}

impl Drop for Symbols {
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { libc::dlclose(self.handle) };
    }
}

/// Whether `OPENSSL_cleanup` has begun, after which libcrypto refuses to start again.
pub fn is_cleaning_up() -> bool {
    // SAFETY: with no options, it starts nothing and takes no lock.
    FUNCTIONS.get().is_some() && unsafe { sys::OPENSSL_init_crypto(0, std::ptr::null()) } == 0
}

/// Whether the host's minor version is one whose source has been read. powm relies on what OpenSSL does not
/// promise, and does a function's whole work in its stead, only there. A later one may add a check.
pub fn is_known() -> bool {
    // SAFETY: neither takes an argument.
    unsafe { (sys::OPENSSL_version_major(), sys::OPENSSL_version_minor()) <= (4, 1) }
}

pub fn is_in_libcrypto(function: usize) -> bool {
    let code = FUNCTIONS.get().and_then(|functions| Segment::holding(functions.OPENSSL_version_major));
    code.is_some_and(|code| code.range.contains(&function))
}

pub fn page_size() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// A loaded part of an object.
pub struct Segment {
    object: *const c_char,
    range: Range<usize>,
    /// What the dynamic loader allows on the page that was asked about, as `mprotect` takes it.
    pub protection: c_int,
}

impl Segment {
    pub fn holding(address: usize) -> Option<Self> {
        find_object(|object| {
            let (range, flags) =
                segments(object, libc::PT_LOAD).find(|(range, _)| range.contains(&address))?;
            // Once it has relocated them, the loader seals the pages up to the last whole one.
            let page = |address: usize| address / page_size();
            let is_sealed = segments(object, libc::PT_GNU_RELRO)
                .any(|(sealed, _)| (page(sealed.start)..page(sealed.end)).contains(&page(address)));
            let allow = |flag, protection| if flags & flag != 0 && !is_sealed { protection } else { 0 };
            let protection =
                libc::PROT_READ | allow(libc::PF_W, libc::PROT_WRITE) | allow(libc::PF_X, libc::PROT_EXEC);
            Some(Self { object: object.dlpi_name, range, protection })
        })
    }
}

/// The addresses and the flags of an object's segments of one kind.
fn segments(object: &dl_phdr_info, kind: u32) -> impl Iterator<Item = (Range<usize>, u32)> {
    // SAFETY: the loader gives this many headers.
    let headers = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
    headers.iter().filter(move |header| header.p_type == kind).map(|header| {
        let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
        (start..start + header.p_memsz as usize, header.p_flags)
    })
}

/// The first answer that `visit` gives for a loaded object.
fn find_object<T>(mut visit: impl FnMut(&dl_phdr_info) -> Option<T>) -> Option<T> {
    type Visit<'a> = &'a mut dyn FnMut(&dl_phdr_info) -> bool;
    unsafe extern "C" fn callback(object: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: `visit` is the one below, and the loader describes a live object.
        boundary(1, || unsafe { (*visit.cast::<Visit>())(&*object) }.into())
    }
    let mut found = None;
    let mut until_found: Visit = &mut |object| {
        found = visit(object);
        found.is_some()
    };
    // SAFETY: the callback takes this very argument.
    unsafe { libc::dl_iterate_phdr(Some(callback), (&raw mut until_found).cast()) };
    found
}
