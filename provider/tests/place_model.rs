//! Runs the module's `Place` under loom, which tries the orders in which three threads can see each
//! other, with up to two preemptions. A read that races with the making or the freeing of a value
//! fails the test.

#[path = "../src/base/place.rs"]
mod place;

use loom::cell::UnsafeCell;
use loom::sync::atomic;
use place::Place;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

/// loom's atomics cannot be made in a `const fn`, so each is made at its first use.
struct Lazy<A, V>(OnceLock<A>, V);

type AtomicPtr<T> = Lazy<atomic::AtomicPtr<T>, *mut T>;
type AtomicU64 = Lazy<atomic::AtomicU64, u64>;
type AtomicUsize = Lazy<atomic::AtomicUsize, usize>;

impl<A, V> Lazy<A, V> {
    const fn new(value: V) -> Self {
        Self(OnceLock::new(), value)
    }
}

impl<A: From<V>, V: Copy> std::ops::Deref for Lazy<A, V> {
    type Target = A;

    fn deref(&self) -> &A {
        self.0.get_or_init(|| self.1.into())
    }
}

mod forks {
    loom::lazy_static! {
        pub static ref GENERATION: std::sync::atomic::AtomicU32 = 0.into();
    }

    pub fn generation() -> u32 {
        GENERATION.load(super::Relaxed)
    }
}

/// The count of the `Arc` tells how many values are alive.
struct Value(UnsafeCell<usize>, #[expect(dead_code)] Arc<()>);

// SAFETY: loom checks each access to the cell.
unsafe impl Sync for Value {}

impl Drop for Value {
    fn drop(&mut self) {
        self.0.with_mut(|_| ());
    }
}

#[derive(Clone)]
struct Model {
    place: Arc<Place<Value>>,
    alive: Arc<()>,
}

impl Model {
    fn fill(&self, tag: usize) -> Option<place::Pinned<'_, Value>> {
        Some(self.place.reserve(tag)?.fill(Box::new(Value(tag.into(), self.alive.clone()))))
    }

    fn read(&self) {
        // SAFETY: loom checks that no thread writes.
        let read = |value: &Value| value.0.with(|tag| unsafe { *tag });
        assert!(self.place.pin().is_none_or(|value| [read(&value), 0].contains(&self.place.tag())));
    }

    fn retire(&self) {
        if let Some(value) = self.place.pin() {
            value.retire();
        }
    }

    fn replace(&self) {
        self.retire();
        self.place.free_abandoned();
        self.fill(2);
    }
}

/// Runs `first`, and then the others at once. In the end the place must free what it has, and be of use.
fn check(first: fn(&Model), threads: [fn(&Model); 3]) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        #[expect(clippy::arc_with_non_send_sync, reason = "loom's threads take turns on one real thread")]
        let model = Model { place: Arc::new(Place::new()), alive: Arc::new(()) };
        // This makes the atomics, before any other thread is there.
        drop(model.place.reserve(1));
        first(&model);
        let threads = threads.map(|work| {
            let model = model.clone();
            loom::thread::spawn(move || work(&model))
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        model.retire();
        assert_eq!((Arc::strong_count(&model.alive), model.place.tag()), (1, 0));
        assert!(model.place.reserve(1).is_some());
    });
}

#[test]
fn threads_race_to_fill_an_empty_place() {
    check(|_| (), [|model| _ = model.fill(1), |model| drop(model.place.reserve(3)), Model::read]);
}

#[test]
fn a_value_is_replaced_under_its_reader() {
    check(|model| _ = model.fill(1), [Model::read, Model::replace, Model::replace]);
}

#[test]
fn a_child_disregards_the_readers_that_it_inherits() {
    let fork_while_read = |model: &Model| {
        std::mem::forget(model.fill(1));
        forks::GENERATION.store(1, Relaxed);
    };
    check(fork_while_read, [Model::read, Model::read, Model::replace]);
}

#[test]
fn a_child_frees_a_value_that_waited_for_an_inherited_reader() {
    let fork_once_retired = |model: &Model| {
        std::mem::forget(model.fill(1));
        model.retire();
        forks::GENERATION.store(1, Relaxed);
    };
    check(fork_once_retired, [Model::read, Model::replace, Model::replace]);
}
