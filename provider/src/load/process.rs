//! The one switch of the process. It is on while some instance is active and none objects.

use super::inert::Inert;
use crate::accelerate::state::{self, SETTINGS, Settings};
use crate::base::{counts, forks, once::Once, random};
use crate::openssl::host::Unfit;
use crate::{accelerate, hooks};
use powm::internal::{Error, Moduli, guard, try_collect};
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};

/// How many instances are active, and how many of those have a context that asks for FIPS.
pub static ACTIVE: AtomicUsize = AtomicUsize::new(0);
pub static FIPS: AtomicUsize = AtomicUsize::new(0);
/// Each is set for good, since the keys of a context that objected may outlive it.
static KERNELS_DIFFER: AtomicBool = AtomicBool::new(false);
static SETTINGS_FAILED: AtomicBool = AtomicBool::new(false);
static FAILED_EDIT: Once<Unfit> = Once::new();

/// A context that asks for one kernel, or for none, is never served by another. The first sizes the cache.
pub fn adopt(settings: Result<Settings, Inert>) -> Result<(), Inert> {
    let adopted = settings.and_then(|ours| {
        let first = SETTINGS.get_or_try(|| Ok::<_, Inert>(ours))?;
        (first.choice == ours.choice).then_some(()).ok_or(Inert::OtherKernel)
    });
    adopted.inspect_err(|reason| {
        let is_sound = matches!(reason, Inert::Off | Inert::OtherKernel | Inert::NoVectorKernel);
        if is_sound { &KERNELS_DIFFER } else { &SETTINGS_FAILED }.store(true, SeqCst);
        settle();
    })
}

fn objection() -> Option<Inert> {
    let objections = [
        (SETTINGS_FAILED.load(SeqCst), Inert::OtherContext),
        (KERNELS_DIFFER.load(SeqCst), Inert::OtherKernel),
        (FIPS.load(SeqCst) > 0, Inert::Fips),
        (ACTIVE.load(SeqCst) == 0, Inert::Unloaded),
    ];
    let first = objections.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
    first.or(FAILED_EDIT.get().copied().map(Inert::Host))
}

/// Brings the tables in line with the instances. A thread that finds another at it leaves it the work.
pub fn settle() {
    static IS_DUE: AtomicBool = AtomicBool::new(false);
    /// The id of the process whose thread is at it. To a forked child, that is no one.
    static WORKER: AtomicU32 = AtomicU32::new(0);

    IS_DUE.store(true, SeqCst);
    let myself = std::process::id();
    while IS_DUE.load(SeqCst) && WORKER.swap(myself, SeqCst) != myself {
        IS_DUE.store(false, SeqCst);
        if objection().is_some() || switch_on().is_err() {
            switch_off();
        }
        WORKER.store(0, SeqCst);
    }
}

fn switch_on() -> Result<(), Unfit> {
    hooks::install().inspect_err(|&unfit| _ = FAILED_EDIT.get_or_try(|| Ok::<_, Error>(unfit)))?;
    forks::watch();
    random::seed();
    counts::open();
    state::show_kernel();
    state::set_on(true);
    Ok(())
}

fn switch_off() {
    let was_on = state::set_on(false);
    hooks::uninstall();
    accelerate::forget_everything();
    // A process that merely ends leaves the label to the others that share its counters.
    if was_on && objection() != Some(Inert::Unloaded) {
        counts::label(powm_counts::OFF);
    }
}

/// The kernel at work. Whoever asks may do no arithmetic, so this sets up a modulus, which tests it.
pub fn description() -> Result<&'static CStr, Inert> {
    static TEXT: Once<Vec<u8>> = Once::new();
    objection().map_or(Ok(()), Err)?;
    let text = TEXT.get_or_try(|| {
        match guard(|guard| Moduli::new(guard, &[u64::MAX; 32], state::settings().choice)) {
            Err(Error::SelfTestFailed) => Err(Inert::SelfTest),
            moduli => try_collect(
                ["kernel ", moduli?.kernel().as_str(), "\0"].into_iter().flat_map(str::bytes).map(Ok),
            ),
        }
    })?;
    CStr::from_bytes_with_nul(text).map_err(|_| Inert::Bug)
}
