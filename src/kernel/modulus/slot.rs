//! Residues in a kernel's own form.

use crate::error::Error;
use crate::kernel::words::{Words, checksum, hide};
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

/// One residue for each of the [`Moduli`](super::Moduli) that made it. It is not fully reduced, so
/// equal residues need not look alike.
#[repr(transparent)]
pub struct Slot(pub(super) [u64]);

impl Slot {
    #[inline(always)]
    pub(super) fn new(words: &[u64]) -> &Self {
        // SAFETY: the type is transparent.
        unsafe { &*(std::ptr::from_ref(words) as *const Self) }
    }

    #[inline(always)]
    pub(super) fn new_mut(words: &mut [u64]) -> &mut Self {
        // SAFETY: the type is transparent.
        unsafe { &mut *(std::ptr::from_mut(words) as *mut Self) }
    }

    /// Makes every residue zero, as [`Session::select`](super::Session::select) needs.
    #[inline]
    pub fn clear(&mut self) {
        // A plain zero would become WebAssembly's `memory.fill`, for which an engine calls out.
        self.0.fill(if cfg!(target_arch = "wasm32") { hide(0) } else { 0 });
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }

    /// Starts to fetch it into the cache. That shows its address, so the choice of slot must be public.
    #[inline]
    pub fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        for line in self.0.chunks(8) {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 CPU has the instruction, which changes nothing.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) };
        }
    }

    /// A copy, as the only one of new slots.
    pub fn try_clone(&self) -> Result<Slots, Error> {
        Ok(Slots { words: Words::resized(&self.0, self.0.len())?, width: self.0.len() })
    }

    pub fn checksum(&self) -> u64 {
        checksum(&self.0)
    }
}

/// Slots one after another, which are wiped on drop, or a borrowed run of them.
#[derive(Clone, Copy)]
pub struct Slots<W = Words> {
    pub(super) words: W,
    /// Words in each.
    pub(super) width: usize,
}

pub type SlotsRef<'a> = Slots<&'a [u64]>;
pub type SlotsMut<'a> = Slots<&'a mut [u64]>;

impl<W: Deref<Target = [u64]>> Slots<W> {
    #[inline]
    pub fn count(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }

    pub fn checksum(&self) -> u64 {
        checksum(&self.words)
    }

    #[inline]
    pub fn all(&self) -> SlotsRef<'_> {
        Slots { words: &self.words, width: self.width }
    }

    #[inline]
    pub fn range(&self, range: Range<usize>) -> SlotsRef<'_> {
        Slots { words: &self.words[range.start * self.width..range.end * self.width], width: self.width }
    }

    /// Runs of `count` slots. The last may be shorter.
    #[inline]
    pub fn chunks(&self, count: usize) -> impl Iterator<Item = SlotsRef<'_>> {
        self.words.chunks(count * self.width).map(|words| Slots { words, width: self.width })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.words.chunks(self.width).map(Slot::new)
    }
}

impl<W: DerefMut<Target = [u64]>> Slots<W> {
    /// The first `N` slots, and the rest.
    #[inline]
    pub fn split<const N: usize>(&mut self) -> ([&mut Slot; N], SlotsMut<'_>) {
        let mut words = &mut *self.words;
        let first =
            [(); N].map(|()| Slot::new_mut(words.split_off_mut(..self.width).expect("there are N slots")));
        (first, Slots { words, width: self.width })
    }

    /// The slots before slot `i`, and that one.
    #[inline]
    pub fn before(&mut self, i: usize) -> (SlotsRef<'_>, &mut Slot) {
        let (words, rest) = self.words.split_at_mut(i * self.width);
        (Slots { words, width: self.width }, Slot::new_mut(&mut rest[..self.width]))
    }

    #[inline]
    pub fn chunks_mut(&mut self, count: usize) -> impl Iterator<Item = SlotsMut<'_>> {
        let width = self.width;
        self.words.chunks_mut(count * width).map(move |words| Slots { words, width })
    }
}

impl<W: Deref<Target = [u64]>> Index<usize> for Slots<W> {
    type Output = Slot;

    #[inline]
    fn index(&self, i: usize) -> &Slot {
        Slot::new(&self.words[i * self.width..][..self.width])
    }
}

impl<W: DerefMut<Target = [u64]>> IndexMut<usize> for Slots<W> {
    #[inline]
    fn index_mut(&mut self, i: usize) -> &mut Slot {
        Slot::new_mut(&mut self.words[i * self.width..][..self.width])
    }
}
