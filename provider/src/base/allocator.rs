//! The module's allocator: the system's, but small blocks are wiped as they are freed.
//!
//! Numbers wipe themselves. This is for structures, whose padding holds whatever was on the stack.

use std::alloc::{GlobalAlloc, Layout, System};

/// Only numbers are larger.
const LARGEST_STRUCTURE: usize = 2048;

struct Wiping;

#[global_allocator]
static ALLOCATOR: Wiping = Wiping;

// SAFETY: every block is the system's, and is written only within its size and before it is freed.
unsafe impl GlobalAlloc for Wiping {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe {
            if layout.size() <= LARGEST_STRUCTURE {
                libc::explicit_bzero(block.cast(), layout.size());
            }
            System.dealloc(block, layout);
        }
    }
}
