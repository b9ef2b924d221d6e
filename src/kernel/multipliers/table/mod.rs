//! The `fma` kernel for AMD cores, and for WebAssembly's relaxed SIMD. The arithmetic is written once,
//! for any vector of doubles.
//!
//! Limbs are signed integers of `w` bits in doubles, and limb `j` of modulus `k` of `K` is word
//! `j K + k`. A modulus has `n` limbs and a residue `n + 1`. There is no Montgomery form: the upper
//! limbs `h[i]` of a product leave as `h[i] T[i]`, from a table of `T[i] = 2^(w (n + i)) mod N`, and
//! the spare limb takes the sum. So nothing waits for a quotient.
//!
//! No value is ever subnormal, infinite or not a number, and the rounding mode is the default.

#[cfg(vectors)]
mod avx2;
#[cfg(test)]
mod bounds;
mod division;
mod doubles;
mod fold;
mod geometry;
mod product;
#[cfg(relaxed_simd)]
mod relaxed_simd;
#[cfg(relaxed_simd)]
mod usual_lengths;

#[cfg(vectors)]
use avx2 as target;
#[cfg(relaxed_simd)]
use relaxed_simd as target;

use super::ring::{Doubler, MAX_MODULI, Ring, Sizes};
use super::{Kernel, Multiplier, Shape, Tuning, descriptor::Built};
use crate::kernel::cpu::Feature;
use crate::kernel::words::bits::{Cutter, Joiner};
use crate::kernel::words::{Divisor, Words, hide, try_box};
use doubles::{Arithmetic, Cells, Doubles, cells};
use geometry::Geometry;
pub use target::FMA_TABLE;
use target::Vector;

/// The descriptor, before each target says where it pays.
const TABLE: Multiplier = Multiplier {
    name: "fma-table",
    kernel: Kernel::Fma,
    needs: &[Feature::Fma],
    holds: |shape| Vector::REGISTERS.hold(shape),
    suits: |_, _, _| true,
    pays: |_| true,
    stands_in: false,
    floating_point: true,
    tuning: Tuning::SCALAR,
    build: |moduli| match moduli.len() {
        1 => Table::<1>::build(moduli),
        2 => Table::<2>::build(moduli),
        _ => Table::<{ Vector::LANES }>::build(moduli),
    },
};

struct Table<const K: usize> {
    arithmetic: Arithmetic<Vector, K>,
    /// The length of each modulus.
    lengths: [usize; K],
    /// The rows that [`Geometry`] lists.
    rows: Words,
}

impl<const K: usize> Table<K> {
    fn build(moduli: &[Divisor]) -> Built {
        assert!(moduli.len() == K && Vector::REGISTERS.hold(Shape::of(moduli)));
        let geometry = Geometry::new::<Vector>(Shape::of(moduli));
        let mut rows = Words::zeroed(geometry.table_len())?;
        for (k, modulus) in moduli.iter().enumerate() {
            pack::<K>(&mut rows[..geometry.n * K], k, modulus.modulus(), geometry.w);
        }
        let lengths = std::array::from_fn(|k| moduli[k].bits());
        let any = Vector::new();
        // SAFETY: `any` proves the CPU, and the rows have the geometry's length.
        let arithmetic = unsafe { division::fill_table(any, geometry, lengths, cells(&mut rows)) };
        Ok(try_box(Self { arithmetic, lengths, rows })?)
    }

    /// The limbs by which modulus `k` must move up to exceed any residue, which is below
    /// `2^(w (n + 1) - 1)` in size.
    fn raise(&self, k: usize) -> usize {
        let Geometry { w, n, .. } = self.arithmetic.geometry;
        n + 1 - self.lengths[k] / w
    }

    /// `x = x y`, or for a `SQUARE`, which ignores `y`, `x x 2^bits[k]`. The two halves take turns on
    /// the stack, which leaves less of it to wipe.
    #[inline(always)]
    fn replace<const SQUARE: bool>(
        &self,
        x: &mut [u64],
        y: &[u64],
        bits: [u64; MAX_MODULI],
        temp: &mut [u64],
    ) {
        let geometry = &Geometry { count: K, ..self.arithmetic.geometry };
        let slot = geometry.slot_len::<Vector>();
        assert!(
            x.len() == slot && temp.len() == geometry.temp_len::<Vector>() && (SQUARE || y.len() == slot)
        );
        let (product, copies) = temp.split_at_mut(geometry.product_len::<Vector>());
        // SAFETY: the vectors that this holds prove the CPU. All have the geometry's lengths, at which
        // `bounds` shows every access to be inside.
        unsafe {
            self.product::<SQUARE>(cells(product), x, y, &bits, copies);
            self.reduce(x, cells(product));
        }
    }

