//! Whether, and how, this process accelerates.

use crate::base::{budget::Budget, counts, once::Once};
use powm::internal::Choice;
use powm_counts::Switch;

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
/// The compiler must keep it whole, for `powm status` to find.
#[used]
static SWITCH: Switch = Switch::off();

pub fn settings() -> Settings {
    *SETTINGS.get().unwrap_or(&Settings::DEFAULT)
}

pub fn is_on() -> bool {
    SWITCH.is_on()
}

/// Returns what it was.
pub fn set_on(is_on: bool) -> bool {
    SWITCH.set(is_on)
}

/// Tells `powm status` the kernel for the usual sizes, which changes if one fails its known-answer test.
pub fn show_kernel() {
    let kernel = settings().choice.preferred().as_str();
    SWITCH.label(kernel);
    counts::label(kernel);
}
