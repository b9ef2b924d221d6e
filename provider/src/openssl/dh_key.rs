//! A borrowed `DH`.

use super::bignum::Bignum;
use super::sys;
use powm_counts::Fallback;
use std::ptr::null_mut;

#[derive(Clone, Copy)]
pub struct DhKey<'a>(&'a sys::DH);

impl<'a> DhKey<'a> {
    pub unsafe fn new(key: *const sys::DH) -> Option<Self> {
        // SAFETY: the key is the caller's.
        unsafe { key.as_ref() }.map(Self)
    }

    fn number(self, get: unsafe fn(*const sys::DH) -> *const sys::BIGNUM) -> Result<Bignum<'a>, Fallback> {
        // SAFETY: the key is live, and owns its numbers.
        unsafe { Bignum::new(get(self.0)) }
    }

    pub fn p(self) -> Result<Bignum<'a>, Fallback> {
        self.number(sys::DH_get0_p)
    }

    pub fn q(self) -> Result<Bignum<'a>, Fallback> {
        self.number(sys::DH_get0_q)
    }

    pub fn public_value(self) -> Result<Bignum<'a>, Fallback> {
        self.number(sys::DH_get0_pub_key)
    }

    /// Whether the group is one that OpenSSL knows by name.
    pub fn is_named(self) -> bool {
        // SAFETY: the key is live.
        unsafe { sys::DH_get_nid(self.0) != sys::NID_undef }
    }

    /// Shows `check` a key of this named group whose value is in range, but is not 1 to the power `q`.
    /// That key's `q` is 1, so the answer costs no time. `None` if memory is short.
    pub fn passes_with_wrong_order(self, check: impl FnOnce(*const sys::DH) -> bool) -> Option<bool> {
        // SAFETY: the new key owns the copies once all are there, since the setters refuse only nulls.
        // It has taken its group's name by the time that its `q` changes.
        super::quietly(|| unsafe {
            let parts = [sys::DH_get0_p, sys::DH_get0_q, sys::DH_get0_g, sys::DH_get0_g];
            let copies @ [p, q, g, value] = parts.map(|get| sys::BN_dup(get(self.0)));
            let key = sys::DH_new();
            let verdict = if key.is_null() || copies.contains(&null_mut()) {
                copies.into_iter().for_each(|copy| sys::BN_clear_free(copy));
                None
            } else {
                sys::DH_set0_pqg(key, p, q, g);
                sys::DH_set0_key(key, value, null_mut());
                (!sys::BN_lebin2bn(&1, 1, q).is_null()).then(|| check(key))
            };
            sys::DH_free(key);
            verdict
        })
    }

    /// The bits that were asked of its private value, if any.
    pub fn private_length(self) -> Option<usize> {
        // SAFETY: the key is live.
        usize::try_from(unsafe { sys::DH_get_length(self.0) }).ok().filter(|&bits| bits > 0)
    }
}
