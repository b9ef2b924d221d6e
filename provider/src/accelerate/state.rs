//! Whether, and how, this process accelerates.

use crate::base::{budget::Budget, once::Once};
use powm::internal::Choice;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[derive(Clone, Copy)]
pub struct Settings {
    pub choice: Choice,
    /// The most bytes that fixed-base tables and the moduli of groups may take.
    pub table_cache: usize,
}

impl Settings {
    pub const DEFAULT: Self = Self { choice: Choice::Auto, table_cache: 8 << 20 };
}

/// Those of the first instance. The hooks cannot tell which library context calls them.
pub static SETTINGS: Once<Settings> = Once::new();
pub static TABLE_CACHE: Budget = Budget::new(|| settings().table_cache);
static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn settings() -> Settings {
    *SETTINGS.get().unwrap_or(&Settings::DEFAULT)
}

pub fn is_on() -> bool {
    IS_ON.load(SeqCst)
}

/// Returns what it was.
pub fn set_on(is_on: bool) -> bool {
    IS_ON.swap(is_on, SeqCst)
}

/// The kernel for the usual sizes. It changes if one fails its known-answer test and gives way.
pub fn kernel_name() -> &'static str {
    settings().choice.preferred().as_str()
}
