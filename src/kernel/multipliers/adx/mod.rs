//! Integer-only Montgomery multiplication on MULX, ADCX and ADOX: one modulus of any length.
//!
//! The routines and their contracts are in `adx.S`. The modulus is padded to `n` words, a whole
//! number of blocks, and `R = 2^(64 n)`. Results are below `R`. If `R > 4 N`, they are also below
//! `2 N`, as operands below `2 N` give less than `4 N^2 / R + N`.

use super::{Kernel, MAX_MODULI, Multiplier, Ring, Sizes, portable::PORTABLE};
use crate::error::Error;
use crate::kernel::cpu::{Cpu, Feature};
use crate::kernel::words::{self, Divisor, Words, try_box};

pub static ADX: Multiplier = Multiplier {
    name: "adx",
    kernel: Kernel::Adx,
    // Its table scan needs AVX2.
    needs: &[Feature::Adx, Feature::Fma],
    build: |moduli| Ok(try_box(Adx::new(&moduli[0])?)?),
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
    fn powm_adx_select(x: *mut u64, entries: *const u64, end: *const u64, bytes: usize, index: u64);
}

/// The routines for one width of block.
struct Shape {
    width: usize,
    multiply: Routine,
    square: Routine,
}

macro_rules! shapes {
    ($kind:literal: $($width:literal)*) => {
        [$(Shape {
            width: $width,
            multiply: shapes!(concat!("powm_adx_multiply_", $kind, $width)),
            square: shapes!(concat!("powm_adx_square_", $kind, $width)),
        }),*]
    };
    ($symbol:expr) => {{
        unsafe extern "sysv64" {
            #[link_name = $symbol]
            fn routine(x: *mut u64, y: *const u64, modulus: *const u64, sum: *mut u64, bytes: usize, inverse: u64);
        }
        routine
    }};
}

/// For a modulus of one block.
static SHORT: [Shape; 7] = shapes!("short": 2 3 4 5 6 7 8);
/// For a modulus of several.
static LONG: [Shape; 4] = shapes!("long": 5 6 7 8);

impl Shape {
    /// The fastest for a modulus of `len` words. A row costs about two products more than its width.
    fn best(len: usize) -> &'static Self {
        let cost = |shape: &&Self| len.div_ceil(shape.width).pow(2) * shape.width * (shape.width + 2);
        SHORT
            .iter()
            .find(|shape| shape.width >= len)
            .or_else(|| LONG.iter().min_by_key(cost))
            .expect("the list is not empty")
    }
}

struct Adx {
    shape: &'static Shape,
    /// The padded modulus, then `-1/N mod 2^64`.
    constants: Words,
}

impl Adx {
    fn new(modulus: &Divisor) -> Result<Self, Error> {
        assert!(ADX.runs_on(Cpu::this()));
        let shape = Shape::best(modulus.modulus().len());
        let len = modulus.modulus().len().next_multiple_of(shape.width);
        let mut constants = Words::resized(modulus.modulus(), len + 1)?;
        constants[len] = modulus.negated_inverse();
        Ok(Self { shape, constants })
    }

    fn len(&self) -> usize {
        self.constants.len() - 1
    }

    /// # Safety
    /// `routine` is one of this kernel's shape, and `y` has [`Self::len`] words if it reads them.
    #[inline]
    unsafe fn run(&self, routine: Routine, x: &mut [u64], y: *const u64, sum: &mut [u64]) {
        let (&inverse, n) = self.constants.split_last().expect("the inverse is there");
        assert!(x.len() >= n.len() && sum.len() >= 2 * n.len());
        // SAFETY: `new` checked the CPU and padded the modulus to the shape, and the rest is long enough.
        unsafe { routine(x.as_mut_ptr(), y, n.as_ptr(), sum.as_mut_ptr(), size_of_val(n), inverse) }
    }
}

impl Ring for Adx {
    fn sizes(&self) -> Sizes {
        Sizes {
            slot: self.len().next_multiple_of(VECTOR),
            temp: 2 * self.len(),
            radix_bits: 64 * self.len(),
            long_result: 0,
        }
    }

    fn constants(&self) -> &[u64] {
        &self.constants
    }

    fn pack(&self, x: &mut [u64], _: usize, value: &[u64]) {
        words::copy(x, value);
    }

    fn unpack(&self, x: &[u64], _: usize, out: &mut [u64]) {
        words::copy(out, x);
    }

    fn square(&self, x: &mut [u64], sum: &mut [u64]) {
        // SAFETY: a square does not read `y`.
        unsafe { self.run(self.shape.square, x, std::ptr::null(), sum) }
    }

    fn multiply(&self, x: &mut [u64], y: &[u64], sum: &mut [u64]) {
        // SAFETY: the slicing checks the length of `y`.
        unsafe { self.run(self.shape.multiply, x, y[..self.len()].as_ptr(), sum) }
    }

    fn select(&self, x: &mut [u64], entries: &[u64], index: &[u64; MAX_MODULI]) {
        let x = &mut x[..self.sizes().slot];
        // The scan reads whole entries, from the first to the last that starts before `end`.
        if let Some(last) = entries.len().checked_sub(x.len()) {
            let end = entries[last + 1..].as_ptr();
            // SAFETY: `new` checked for AVX2, a slot is whole vectors, and every such entry fits.
            unsafe { powm_adx_select(x.as_mut_ptr(), entries.as_ptr(), end, size_of_val(x), index[0]) }
        }
    }
}
