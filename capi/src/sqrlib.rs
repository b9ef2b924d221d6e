//! The interface of the `sqr` library, as `include/sqrlib.h` declares it.

use std::ffi::{CStr, c_char, c_uint};

use powm::internal::try_collect;
use powm::{Error, Number};

use crate::boundary::{Result, array, create, free, guard, object};
use crate::{modulus::Modulus, status::Status};

/// Any code that becomes [`SqrError::BadParams`].
const BAD_PARAMS: Status = Status::PowmErrNullPointer;

#[repr(C)]
pub enum SqrError {
    Ok = 0,
    OutOfMem = 1,
    BadParams = 2,
    Internal = 3,
}

impl From<Status> for SqrError {
    fn from(status: Status) -> Self {
        match status {
            Status::PowmOk => Self::Ok,
            Status::PowmErrOutOfMemory => Self::OutOfMem,
            Status::PowmErrInternal | Status::PowmErrSelfTestFailed => Self::Internal,
            _ => Self::BadParams,
        }
    }
}

pub struct SqrState {
    modulus: Modulus,
    /// N's byte count as the caller gave it, leading zeros included.
    len: usize,
}

fn from_hex(text: &CStr) -> Result<Number> {
    let number = Number::from_hex(text.to_str().map_err(|_| BAD_PARAMS)?);
    number.map_err(|error| if error == Error::InvalidDigit { BAD_PARAMS } else { error.into() })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sqr_allocate_state(
    n: *const u8,
    len: c_uint,
    state: *mut *mut SqrState,
) -> SqrError {
    let len = len as usize;
    // SAFETY: the header's contract.
    unsafe {
        create(state, || {
            Ok(SqrState { modulus: Modulus::new(array(n, len)?, powm::internal::Choice::Auto)?, len })
        })
    }
    .into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sqr_calculate(
    state: *mut SqrState,
    count: u64,
    x: *const c_char,
    out: *mut c_char,
    out_len: c_uint,
) -> SqrError {
    let status = guard(|| {
        // SAFETY: the header's contract.
        let state = unsafe { object(state) }?;
        if x.is_null() || out.is_null() || out_len as usize <= 2 * state.len {
            return Err(BAD_PARAMS);
        }
        // SAFETY: the header's contract.
        let x = from_hex(unsafe { CStr::from_ptr(x) })?;
        let mut bytes = try_collect::<_, Status>((0..state.len).map(|_| Ok(0)))?;
        state.modulus.0.square_repeatedly_vartime(&x, count)?.write_be_bytes(&mut bytes)?;
        let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        for (i, c) in digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).chain([0]).enumerate() {
            // SAFETY: `i` is at most twice the length, for which there is room.
            unsafe { out.add(i).write(c as c_char) };
        }
        Ok(())
    });
    status.into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sqr_free_state(state: *mut SqrState) -> SqrError {
    if state.is_null() {
        return SqrError::BadParams;
    }
    // SAFETY: the header's contract.
    unsafe { free(state) };
    SqrError::Ok
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sqr_free(state: *mut SqrState) -> SqrError {
    // SAFETY: the header's contract.
    unsafe { sqr_free_state(state) }
}
