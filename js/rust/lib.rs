//! The module's exports, for `src/module.js` alone.
//!
//! Before a call, JavaScript writes its numbers into the *message*, in hex with commas between.
//! Afterwards the message holds the answer in hex, or the text of an error.

mod heap;

use powm::{CrtKey, Error, FixedBase, Modulus, Number, OddModulus};
use std::cell::RefCell;
use zeroize::Zeroizing;

thread_local! {
    static MESSAGE: RefCell<Zeroizing<Vec<u8>>> = RefCell::default();
}

/// Something that was set up for many powers.
pub enum Context {
    Modulus(Modulus),
    Table(FixedBase),
    Key(CrtKey),
}

/// What an export returns after an error. No pointer has either value.
const RANGE_ERROR: usize = 1;
const OTHER_ERROR: usize = 2;

/// Wipes the message, and makes one of `len` bytes. Returns null if there is no room.
#[unsafe(no_mangle)]
pub extern "C" fn resize_message(len: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        *message = Zeroizing::default();
        if message.try_reserve_exact(len).is_err() {
            return std::ptr::null_mut();
        }
        message.resize(len, 0);
        message.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn message_start() -> *const u8 {
    MESSAGE.with_borrow(|message| message.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn message_length() -> usize {
    MESSAGE.with_borrow(|message| message.len())
}

/// For the tests. A kernel that fails gives way to the next, so the answers do not show it.
#[unsafe(no_mangle)]
pub extern "C" fn self_test_failed() -> bool {
    powm::internal::self_test_failed()
}

/// Runs `work` on the numbers in the message.
fn call(work: impl FnOnce(&[Number]) -> Result<usize, Error>) -> usize {
    let parse = |hex: &[u8]| {
        Number::from_be_bytes(&Zeroizing::new(base16ct::lower::decode_vec(hex).expect("whole bytes in hex")))
    };
    let numbers: Result<Vec<_>, _> = MESSAGE.take().split(|&byte| byte == b',').map(parse).collect();
    numbers.and_then(|numbers| work(&numbers)).unwrap_or_else(|error| {
        MESSAGE.set(error.to_string().into_bytes().into());
        if error == Error::Fault { OTHER_ERROR } else { RANGE_ERROR }
    })
}

fn create(make: impl FnOnce(&[Number]) -> Result<Context, Error>) -> usize {
    call(|numbers| Ok(Box::into_raw(Box::new(make(numbers)?)).expose_provenance()))
}

fn answer(compute: impl FnOnce(&[Number]) -> Result<Number, Error>) -> usize {
    call(|numbers| {
        let bytes = Zeroizing::new(compute(numbers)?.to_be_bytes());
        MESSAGE.set(base16ct::lower::encode_string(&bytes).into_bytes().into());
        Ok(0)
    })
}

/// The message is the modulus.
#[unsafe(no_mangle)]
pub extern "C" fn new_modulus() -> usize {
    create(|numbers| Modulus::new_vartime(&numbers[0]).map(Context::Modulus))
}

/// The message is the modulus and the base.
#[unsafe(no_mangle)]
pub extern "C" fn new_table(exponent_bits: usize, budget: usize) -> usize {
    create(|numbers| {
        FixedBase::new(&OddModulus::new(&numbers[0])?, &numbers[1], exponent_bits, budget).map(Context::Table)
    })
}

/// The message is `d`, `e` and the primes.
#[unsafe(no_mangle)]
pub extern "C" fn new_key() -> usize {
    create(|numbers| {
        let primes = numbers[2..].iter().map(OddModulus::new).collect::<Result<Vec<_>, _>>()?;
        CrtKey::new(&Vec::from_iter(&primes), &numbers[0], &numbers[1]).map(Context::Key)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn release(_: Box<Context>) {}

/// The message is the base, the exponent or both: whatever the context lacks.
#[unsafe(no_mangle)]
pub extern "C" fn power(context: &Context, vartime: bool) -> usize {
    answer(|numbers| match context {
        Context::Modulus(modulus) if vartime => modulus.pow_vartime(&numbers[0], &numbers[1]),
        Context::Modulus(modulus) => modulus.multi_pow_secret_if_odd(&[(&numbers[0], &numbers[1])]),
        Context::Table(table) => table.pow(&numbers[0]),
        Context::Key(key) => key.pow(&numbers[0]),
    })
}

/// The message is the seed.
#[unsafe(no_mangle)]
pub extern "C" fn base_from_seed(context: &Context) -> usize {
    answer(|numbers| match context {
        Context::Modulus(modulus) => modulus.base_from_seed(&numbers[0].to_be_bytes()),
        _ => unreachable!("only a modulus hashes"),
    })
}

/// The message is the base. `count` is a safe integer.
#[unsafe(no_mangle)]
pub extern "C" fn square_repeatedly(context: &Context, count: f64) -> usize {
    answer(|numbers| match context {
        Context::Modulus(modulus) => modulus.square_repeatedly_vartime(&numbers[0], count as u64),
        _ => unreachable!("only a modulus squares"),
    })
}
