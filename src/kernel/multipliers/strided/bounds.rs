//! Runs the multipliers themselves on intervals, which proves their bounds for all operands: no word
//! overflows, and each result is again a valid operand.

use super::lanes::{Ifma, LIMB_MASK, Lanes};
use super::tiled::{MAX_VECTORS, Tiled};
use super::{Method, limbs, unrolled::Unrolled, winograd::Winograd};
use crate::kernel::multipliers::MAX_MODULI;

const LIMB: i128 = LIMB_MASK as i128;

/// The least and the most that any lane of a vector may hold. Winograd's words are `SIGNED`, and its
/// multiplications must lose no bits of their operands.
#[derive(Clone, Copy, Debug)]
struct Range<const L: usize, const SIGNED: bool>(i128, i128);

impl<const L: usize, const SIGNED: bool> Range<L, SIGNED> {
    fn new(least: i128, most: i128) -> Self {
        let half = i128::from(SIGNED) << 63;
        assert!(-half <= least && most < (1 << 64) - half, "a word overflows");
        Self(least, most)
    }

    fn or(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn largest_product(self, other: Self) -> i128 {
        assert!(!SIGNED || self.or(other).0 >= 0 && self.or(other).1 <= LIMB, "an operand is too wide");
        self.1.min(LIMB) * other.1.min(LIMB)
    }
}

/// Left as calls, they compile quickly when unrolled.
macro_rules! calls {
    ($($name:ident($($parameter:tt)*) = $range:expr;)*) => {$(
        #[inline(never)]
        fn $name($($parameter)*) -> Self {
            $range
        }
    )*};
}

// SAFETY: nothing is ever viewed as this type.
unsafe impl<const L: usize, const SIGNED: bool> Lanes for Range<L, SIGNED> {
    const MODULI: usize = 1;
    const CHUNKS: usize = L;
    // The biases of `fma` cancel modulo `2^64`, so its columns have these same bounds.
    const BIAS: u64 = 0;

    /// Which makes `first` panic.
    fn is_available() -> bool {
        false
    }

    fn enable<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }

    calls! {
        splat(self, word: u64) = Self(word.into(), word.into());
        add(self, other: Self) = Self::new(self.0 + other.0, self.1 + other.1);
        and(self, mask: Self) = Self(0, if self.0 < 0 { mask.1 } else { self.1.min(mask.1) });
        shl(self, bits: u64) = Self::new(self.0 << bits, self.1 << bits);
        // That Winograd's last columns are not negative is for `the_loans_cover_every_column`.
        shr(self, bits: u64) = Self(0, self.1 >> bits);
        lane(&self, _l: usize) = *self;
        down(self, fill: Self) = self.or(fill);
        up(self, fill: Self) = self.or(fill);
        trim(self) = self.and(self.splat(LIMB_MASK));
        digit(self) = { assert!(self.1 <= LIMB, "a digit is too wide"); self };
        // An interval cannot see that a doubled limb is even, and so has room for the bit from below.
        factor(self) = { assert!(self.1 <= LIMB + 1, "a factor is too wide"); self };
        splat_each(self, _words: &[u64; MAX_MODULI]) = unreachable!("only a scan uses it");
        or_and(self, _a: Self, _b: Self) = unreachable!("only a scan uses it");
        equals(self, _other: Self) = unreachable!("only a scan uses it");
    }

    fn multiply_add<const I: usize, const N: usize>(
        self,
        limbs: &[Self; N],
        low: Self,
        high: Self,
    ) -> (Self, Self) {
        (low.add_low(self, limbs[I]), high.add_high(self, limbs[I]))
    }
}

impl<const L: usize, const SIGNED: bool> Ifma for Range<L, SIGNED> {
    calls! {
        add_low(self, a: Self, b: Self) = Self::new(self.0, self.1 + a.largest_product(b).min(LIMB));
        add_high(self, a: Self, b: Self) = Self::new(self.0, self.1 + (a.largest_product(b) >> 52));
        sub(self, other: Self) = Self::new(self.0 - other.1, self.1 - other.0);
        shr_signed(self, bits: u64) = Self(self.0 >> bits, self.1 >> bits);
    }
}

/// A square and a product of any two operands within `limbs` must be within them too.
fn check<const L: usize, const SIGNED: bool, M: Method<Lanes = Range<L, SIGNED>>>(
    constants: &[M::Lanes],
    limbs: &[M::Lanes],
) {
    for montgomery in [M::montgomery::<true>, M::montgomery::<false>] {
        let mut x = limbs.to_vec();
        montgomery(constants, &mut x, limbs, &mut vec![Range(0, 0); M::temp_vectors(limbs.len())]);
        assert!(x.iter().zip(limbs).all(|(x, limb)| x.0 >= 0 && x.1 <= limb.1), "{x:?}");
    }
}

