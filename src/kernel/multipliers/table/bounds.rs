//! Runs the multiplier itself on intervals, at every geometry of each instruction set. That proves for all operands that
//! each operation is exact, that each access is inside its slice, and that results are valid limbs.

use super::doubles::{Arithmetic, Cells, Doubles, Memory, Sum, cells};
use super::geometry::{AVX2, Geometry, POWERS, RELAXED_SIMD, Registers};
use crate::kernel::multipliers::{MAX_MODULI, Shape};
use crate::kernel::words::MAX_BITS;
use std::array::from_fn;

/// The multiples of `2^unit` from `least` to `most` times that.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    least: i128,
    most: i128,
    unit: i32,
}

const ZERO: Range = Range::within(0);

impl Range {
    const fn within(size: i128) -> Self {
        Self { least: -size, most: size, unit: 0 }
    }

    fn point(value: f64) -> Self {
        if value == 0.0 {
            return ZERO;
        }
        // Each constant is positive, and has one or two bits.
        let unit = (value.to_bits() >> 52) as i32 - 1023 - i32::from(value.to_bits() << 12 != 0);
        let whole = (value / 2f64.powi(unit)) as i128;
        Self { least: whole, most: whole, unit }
    }

    fn size(self) -> i128 {
        self.most.max(-self.least)
    }

    /// The least range in multiples of `2^unit` that holds this one.
    fn in_units(self, unit: i32) -> Self {
        let Self { least, most, .. } = self;
        match u32::try_from(self.unit - unit) {
            _ if self.size() == 0 => Self { unit, ..ZERO },
            Ok(up) => Self { least: least * 2i128.pow(up), most: most * 2i128.pow(up), unit },
            Err(_) => Self { least: least >> (unit - self.unit), most: -(-most >> (unit - self.unit)), unit },
        }
    }

    fn plus(self, other: Self) -> Self {
        if self.size() == 0 || other.size() == 0 {
            return if self.size() == 0 { other } else { self };
        }
        let [a, b] = [self, other].map(|range| range.in_units(self.unit.min(other.unit)));
        Self { least: a.least + b.least, most: a.most + b.most, ..a }
    }

    fn times(self, other: Self) -> Self {
        let ends = [self.least * other.least, self.least * other.most, self.most * other.least];
        let (last, unit) = (self.most * other.most, self.unit + other.unit);
        Self {
            least: ends.into_iter().fold(last, i128::min),
            most: ends.into_iter().fold(last, i128::max),
            unit,
        }
    }

    fn negated(self) -> Self {
        Self { least: -self.most, most: -self.least, ..self }
    }

    fn exact(self) -> Self {
        assert!(self.size() <= 1 << 53, "a double would round");
        assert!(self.size() == 0 || self.unit.abs() < 900, "a double would be subnormal or infinite");
        self
    }
}

/// A vector of AVX2 if it has four lanes, and of WebAssembly if it has two.
type Ranges<const LANES: usize> = [Range; LANES];

/// Adds `product` to the sum, of which only the `kept` part outlasts Winograd's identity.
fn accumulate<const LANES: usize>(sum: &mut Sum<Ranges<LANES>>, product: Ranges<LANES>, kept: Ranges<LANES>) {
    for lane in (0..LANES).filter(|&lane| product[lane].size() > 0) {
        let (high, product) = (sum.high[lane], product[lane]);
        let place = high.unit + high.least.ilog2() as i32 - 52;
        let dropped = Range { unit: product.unit, ..Range::within(1 << (place - 1 - product.unit)) };
        let high = high.in_units(place).plus(kept[lane].plus(dropped).in_units(place));
        assert!(1 << 52 <= high.least && high.most < 1 << 53, "the exponent would move");
        (sum.high[lane], sum.low[lane]) = (high, sum.low[lane].plus(dropped).exact());
    }
}

fn products<const LANES: usize>(a: Ranges<LANES>, b: Ranges<LANES>) -> Ranges<LANES> {
    from_fn(|i| a[i].times(b[i]))
}

