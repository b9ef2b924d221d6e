//! Constant-time schoolbook arithmetic on words, for the work around the kernels' loops.

use super::Words;
use crate::error::Error;
use crate::kernel::cpu::declassify;

/// The same value, about which the compiler knows nothing: a mask that passes through here cannot
/// be turned back into a branch.
#[inline(always)]
pub fn hide(value: u64) -> u64 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    {
        let mut value = value;
        // SAFETY: the assembly is empty.
        unsafe {
            std::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
        };
        value
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    std::hint::black_box(value)
}

/// All ones if `bit` is 1, and zero if it is 0.
#[inline(always)]
pub fn mask(bit: u64) -> u64 {
    hide(hide(bit).wrapping_neg())
}

/// 1 if `word` is zero, else 0.
#[inline(always)]
pub fn is_zero(word: u64) -> u64 {
    (!word & word.wrapping_sub(1)) >> 63
}

/// Word `i` of `x`; zero past the end.
#[inline(always)]
pub fn word(x: &[u64], i: usize) -> u64 {
    x.get(i).copied().unwrap_or(0)
}

/// The 64 bits of `x` from bit `at` up; zeros past the end.
#[inline(always)]
pub fn bits_at(x: &[u64], at: usize) -> u64 {
    ((u128::from(word(x, at / 64)) | u128::from(word(x, at / 64 + 1)) << 64) >> (at % 64)) as u64
}

/// The bit length of a modulus, which is public even where the modulus is secret. Nothing else of
/// it shows.
pub fn modulus_bits(n: &[u64]) -> usize {
    let top = n.iter().rposition(|&word| declassify(is_zero(word)) == 0);
    top.map_or(0, |i| 64 * (i + 1) - declassify((n[i] | 1).leading_zeros().into()) as usize)
}

/// The bit length of a public number.
pub fn bit_length_vartime(x: &[u64]) -> usize {
    x.iter().rposition(|&word| word != 0).map_or(0, |i| 64 * (i + 1) - x[i].leading_zeros() as usize)
}

/// A public number without its leading zero words.
#[inline]
pub fn trim_vartime(x: &[u64]) -> &[u64] {
    &x[..x.iter().rposition(|&word| word != 0).map_or(0, |top| top + 1)]
}

/// Whether `x < y`, for public numbers.
#[inline]
pub fn is_below_vartime(x: &[u64], y: &[u64]) -> bool {
    let (x, y) = (trim_vartime(x), trim_vartime(y));
    x.len().cmp(&y.len()).then_with(|| x.iter().rev().cmp(y.iter().rev())).is_lt()
}

/// How many times two divides a public number, unless that is zero.
#[inline]
pub fn twos_vartime(x: &[u64]) -> Option<usize> {
    x.iter().position(|&word| word != 0).map(|i| 64 * i + x[i].trailing_zeros() as usize)
}

/// Fills the words that these bytes need, of which the most significant is first.
#[inline]
pub fn read_be_bytes(x: &mut [u64], bytes: &[u8]) {
    let (top, whole) = bytes.as_rchunks();
    x.iter_mut().zip(whole.iter().rev()).for_each(|(word, &chunk)| *word = u64::from_be_bytes(chunk));
    if !top.is_empty() {
        x[whole.len()] = top.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    }
}

/// Fills `bytes` with the low bytes of `x`, the most significant first.
#[inline]
pub fn write_be_bytes(bytes: &mut [u8], x: &[u64]) {
    let (top, whole) = bytes.as_rchunks_mut();
    whole.iter_mut().rev().enumerate().for_each(|(i, chunk)| *chunk = word(x, i).to_be_bytes());
    top.iter_mut().rev().zip(word(x, whole.len()).to_le_bytes()).for_each(|(place, byte)| *place = byte);
}

/// Copies as much of `value` as fits, and zeroes the rest of `out`.
pub fn copy(out: &mut [u64], value: &[u64]) {
    let (shared, rest) = out.split_at_mut(value.len().min(out.len()));
    shared.copy_from_slice(&value[..shared.len()]);
    rest.fill(0);
}

/// `out = x >> bits`, as far as it fits.
pub fn shift_right(out: &mut [u64], x: &[u64], bits: usize) {
    let (x, shift) = (x.get(bits / 64..).unwrap_or_default(), bits % 64);
    copy(out, x);
    out.iter_mut().for_each(|word| *word >>= shift);
    out.iter_mut().zip(x.iter().skip(1)).for_each(|(word, above)| *word |= above << 1 << (63 - shift));
}

/// `a + b + carry`, and the new carry.
#[inline(always)]
fn add_word(a: u64, b: u64, carry: bool) -> (u64, bool) {
    let (sum, first) = a.overflowing_add(b);
    let (sum, second) = sum.overflowing_add(carry.into());
    (sum, first | second)
}

/// `a - b - borrow`, and the new borrow.
#[inline(always)]
fn subtract_word(a: u64, b: u64, borrow: bool) -> (u64, bool) {
    let (difference, first) = a.overflowing_sub(b);
    let (difference, second) = difference.overflowing_sub(borrow.into());
    (difference, first | second)
}

/// 1 if `x < y`, else 0.
pub fn is_below(x: &[u64], y: &[u64]) -> u64 {
    (0..x.len().max(y.len())).fold(false, |borrow, i| subtract_word(word(x, i), word(y, i), borrow).1).into()
}

