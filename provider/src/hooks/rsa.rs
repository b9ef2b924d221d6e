//! The hooks in `RSA_PKCS1_OpenSSL()`.

use super::serve::{Outcome, attempt, forget_if_unloaded, serve};
use crate::accelerate::{self, rsa, state::is_on};
use crate::base::handover::{Handover, Mark};
use crate::base::{boundary, once::Once};
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::callback::{Callback, Edit, MethodTable};
use crate::openssl::host::{Unfit, is_in_libcrypto};
use crate::openssl::rsa_call::RsaCall;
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

type BytesFn = unsafe extern "C" fn(c_int, *const u8, *mut u8, *mut RSA, c_int) -> c_int;

struct Hooks {
    finish: Callback<unsafe extern "C" fn(*mut RSA) -> c_int>,
    crt: Callback<unsafe extern "C" fn(*mut BIGNUM, *const BIGNUM, *mut RSA, *mut BN_CTX) -> c_int>,
    power: Callback<PowerFn>,
    sign: Callback<BytesFn>,
    verify: Callback<BytesFn>,
    stock_method: StockMethod,
    /// On the key that `sign` has declined, or on the modulus that `verify` has.
    declined: Mark,
    /// The power of a signature whose padding is wrong.
    recovered: Handover,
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
            sign: method.callback(sys::RSA_meth_set_priv_enc, sign, is_in_libcrypto)?,
            verify: method.callback(sys::RSA_meth_set_pub_dec, verify, is_in_libcrypto)?,
            stock_method: StockMethod::copy().ok_or(Unfit::OutOfMemory)?,
            declined: Mark::new().ok_or(Unfit::OutOfMemory)?,
            recovered: Handover::new().ok_or(Unfit::OutOfMemory)?,
        })
    };
    HOOKS.get_or_try(find).map(drop)
}

/// Stock's CRT must never meet our `power`, and nothing may be kept before `finish` can free it.
pub fn edits() -> impl DoubleEndedIterator<Item = &'static Edit> {
    let all = |hooks: &'static Hooks| {
        [&hooks.finish.edit, &hooks.crt.edit, &hooks.power.edit, &hooks.sign.edit, &hooks.verify.edit]
    };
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
        let stock = || {
            let status = guard(|guard| accelerate::stock_key(guard, &numbers, hooks.stock_method, may_keep))
                .map_or(0, |copy| stock(copy.as_ptr()));
            if may_keep {
                forget_if_unloaded();
            }
            status
        };
        if hooks.declined.take(key.addr()) {
            return boundary(0, stock);
        }
        let ours =
            |guard: &Guard| rsa::private(guard, Output::new(out), Bignum::new(input)?, &numbers, may_keep);
        serve(Operation::RsaPrivate, ours, stock)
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
        let stock = || sys::BN_mod_exp_mont(out, base, exponent, n, context, montgomery);
        if operation == Some(Operation::RsaPublic) {
            if hooks.declined.take(n.addr()) {
                return stock();
            }
            let known = |result: &[u64]| Output::new(out).set(result).is_ok();
            if let Some(is_set) = boundary(None, || hooks.recovered.receive(n.addr(), known)) {
                return if is_set { 1 } else { stock() };
            }
        }
        let work = if operation == Some(Operation::RsaPublic) { rsa::public } else { rsa::flagged };
        let ours = |guard: &Guard| {
            work(guard, Output::new(out), Bignum::new(base)?, Bignum::new(exponent)?, Bignum::new(n)?)
        };
        serve(operation, ours, stock)
    }
}

/// Makes a usual signature under powm's own blinding. Stock's function takes any other, and any that
/// must fail.
unsafe extern "C" fn sign(
    length: c_int,
    from: *const u8,
    to: *mut u8,
    key: *mut RSA,
    padding: c_int,
) -> c_int {
    let Some(hooks) = HOOKS.get() else { return -1 };
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let stock = || hooks.sign.stock.map_or(-1, |stock| stock(length, from, to, key, padding));
        match sign_or_pass(hooks, length, from, to, key, padding) {
            Outcome::Done(size) => size,
            Outcome::Declined => hooks.declined.during(key.addr(), stock),
            Outcome::Passed => stock(),
        }
    }
}

/// Its frame is gone before stock's function runs, which may need all of a small stack.
#[inline(never)]
unsafe fn sign_or_pass(
    hooks: &Hooks,
    length: c_int,
    from: *const u8,
    to: *mut u8,
    key: *mut RSA,
    padding: c_int,
) -> Outcome<c_int> {
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let method = sys::RSA_get_method(key);
        if !hooks.crt.is_ours_in(method) || !hooks.power.is_ours_in(method) {
            return Outcome::Passed;
        }
        let (call, numbers) = (RsaCall::new(length, from, to, key, padding), RsaKey::new(key));
        let (Some(call), Some(numbers)) = (&call, &numbers) else { return Outcome::Passed };
        let may_keep = hooks.finish.is_ours_in(method);
        attempt(Operation::RsaPrivate, |guard| rsa::sign(guard, call, numbers, may_keep))
    }
}

/// Does a usual verification without the Montgomery context that stock's function would make. That
/// function takes any other, and raises every error.
unsafe extern "C" fn verify(
    length: c_int,
    from: *const u8,
    to: *mut u8,
    key: *mut RSA,
    padding: c_int,
) -> c_int {
    let Some(hooks) = HOOKS.get() else { return -1 };
    // SAFETY: the arguments are OpenSSL's. With our `power`, stock's function calls no code that
    // could pause an async job.
    unsafe {
        let stock = || hooks.verify.stock.map_or(-1, |stock| stock(length, from, to, key, padding));
        let is_ours = hooks.power.is_ours_in(sys::RSA_get_method(key));
        let Some(call) = RsaCall::new(length, from, to, key, padding).filter(|_| is_ours) else {
            return stock();
        };
        match attempt(Operation::RsaPublic, |guard| rsa::verify(guard, &call)) {
            Outcome::Done(Ok(length)) => length,
            Outcome::Done(Err(result)) => hooks.recovered.during(call.n.address(), &result, stock),
            Outcome::Declined => hooks.declined.during(call.n.address(), stock),
            Outcome::Passed => stock(),
        }
    }
}

unsafe extern "C" fn finish(key: *mut RSA) -> c_int {
    // SAFETY: OpenSSL is freeing the key, or giving it another method.
    unsafe {
        boundary((), || rsa::forget(key.addr(), Bignum::new(sys::RSA_get0_n(key)).ok()));
        HOOKS.get().and_then(|hooks| hooks.finish.stock).map_or(1, |stock| stock(key))
    }
}
