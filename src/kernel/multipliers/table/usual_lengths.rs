//! Copies of the same product in which the length is a constant.
//!
//! In WebAssembly each saves up to a tenth, and adds 3 to 15 KB to the module. So there are few.

use super::doubles::{Arithmetic, Doubles, cells};
use super::{Geometry, Table, Vector};

impl<const K: usize> Table<K> {
    /// Does as [`Self::replace`] with no doubling, if it has a copy for the length.
    #[inline(always)]
    pub(super) fn replace_if_usual<const SQUARE: bool>(
        &self,
        x: &mut [u64],
        y: &[u64],
        temp: &mut [u64],
    ) -> bool {
        match (K, self.arithmetic.geometry.n) {
            // From 230 to 417 bits, where the lead over an engine's own integers is least.
            (1, 6) => self.replace_with_limbs::<SQUARE, 6>(x, y, temp),
            (1, 7) => self.replace_with_limbs::<SQUARE, 7>(x, y, temp),
            (1, 8) => self.replace_with_limbs::<SQUARE, 8>(x, y, temp),
            (1, 9) => self.replace_with_limbs::<SQUARE, 9>(x, y, temp),
            // 1024 and 2048 bits, and the halves of RSA-2048 and RSA-3072. Four in five products are squares.
            (1, 22) if SQUARE => self.replace_with_limbs::<SQUARE, 22>(x, y, temp),
            (1, 44) if SQUARE => self.replace_with_limbs::<SQUARE, 44>(x, y, temp),
            (2, 22) => self.replace_with_limbs::<SQUARE, 22>(x, y, temp),
            (2, 33) if SQUARE => self.replace_with_limbs::<SQUARE, 33>(x, y, temp),
            _ => return false,
        }
        true
    }

    #[inline(never)]
    fn replace_with_limbs<const SQUARE: bool, const N: usize>(
        &self,
        x: &mut [u64],
        y: &[u64],
        temp: &mut [u64],
    ) {
        let geometry = Geometry::with_limbs::<Vector>(K, self.arithmetic.geometry.w, N);
        let (arithmetic, slot) =
            (Arithmetic::<Vector, K> { geometry, ..self.arithmetic }, geometry.slot_len::<Vector>());
        let (x, temp) = (&mut x[..slot], &mut temp[..geometry.temp_len::<Vector>()]);
        let (product, copies) = temp.split_at_mut(geometry.product_len::<Vector>());
        let (y, scale) = if SQUARE { (&*x, 2.0) } else { (&y[..slot], 1.0) };
        // SAFETY: the geometry is this table's own, and all have its lengths.
        unsafe {
            arithmetic.product::<SQUARE>(cells(product), [x, y], arithmetic.radix.splat(scale), copies);
            arithmetic.reduce(cells(x), cells(product), &self.rows);
        }
    }
}
