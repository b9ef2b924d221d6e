//! The provider in one library context.
//!
//! `OSSL_PROVIDER_unload` only deactivates a provider, and the teardown waits for the end of the
//! context. So an instance watches its context, which also tells it of `fips=yes` whenever that is set.

use super::contexts::Listed;
use super::inert::Inert;
use super::{process, settings};
use crate::hooks;
use crate::openssl::host::{self, Unfit};
use crate::openssl::upcalls::{Upcalls, Watcher};
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};

/// The bits of an instance's state.
const STARTED: u8 = 1;
const ACTIVATED: u8 = 2;
const WANTS_FIPS: u8 = 4;

pub struct Instance {
    upcalls: Upcalls,
    state: AtomicU8,
    has_company: AtomicBool,
    /// Set by the thread that loads it, before any other can see it.
    failure: OnceLock<Inert>,
    _listed: Option<Listed>,
}

impl Instance {
    pub fn new(upcalls: Upcalls) -> Self {
        Self {
            _listed: upcalls.context().and_then(|context| Listed::new(context.addr())),
            upcalls,
            state: AtomicU8::new(ACTIVATED),
            has_company: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    pub fn fail(&self, reason: Inert) {
        _ = self.failure.set(reason);
    }

    /// `watch` must make the core tell this instance of its context.
    pub fn start(&self, watch: impl FnOnce() -> Option<()>) -> Result<(), Inert> {
        let bound = self.upcalls.caller().ok_or(Unfit::UnknownVersion).and_then(host::bind);
        let adopted = bound.map_err(Inert::Host).and_then(|()| process::adopt(settings::read(&self.upcalls)));
        self.upcalls.quietly(watch).ok_or(Unfit::OutOfMemory)?;
        // Loading any provider stops the default one from loading by itself, and powm has no algorithms.
        // So this must be done even by an instance that is inert.
        let is_alone = !self.has_company.load(SeqCst) && self.state.load(SeqCst) & WANTS_FIPS == 0;
        if is_alone && settings::loads_default(&self.upcalls)? && self.upcalls.activate_default().is_none() {
            return adopted.and(Err(Unfit::OutOfMemory.into()));
        }
        adopted?;
        hooks::prepare()?;
        self.set(STARTED, true);
        Ok(())
    }

    pub fn description(&self) -> &'static CStr {
        self.failure.get().copied().map_or_else(process::description, Err).unwrap_or_else(Inert::text)
    }

    fn set(&self, bit: u8, value: bool) {
        let old = if value { self.state.fetch_or(bit, SeqCst) } else { self.state.fetch_and(!bit, SeqCst) };
        let new = if value { old | bit } else { old & !bit };
        // FIPS is counted first, so that the switch is never on for a moment.
        let counts =
            [(&process::FIPS, STARTED | ACTIVATED | WANTS_FIPS), (&process::ACTIVE, STARTED | ACTIVATED)];
        let mut has_changed = false;
        for (count, bits) in
            counts.into_iter().filter(|&(_, bits)| (old & bits == bits) != (new & bits == bits))
        {
            count.fetch_add(if new & bits == bits { 1 } else { usize::MAX }, SeqCst);
            has_changed = true;
        }
        if has_changed {
            process::settle();
        }
    }
}

impl Watcher for Instance {
    fn provider_changed(&self, is_this_one: bool, is_active: bool) {
        if is_this_one {
            self.set(ACTIVATED, is_active);
        } else if is_active {
            self.has_company.store(true, SeqCst);
        }
    }

    fn query_changed(&self, query: &[u8]) {
        self.set(WANTS_FIPS, query.split(|&byte| byte == b',').any(|clause| clause == b"fips=yes"));
    }

    fn upcalls(&self) -> &Upcalls {
        &self.upcalls
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.upcalls.unwatch();
        self.set(STARTED, false);
    }
}
