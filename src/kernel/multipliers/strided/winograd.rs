//! A multiplier on 50-bit limbs that halves the multiplications of the reduction, at the price of
//! additions. It pays where those are free and the limbs have bits to spare.
//!
//! Two digits `d, e` leave together, as `d U + e T` with `T = 1/B` and `U = 1/B^2` modulo `N`.
//! Limb by limb that is `(d + T[j]) (e + U[j]) - d e - T[j] U[j]`: one product for two. The `d e`
//! terms are the same in every column, and are tracked in `excess`. The `T[j] U[j]` terms add up to
//! a constant of the modulus, which an *offset* cancels.
//!
//! Results are below `2^55 N`, which needs `R >= 2^59 N`. Limbs are below `2^50 + 2^14`, so their
//! sums and doubles fit 52 bits. Columns are signed until the offset is added.

use super::lanes::Ifma;
use super::layout::Layout;
use super::unrolled::{Columns, in_place, operands, rows};
use super::{Method, unroll};
use crate::error::Error;
use crate::kernel::words::{Divisor, Words};
use std::marker::PhantomData;

pub const SPARE_BITS: usize = 59;

pub struct Winograd<S, const V: usize>(PhantomData<S>);

impl<S: Ifma, const V: usize> Method for Winograd<S, V> {
    type Lanes = S;
    const FOLDS: usize = 2;
    const SPARE_BITS: usize = SPARE_BITS;

    fn layout(vectors: usize) -> Layout {
        Layout::new::<S>(vectors, 50, 0)
    }

    /// Replaces `N` by the offset.
    fn prepare(constants: &mut Words, layout: Layout, moduli: &[Divisor]) -> Result<(), Error> {
        let row = layout.vector_len()..layout.vector_len() + layout.slot_len();
        let n = Words::resized(&constants[row.clone()], row.len())?;

        // First `16 B N`, in which each limb that `T` and `U` can fill borrows so much from the
        // next that no column stays negative.
        let offset = &mut constants[row.clone()];
        offset.fill(0);
        for (k, modulus) in moduli.iter().enumerate() {
            let (limbs, limb) = (modulus.bits().div_ceil(50), |j| layout.position(k, j / V, j % V));
            for j in 0..limbs {
                let loan = loan(limbs, j);
                offset[limb(j)] = offset[limb(j)].wrapping_add(loan << 50);
                offset[limb(j + 1)] = (16 * n[limb(j)]).wrapping_sub(loan);
            }
        }

        // Whatever zero times zero now gives is the constant to cancel.
        let mut error = Words::zeroed(row.len())?;
        Self::montgomery::<true>(S::first().view(constants), S::first().view_mut(&mut error), &[], &mut []);
        for (k, modulus) in moduli.iter().enumerate() {
            let mut reduced = Words::zeroed(modulus.room())?;
            layout.unpack(&error, k, &mut reduced);
            modulus.reduce(&mut reduced);
            layout.pack(&mut error, k, &reduced);
        }
        for ((offset, n), error) in constants[row].iter_mut().zip(n.iter()).zip(error.iter()) {
            *offset = offset.wrapping_add(*n).wrapping_sub(*error);
        }
        Ok(())
    }

    #[inline(always)]
    fn montgomery<const SQUARE: bool>(constants: &[S], x: &mut [S], y: &[S], _: &mut [S]) {
        const { assert!(V.is_multiple_of(2)) };
        constants[0].enable(
            #[inline(always)]
            || {
                let (x, y) = operands::<S, V, SQUARE>(x, y);
                montgomery::<S, V, SQUARE>(rows(constants), x, y)
            },
        );
    }
}

/// What limb `j` of the offset borrows from the next, for a modulus of this many limbs.
pub fn loan(limbs: usize, j: usize) -> u64 {
    4 * (limbs + 1 - j) as u64
}

#[inline(always)]
fn montgomery<S: Ifma, const V: usize, const SQUARE: bool>(
    rows: &[[S; V]; 3],
    x: &mut [S; V],
    y: Option<&[S; V]>,
) {
    let (zero, mask, y) = (x[0].splat(0), x[0].splat((1 << 50) - 1), y.unwrap_or(x));
    let mut twice = *y;
    unroll!(I < V => if SQUARE {
        twice[I] = y[I].add(y[I]);
    });

    let mut sum = Halves { low: Columns([[zero; V]; 3]), high: Columns([[zero; V]; 3]) };
    // The `d e` terms in the lowest live column, and the high half that joins them a column later.
    let (mut excess, mut late) = (zero, zero);
    let (mut carry, mut d) = (zero, zero);
    for l in 0..S::CHUNKS {
        sum.add_product::<SQUARE>(0, y[0].lane(l), twice[0].lane(l), x);
        unroll!(I < V => {
            let u = I;
            let column = sum.column(u);
            let digit = column.lane(0).add(carry.sub(excess));
            sum.low[V + u] = column.down(excess);
            if u.is_multiple_of(2) {
                (excess, late) = (excess.add(late.shl(2)), zero);
            }
            carry = digit.shr_signed(50);
            let e = digit.and(mask);
            if u + 1 < V {
                sum.add_product::<SQUARE>(u + 1, y[(u + 1) % V].lane(l), twice[(u + 1) % V].lane(l), x);
            }
            if u % 2 == 1 {
                let [_, t, t_squared] = in_place::<_, V>(rows);
                (excess, late) = (excess.add_low(d, e), zero.add_high(d, e));
                for v in 0..V {
                    sum.add(u + 1 + v, d.add(t[v]), e.add(t_squared[v]));
                }
            }
            d = e;
        });
        sum.low.0 = [sum.low.0[1], [zero; V], [zero; V]];
        sum.high.0 = [sum.high.0[1], sum.high.0[2], [zero; V]];
    }

    // Column `V` is column 0 of the next lane. Then comes one pass of carries, all at once.
    let [mut out, ..] = *rows;
    for (v, limb) in out.iter_mut().enumerate() {
        *limb = limb.sub(if v == 0 { excess } else { excess.add(late.shl(2)) }).add(sum.column(v));
    }
    out[0] = out[0].add(sum.high[V].sub(late).shl(2).up(carry));
    for v in 0..V {
        let carry = out[(v + V - 1) % V].shr(50);
        x[v] = out[v].and(mask).add(if v == 0 { carry.up(zero) } else { carry });
    }
}

/// A running sum with the halves of its products apart, since the multiplier splits them at bit 52.
struct Halves<S, const V: usize> {
    low: Columns<S, V>,
    high: Columns<S, V>,
}

impl<S: Ifma, const V: usize> Halves<S, V> {
    #[inline(always)]
    fn column(&self, c: usize) -> S {
        self.low[c].add(self.high[c].shl(2))
    }

    #[inline(always)]
    fn add(&mut self, c: usize, a: S, b: S) {
        (self.low[c], self.high[c + 1]) = (self.low[c].add_low(a, b), self.high[c + 1].add_high(a, b));
    }

    /// Adds `digit * x` from column `u`. A square skips the vectors below `u` and doubles those above.
    #[inline(always)]
    fn add_product<const SQUARE: bool>(&mut self, u: usize, digit: S, twice: S, x: &[S; V]) {
        for (v, &limb) in in_place::<_, V>(x).iter().enumerate() {
            if !SQUARE || v >= u {
                self.add(u + v, if SQUARE && v > u { twice } else { digit }, limb);
            }
        }
    }
}
