//! The `fma` kernel for AMD cores, which have two pipes for floating-point sums beside the two for
//! products. Intel's have two in all, and run the strided multiplier faster.
//!
//! Limbs are signed integers of `w` bits in doubles, and limb `j` of modulus `k` of `K` is word
//! `j K + k`. A modulus has `n` limbs and a residue `n + 1`. There is no Montgomery form: the upper
//! limbs `h[i]` of a product leave as `h[i] T[i]`, from a table of `T[i] = 2^(w (n + i)) mod N`, and
//! the spare limb takes the sum. So nothing waits for a quotient.
//!
//! No value is ever subnormal, infinite or not a number, and the rounding mode is the default.

#[cfg(test)]
mod bounds;
mod division;
mod doubles;
mod fold;
mod geometry;
mod product;

use super::cpu::Feature;
use super::guard::Guard;
use super::multiplier::{Built, Multiplier, Shape, Tuning};
use super::{Divisor, Kernel, KernelName, MAX_MODULI, Sizes, Words, strided, try_box, words};
use doubles::{Arithmetic, Ymm, cells};
use geometry::Geometry;

pub static FMA_TABLE: Multiplier = Multiplier {
    name: "fma-table",
    kernel: KernelName::Fma,
    needs: &[Feature::Fma],
    holds,
    suits: |cpu, _, _| cpu.has(Feature::Amd),
    pays: |Shape { count, bits }| bits > [576, 384, 0, 0][count - 1],
    beats_stock: |_| true,
    stands_in: false,
    floating_point: true,
    stack_words: |_| if cfg!(debug_assertions) { 512 } else { 288 },
    tuning: Tuning { wide_windows: true, ..Tuning::SCALAR },
    build: |moduli| match moduli.len() {
        1 => Table::<1>::build(moduli),
        2 => Table::<2>::build(moduli),
        _ => Table::<4>::build(moduli),
    },
};

/// A fold starts with three vectors. Past the upper limits, smaller groups or the strided
/// multiplier are faster, and three moduli are faster as a pair and one.
fn holds(Shape { count, bits }: Shape) -> bool {
    (384..=[16_384, 8192, 0, 1600][count - 1]).contains(&bits)
}

struct Table<const K: usize> {
    arithmetic: Arithmetic<Ymm, K>,
    /// The length of each modulus.
    lengths: [usize; K],
    /// The rows that [`Geometry`] lists.
    rows: Words,
}

impl<const K: usize> Table<K> {
    fn build(moduli: &[Divisor]) -> Built {
        assert!(moduli.len() == K && holds(Shape::of(moduli)));
        let geometry = Geometry::new(Shape::of(moduli));
        let (mut rows, _guard) = (Words::zeroed(geometry.table_len())?, Guard::new(true));
        for (k, modulus) in moduli.iter().enumerate() {
            pack::<K>(&mut rows[..geometry.n * K], k, modulus.modulus(), geometry.w);
        }
        let lengths = std::array::from_fn(|k| moduli[k].bits());
        let any = Ymm::new();
        // SAFETY: `any` proves the CPU, and the rows have the geometry's length.
        let arithmetic = unsafe { division::fill_table(any, geometry, lengths, cells(&mut rows)) };
        Ok(try_box(Self { arithmetic, lengths, rows })?)
    }

    /// `x = x y`, or `x x` for a `SQUARE`, which ignores `y`.
    #[inline(never)]
    #[target_feature(enable = "avx2,fma")]
    fn product<const SQUARE: bool>(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        let geometry = &Geometry { count: K, ..self.arithmetic.geometry };
        let slot = geometry.slot_len();
        assert!(x.len() == slot && temp.len() == geometry.temp_len() && (SQUARE || y.len() == slot));
        align_stack();
        let (product, copies) = temp.split_at_mut(geometry.product_len());
        // SAFETY: all have the geometry's lengths, at which `bounds` shows every access to be inside.
        unsafe {
            self.arithmetic.product::<SQUARE>(cells(product), [x, if SQUARE { x } else { y }], copies);
            self.reduce(x, cells(product));
        }
    }

    /// # Safety
    ///
    /// As for [`Arithmetic::reduce`].
    #[inline(never)]
    #[target_feature(enable = "avx2,fma")]
    unsafe fn reduce(&self, x: &mut [u64], product: &[std::cell::Cell<u64>]) {
        // SAFETY: the caller's promise.
        unsafe { self.arithmetic.reduce(cells(x), product, &self.rows) }
    }
}

/// Puts the caller's frame on a cache line, so that no vector that it spills lies across two.
#[inline(always)]
fn align_stack() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code)] u8);
    std::hint::black_box(&std::mem::MaybeUninit::<Line>::uninit());
}

/// The sum of this and an integer below `2^51` in size has that integer in its low bits. Unlike a
/// cast, the conversion has no case for values out of range.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Writes modulus `k`'s limbs of `value`, each from `-2^(w-1)` to below `2^(w-1)`.
fn pack<const K: usize>(x: &mut [u64], k: usize, value: &[u64], w: usize) {
    let (half, mask, mut carry) = (1 << (w - 1), (1 << w) - 1, 0);
    for (j, limbs) in x.as_chunks_mut::<K>().0.iter_mut().enumerate() {
        let raised = (words::bits_at(value, j * w) & mask) + half + carry;
        limbs[k] = (f64::from_bits(ROUNDER.to_bits() - half + (raised & mask)) - ROUNDER).to_bits();
        carry = raised >> w;
    }
}

fn integer(limb: u64) -> i64 {
    (f64::from_bits(limb) + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64
}

impl<const K: usize> Kernel for Table<K> {
    fn sizes(&self) -> Sizes {
        let geometry = &self.arithmetic.geometry;
        let long_result = (geometry.w * (geometry.n + 2)).div_ceil(64);
        Sizes { slot: geometry.slot_len(), temp: geometry.temp_len(), radix_bits: 0, long_result }
    }

    fn constants(&self) -> &[u64] {
        &self.rows
    }

    fn pack(&self, x: &mut [u64], k: usize, value: &[u64]) {
        pack::<K>(x, k, value, self.arithmetic.geometry.w);
    }

    /// A residue is below `2^(w (n + 1) - 1)` in size. `N`, moved up by whole limbs until it is no
    /// less than that, makes it positive, and the sum is below `2^(w (n + 2))`.
    fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]) {
        let Geometry { w, n, .. } = self.arithmetic.geometry;
        let shift = n + 1 - self.lengths[k] / w;
        let limb = |limbs: &[u64], j: usize| limbs.get(j * K + k).map_or(0, |&limb| integer(limb));
        let (mut out, mut pending, mut held) = (out.iter_mut(), 0i128, 0);
        for j in 0..n + 3 {
            let raised = j.checked_sub(shift).map_or(0, |j| limb(&self.rows[..n * K], j));
            pending = pending.wrapping_add(i128::from(limb(x, j).wrapping_add(raised)) << (held % 64));
            held += w;
            if held >= 64 {
                if let Some(word) = out.next() {
                    *word = pending as u64;
                }
                (pending, held) = (pending >> 64, held - 64);
            }
        }
        out.for_each(|word| (*word, pending) = (pending as u64, pending >> 64));
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        // SAFETY: the vectors that this holds prove the CPU.
        unsafe { self.product::<true>(x, &[], temp) }
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        // SAFETY: as for a square.
        unsafe { self.product::<false>(x, y, temp) }
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        strided::select_with_avx2::<K>(x, entries, index);
    }
}
