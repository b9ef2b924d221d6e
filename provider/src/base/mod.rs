//! The counters, memory, random numbers, and sharing between threads. Nothing here waits for another
//! thread, so a fork at any moment is safe.

mod allocator;
pub mod budget;
pub mod counts;
pub mod environment;
pub mod forks;
pub mod handover;
pub mod once;
pub mod place;
pub mod random;
pub mod recent;
mod shake;
pub mod uses;

use std::panic::{AssertUnwindSafe, catch_unwind};
// The model check of `place` puts its own in their stead.
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

/// The panic boundary. Every function that OpenSSL calls runs our logic inside this one.
pub fn boundary<T>(on_panic: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(on_panic)
}