/// Defines each method by its lane `i`. Left as calls, they compile quickly when unrolled.
macro_rules! by_lane {
    ($i:ident: $($name:ident($($parameter:tt)*) = $range:expr;)*) => {$(
        #[inline(never)]
        fn $name($($parameter)*) -> Self {
            from_fn(|$i| $range.exact())
        }
    )*};
}

impl<const LANES: usize> Doubles for Ranges<LANES> {
    type Word = Range;
    const REGISTERS: Registers = if LANES == 4 { AVX2 } else { RELAXED_SIMD };

    by_lane! { i:
        constant(self, lanes: [f64; 4]) = Range::point(lanes[i]);
        add(self, other: Self) = self[i].plus(other[i]);
        sub(self, other: Self) = self[i].plus(other[i].negated());
        mul(self, other: Self) = self[i].times(other[i]);
        mul_add(self, b: Self, c: Self) = self[i].times(b[i]).plus(c[i]);
    }

    #[inline(never)]
    fn split(self) -> (Self, Self) {
        let parts = self.map(|range| match 1 << (-range.unit - 1).max(0) {
            half if range.size() < half => (ZERO, range),
            half => (range.in_units(0), Range { unit: range.unit, ..Range::within(half) }),
        });
        (parts.map(|part| part.0), parts.map(|part| part.1))
    }

    #[inline(never)]
    fn up<const K: usize>(self, below: Self) -> Self {
        from_fn(|i| if i >= K { self[i - K] } else { below[LANES - K + i] })
    }

    #[inline(never)]
    fn add_product(sum: &mut Sum<Self>, a: Self, b: Self) {
        accumulate(sum, products(a, b), products(a, b));
    }

    #[inline(never)]
    fn add_crossed(sum: &mut Sum<Self>, h: [Self; 2], t: [Self; 2]) {
        let kept = from_fn(|i| h[0][i].times(t[0][i]).plus(h[1][i].times(t[1][i])));
        accumulate(sum, products(h[0].add(t[1]), h[1].add(t[0])), kept);
    }

    #[inline(never)]
    fn add_cancelled(sum: &mut Sum<Self>, a: Self, b: Self) {
        accumulate(sum, products(a, b), [ZERO; LANES]);
    }

    #[inline(never)]
    unsafe fn load(self, words: &(impl Memory<Range> + ?Sized), at: usize) -> Self {
        // SAFETY: nothing writes to the words meanwhile.
        let words = unsafe { &*words.words() };
        from_fn(|i| words[at + i])
    }

    #[inline(never)]
    unsafe fn limb<const K: usize>(self, words: &(impl Memory<Range> + ?Sized), at: usize) -> Self {
        // SAFETY: nothing writes to the words meanwhile.
        let words = unsafe { &*words.words() };
        from_fn(|i| words[at + i % K])
    }

    #[inline(never)]
    unsafe fn store(self, words: &Cells<Self>, at: usize) {
        words[at..at + LANES].iter().zip(self).for_each(|(word, range)| word.set(range));
    }
}

