//! Integer-only Montgomery multiplication on MULX, ADCX and ADOX: one modulus of any length.
//!
//! The routines and their contracts are in `adx.S`. The modulus is padded to `n` words, a whole
//! number of blocks, and `R = 2^(64 n)`. Results are below `R`. If `R > 4 N`, they are also below
//! `2 N`, as operands below `2 N` give less than `4 N^2 / R + N`. A padded modulus leaves so much room
//! that its products need no last subtraction.

use super::montgomery::Montgomery;
use super::portable::{self, PORTABLE};
use super::{Kernel, Multiplier};
use crate::kernel::cpu::{Cpu, Feature};
use crate::kernel::words;
use std::ptr::null;

pub static ADX: Multiplier = Multiplier {
    name: "adx",
    kernel: Kernel::Adx,
    // Its table scan needs AVX2.
    needs: &[Feature::Adx, Feature::Fma],
    build: |moduli| routines(moduli[0].modulus().len()).ring(&moduli[0]),
    ..PORTABLE
};

/// Words in a vector of the table scan.
const VECTOR: usize = 4;

type Routine = unsafe extern "sysv64" fn(
    x: *mut u64,
    y: *const u64,
    modulus: *const u64,
    sum: *mut u64,
    bytes: usize,
    inverse: u64,
);

unsafe extern "sysv64" {
    #[link_name = concat!(env!("POWM_ADX_PREFIX"), "select")]
    fn select(x: *mut u64, entries: *const u64, end: *const u64, bytes: usize, index: u64);
}

/// The routines for blocks of `W` words, and for a modulus of one block or, if `LONG`, of several.
struct Blocks<const W: usize, const LONG: bool> {
    multiply: Routine,
    square: Routine,
    /// For several blocks: the reduction alone, and the low half of a product.
    parts: Option<[Routine; 2]>,
    /// Whether they serve only moduli that fall a word or more short of whole blocks.
    is_padded: bool,
}

macro_rules! blocks {
    (short: $($width:literal)*) => { [$(blocks!("short", false, $width, None, false)),*] };
    (long, $is_padded:literal: $($width:literal)*) => {
        [$(blocks!("long", true, $width, Some([
            blocks!(concat!("reduce_long", $width)),
            blocks!(concat!("low_long", $width)),
        ]), $is_padded)),*]
    };
    ($kind:literal, $long:literal, $width:literal, $parts:expr, $is_padded:literal) => {
        &Blocks::<$width, $long> {
            multiply: blocks!(concat!("multiply_", $kind, $width)),
            square: blocks!(concat!("square_", $kind, $width)),
            parts: $parts,
            is_padded: $is_padded,
        }
    };
    ($symbol:expr) => {{
        unsafe extern "sysv64" {
            #[link_name = concat!(env!("POWM_ADX_PREFIX"), $symbol)]
            fn routine(x: *mut u64, y: *const u64, modulus: *const u64, sum: *mut u64, bytes: usize, inverse: u64);
        }
        routine
    }};
}

static SHORT: [&dyn Montgomery; 7] = blocks!(short: 3 4 5 6 7 8 9);
static LONG: [&dyn Montgomery; 4] = blocks!(long, false: 5 6 7 8);
static PADDED: [&dyn Montgomery; 4] = blocks!(long, true: 5 6 7 8);

/// The fastest routines for a modulus of so many words, on a CPU that runs [`ADX`].
pub fn routines(len: usize) -> &'static dyn Montgomery {
    assert!(ADX.runs_on(Cpu::this()));
    // A row costs about two products more than its width.
    let cost = |&width: &usize| len.div_ceil(width).pow(2) * width * (width + 2);
    match len {
        // So few products leave two chains of carries nothing to gain.
        ..3 => portable::routines(len),
        3..=9 => SHORT[len - 3],
        _ => {
            let width = (5..9).min_by_key(cost).expect("there are four");
            (if len.is_multiple_of(width) { LONG } else { PADDED })[width - 5]
        }
    }
}

impl<const W: usize, const LONG: bool> Blocks<W, LONG> {
    /// A long routine reduces two blocks or more, and multiplies one or more.
    fn check(len: usize, least: usize, sum: &[u64]) {
        assert!(
            if LONG { len >= least * W && len.is_multiple_of(W) } else { len == W } && sum.len() >= 2 * len
        );
    }

    /// # Safety
    /// `routine` is one of these. If it reads `y`, that is as long as the modulus.
    #[inline]
    unsafe fn run(&self, routine: Routine, x: &mut [u64], y: *const u64, constants: &[u64], sum: &mut [u64]) {
        let (&inverse, n) = constants.split_last().expect("the inverse is there");
        Self::check(n.len(), 2, sum);
        assert!(x.len() >= n.len());
        let bytes = size_of_val(n) + usize::from(self.is_padded);
        // SAFETY: these come only from `routines`, which checks the CPU, and the lengths are right.
        unsafe { routine(x.as_mut_ptr(), y, n.as_ptr(), sum.as_mut_ptr(), bytes, inverse) }
    }
}

impl<const W: usize, const LONG: bool> Montgomery for Blocks<W, LONG> {
    fn padded(&self, len: usize) -> usize {
        len.next_multiple_of(W)
    }

    fn square(&self, x: &mut [u64], constants: &[u64], sum: &mut [u64]) {
        // SAFETY: a square does not read `y`.
        unsafe { self.run(self.square, x, null(), constants, sum) }
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], constants: &[u64], sum: &mut [u64]) {
        // SAFETY: the slicing checks the length of `y`.
        unsafe { self.run(self.multiply, x, y[..constants.len() - 1].as_ptr(), constants, sum) }
    }

    fn product(&self, out: &mut [u64], x: &[u64], y: Option<&[u64]>) {
        Self::check(x.len(), 1, out);
        let (routine, y) = y.map_or((self.square, x), |y| (self.multiply, &y[..x.len()]));
        // SAFETY: as in `run`. With no modulus, neither routine writes `x`.
        unsafe { routine(x.as_ptr().cast_mut(), y.as_ptr(), null(), out.as_mut_ptr(), size_of_val(x), 0) }
    }

    fn low_product(&self, out: &mut [u64], x: &[u64], y: &[u64]) {
        let Some([_, low]) = self.parts else { return self.product(out, x, Some(y)) };
        Self::check(x.len(), 1, out);
        // SAFETY: as in `product`.
        unsafe {
            low(x.as_ptr().cast_mut(), y[..x.len()].as_ptr(), null(), out.as_mut_ptr(), size_of_val(x), 0)
        }
    }

    fn reduce(&self, x: &mut [u64], constants: &[u64], product: &mut [u64]) {
        match self.parts {
            // SAFETY: it does not read `y`.
            Some([reduce, _]) => unsafe { self.run(reduce, x, null(), constants, product) },
            None => words::reduce_by_rows(x, constants, product),
        }
    }

    fn slot(&self, n: usize) -> usize {
        n.next_multiple_of(VECTOR)
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: u64) {
        assert!(!x.is_empty() && x.len().is_multiple_of(VECTOR));
        // The scan reads whole entries, from the first to the last that starts before `end`.
        if let Some(last) = entries.len().checked_sub(x.len()) {
            let end = entries[last + 1..].as_ptr();
            // SAFETY: `routines` checked for AVX2, a slot is whole vectors, and every such entry fits.
            unsafe { select(x.as_mut_ptr(), entries.as_ptr(), end, size_of_val(x), index) }
        }
    }
}
