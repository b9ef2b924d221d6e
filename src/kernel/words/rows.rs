//! Products that are cut short, from rows that are as fast as this CPU makes them.

use super::{Column, UNROLLS, add_multiple, each_column};

/// As [`add_multiple`], on MULX and ADX where the CPU has them.
#[inline(always)]
pub fn add_row(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    if crate::kernel::cpu::Feature::Adx.is_present() {
        // SAFETY: the CPU has the instructions.
        return unsafe { add_row_with_adx(sum, x, factor) };
    }
    add_multiple(sum, x, factor)
}

/// The high halves ride the carry flag, and the sum the overflow flag. DEC keeps the first and clears the
/// second, so before each the second goes into the last high half, which is at most `2^64 - 2`.
///
/// # Safety
///
/// The CPU has BMI2 and ADX.
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
#[inline(always)]
unsafe fn add_row_with_adx(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    macro_rules! pairs {
        ($offsets:literal, $bytes:literal) => {
            concat!(
                ".irp at, ",
                $offsets,
                r"
                mulx {high}, {low}, [{x} + \at]
                adcx {low}, {carry}
                adox {low}, [{sum} + \at]
                mov [{sum} + \at], {low}
                mulx {carry}, {low}, [{x} + \at + 8]
                adcx {low}, {high}
                adox {low}, [{sum} + \at + 8]
                mov [{sum} + \at + 8], {low}
                .endr
                adox {carry}, {zero}
                lea {x}, [{x} + ",
                $bytes,
                "]
                lea {sum}, [{sum} + ",
                $bytes,
                "]"
            )
        };
    }
    let (len, mut carry) = (sum.len().min(x.len()), 0);
    // SAFETY: it reads and writes one word, two words and blocks of four, as the bits of their length say.
    unsafe {
        std::arch::asm!(
            "test {len:l}, 1", "jz 2f",
            "mulx {carry}, {low}, [{x}]", "add [{sum}], {low}", "adc {carry}, 0", "add {x}, 8", "add {sum}, 8",
            "2: test {len:l}, 2", "jz 3f",
            pairs!("0", "16"), "adc {carry}, 0",
            "3: shr {len}, 2", "test {len}, {len}", "jz 5f",
            "4:", pairs!("0, 16", "32"), "dec {len}", "jnz 4b", "adc {carry}, 0",
            "5:",
            x = inout(reg) x.as_ptr() => _, sum = inout(reg) sum.as_mut_ptr() => _, len = inout(reg) len => _,
            carry = inout(reg) carry, zero = inout(reg) 0u64 => _, in("rdx") factor,
            low = out(reg) _, high = out(reg) _, options(nostack),
        );
    }
    carry
}

/// `out = x y`, as far as it fits. `out` has no more words than both together.
pub fn multiply(out: &mut [u64], x: &[u64], y: &[u64]) {
    out.fill(0);
    for (i, &factor) in y.iter().enumerate().take(out.len()) {
        let carry = add_row(&mut out[i..], x, factor);
        if let Some(word) = out.get_mut(i + x.len()) {
            *word = carry;
        }
    }
}

/// The most words at which [`low_product`] has no loop left.
const UNROLLED: usize = if UNROLLS { 16 } else { 2 };

/// Replaces `x` by the low half of `x y`, or without a `y`, of `x x`. Both have one length, and `temp`
/// is at least as long.
#[inline]
pub fn low_product(x: &mut [u64], y: Option<&[u64]>, temp: &mut [u64]) {
    fn unrolled<const N: usize>(x: &mut [u64], y: Option<&[u64]>) {
        let (mut sum, old) = (Column::default(), std::array::from_fn::<_, N, _>(|i| x[i]));
        match y {
            Some(y) => each_column!(k < N, {
                sum.add_product(&old, &y[..N], k);
                x[k] = sum.next();
            }),
            None => each_column!(k < N, {
                sum.add_square(&old, k);
                x[k] = sum.next();
            }),
        }
    }
    macro_rules! by_length {
        ($($len:literal)*) => {
            match x.len() {
                $($len if $len <= UNROLLED => unrolled::<$len>(x, y),)*
                len => {
                    multiply(&mut temp[..len], x, y.unwrap_or(x));
                    x.copy_from_slice(&temp[..len]);
                }
            }
        };
    }
    by_length!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
}
