//! Which method, on which lanes, serves which moduli.

use super::lanes::Registers;
use super::tiled::{MAX_VECTORS, Tiled};
use super::{Strided, limbs, unrolled::Unrolled, vectors_for, winograd, winograd::Winograd};
use crate::kernel::multipliers::descriptor::{Built, Shape};
use crate::kernel::words::Divisor;

/// The longest moduli that so many vectors of so many chunks hold.
const fn capacity(chunks: usize, vectors: usize) -> usize {
    chunks * (52 * vectors - 2) - limbs::SPARE_BITS
}

/// Builds the [`Tiled`] method that pads the least, with the widest window among equals.
macro_rules! tiled {
    ($lanes:ty, $moduli:ident: $($r:literal)*) => {{
        let needed = vectors_for::<Tiled<$lanes, 10>>(Shape::of($moduli).bits);
        let shapes: &[(usize, fn(&[Divisor], usize) -> Built)] =
            &[$((needed.next_multiple_of($r), Strided::<Tiled<$lanes, $r>>::build)),*];
        let (vectors, build) = shapes.iter().min_by_key(|shape| shape.0).expect("the list is not empty");
        build($moduli, *vectors)
    }};
}

/// Returns the first [`Unrolled`] method that is long enough, if one is.
macro_rules! unrolled {
    ($lanes:ty, $moduli:ident: $($v:literal)*) => {$(
        if vectors_for::<Unrolled<$lanes, $v>>(Shape::of($moduli).bits) <= $v {
            return Strided::<Unrolled<$lanes, $v>>::build($moduli, $v);
        }
    )*};
}

/// One or two moduli in vectors of so many words.
#[cfg(vectors)]
pub fn tiled_holds<const WORDS: usize>(Shape { count, bits }: Shape) -> bool {
    count <= 2 && bits <= capacity(WORDS / count, MAX_VECTORS)
}

#[cfg(vectors)]
pub fn tiled<S: super::Lanes>(moduli: &[Divisor]) -> Built {
    tiled!(S, moduli: 10 8 7 6 5)
}

/// Past ten vectors the sum leaves the registers, so smaller groups are faster.
pub fn wide_holds(Shape { count, bits }: Shape) -> bool {
    bits <= capacity(8 / count.next_power_of_two(), if count == 1 { MAX_VECTORS } else { 10 })
}

pub fn wide<R: Registers>(moduli: &[Divisor]) -> Built {
    match moduli.len() {
        1 => {
            // Up to 1024 bits the chain from digit to digit sets the pace, and wider lanes lengthen it.
            unrolled!(R::Ymm<1>, moduli: 3 4 5);
            unrolled!(R::Zmm<1>, moduli: 3 4 5 6 7 8 9 10);
            if Shape::of(moduli).bits > capacity(8, 14) {
                unrolled!(R::Zmm<1>, moduli: 15);
            }
            tiled!(R::Zmm<1>, moduli: 10 8 7 6)
        }
        2 => {
            unrolled!(R::Zmm<2>, moduli: 3 4 5 6 7 8 9);
            Strided::<Unrolled<R::Zmm<2>, 10>>::build(moduli, 10)
        }
        _ => {
            unrolled!(R::Zmm<4>, moduli: 5 7 8);
            Strided::<Unrolled<R::Zmm<4>, 10>>::build(moduli, 10)
        }
    }
}

/// One modulus of up to 4096 bits, or two of about 1024 or 1536.
pub fn narrow_holds(Shape { count, bits }: Shape) -> bool {
    match count {
        1 => bits <= capacity(4, 20),
        2 => [(8, 10), (13, 15)]
            .iter()
            .any(|&(less, most)| capacity(2, less) < bits && bits <= capacity(2, most)),
        _ => false,
    }
}

pub fn narrow<R: Registers>(moduli: &[Divisor]) -> Built {
    if moduli.len() == 2 {
        unrolled!(R::Ymm<2>, moduli: 10);
        return Strided::<Unrolled<R::Ymm<2>, 15>>::build(moduli, 15);
    }
    unrolled!(R::Ymm<1>, moduli: 3 4 5 8 10 15);
    Strided::<Tiled<R::Ymm<1>, 10>>::build(moduli, 20)
}

/// The lengths at which eight vectors have bits to spare: about 3072 bits, or two of 1536.
pub fn winograd_holds(Shape { count, bits }: Shape) -> bool {
    count <= 2 && capacity(8 / count, 7) < bits && bits + winograd::SPARE_BITS <= 8 / count * 8 * 50
}

pub fn winograd<R: Registers>(moduli: &[Divisor]) -> Built {
    match moduli.len() {
        1 => Strided::<Winograd<R::Zmm<1>, 8>>::build(moduli, 8),
        _ => Strided::<Winograd<R::Zmm<2>, 8>>::build(moduli, 8),
    }
}
