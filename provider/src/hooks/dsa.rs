//! The hooks in `DSA_OpenSSL()`, where stock has none.

use super::serve::serve;
use crate::accelerate::dsa;
use crate::base::once::Once;
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::callback::{Edit, MethodTable};
use crate::openssl::host::Unfit;
use crate::openssl::sys::{self, BIGNUM, BN_CTX, BN_MONT_CTX, DSA};
use powm::internal::Guard;
use powm_counts::{Fallback, Operation};
use std::ffi::c_int;

static EDITS: Once<[Edit; 2]> = Once::new();

pub fn prepare() -> Result<(), Unfit> {
    // SAFETY: the table and the setters belong together.
    let find = || unsafe {
        let method = MethodTable::new(sys::DSA_OpenSSL(), sys::DSA_meth_dup, sys::DSA_meth_free)?;
        Ok([
            method.callback(sys::DSA_meth_set_bn_mod_exp, sign, |found| found == 0)?.edit,
            method.callback(sys::DSA_meth_set_mod_exp, verify, |found| found == 0)?.edit,
        ])
    };
    EDITS.get_or_try(find).map(drop)
}

pub fn edits() -> impl DoubleEndedIterator<Item = &'static Edit> {
    EDITS.get().into_iter().flatten()
}

unsafe fn subgroup_order<'a>(key: *const DSA) -> Result<Bignum<'a>, Fallback> {
    // SAFETY: the key is the caller's, and tested for null.
    unsafe { Bignum::new(sys::DSA_get0_q(key.as_ref().ok_or(Fallback::Unsupported)?)) }
}

unsafe extern "C" fn sign(
    key: *mut DSA,
    out: *mut BIGNUM,
    g: *const BIGNUM,
    k: *const BIGNUM,
    p: *const BIGNUM,
    context: *mut BN_CTX,
    montgomery: *mut BN_MONT_CTX,
) -> c_int {
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let ours = |guard: &Guard| {
            dsa::power_of_nonce(
                guard,
                Output::new(out),
                Bignum::new(g)?,
                Bignum::new(k)?,
                Bignum::new(p)?,
                subgroup_order(key)?,
            )
        };
        serve(Operation::DsaSign, ours, || sys::BN_mod_exp_mont(out, g, k, p, context, montgomery))
    }
}

unsafe extern "C" fn verify(
    key: *mut DSA,
    out: *mut BIGNUM,
    g: *const BIGNUM,
    u1: *const BIGNUM,
    y: *const BIGNUM,
    u2: *const BIGNUM,
    p: *const BIGNUM,
    context: *mut BN_CTX,
    montgomery: *mut BN_MONT_CTX,
) -> c_int {
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let ours = |guard: &Guard| {
            let powers = [(Bignum::new(g)?, Bignum::new(u1)?), (Bignum::new(y)?, Bignum::new(u2)?)];
            dsa::product_of_powers(guard, Output::new(out), powers, Bignum::new(p)?, subgroup_order(key)?)
        };
        serve(Operation::DsaVerify, ours, || sys::BN_mod_exp2_mont(out, g, u1, y, u2, p, context, montgomery))
    }
}
