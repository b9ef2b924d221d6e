//! The multiplier for numbers of any multiple of `R` vectors, with the sum in memory.
//!
//! All the work is done by a [`Window`] of `R` columns in registers, which slides along the sum and
//! adds the product of `R` limbs in memory and one more vector at each step.

use super::lanes::Lanes;
use super::layout::Layout;
use super::limbs::{self, carry_into_limbs, rounded_carry, split, twice};
use super::{Method, unroll};
use crate::error::Error;
use crate::kernel::words::{Divisor, Words, hide};
use std::marker::PhantomData;

/// The most vectors at which one block cannot overflow a column that starts as a limb.
pub const MAX_VECTORS: usize = 240;
const _: () = assert!(limbs::cannot_overflow(MAX_VECTORS, 1));

pub struct Tiled<S, const R: usize>(PhantomData<S>);

impl<S: Lanes, const R: usize> Method for Tiled<S, R> {
    type Lanes = S;
    const FOLDS: usize = limbs::FOLDS;
    const SPARE_BITS: usize = limbs::SPARE_BITS;

    fn layout(vectors: usize) -> Layout {
        limbs::layout::<S>(vectors)
    }

    fn temp_vectors(vectors: usize) -> usize {
        6 * vectors + 2
    }

    fn prepare(constants: &mut Words, layout: Layout, _: &[Divisor]) -> Result<(), Error> {
        assert!(layout.vectors.is_multiple_of(R) && layout.vectors <= MAX_VECTORS);
        let constants = S::first().view_mut(constants);
        constants[0].enable(
            #[inline(always)]
            || {
                for constant in constants {
                    *constant = constant.factor();
                }
            },
        );
        Ok(())
    }

    #[inline(always)]
    fn montgomery<const SQUARE: bool>(constants: &[S], x: &mut [S], y: &[S], temp: &mut [S]) {
        // Nothing may panic once the products are enabled.
        let len = x.len();
        assert!(constants.len() == 1 + 3 * len && temp.len() >= Self::temp_vectors(len));
        assert!(len.is_multiple_of(R) && (SQUARE || y.len() == len));
        if len == R {
            // A copy in which every length is a constant.
            constants[0].enable_products(
                #[inline(always)]
                || montgomery::<S, R, SQUARE>(constants, &mut x[..R], y, temp),
            );
        } else {
            constants[0].enable_products(
                #[inline(always)]
                || montgomery::<S, R, SQUARE>(constants, x, y, temp),
            );
        }
    }
}

#[inline(always)]
fn montgomery<S: Lanes, const R: usize, const SQUARE: bool>(
    constants: &[S],
    x: &mut [S],
    y: &[S],
    temp: &mut [S],
) {
    let (len, zero) = (x.len(), x[0].splat(0));
    let row = |i: usize| &constants[1 + i * len..][..len];
    let (sum, operands) = temp.split_at_mut(2 * len + 2);
    let operands = Operands::new::<SQUARE>(operands, x, y);
    sum.fill(zero);

    let mut carry = zero;
    for l in 0..rolled(S::CHUNKS) {
        for u in (0..len).step_by(R) {
            operands.add_product::<R, SQUARE>(sum, l, u);
        }
        let last = l + 1 == S::CHUNKS;
        for u in (0..len).step_by(R) {
            let spared = if last && u + R == len { rolled(2) } else { 0 };
            fold::<S, R>(&mut sum[u..], &mut carry, row(2), spared);
        }
        if last {
            let digit = sum[len - 2].lane(0).add(carry);
            add_row::<S, R>(&mut sum[len - 1..], digit.trim().digit(), row(1));
            let digit = sum[len - 1].lane(0).add(digit.shr(52));
            let (quotient, _) = digit.trim().digit().multiply_add::<0, 1>(&[constants[0]], zero, zero);
            add_row::<S, R>(&mut sum[len - 1..], quotient.trim().digit(), row(0));
            carry = rounded_carry(digit);
        }
        divide_by_chunk(sum, len);
        carry = carry.shl(2);
        if !last && !limbs::cannot_overflow(len, S::CHUNKS) {
            let mut carry = zero;
            for column in &mut sum[..len] {
                (*column, carry) = split(column.add(carry));
            }
            sum[len] = sum[len].add(carry);
        }
    }
    carry_into_limbs(x, &sum[..len], carry);
}

/// The operands, in the forms that the lanes multiply.
struct Operands<'a, S> {
    digits: &'a [S],
    factors: &'a [S],
    /// For a square, the two results of [`twice`].
    doubled: [&'a [S]; 2],
}

impl<'a, S: Lanes> Operands<'a, S> {
    #[inline(always)]
    fn new<const SQUARE: bool>(space: &'a mut [S], x: &[S], y: &[S]) -> Self {
        let len = x.len();
        let (digits, space) = space.split_at_mut(len);
        let (factors, space) = space.split_at_mut(len);
        let (alone, space) = space.split_at_mut(len);
        let (joined, y) = (&mut space[..len], if SQUARE { x } else { &y[..len] });
        let mut below = x[0];
        for v in 0..len {
            (digits[v], factors[v]) = (y[v].digit(), x[v].factor());
            if SQUARE {
                let doubled = twice(x[v], below);
                (alone[v], joined[v], below) = (doubled.0.factor(), doubled.1.factor(), x[v]);
            }
        }
        Self { digits, factors, doubled: [alone, joined] }
    }

