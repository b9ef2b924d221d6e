//! Repeated squaring with a proof.

use std::ffi::c_void;
use std::ops::ControlFlow;

use crate::boundary::{Output, Result, array, create, free, guard, number, object};
use crate::modulus::Modulus;
use crate::primes::{Watch, watcher};
use crate::status::Status;

/// Squarings and their proof, as a run that can be stopped, saved and resumed. Unlike other objects, it
/// serves one thread at a time.
pub struct Prover {
    run: powm::Prover,
    /// Bytes in the modulus.
    len: usize,
}

impl Prover {
    /// `modulus` and `base` are null or valid.
    unsafe fn new(modulus: *const Modulus, base: *const u8, base_len: usize, count: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (modulus, base) = unsafe { (object(modulus)?, number(base, base_len)?) };
        Ok(Self { run: powm::Prover::new_vartime(modulus.odd()?, &base, count)?, len: modulus.len() })
    }

    /// Each buffer is null or valid for `out_len` bytes. Both are checked before any work starts.
    unsafe fn finish(
        &mut self,
        [result, proof]: [*mut u8; 2],
        out_len: usize,
        watch: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let outputs =
            unsafe { [Output::new(result, out_len, self.len)?, Output::new(proof, out_len, self.len)?] };
        let (result, proof) = self.run.run(watch)?.ok_or(Status::PowmErrCancelled)?;
        outputs[0].write(&result).and_then(|()| outputs[1].write(&proof))
    }
}

/// The base of a delay, hashed from a public seed as `powm sqr --seed` does. Whoever can choose or foresee
/// a raw base can put its result together from earlier ones, with no delay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_base_from_seed(
    modulus: *const Modulus,
    out: *mut u8,
    out_len: usize,
    seed: *const u8,
    seed_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        Output::new(out, out_len, 0)?.write(&object(modulus)?.0.base_from_seed(array(seed, seed_len)?)?)
    })
}

/// `result = base^(2^count)` modulo an odd modulus, and a Wesolowski proof of that. Each buffer has
/// `out_len` bytes. A base that is zero, not below the modulus or not coprime to it is
/// POWM_ERR_UNPROVABLE_BASE. Whoever knows any factor of the modulus can forge a proof.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prove_vartime(
    modulus: *const Modulus,
    result: *mut u8,
    proof: *mut u8,
    out_len: usize,
    base: *const u8,
    base_len: usize,
    count: u64,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let mut prover = Prover::new(modulus, base, base_len, count)?;
        prover.finish([result, proof], out_len, |_| ControlFlow::Continue(()))
    })
}

/// POWM_OK if `proof` shows that `result` is `base^(2^count)`, and POWM_ERR_INVALID_PROOF if not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_verify_vartime(
    modulus: *const Modulus,
    base: *const u8,
    base_len: usize,
    count: u64,
    result: *const u8,
    result_len: usize,
    proof: *const u8,
    proof_len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (base, result, proof) =
            (number(base, base_len)?, number(result, result_len)?, number(proof, proof_len)?);
        let holds = object(modulus)?.odd()?.verify_vartime(&base, count, &result, &proof)?;
        if holds { Ok(()) } else { Err(Status::PowmErrInvalidProof) }
    })
}

/// Sets up what powm_prove_vartime does, and does none of it yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prover_new_vartime(
    prover: *mut *mut Prover,
    modulus: *const Modulus,
    base: *const u8,
    base_len: usize,
    count: u64,
) -> Status {
    // SAFETY: the header's contract.
    unsafe { create(prover, || Prover::new(modulus, base, base_len, count)) }
}

/// Frees a prover. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prover_free(prover: *mut Prover) {
    // SAFETY: the header's contract.
    unsafe { free(prover) }
}

/// Works to the end, and writes as powm_prove_vartime does. `watch` may be null, and must not use the
/// prover. After POWM_ERR_CANCELLED the work so far is checked and kept, and a later call goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prover_run(
    prover: *mut Prover,
    result: *mut u8,
    proof: *mut u8,
    out_len: usize,
    watch: Watch,
    data: *mut c_void,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let prover = prover.as_mut().ok_or(Status::PowmErrNullPointer)?;
        prover.finish([result, proof], out_len, watcher(watch, data))
    })
}

/// Writes the work so far to the `*len` bytes at `out`, and sets `*len` to its length. If that is
/// more, it writes nothing: POWM_ERR_OUTPUT_TOO_SHORT. So ask first with a length of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prover_checkpoint(
    prover: *const Prover,
    out: *mut u8,
    len: *mut usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let (room, bytes) = (*object(len)?, object(prover)?.run.checkpoint()?);
        len.write(bytes.len());
        if room < bytes.len() {
            return Err(Status::PowmErrOutputTooShort);
        }
        object(out)?;
        out.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok(())
    })
}

/// Replaces the work so far by that of a checkpoint with the same modulus, base and count. After an
/// error, the prover is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn powm_prover_resume(
    prover: *mut Prover,
    checkpoint: *const u8,
    len: usize,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        Ok(prover.as_mut().ok_or(Status::PowmErrNullPointer)?.run.resume(array(checkpoint, len)?)?)
    })
}
