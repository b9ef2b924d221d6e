//! Compares what is in the blocks that an operation frees, between secrets.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use powm::internal::Multiplier;

use super::cases::{self, Case};
use super::children::for_each_pattern;

static IS_WATCHING: AtomicBool = AtomicBool::new(false);
/// The words of freed blocks that are too large to be addresses or lengths. It never grows while watching.
static FREED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// The system's allocator. A block that grows is copied and freed, and so is seen too.
struct Watcher;

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

// SAFETY: every block is the system's, and is read only within its size and before it is freed.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise. Zeros keep a block's earlier use out of the search.
        unsafe { if IS_WATCHING.load(Relaxed) { System.alloc_zeroed(layout) } else { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if IS_WATCHING.load(Relaxed) {
            // SAFETY: the word is inside the block, which the system has aligned.
            let words = (0..layout.size() / 8).map(|i| unsafe { block.cast::<u64>().add(i).read_volatile() });
            FREED.lock().unwrap().extend(words.filter(|word| word >> 47 != 0));
        }
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// A structure's padding takes on what lies on the stack. Which secrets lie there depends on the compiler,
/// so this puts one everywhere.
#[inline(never)]
fn soil_stack(secret: u64) {
    std::hint::black_box(&[secret; 4096]);
}

/// The freed words that depend on the secrets.
fn residue(case: Case, multiplier: &'static Multiplier) -> Vec<u64> {
    let all = for_each_pattern(case, multiplier, |secrets| {
        FREED.lock().unwrap().reserve(1 << 24);
        soil_stack(secrets[0][0] | 1 << 63);
        IS_WATCHING.store(true, Relaxed);
        let _result = case.run(multiplier, secrets).unwrap();
        IS_WATCHING.store(false, Relaxed);
        std::mem::take(&mut FREED.lock().unwrap())
    });
    let [random, _, ones] = all.map(BTreeSet::from_iter);
    random.symmetric_difference(&ones).copied().collect()
}

pub fn check(multiplier: &'static Multiplier) {
    let cases = cases::with_traces(multiplier);
    let all = cases.iter().map(|&case| (case, residue(case, multiplier)));
    let leaks: Vec<_> = all.filter(|(_, residue)| !residue.is_empty()).collect();
    assert!(leaks.is_empty(), "{multiplier:?} frees these words: {leaks:x?}");
    assert!(!residue(Case::LeakyMemory, multiplier).is_empty(), "the control went unnoticed");
    println!("{multiplier:?}: nothing secret is in freed memory in {} cases", cases.len());
}
