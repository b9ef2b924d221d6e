//! The hook in `DH_OpenSSL()`, and the one in the default provider's key management. Stock checks a
//! peer's key with a power that no method sees.

use super::serve::serve;
use crate::accelerate::{dh, state::is_on};
use crate::base::{boundary, once::Once};
use crate::openssl::bignum::{Bignum, Output};
use crate::openssl::callback::{Callback, Edit, MethodTable};
use crate::openssl::dh_key::DhKey;
use crate::openssl::dispatch;
use crate::openssl::host::{self, Unfit, is_in_libcrypto};
use crate::openssl::sys::{self, BIGNUM, BN_CTX, BN_MONT_CTX, DH, OSSL_DISPATCH};
use powm::internal::Guard;
use powm_counts::Operation;
use std::ffi::{c_int, c_void};

type PowerFn = unsafe extern "C" fn(
    *const DH,
    *mut BIGNUM,
    *const BIGNUM,
    *const BIGNUM,
    *const BIGNUM,
    *mut BN_CTX,
    *mut BN_MONT_CTX,
) -> c_int;
type Validate = unsafe extern "C" fn(*const c_void, c_int, c_int) -> c_int;

struct Hooks {
    power: Callback<PowerFn>,
    /// For the key types `DH` and `DHX`.
    checks: [Option<Callback<Validate>>; 2],
}

static HOOKS: Once<Hooks> = Once::new();

pub fn prepare() -> Result<(), Unfit> {
    // SAFETY: the table and the setter belong together.
    let find = || unsafe {
        let method = MethodTable::new(sys::DH_OpenSSL(), sys::DH_meth_dup, sys::DH_meth_free)?;
        let power = method.callback(sys::DH_meth_set_bn_mod_exp, power, is_in_libcrypto)?;
        Ok(Hooks { power, checks: find_checks()? })
    };
    HOOKS.get_or_try(find).map(drop)
}

fn find_checks() -> Result<[Option<Callback<Validate>>; 2], Unfit> {
    // OpenSSL does not promise that the provider's keys are `DH` objects.
    if !host::is_known() {
        return Ok([None, None]);
    }
    let [dh, dhx] = dispatch::key_management([b"DH", b"DHX"]).ok_or(Unfit::OutOfMemory)?;
    // SAFETY: the tables are libcrypto's, and the entry with that id has a function of this type.
    let find = |table: Option<_>, ours: Validate| unsafe {
        let entry = table.and_then(|table| dispatch::entry(table, sys::OSSL_FUNC_KEYMGMT_VALIDATE));
        let field = std::mem::offset_of!(OSSL_DISPATCH, function) / size_of::<usize>();
        Callback::at(entry?, field, ours, is_in_libcrypto).ok()
    };
    Ok([find(dh, validate::<0>), find(dhx, validate::<1>)])
}

pub fn edits() -> impl DoubleEndedIterator<Item = &'static Edit> {
    HOOKS.get().into_iter().map(|hooks| &hooks.power.edit)
}

pub fn check_edits() -> impl Iterator<Item = &'static Edit> {
    HOOKS.get().into_iter().flat_map(|hooks| &hooks.checks).flatten().map(|check| &check.edit)
}

unsafe extern "C" fn power(
    key: *const DH,
    out: *mut BIGNUM,
    base: *const BIGNUM,
    exponent: *const BIGNUM,
    p: *const BIGNUM,
    context: *mut BN_CTX,
    montgomery: *mut BN_MONT_CTX,
) -> c_int {
    let Some(stock) = HOOKS.get().and_then(|hooks| hooks.power.stock) else { return 0 };
    // SAFETY: the arguments are OpenSSL's.
    unsafe {
        let stock = || stock(key, out, base, exponent, p, context, montgomery);
        let Some(dh) = DhKey::new(key) else { return stock() };
        let is_keygen = base == sys::DH_get0_g(key);
        let work = if is_keygen { dh::public_value } else { dh::shared_secret };
        let ours = |guard: &Guard| {
            work(guard, Output::new(out), dh, Bignum::new(base)?, Bignum::new(exponent)?, Bignum::new(p)?)
        };
        serve(if is_keygen { Operation::DhKeygen } else { Operation::DhDerive }, ours, stock)
    }
}

unsafe extern "C" fn validate<const TYPE: usize>(
    key: *const c_void,
    selection: c_int,
    depth: c_int,
) -> c_int {
    let Some(stock) = HOOKS.get().and_then(|hooks| hooks.checks[TYPE].as_ref()?.stock) else { return 0 };
    let is_quick = depth == sys::OSSL_KEYMGMT_VALIDATE_QUICK_CHECK;
    // SAFETY: the arguments are OpenSSL's, and the key is a `DH` or null.
    unsafe {
        let passes_full_check = |key: *const DH| stock(key.cast(), selection, depth) == 1;
        let stock = || stock(key, selection, depth);
        match DhKey::new(key.cast()) {
            Some(key)
                if selection == sys::OSSL_KEYMGMT_SELECT_PUBLIC_KEY
                    && is_on()
                    && boundary(false, || dh::check_is_a_power(key, is_quick, passes_full_check)) =>
            {
                serve(Operation::DhCheck, |guard| dh::check_peer(guard, key), stock)
            }
            _ => stock(),
        }
    }
}
