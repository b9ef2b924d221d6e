//! The multiplier for a length known at compile time, with the whole sum in registers.
//!
//! A square costs `L V (3 V + 1)` IFMA instructions, and a multiplication `4 L V^2`.

use super::lanes::Ifma;
use super::layout::Layout;
use super::limbs::{self, carry_into_limbs, rounded_carry, twice};
use super::{Method, unroll};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub struct Unrolled<S, const V: usize>(PhantomData<S>);

impl<S: Ifma, const V: usize> Method for Unrolled<S, V> {
    type Lanes = S;
    const FOLDS: usize = limbs::FOLDS;
    const SPARE_BITS: usize = limbs::SPARE_BITS;

    fn layout(vectors: usize) -> Layout {
        limbs::layout::<S>(vectors)
    }

    #[inline(always)]
    fn montgomery<const SQUARE: bool>(constants: &[S], x: &mut [S], y: &[S], _: &mut [S]) {
        const { assert!(V >= 3 && limbs::cannot_overflow(V, S::CHUNKS)) };
        constants[0].enable(
            #[inline(always)]
            || {
                let (x, y) = operands::<S, V, SQUARE>(x, y);
                montgomery::<S, V, SQUARE>(constants[0], rows(constants), x, y)
            },
        );
    }
}

/// The `N` rows that follow the first constant.
#[inline(always)]
pub fn rows<S, const V: usize, const N: usize>(constants: &[S]) -> &[[S; V]; N] {
    constants[1..].as_chunks().0.try_into().expect("the constants have N rows")
}

/// The operands as arrays. A square has no second one.
#[inline(always)]
pub fn operands<'a, S, const V: usize, const SQUARE: bool>(
    x: &'a mut [S],
    y: &'a [S],
) -> (&'a mut [S; V], Option<&'a [S; V]>) {
    let y = if SQUARE { None } else { Some(y.try_into().expect("a slot has V vectors")) };
    (x.try_into().expect("a slot has V vectors"), y)
}

#[inline(always)]
fn montgomery<S: Ifma, const V: usize, const SQUARE: bool>(
    inverse: S,
    rows: &[[S; V]; 3],
    x: &mut [S; V],
    y: Option<&[S; V]>,
) {
    let (zero, y) = (inverse.splat(0), y.unwrap_or(x));
    let mut doubled = [[zero; V]; 2];
    unroll!(I < V => if SQUARE && I > 0 {
        (doubled[0][I], doubled[1][I]) = twice(x[I], x[(I + V - 1) % V]);
    });

    // Rows this long hide the wait for the next digit, and one fold fewer spares registers.
    let long_rows = V > 8 && S::MODULI * S::CHUNKS == 8;
    let (mut sum, mut carry) = (Columns([[zero; V]; 3]), zero);
    for l in 0..S::CHUNKS {
        let last = l + 1 == S::CHUNKS;
        // With so few columns, each would wait on its own multiplications: give the product its own.
        let (apart, mut product) = (V <= 5, Columns([[zero; V]; 3]));
        (if apart { &mut product } else { &mut sum }).add_product::<SQUARE>(0, y[0].lane(l), x, &doubled);
        unroll!(U < V => {
            sum[U] = sum[U].add(product[U]);
            // The lowest live column. The multiplier ignores all but its low 52 bits.
            let digit = sum[U].lane(0).add(carry);
            // The product runs one row ahead, which keeps it off the chain from digit to digit.
            if U + 1 < V {
                (if apart { &mut product } else { &mut sum }).add_product::<SQUARE>(U + 1, y[(U + 1) % V].lane(l), x, &doubled);
            }
            let [n, by_one, by_two] = in_place::<_, V>(rows);
            carry = digit.shr(52);
            if !long_rows && (U + 2 < V || !last) {
                sum.add_row(U + 2, digit, 0, |v| by_two[v]);
            } else if U + 1 < V || !last {
                sum.add_row(U + 1, digit, 0, |v| by_one[v]);
            } else {
                carry = rounded_carry(digit);
                sum.add_row(U, zero.add_low(digit, inverse), 0, |v| n[v]);
            }
            sum[U] = sum[U].down(zero);
        });
        unroll!(C < V => sum[V + C] = sum[V + C].add(product[V + C]));
        // Finish the division by `X`: the upper columns weigh `B^V = 4 X`.
        unroll!(C < V => (sum[C], sum[V + C]) = (sum[C].add(sum[V + C].shl(2)), zero));
        unroll!(C < 2 => (sum[V + C], sum[2 * V + C]) = (sum[2 * V + C].shl(2), zero));
        carry = carry.shl(2);
    }
    // A loop over the sum itself would force all of it out of the registers.
    let [columns, ..] = sum.0;
    carry_into_limbs(x, &columns, carry);
}

/// Columns `0..2 V + 2` of a running sum. Column `c` of lane `l` weighs `X^l B^c`.
pub struct Columns<S, const V: usize>(pub [[S; V]; 3]);

impl<S, const V: usize> Index<usize> for Columns<S, V> {
    type Output = S;

    #[inline(always)]
    fn index(&self, c: usize) -> &S {
        &self.0.as_flattened()[c]
    }
}

impl<S, const V: usize> IndexMut<usize> for Columns<S, V> {
    #[inline(always)]
    fn index_mut(&mut self, c: usize) -> &mut S {
        &mut self.0.as_flattened_mut()[c]
    }
}

impl<S: Ifma, const V: usize> Columns<S, V> {
    /// Adds `digit * x` from column `u`. A square skips the vectors below `u` and doubles those above.
    #[inline(always)]
    fn add_product<const SQUARE: bool>(&mut self, u: usize, digit: S, x: &[S; V], doubled: &[[S; V]; 2]) {
        let (x, doubled) = (in_place::<_, V>(x), in_place::<_, V>(doubled));
        if SQUARE {
            self.add_row(u, digit, u, |v| if v == u { x[v] } else { doubled[usize::from(v > u + 1)][v] });
        } else {
            self.add_row(u, digit, 0, |v| x[v]);
        }
    }

    /// Adds `digit * row(v)` at column `c + v`, for `v >= from`.
    #[inline(always)]
    fn add_row(&mut self, c: usize, digit: S, from: usize, row: impl Fn(usize) -> S) {
        // High halves trail low halves, so that neighbouring instructions seldom share a column.
        const LAG: usize = 5;
        unroll!(I < V + LAG => {
            if from <= I && I < V {
                self[c + I] = self[c + I].add_low(digit, row(I));
            }
            if let Some(v) = I.checked_sub(LAG).filter(|&v| from <= v) {
                self[c + v + 1] = self[c + v + 1].add_high(digit, row(v));
            }
        });
    }
}

/// Hides where a reference points, once the operands no longer fit in registers. The compiler then
/// reads them in place, and does not copy them to the stack.
#[inline(always)]
pub fn in_place<T, const V: usize>(reference: &T) -> &T {
    #[cfg(target_arch = "x86_64")]
    if V > 6 {
        let mut pointer: *const T = reference;
        // SAFETY: the assembly is empty, so the pointer is still the reference.
        #[expect(clippy::pointers_in_nomem_asm_block)]
        return unsafe {
            std::arch::asm!("/* {} */", inout(reg) pointer, options(nomem, nostack, preserves_flags));
            &*pointer
        };
    }
    reference
}