fn check_52_bit_limbs<const L: usize, M: Method<Lanes = Range<L, false>>>(vectors: usize) {
    let mut limbs = vec![Range(0, LIMB); vectors];
    limbs[vectors - 1].1 = (1 << 50) + (1 << 12) - 1;
    check::<L, false, M>(&vec![Range(0, LIMB); 1 + 3 * vectors], &limbs);
}

/// Fewer chunks run fewer of the same blocks, so eight is the worst case.
#[test]
fn unrolled_multipliers_cannot_overflow() {
    macro_rules! each {
        ($($v:literal)*) => { $(check_52_bit_limbs::<8, Unrolled<_, $v>>($v);)* };
    }
    each!(3 4 5 6 7 8 9 10);
    check_52_bit_limbs::<8, Unrolled<_, 15>>(15);
    // Narrow vectors fold these lengths in another way.
    check_52_bit_limbs::<4, Unrolled<_, 10>>(10);
    check_52_bit_limbs::<4, Unrolled<_, 15>>(15);
}

#[test]
fn tiled_multipliers_cannot_overflow() {
    fn at_every_length<const R: usize>() {
        for vectors in (R..=MAX_VECTORS).step_by(R) {
            check_52_bit_limbs::<2, Tiled<_, R>>(vectors);
            check_52_bit_limbs::<4, Tiled<_, R>>(vectors);
            check_52_bit_limbs::<8, Tiled<_, R>>(vectors);
        }
    }
    at_every_length::<5>();
    at_every_length::<6>();
    at_every_length::<7>();
    at_every_length::<8>();
    at_every_length::<10>();
}

#[test]
#[should_panic = "a word overflows"]
fn intervals_catch_a_length_past_the_limit() {
    check_52_bit_limbs::<2, Tiled<_, 10>>(MAX_VECTORS + 20);
}

/// The only length at which it is used, and the most limbs that it then has.
const WINOGRAD: usize = 8;
const WINOGRAD_LIMBS: i128 = 8 * WINOGRAD as i128;

#[test]
fn winograds_multiplier_cannot_overflow() {
    // A limb of the offset is a loan, less the one before and a limb of error, plus 17 limbs of `N`.
    let offset = Range(-2 << 50, (4 * (WINOGRAD_LIMBS + 1) + 17) << 50);
    let mut constants = [Range(0, (1 << 50) - 1); 1 + 3 * WINOGRAD];
    constants[1..=WINOGRAD].fill(offset);
    check::<8, true, Winograd<_, WINOGRAD>>(&constants, &[Range(0, (1 << 50) + (1 << 14) - 1); WINOGRAD]);
}

/// `(d + T[j]) (e + U[j]) - d e` is never negative, but its low half may fall `2^52` short. The pair
/// of digits that is `i` pairs from the last puts its limb `j + 2 i` in column `j` of the result, and
/// past the modulus's length the two halves cancel exactly.
#[test]
fn the_loans_cover_every_column() {
    for (limbs, j) in (1..WINOGRAD_LIMBS).flat_map(|limbs| (0..limbs).map(move |j| (limbs, j))) {
        let loan = |j: i128| i128::from(super::winograd::loan(limbs as usize, j as usize));
        let (shortfall, error) = (((limbs - j + 1) / 2) << 52, 1 << 50);
        assert!((loan(j) << 50) - loan((j - 1).max(0)) - error - shortfall >= 0, "{j} of {limbs}");
    }
}

/// The bounds on whole values, in multiples of `N` and rounded up. A packed operand is below `2 N`.
#[test]
fn results_are_valid_operands() {
    // `x y / R`, the last three digits at `B^V / X = 4` each, and all the earlier ones.
    let (bound, radix) = (13.0, 2f64.powi(limbs::SPARE_BITS as i32));
    assert!(bound * bound / radix + 3.0 * 4.0 + 8.0 / 2f64.powi(52) < bound && bound < radix);

    // `x y / R`, the last pair of digits, the products `T[j] U[j]` with all earlier pairs, the offset.
    let (bound, radix) = (1u128 << 55, 1u128 << super::winograd::SPARE_BITS);
    assert!(bound * bound / radix + (2 << 50) + (2 << 50) + (16 << 50) + 1 < bound && bound < radix);
}
