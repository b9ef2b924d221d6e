//! The vector kernels: `ifma` on the 52-bit multiplier, and `fma` on AVX2's floating point.
//!
//! Both use the [`layout`] and the method below; they differ in the [`Lanes`] that multiply.
//!
//! Montgomery's method must wait for a quotient before it can remove each low digit. Here a digit
//! `d` leaves times a precomputed `1/B^i mod N` instead, `i` columns higher, which needs no quotient. Only the
//! very last digit takes a true Montgomery step, to bring the sum back to the size of `N`. Carries
//! are delayed to the end, and even there they never cross a whole chunk.

#[cfg(vectors)]
mod avx2;
#[cfg(vectors)]
mod avx512;
#[cfg(vectors)]
mod avx_ifma;
#[cfg(test)]
mod bounds;
mod lanes;
mod layout;
mod limbs;
#[cfg(test)]
pub mod model;
#[cfg(vectors)]
pub mod rows;
mod scan;
pub mod shapes;
mod tiled;
mod unrolled;
mod winograd;

use super::{MAX_MODULI, Ring, Sizes, unroll::unroll};
use crate::error::Error;
use crate::kernel::words::{Divisor, Words, try_box};
use lanes::Lanes;
#[cfg(vectors)]
pub(super) use lanes::methods;
use layout::Layout;
use std::marker::PhantomData;

/// One way to multiply in the strided layout.
trait Method: Send + Sync + 'static {
    type Lanes: Lanes;
    /// The rows `1/B^i mod N` that it needs, from `i = 1`.
    const FOLDS: usize;
    /// `R` must be this many bits longer than `N`.
    const SPARE_BITS: usize;

    fn layout(vectors: usize) -> Layout;

    fn temp_vectors(_vectors: usize) -> usize {
        0
    }

    /// Turns the constants from packed limbs into the form that it multiplies by.
    fn prepare(_constants: &mut Words, _layout: Layout, _moduli: &[Divisor]) -> Result<(), Error> {
        Ok(())
    }

    /// `x = x y / R`, or `x x / R` for a `SQUARE`, which ignores `y`. The constants are one vector
    /// of `-1/N mod B`, then `N`, then the folds.
    fn montgomery<const SQUARE: bool>(
        constants: &[Self::Lanes],
        x: &mut [Self::Lanes],
        y: &[Self::Lanes],
        temp: &mut [Self::Lanes],
    );
}

/// The fewest vectors in which `M` holds moduli of this length.
fn vectors_for<M: Method>(bits: usize) -> usize {
    let Layout { chunks, limb_bits, chunk_bits, .. } = M::layout(1);
    ((bits + M::SPARE_BITS).div_ceil(chunks) + limb_bits - chunk_bits).div_ceil(limb_bits)
}

struct Strided<M> {
    layout: Layout,
    constants: Words,
    multiplier: PhantomData<M>,
}

impl<M: Method> Strided<M> {
    fn build(moduli: &[Divisor], vectors: usize) -> Result<Box<dyn Ring>, Error> {
        assert!(
            moduli.len() <= M::Lanes::MODULI && moduli.iter().all(|n| vectors_for::<M>(n.bits()) <= vectors)
        );
        let layout = M::layout(vectors);
        let mut constants = constants(layout, M::FOLDS, moduli)?;
        M::prepare(&mut constants, layout, moduli)?;
        Ok(try_box(Self { layout, constants, multiplier: PhantomData })?)
    }

    #[inline(always)]
    fn montgomery<const SQUARE: bool>(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        let any = M::Lanes::first();
        M::montgomery::<SQUARE>(any.view(&self.constants), any.view_mut(x), any.view(y), any.view_mut(temp));
    }
}

/// The constants of [`Method::montgomery`]. A lane with no modulus is zero throughout.
fn constants(layout: Layout, folds: usize, moduli: &[Divisor]) -> Result<Words, Error> {
    let mut constants = Words::zeroed(layout.vector_len() + (1 + folds) * layout.slot_len())?;
    let (inverse, rows) = constants.split_at_mut(layout.vector_len());
    let (n, folds) = rows.split_at_mut(layout.slot_len());
    for (k, modulus) in moduli.iter().enumerate() {
        let word = modulus.negated_inverse() & ((1 << layout.limb_bits) - 1);
        inverse.iter_mut().skip(k).step_by(layout.moduli).for_each(|lane| *lane = word);
        layout.pack(n, k, modulus.modulus());
        let mut fold = Words::resized(&[1], modulus.room())?;
        for row in folds.chunks_mut(layout.slot_len()) {
            modulus.halve(&mut fold, layout.limb_bits);
            layout.pack(row, k, &fold);
        }
    }
    Ok(constants)
}

impl<M: Method> Ring for Strided<M> {
    fn sizes(&self) -> Sizes {
        let temp = M::temp_vectors(self.layout.vectors) * self.layout.vector_len();
        Sizes { slot: self.layout.slot_len(), temp, radix_bits: self.layout.radix_bits(), long_result: 0 }
    }

    fn constants(&self) -> &[u64] {
        &self.constants
    }

    fn pack(&self, x: &mut [u64], k: usize, value: &[u64]) {
        self.layout.pack(x, k, value);
    }

    fn unpack(&self, x: &[u64], k: usize, out: &mut [u64]) {
        self.layout.unpack(x, k, out);
    }

    fn square(&self, x: &mut [u64], temp: &mut [u64]) {
        self.montgomery::<true>(x, &self.constants[..0], temp);
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], temp: &mut [u64]) {
        self.montgomery::<false>(x, y, temp);
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        scan::select::<M::Lanes>(x, entries, index);
    }
}

/// The scan of `Ring::select` for any slots of whole AVX2 vectors, in which `K` moduli take turns.
#[cfg(vectors)]
pub fn select_with_avx2<const K: usize>(x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
    scan::select::<avx2::Doubles<K>>(x, entries, index);
}