    /// Adds the rows for digits `u..u + R` of chunk `l`. In a square, each row skips the vectors
    /// below its own and doubles those above.
    #[inline(always)]
    fn add_product<const R: usize, const SQUARE: bool>(&self, sum: &mut [S], l: usize, u: usize) {
        let mut digits = *first::<S, R>(&self.digits[u..]);
        unroll!(I < R => digits[I] = self.digits[u..][..R][I].lane(l));
        let from = if SQUARE { u } else { 0 };
        let once = &self.factors[from..];
        let mut window = Window::<S, R>::new(&mut sum[u + from..]);
        if SQUARE {
            let [alone, joined] = [&self.doubled[0][u..], &self.doubled[1][u..]];
            let head = [first::<S, R>(once), first(alone), first(joined)];
            unroll!(J < R => {
                window.start_row(J);
                window.step(&digits, |i| (i <= J).then(|| head[(J - i).min(2)][J]));
            });
            if R < once.len() {
                window.step(&digits, |i| Some(if i + 1 == R { alone[R] } else { joined[R] }));
                for &factor in &joined[R + 1..] {
                    window.step(&digits, |_| Some(factor));
                }
            }
        } else {
            unroll!(I < R => window.start_row(I));
            for &factor in &once[..rolled(once.len())] {
                window.step(&digits, |_| Some(factor));
            }
        }
        window.finish();
    }
}

/// Keeps the loop with this bound from being unrolled. Code that outgrows the cache of decoded
/// instructions runs a fifth slower.
#[inline(always)]
fn rolled(bound: usize) -> usize {
    hide(bound as u64) as usize
}

#[inline(always)]
fn first<S, const R: usize>(vectors: &[S]) -> &[S; R] {
    vectors.first_chunk().expect("lengths are multiples of R")
}

/// Removes the lowest `R - spared` digits of `sum`, and adds each times `row` two columns higher.
/// `spared` is 0 or 2.
///
/// The digits meet the first `R` limbs of the row as they arise, and then the rest all together.
#[inline(always)]
fn fold<S: Lanes, const R: usize>(sum: &mut [S], carry: &mut S, row: &[S], spared: usize) {
    let mut digits = [carry.splat(0); R];
    let mut take = |column: &S| {
        let total = column.lane(0).add(*carry);
        *carry = total.shr(52);
        total.trim().digit()
    };
    let (low, high) = sum.split_at_mut(2);
    (digits[spared], digits[spared + 1]) = (take(&low[0]), take(&low[1]));
    let mut window = Window::<S, R>::new(high);
    unroll!(I < R => window.start_row(I));
    for i in spared..R {
        let digit = digits[i];
        let finished = window.step(first(row), |_| Some(digit));
        if i + 2 < R {
            digits[i + 2] = take(finished);
        }
    }
    for &factor in &row[R..] {
        window.step(&digits, |_| Some(factor));
    }
    window.finish();
}

/// `sum += digit * row`
#[inline(always)]
fn add_row<S: Lanes, const R: usize>(sum: &mut [S], digit: S, row: &[S]) {
    let sum = &mut sum[..=row.len()];
    let mut column = sum[0].add(digit.splat(S::BIAS.wrapping_neg()));
    for (tile, limbs) in row.as_chunks::<R>().0.iter().enumerate() {
        let sum = &mut sum[tile * R..][..=R];
        unroll!(I < R => (sum[I], column) = digit.multiply_add::<I, R>(limbs, column, sum[I + 1]));
    }
    sum[row.len()] = column.add(digit.splat(S::BIAS));
}

/// `R` neighbouring columns of a sum, held in registers as they slide along it.
///
/// Inside a product each column gets as many low halves as high ones, and their biases cancel. Only
/// the columns where a row starts and ends need correcting.
struct Window<'a, S, const R: usize> {
    sum: &'a mut [S],
    columns: [S; R],
}

impl<'a, S: Lanes, const R: usize> Window<'a, S, R> {
    #[inline(always)]
    fn new(sum: &'a mut [S]) -> Self {
        Self { columns: *first(sum), sum }
    }

    /// Row `i` adds its first product in the next step.
    #[inline(always)]
    fn start_row(&mut self, i: usize) {
        self.columns[i] = self.columns[i].add(self.columns[i].splat(S::BIAS.wrapping_neg()));
    }

    /// Adds `limbs[i] * by(i)` at column `i`, for each row that has a multiplier, and moves up one
    /// column. Returns the one that it leaves behind.
    #[inline(always)]
    fn step(&mut self, limbs: &[S; R], by: impl Fn(usize) -> Option<S>) -> &'a S {
        assert!(self.sum.len() > R);
        let (finished, rest) = std::mem::take(&mut self.sum).split_at_mut(1);
        let mut low = self.columns[0];
        unroll!(I < R => {
            let mut high = if I + 1 < R { self.columns[(I + 1) % R] } else { rest[R - 1] };
            if let Some(by) = by(I) {
                (low, high) = by.multiply_add::<I, R>(limbs, low, high);
            }
            *(if I == 0 { &mut finished[0] } else { &mut self.columns[(I + R - 1) % R] }) = low;
            low = high;
        });
        (self.columns[R - 1], self.sum) = (low, rest);
        &finished[0]
    }

    #[inline(always)]
    fn finish(self) {
        let places = &mut self.sum[..R];
        unroll!(I < R => places[I] = self.columns[I].add(self.columns[I].splat(S::BIAS)));
    }
}

/// Divides by `X` a sum whose first lane is spent: the upper columns weigh `B^V = 4 X`.
#[inline(always)]
fn divide_by_chunk<S: Lanes>(sum: &mut [S], len: usize) {
    let zero = sum[0].splat(0);
    let (low, high) = sum.split_at_mut(len);
    let (high, top) = high.split_at_mut(len);
    for (low, high) in low.iter_mut().zip(high.iter_mut()) {
        (*low, *high) = (low.down(zero).add(high.shl(2)), zero);
    }
    for (high, top) in high[..2].iter_mut().zip(&mut top[..2]) {
        (*high, *top) = (top.shl(2), zero);
    }
}
