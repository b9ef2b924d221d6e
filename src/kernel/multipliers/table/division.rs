//! The table's rows, as the remainders of a long division of a power of `2^w`.

use super::Vector;
use super::doubles::{Arithmetic, Cells, Doubles, Sum, cells};
use super::geometry::{Geometry, POWERS, START};

/// Fills in the rows that follow `N`. Each power is below `0.7 N` in size.
///
/// # Safety
///
/// `table` has the geometry's length.
#[inline(never)]
#[cfg_attr(vectors, target_feature(enable = "avx2,fma"))]
pub unsafe fn fill_table<const K: usize>(
    any: Vector,
    geometry: Geometry,
    lengths: [usize; K],
    table: &Cells<Vector>,
) -> Arithmetic<Vector, K> {
    let (arithmetic, Geometry { w, n, row, pairs, .. }) = (Arithmetic::new(any, geometry), geometry);
    let row_at = |i: usize| &table[i * row..][..row];

    // The top four limbs of each modulus have at least `4 w - 53` bits, and give each remainder to
    // within `2^-51 N`. So a quotient, at most `2^w`, is off by less than 0.2 before it is rounded.
    let tops = lengths.map(|bits| (bits + 53 - w).div_ceil(w) - 4);
    let leading = |x: &Cells<Vector>| {
        let limb = |j: usize| {
            let word = |lane: usize| f64::from_bits(x[(tops[lane % K] + j) * K + lane % K].get());
            any.constant([word(0), word(1), word(2), word(3)])
        };
        let radix = arithmetic.radix;
        limb(3).mul_add(radix, limb(2)).mul_add(radix, limb(1)).mul_add(radix, limb(0))
    };
    let scale = arithmetic.zero().sub(reciprocal(leading(row_at(0))).mul(arithmetic.radix));

    let start = lengths.iter().fold(n, |start, bits| start.min((bits - 1) / w));
    row_at(POWERS)[start * K..][..K].iter().for_each(|limb| limb.set(1f64.to_bits()));
    for limbs in start..n + 2 * pairs - 1 {
        let (from, to) =
            (row_at(POWERS + limbs.saturating_sub(n)), row_at(POWERS + (limbs + 1).saturating_sub(n)));
        // SAFETY: all three are rows.
        unsafe { arithmetic.divide_step(to, from, leading(from).mul(scale).split().0, row_at(0)) };
    }
    // SAFETY: the caller's promise.
    unsafe { arithmetic.fill_start(table) };
    arithmetic
}

/// Newton's iteration, since the time of a division can depend on its operands. The guess from the
/// bit pattern is within 1/8, and five steps square that to below `2^-53`.
#[inline(always)]
fn reciprocal(x: Vector) -> Vector {
    let mut bits = [0; 4];
    // SAFETY: no vector has more words.
    unsafe { x.store(cells(&mut bits), 0) };
    let mut guess = x.constant(bits.map(|bits| f64::from_bits((0x7fe_u64 << 52).wrapping_sub(bits))));
    for _ in 0..5 {
        guess = guess.mul_add(guess.mul_add(x.splat(0.0).sub(x), x.splat(1.0)), guess);
    }
    guess
}

impl<D: Doubles, const K: usize> Arithmetic<D, K> {
    /// `out = 2^w x + factor N`, perhaps in place. The result must fit `n` limbs.
    ///
    /// # Safety
    ///
    /// The three are rows.
    #[inline(always)]
    pub unsafe fn divide_step(&self, out: &Cells<D>, x: &Cells<D>, factor: D, modulus: &Cells<D>) {
        let (mut below, mut carry) = (self.zero(), self.no_carry());
        for at in (0..self.geometry.row).step_by(D::LANES) {
            // SAFETY: a row is whole vectors.
            unsafe {
                let limbs = factor.load(x, at);
                let mut sum = Sum { high: self.bias, low: limbs.up::<K>(below) };
                D::add_product(&mut sum, factor, factor.load(modulus, at));
                self.carry(&mut carry, sum, self.bias, self.one()).store(out, at);
                below = limbs;
            }
        }
    }

    /// Sets the start of a fold to minus the sum of `T[i] T[i + pairs]`, with a `low` of at most `2^w`.
    ///
    /// # Safety
    ///
    /// `table` has the geometry's length.
    #[inline(always)]
    pub unsafe fn fill_start(&self, table: &Cells<D>) {
        let (Geometry { row, pairs, .. }, one) = (self.geometry, self.one());
        for at in (0..row).step_by(D::LANES) {
            let mut sum = self.empty_sum();
            // SAFETY: the caller's promise.
            unsafe {
                for i in POWERS..POWERS + pairs {
                    let (first, second) =
                        (one.load(table, i * row + at), one.load(table, (i + pairs) * row + at));
                    D::add_cancelled(&mut sum, self.zero().sub(first), second);
                }
                let low = std::mem::replace(&mut sum.low, self.zero());
                D::add_product(&mut sum, low, one);
                sum.high.store(table, START * row + at);
                sum.low.store(table, (START + 1) * row + at);
            }
        }
    }
}