/// 1 if `x == y`, else 0.
pub fn are_equal(x: &[u64], y: &[u64]) -> u64 {
    is_zero((0..x.len().max(y.len())).fold(0, |differences, i| hide(differences | word(x, i) ^ word(y, i))))
}

/// Runs a chain of carries over the words that both have. Within a block, the carry stays in its flag.
#[inline(always)]
fn ripple(x: &mut [u64], y: &[u64], mask: u64, step: impl Fn(u64, u64, bool) -> (u64, bool)) -> u64 {
    let (len, mut carry) = (x.len().min(y.len()), false);
    let ((x_blocks, x), (y_blocks, y)) = (x[..len].as_chunks_mut::<8>(), y[..len].as_chunks::<8>());
    for (x, y) in x_blocks.iter_mut().zip(y_blocks) {
        x.iter_mut().zip(y.map(|y| y & mask)).for_each(|(x, y)| (*x, carry) = step(*x, y, carry));
    }
    x.iter_mut().zip(y).for_each(|(x, y)| (*x, carry) = step(*x, y & mask, carry));
    carry.into()
}

/// `x += y & mask` over the words that both have. Returns the carry.
pub fn add_masked(x: &mut [u64], y: &[u64], mask: u64) -> u64 {
    ripple(x, y, mask, add_word)
}

/// `x -= y & mask` over the words that both have. Returns the borrow.
pub fn subtract_masked(x: &mut [u64], y: &[u64], mask: u64) -> u64 {
    ripple(x, y, mask, subtract_word)
}

/// Swaps the words that both have, where `mask` is set.
pub fn swap_masked(x: &mut [u64], y: &mut [u64], mask: u64) {
    for (x, y) in x.iter_mut().zip(y) {
        let change = (*x ^ *y) & mask;
        (*x, *y) = (*x ^ change, *y ^ change);
    }
}

/// `sum += x factor` over the words that both have. Returns the word that is carried out.
#[inline]
pub fn add_multiple(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |carry, (sum, &x)| {
        let total = u128::from(x) * u128::from(factor) + u128::from(*sum) + u128::from(carry);
        *sum = total as u64;
        (total >> 64) as u64
    })
}

/// `sum += x y`, where `sum` starts with at most `x.len()` words and has room for both lengths.
pub fn add_product(sum: &mut [u64], x: &[u64], y: &[u64]) {
    for (i, &factor) in y.iter().enumerate() {
        sum[i + x.len()] = add_multiple(&mut sum[i..], x, factor);
    }
}

/// `out = x x`, with `add_row` as [`add_multiple`]. `out` has twice the length of `x`.
#[inline(always)]
pub fn square_by_rows(out: &mut [u64], x: &[u64], add_row: impl Fn(&mut [u64], &[u64], u64) -> u64) {
    out.fill(0);
    // The products above the diagonal, then twice those plus the diagonal.
    for (i, &word) in x.iter().enumerate() {
        out[i + x.len()] = add_row(&mut out[2 * i + 1..], &x[i + 1..], word);
    }
    let mut carry = 0;
    for (pair, &word) in out.as_chunks_mut::<2>().0.iter_mut().zip(x) {
        let square = u128::from(word) * u128::from(word);
        for (column, half) in pair.iter_mut().zip([square as u64, (square >> 64) as u64]) {
            let total = 2 * u128::from(*column) + u128::from(half) + carry;
            (*column, carry) = (total as u64, total >> 64);
        }
    }
}

/// Fills `constants` with an odd `N`, then zeros, and in the last word `-1/N mod 2^64`.
#[inline]
pub fn set_up_montgomery(constants: &mut [u64], n: &[u64]) {
    copy(constants, n);
    constants[constants.len() - 1] = inverse(n[0]).wrapping_neg();
}

/// Montgomery's `x = product / R`, with those constants. That is below `R + N`, so one subtraction brings it
/// below `R`.
pub fn reduce_by_rows(x: &mut [u64], constants: &[u64], product: &mut [u64]) {
    let (n, inverse) = (&constants[..x.len()], constants[x.len()]);
    let mut overflow = 0;
    for i in 0..n.len() {
        let quotient = product[i].wrapping_mul(inverse);
        let carry = add_multiple(&mut product[i..], n, quotient);
        let top = u128::from(product[i + n.len()]) + u128::from(carry) + u128::from(overflow);
        (product[i + n.len()], overflow) = (top as u64, (top >> 64) as u64);
    }
    x.copy_from_slice(&product[n.len()..2 * n.len()]);
    subtract_masked(x, n, mask(overflow));
}

/// `1 / odd` modulo `2^64`. The first guess has five right bits, and each step doubles them.
#[inline]
pub fn inverse(odd: u64) -> u64 {
    (0..4).fold(odd.wrapping_mul(3) ^ 2, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))))
}

/// `x y`, as long as both together.
pub fn product(x: &[u64], y: &[u64]) -> Result<Words, Error> {
    let mut product = Words::zeroed(x.len() + y.len())?;
    add_product(&mut product, x, y);
    Ok(product)
}

/// The scan of `Ring::select` for one modulus.
#[inline(always)]
pub fn select(x: &mut [u64], entries: &[u64], index: u64) {
    for (i, entry) in (0..).zip(entries.chunks_exact(x.len())) {
        let wanted = mask(is_zero(index ^ i));
        x.iter_mut().zip(entry).for_each(|(x, &word)| *x |= word & wanted);
    }
}
