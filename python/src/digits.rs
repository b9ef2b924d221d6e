//! The digits of Python's integers, read and written where they lie.
//!
//! The stable ABI reaches them only through `to_bytes` and `from_bytes`, which take longer than a short power
//! does. So this knows how the released versions of CPython lay an `int` out, and a later one takes those.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::{ffi, types::PyInt};

/// The last version whose layout is known.
const LAST_KNOWN: (u8, u8) = (3, 14);
const DIGIT_BITS: usize = 30;

/// The digits follow one word that tells their count and the sign. The lowest is first, and the top one is not 0.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Where the digits start.
    offset: usize,
    /// Up to 3.11, that word is the count with the sign. From 3.12, it is the count above three bits, of which
    /// the low two are 2 for a negative number.
    is_tagged: bool,
}

impl Layout {
    pub fn of(py: Python) -> PyResult<Option<Self>> {
        static LAYOUT: PyOnceLock<Option<Layout>> = PyOnceLock::new();
        let find = || {
            let (sys, version) = (py.import("sys")?, py.version_info());
            let is_known = version <= LAST_KNOWN
                && sys.getattr("implementation")?.getattr("name")?.eq("cpython")?
                && sys.getattr("int_info")?.getattr("bits_per_digit")?.eq(DIGIT_BITS)?;
            let offset = || py.get_type::<PyInt>().getattr("__basicsize__")?.extract();
            is_known.then(|| Ok(Self { offset: offset()?, is_tagged: version >= (3, 12) })).transpose()
        };
        LAYOUT.get_or_try_init(py, find).copied()
    }

    /// Whether the integer is negative, and its digits.
    pub fn read<'a>(self, value: &'a Bound<PyInt>) -> (bool, Digits<'a>) {
        // SAFETY: this is the layout of an `int` and of its subclasses, whose digits never change.
        unsafe {
            let digits = value.as_ptr().byte_add(self.offset).cast::<u32>();
            let word = digits.cast::<isize>().sub(1).read();
            let (is_negative, len) =
                if self.is_tagged { (word & 3 == 2, word >> 3) } else { (word < 0, word.abs()) };
            (is_negative, Digits(std::slice::from_raw_parts(digits, len as usize)))
        }
    }

    /// The integer with these bytes, most significant first.
    pub fn create<'py>(self, py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        let bytes = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        if bytes.len() <= 8 {
            // Python shares the objects of its smallest numbers.
            return Ok(word(bytes).into_pyobject(py)?.into_any());
        }
        let len = (8 * bytes.len() - bytes[0].leading_zeros() as usize).div_ceil(DIGIT_BITS);
        // SAFETY: this is how CPython makes the `int` of a subclass. Nobody else has seen it yet.
        let (value, digits) = unsafe {
            let value = ffi::PyType_GenericAlloc(py.get_type::<PyInt>().as_type_ptr(), len as isize);
            let value = Bound::from_owned_ptr_or_err(py, value)?;
            let digits = value.as_ptr().byte_add(self.offset).cast::<u32>();
            digits.cast::<usize>().sub(1).write(if self.is_tagged { len << 3 } else { len });
            (value, std::slice::from_raw_parts_mut(digits, len))
        };
        let (top, groups) = bytes.as_rchunks::<GROUP_BYTES>();
        let (whole, rest) = digits.split_at_mut(GROUP * groups.len());
        for (digits, group) in whole.as_chunks_mut::<GROUP>().0.iter_mut().zip(groups.iter().rev()) {
            split(digits, group);
        }
        split(rest, top);
        Ok(value)
    }
}

/// Four digits are fifteen bytes.
const GROUP: usize = 4;
const GROUP_BYTES: usize = GROUP * DIGIT_BITS / 8;

#[inline(always)]
fn split(digits: &mut [u32], group: &[u8]) {
    let mut bytes = [0; 16];
    bytes[16 - group.len()..].copy_from_slice(group);
    let bits = u128::from_be_bytes(bytes);
    (0..).zip(digits).for_each(|(i, digit)| *digit = (bits >> (DIGIT_BITS * i)) as u32 % (1 << DIGIT_BITS));
}

#[inline(always)]
fn join(group: &mut [u8], digits: &[u32]) {
    let bits = digits.iter().rfold(0, |bits, &digit| bits << DIGIT_BITS | u128::from(digit));
    group.copy_from_slice(&bits.to_be_bytes()[16 - group.len()..]);
}

pub struct Digits<'a>(&'a [u32]);

impl Digits<'_> {
    pub fn bits(&self) -> usize {
        self.0.last().map_or(0, |top| DIGIT_BITS * (self.0.len() - 1) + top.ilog2() as usize + 1)
    }

    /// Writes them to zeroed bytes that have room, most significant first.
    pub fn write(&self, out: &mut [u8]) {
        let whole = (self.0.len() / GROUP).min(out.len() / GROUP_BYTES);
        let (top, groups) = out.split_at_mut(out.len() - GROUP_BYTES * whole);
        for (group, digits) in
            groups.as_chunks_mut::<GROUP_BYTES>().0.iter_mut().rev().zip(self.0.as_chunks::<GROUP>().0)
        {
            join(group, digits);
        }
        let start = top.len().saturating_sub(GROUP_BYTES);
        join(&mut top[start..], &self.0[GROUP * whole..]);
    }
}
