//! The counters, memory, and sharing between threads. Nothing here waits for another thread, so a fork at
//! any moment is safe.

mod allocator;
pub mod counts;
pub mod environment;
pub mod handover;
pub mod once;
pub mod recent;
pub mod slot;
pub mod uses;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The panic boundary. Every function that OpenSSL calls runs our logic inside this one.
pub fn boundary<T>(on_panic: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(on_panic)
}
