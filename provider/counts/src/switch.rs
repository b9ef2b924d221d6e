//! Whether one process has powm on. Its counters cannot say, since its relatives share them.

use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use super::{from_word, to_word};

const MAGIC: [u8; 16] = *b"powm-switch-1\0\0\0";

/// It lies in the module's writable data, where `powm status` finds it by its first bytes.
#[repr(C, align(32))]
pub struct Switch {
    magic: [u8; 16],
    kernel: AtomicU64,
    is_on: AtomicBool,
}

/// What a [`Switch`] said at one moment.
#[derive(Debug, PartialEq, Eq)]
pub enum Position {
    Off,
    On { kernel: String },
}

impl Switch {
    pub const fn off() -> Self {
        Self { magic: MAGIC, kernel: AtomicU64::new(0), is_on: AtomicBool::new(false) }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(SeqCst)
    }

    /// Returns what it was.
    pub fn set(&self, is_on: bool) -> bool {
        self.is_on.swap(is_on, SeqCst)
    }

    /// `kernel` is cut to eight bytes.
    pub fn label(&self, kernel: &str) {
        self.kernel.store(to_word(kernel), SeqCst);
    }

    /// Searches a copy of whole pages of a module's data. Releases up to 0.2.0 have no switch.
    pub fn find(pages: &[u8]) -> Option<Position> {
        let switch = pages.as_chunks::<{ size_of::<Self>() }>().0.iter().find(|it| it.starts_with(&MAGIC))?;
        let kernel = from_word(u64::from_le_bytes(*switch[offset_of!(Self, kernel)..].first_chunk()?));
        Some(if switch[offset_of!(Self, is_on)] == 0 { Position::Off } else { Position::On { kernel } })
    }
}