    /// # Safety
    ///
    /// As for [`Arithmetic::product`].
    #[inline(never)]
    #[cfg_attr(vectors, target_feature(enable = "avx2,fma"))]
    unsafe fn product<const SQUARE: bool>(
        &self,
        out: &Cells<Vector>,
        x: &[u64],
        y: &[u64],
        bits: &[u64; MAX_MODULI],
        copies: &mut [u64],
    ) {
        #[cfg(vectors)]
        avx2::align_stack();
        // Word by word, as they were just stored: one wider load would wait for the last square.
        let twice = |lane: usize| f64::from_bits(2f64.to_bits() + (hide(bits[lane % K] & 1) << 52));
        let scale = self.arithmetic.radix.constant(if SQUARE { [0, 1, 2, 3].map(twice) } else { [1.0; 4] });
        // SAFETY: the caller's promise.
        unsafe { self.arithmetic.product::<SQUARE>(out, [x, if SQUARE { x } else { y }], scale, copies) }
    }

    /// # Safety
    ///
    /// As for [`Arithmetic::reduce`].
    #[inline(never)]
    #[cfg_attr(vectors, target_feature(enable = "avx2,fma"))]
    unsafe fn reduce(&self, x: &mut [u64], product: &Cells<Vector>) {
        #[cfg(vectors)]
        avx2::align_stack();
        // SAFETY: the caller's promise.
        unsafe { self.arithmetic.reduce(cells(x), product, &self.rows) }
    }
}

/// The sum of this and an integer below `2^51` in size has that integer in its low bits. Unlike a
/// cast, the conversion has no case for values out of range.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Writes modulus `k`'s limbs of `value`, each from `-2^(w-1)` to below `2^(w-1)`.
fn pack<const K: usize>(x: &mut [u64], k: usize, value: &[u64], w: usize) {
    let (half, mask, mut carry) = (1 << (w - 1), (1 << w) - 1, 0);
    let mut value = Cutter::new(value);
    for limbs in x.as_chunks_mut::<K>().0 {
        let raised = value.take(w) + half + carry;
        limbs[k] = (f64::from_bits(ROUNDER.to_bits() - half + (raised & mask)) - ROUNDER).to_bits();
        carry = raised >> w;
    }
}

fn integer(limb: u64) -> i64 {
    (f64::from_bits(limb) + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64
}

impl<const K: usize> Ring for Table<K> {
    fn sizes(&self) -> Sizes {
        let geometry = &self.arithmetic.geometry;
        let raised = |k| self.lengths[k] + geometry.w * self.raise(k);
        let long_result = 1 + (0..K).map(raised).fold(0, usize::max);
        Sizes {
            slot: geometry.slot_len::<Vector>(),
            temp: geometry.temp_len::<Vector>(),
            radix_bits: 0,
            long_result,
        }
    }

    /// The rest of the geometry follows from the number of limbs.
    fn variant(&self) -> usize {
        self.arithmetic.geometry.n
    }

    fn constants(&self) -> &[u64] {
        &self.rows
    }

    fn pack(&self, x: &mut [u64], k: usize, value: &[u64]) {
        pack::<K>(x, k, value, self.arithmetic.geometry.w);
    }

    /// Adds the raised modulus, which makes any residue positive.
    fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]) {
        let (Geometry { w, n, .. }, mut out) = (self.arithmetic.geometry, Joiner::new(out));
        let (low, high) = x.as_chunks::<K>().0[..=n].split_at(self.raise(k));
        let (beside, above) = self.rows.as_chunks::<K>().0[..n].split_at(high.len());
        low.iter().for_each(|limb| out.push(integer(limb[k]), w));
        (high.iter().zip(beside)).for_each(|(a, b)| out.push(integer(a[k]).wrapping_add(integer(b[k])), w));
        above.iter().for_each(|limb| out.push(integer(limb[k]), w));
        out.finish();
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        #[cfg(relaxed_simd)]
        if self.replace_if_usual::<true>(x, &[], temp) {
            return;
        }
        self.replace::<true>(x, &[], [0; MAX_MODULI], temp);
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        #[cfg(relaxed_simd)]
        if self.replace_if_usual::<false>(x, y, temp) {
            return;
        }
        self.replace::<false>(x, y, [0; MAX_MODULI], temp);
    }

    fn doubler(&self) -> Option<&dyn Doubler> {
        Some(self)
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        target::select::<K>(x, entries, index);
    }
}

impl<const K: usize> Doubler for Table<K> {
    fn square_and_double(&self, x: &mut [u64], bits: [u64; MAX_MODULI], temp: &mut [u64]) {
        self.replace::<true>(x, &[], bits, temp);
    }
}
