//! A borrowed `DH`.

use super::number::Number;
use super::sys;
use powm_counts::Fallback;

#[derive(Clone, Copy)]
pub struct DhKey<'a>(&'a sys::DH);

impl<'a> DhKey<'a> {
    pub unsafe fn new(key: *const sys::DH) -> Option<Self> {
        // SAFETY: the key is the caller's.
        unsafe { key.as_ref() }.map(Self)
    }

    fn number(self, get: unsafe fn(*const sys::DH) -> *const sys::BIGNUM) -> Result<Number<'a>, Fallback> {
        // SAFETY: the key is live, and owns its numbers.
        unsafe { Number::new(get(self.0)) }
    }

    pub fn p(self) -> Result<Number<'a>, Fallback> {
        self.number(sys::DH_get0_p)
    }

    pub fn q(self) -> Result<Number<'a>, Fallback> {
        self.number(sys::DH_get0_q)
    }

    pub fn public_value(self) -> Result<Number<'a>, Fallback> {
        self.number(sys::DH_get0_pub_key)
    }

    /// Whether the group is one that OpenSSL knows by name.
    pub fn is_named(self) -> bool {
        // SAFETY: the key is live.
        unsafe { sys::DH_get_nid(self.0) != sys::NID_undef }
    }

    /// The bits that were asked of its private value, if any.
    pub fn private_length(self) -> Option<usize> {
        // SAFETY: the key is live.
        usize::try_from(unsafe { sys::DH_get_length(self.0) }).ok().filter(|&bits| bits > 0)
    }
}