fn check<const LANES: usize, const K: usize>(geometry: Geometry) {
    let (Geometry { w, n, row, pairs, passes, .. }, slot) = (geometry, geometry.slot_len::<Ranges<LANES>>());
    let (product_len, temp_len) =
        (geometry.product_len::<Ranges<LANES>>(), geometry.temp_len::<Ranges<LANES>>());
    let arithmetic = Arithmetic::<Ranges<LANES>, K>::new([ZERO; LANES], geometry);
    // The limbs of a residue, and those of a product, which may be a doubled square.
    let [limb, wide] = [1, 2].map(|carries| Range::within((1 << (w - 1)) + (carries << (53 - w))));
    let filled =
        |limb, limbs: usize, len: usize| [vec![limb; limbs * K], vec![ZERO; len - limbs * K]].concat();
    let number = |limbs, len| filled(limb, limbs, len);
    let are_within = |limb: Range, words: &[Range]| {
        words.iter().all(|word| word.size() == 0 || word.unit >= 0 && word.in_units(0).size() <= limb.most)
    };

    let (mut operand, mut copies) = (number(n + 1, slot), vec![ZERO; temp_len - product_len]);
    // `a_fold_fits_its_limbs` bounds the top limb.
    operand[n * K..][..K].fill(Range::within((1 << w) / 3));
    let [square, multiply] =
        [Arithmetic::<Ranges<LANES>, K>::product::<true>, Arithmetic::<Ranges<LANES>, K>::product::<false>];
    for (multiply, scale) in [(multiply, 1.0), (square, 2.0), (square, 4.0)] {
        let (mut product, scale) = (vec![ZERO; product_len], arithmetic.radix.splat(scale));
        // SAFETY: intervals check each access.
        unsafe { multiply(&arithmetic, cells(&mut product), [&operand; 2], scale, &mut copies) };
        let (limbs, rest) = product.split_at((2 * n + 2) * K);
        assert!(are_within(wide, limbs) && rest.iter().all(|word| word.size() == 0), "{geometry:?}");
    }

    // The limbs from `n` up are for `a_fold_fits_its_limbs`.
    let (mut table, mut power) = (number(n, row).repeat(POWERS + 2 * pairs), number(n, row));
    let highest = (passes - 1) * (2 * pairs - 1);
    let (mut limbs, mut out) = (filled(wide, n + 2 * pairs, product_len - highest * K), vec![ZERO; slot]);
    // SAFETY: intervals check each access.
    unsafe {
        let (rows, quotient) = (cells(&mut table), [Range::within((1 << w) + 1); LANES]);
        arithmetic.divide_step(cells(&mut power), &rows[..row], quotient, &rows[..row]);
        arithmetic.fill_start(rows);
        arithmetic.fold(cells(&mut out), cells(&mut limbs), &table);
    }
    assert!(are_within(limb, &power[..n * K]) && are_within(limb, &out[..n * K]), "{geometry:?}");
    assert!(highest + n + 2 * pairs >= 2 * n + 2 && highest * K + slot <= product_len);
}

/// Each geometry, with the longest moduli that have it.
fn geometries<const LANES: usize>() -> Vec<(Geometry, usize)> {
    let shapes =
        (1..=MAX_MODULI).flat_map(|count| (1..=MAX_BITS).rev().map(move |bits| Shape { count, bits }));
    let mut all: Vec<_> = shapes
        .filter(|&shape| Ranges::<LANES>::REGISTERS.hold(shape))
        .map(|s| (Geometry::new::<Ranges<LANES>>(s), s.bits))
        .collect();
    all.dedup_by_key(|pair| pair.0);
    all
}

#[test]
fn the_number_of_limbs_decides_the_geometry() {
    for all in [geometries::<4>(), geometries::<2>()] {
        assert!(all.is_sorted_by(|(a, _), (b, _)| a.count < b.count || a.n > b.n));
    }
}

#[test]
fn every_operation_is_exact_with_avx2() {
    for (geometry, _) in geometries::<4>() {
        [check::<4, 1>, check::<4, 2>, check::<4, 4>][geometry.count / 2](geometry);
    }
}

#[test]
fn every_operation_is_exact_with_relaxed_simd() {
    for (geometry, _) in geometries::<2>() {
        [check::<2, 1>, check::<2, 2>][geometry.count - 1](geometry);
    }
}

#[test]
#[should_panic = "a double would round"]
fn intervals_catch_limbs_that_are_too_wide() {
    check::<4, 1>(Geometry { w: 47, ..Geometry::new::<Ranges<4>>(Shape { count: 1, bits: 2400 }) });
}

/// What intervals cannot see, because terms cancel.
#[test]
fn a_fold_fits_its_limbs() {
    for (Geometry { w, n, pairs, .. }, bits) in [geometries::<4>(), geometries::<2>()].concat() {
        let (radix, c) = (2f64.powi(w as i32), 2f64.powi(53 - w as i32));
        let limb = 0.5 + 2.0 * c / radix;
        // In units of `2^(w (n + 1))`: the low limbs, and each upper one times a power below `0.7 N`.
        let modulus = 2f64.powi(bits as i32 - (w * n) as i32);
        assert!(1.0 / radix + (2 * pairs) as f64 * limb * 0.7 * modulus < 0.3);
        // In units of `2^(2 w)`: `high` with the terms that are yet to cancel, and what it drops.
        assert!((3 * pairs) as f64 * (limb * limb + 1.0 / radix) < c / 2.0);
    }
}
