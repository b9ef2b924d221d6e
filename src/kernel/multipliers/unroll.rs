//! Loops whose index is a constant.

/// Repeats the body for each value below a constant of at most 20, so that every index in it is a
/// constant and the arrays live in registers. Put an inner `unroll!` in an inlined function: nested
/// in one body, they take minutes to compile.
macro_rules! unroll {
    ($i:ident < $end:expr => $body:expr) => {
        unroll!(@ $i, $end, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    };
    (@ $i:ident, $end:expr, $body:expr, $($value:literal)*) => {{
        const { assert!($end <= 20) };
        $(#[allow(clippy::absurd_extreme_comparisons)] if const { $value < $end } { const $i: usize = $value; $body; })*
    }};
}
pub(super) use unroll;
