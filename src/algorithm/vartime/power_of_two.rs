//! Powers modulo `2^k`, where a product needs only its low half, and no reduction.

use super::products::LowProducts;
use crate::algorithm::short;
use crate::error::Error;
use crate::kernel::Guard;
use crate::kernel::words::{self, with_scratch};

/// `x = x^exponent` in one or two words, for an exponent of so many bits.
pub fn in_registers_vartime(
    guard: &Guard,
    x: &mut [u64],
    exponent: &[u64],
    bits: usize,
) -> Result<(), Error> {
    if x.len() == 1 {
        return short::raise(guard, x, [1], exponent, bits, |[x], [y]| [x.wrapping_mul(y)]);
    }
    short::raise(guard, x, [1, 0], exponent, bits, |x, y| {
        let [x, y] = [x, y].map(|[low, high]| u128::from(high) << 64 | u128::from(low));
        [x.wrapping_mul(y) as u64, (x.wrapping_mul(y) >> 64) as u64]
    })
}

pub fn keep_bits(x: &mut [u64], bits: usize) {
    if let Some([top, above @ ..]) = x.get_mut(bits / 64..) {
        *top &= (1 << (bits % 64)) - 1;
        above.fill(0);
    }
}

/// `x = x^exponent` for an odd `x`, with a squaring for only the low `t` bits of the exponent, from 1 to 64.
///
/// Those squarings leave `1 + z`, where `2^(t + 2)` divides `z`. By the binomial theorem, its power `h` is
/// `1 + z h (1 + z (h - 1) / 2 (1 + z (h - 2) / 3 (...)))`. As `j!` has fewer than `j` twos, what lies
/// inside `j` brackets is multiplied by at least `2^(j (t + 1))`, so that many of its top bits do not count.
pub fn by_series_vartime(
    guard: &Guard,
    products: LowProducts,
    x: &mut [u64],
    exponent: &[u64],
    t: usize,
    temp: &mut [u64],
) -> Result<(), Error> {
    let (len, high_len) = (x.len(), (words::bit_length_vartime(exponent) - t).div_ceil(64));
    with_scratch([len, len, len, high_len, high_len], |[z, sum, factor, h, one]| {
        z.copy_from_slice(x);
        words::copy(x, &[1]);
        for bit in 0..t {
            if exponent[0] >> bit & 1 == 1 {
                products.product_vartime(x, Some(z), temp);
            }
            products.product_vartime(z, None, temp);
            guard.count(len)?;
        }
        z[0] -= 1;

        // The exponent is far longer than the count of terms, so no factor `h - j` is negative.
        let terms = (64 * len - 1) / (t + 1);
        words::shift_right(h, exponent, t);
        one[0] = terms as u64;
        words::subtract_masked(h, one, u64::MAX);
        (one[0], sum[0]) = (1, 1);
        for j in (1..=terms).rev() {
            let len = products.padded((64 * len - (j - 1) * (t + 1)).div_ceil(64));
            let (sum, factor) = (&mut sum[..len], &mut factor[..len]);
            words::add_masked(h, one, u64::MAX);
            words::shift_right(&mut temp[..len], z, j.trailing_zeros() as usize);
            words::multiply(factor, &temp[..len], h);
            divide_exactly(factor, (j >> j.trailing_zeros()) as u64);
            products.product_vartime(sum, Some(factor), temp);
            // The product is even.
            sum[0] += 1;
            guard.count(len)?;
        }
        products.product_vartime(x, Some(sum), temp);
        Ok(())
    })
}

/// `x = x / odd`, modulo the power of two that its words hold.
fn divide_exactly(x: &mut [u64], odd: u64) {
    let (inverse, mut owed) = (words::inverse(odd), 0);
    for word in x {
        let (rest, borrow) = word.overflowing_sub(owed);
        *word = rest.wrapping_mul(inverse);
        owed = ((u128::from(*word) * u128::from(odd)) >> 64) as u64 + u64::from(borrow);
    }
}
