//! The hooks in `RSA_PKCS1_OpenSSL()`.

use super::serve::serve;
use crate::accelerate::{self, rsa, state::is_on};
use crate::base::{boundary, handover::Handover, once::Once};
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::callback::{Callback, Edit, MethodTable};
use crate::openssl::host::{Unfit, is_in_libcrypto};
use crate::openssl::rsa_key::{RsaKey, StockMethod};
use crate::openssl::sys::{self, BIGNUM, BN_CTX, BN_MONT_CTX, RSA};
use powm::internal::{Guard, guard};
use powm_counts::Operation;
use std::ffi::c_int;

type PowerFn = unsafe extern "C" fn(
    *mut BIGNUM,
    *const BIGNUM,
    *const BIGNUM,
    *const BIGNUM,
    *mut BN_CTX,
    *mut BN_MONT_CTX,
) -> c_int;

struct Hooks {
    finish: Callback<unsafe extern "C" fn(*mut RSA) -> c_int>,
    crt: Callback<unsafe extern "C" fn(*mut BIGNUM, *const BIGNUM, *mut RSA, *mut BN_CTX) -> c_int>,
    power: Callback<PowerFn>,
    verify: Callback<unsafe extern "C" fn(c_int, *const u8, *mut u8, *mut RSA, c_int) -> c_int>,
    stock_method: StockMethod,
    signature: Handover,
}

static HOOKS: Once<Hooks> = Once::new();

pub fn prepare() -> Result<(), Unfit> {
    let is_stocks_power =
        |found| sys::FUNCTIONS.get().is_some_and(|functions| found == functions.BN_mod_exp_mont);
    // SAFETY: the table and the setters belong together.
    let find = || unsafe {
        let method = MethodTable::new(sys::RSA_PKCS1_OpenSSL(), sys::RSA_meth_dup, sys::RSA_meth_free)?;
        Ok(Hooks {
            finish: method.callback(sys::RSA_meth_set_finish, finish, is_in_libcrypto)?,
            crt: method.callback(sys::RSA_meth_set_mod_exp, crt, is_in_libcrypto)?,
            power: method.callback(sys::RSA_meth_set_bn_mod_exp, power, is_stocks_power)?,
            verify: method.callback(sys::RSA_meth_set_pub_dec, verify, is_in_libcrypto)?,
            stock_method: StockMethod::copy().ok_or(Unfit::OutOfMemory)?,
            signature: Handover::new().ok_or(Unfit::OutOfMemory)?,
        })
    };
    HOOKS.get_or_try(find).map(drop)
}

/// Stock's CRT must never meet our `power`, and nothing may be kept before `finish` can free it.
pub fn edits() -> impl DoubleEndedIterator<Item = &'static Edit> {
    let all =
        |hooks: &'static Hooks| [&hooks.finish.edit, &hooks.crt.edit, &hooks.power.edit, &hooks.verify.edit];
    HOOKS.get().into_iter().flat_map(all)
}

/// The private operation on a blinded `input`, for a key with CRT values.
unsafe extern "C" fn crt(
    out: *mut BIGNUM,
    input: *const BIGNUM,
    key: *mut RSA,
    context: *mut BN_CTX,
) -> c_int {
    let Some(hooks) = HOOKS.get() else { return 0 };
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let stock = |key| hooks.crt.stock.map_or(0, |stock| stock(out, input, key, context));
        let method = sys::RSA_get_method(key);
        // An application that has its own `bn_mod_exp` in a copy of the method expects it to be called.
        let Some(numbers) = RsaKey::new(key).filter(|_| hooks.power.is_ours_in(method)) else {
            return stock(key);
        };
        let may_keep = is_on() && hooks.finish.is_ours_in(method);
        serve(
            Operation::RsaPrivate,
            |guard| rsa::private(guard, Output::new(out), Bignum::new(input)?, &numbers, may_keep),
            || {
                guard(|guard| accelerate::stock_key(guard, &numbers, hooks.stock_method, may_keep))
                    .map_or(0, |copy| stock(copy.as_ptr()))
            },
        )
    }
}

/// Serves public operations, private ones without CRT values, and new blinding factors, which are
/// not counted. OpenSSL flags the exponent of the second, and the modulus of the third.
unsafe extern "C" fn power(
    out: *mut BIGNUM,
    base: *const BIGNUM,
    exponent: *const BIGNUM,
    n: *const BIGNUM,
    context: *mut BN_CTX,
    montgomery: *mut BN_MONT_CTX,
) -> c_int {
    let Some(hooks) = HOOKS.get() else { return 0 };
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let is_flagged = |number: *const BIGNUM| {
            !number.is_null() && sys::BN_get_flags(number, sys::BN_FLG_CONSTTIME) != 0
        };
        let operation = match [exponent, base, n].map(is_flagged) {
            [true, ..] => Some(Operation::RsaPrivate),
            [false, false, false] => Some(Operation::RsaPublic),
            _ => None,
        };
        let ours = |guard: &Guard| {
            let (out, base, exponent, n) =
                (Output::new(out), Bignum::new(base)?, Bignum::new(exponent)?, Bignum::new(n)?);
            if operation != Some(Operation::RsaPublic) {
                return rsa::flagged(guard, out, base, exponent, n);
            }
            hooks.signature.receive(n.address(), |bytes| rsa::public(guard, out, base, bytes, exponent, n))
        };
        serve(operation, ours, || sys::BN_mod_exp_mont(out, base, exponent, n, context, montgomery))
    }
}

/// Shows [`power`] the signature's bytes, which convert ten times faster than OpenSSL's number.
unsafe extern "C" fn verify(
    length: c_int,
    from: *const u8,
    to: *mut u8,
    key: *mut RSA,
    padding: c_int,
) -> c_int {
    let Some(hooks) = HOOKS.get() else { return -1 };
    // SAFETY: the arguments are OpenSSL's. With our `power`, stock's function calls no code that
    // could pause an async job, and it writes to `to` only after the power.
    unsafe {
        let stock = || hooks.verify.stock.map_or(-1, |stock| stock(length, from, to, key, padding));
        if length <= 0 || from.is_null() || !hooks.power.is_ours_in(sys::RSA_get_method(key)) {
            return stock();
        }
        let signature = std::ptr::slice_from_raw_parts(from, length as usize);
        hooks.signature.during(sys::RSA_get0_n(key).addr(), signature, stock)
    }
}

unsafe extern "C" fn finish(key: *mut RSA) -> c_int {
    // SAFETY: OpenSSL is freeing the key, or giving it another method.
    unsafe {
        boundary((), || rsa::forget(key.addr(), Bignum::new(sys::RSA_get0_n(key)).ok()));
        HOOKS.get().and_then(|hooks| hooks.finish.stock).map_or(1, |stock| stock(key))
    }
}
