//! One public power. The choices among its methods are all here.

use super::ladder::raise_vartime;
use super::power_of_two::{by_series_vartime, in_registers_vartime, keep_bits};
use super::{odd::OddRing, products::LowProducts, remainder_vartime};
use crate::algorithm::{pow_vartime, short, split};
use crate::error::Error;
use crate::kernel::words::{self, PublicDivisor, with_scratch};
use crate::kernel::{Burst, Choice, Guard, Moduli, vectors_repay};

/// `out = base^exponent mod modulus`. The base and the exponent may have any length.
pub fn mod_pow_vartime(
    guard: &Guard,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    modulus: &[u64],
) -> Result<(), Error> {
    let (base, exponent) = (words::trim_vartime(base), words::trim_vartime(exponent));
    match (base, exponent) {
        (_, []) | ([1], _) => words::copy(out, &[(modulus != [1]).into()]),
        ([], _) => out.fill(0),
        (_, [1]) => remainder_vartime(out, base, modulus)?,
        _ if modulus[0] & 1 == 1 => modulo_odd(guard, out, base, exponent, modulus)?,
        _ => modulo_even(guard, out, base, exponent, modulus)?,
    }
    Ok(())
}

fn modulo_even(
    guard: &Guard,
    out: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    modulus: &[u64],
) -> Result<(), Error> {
    let twos = words::twos_vartime(modulus).expect("the modulus is not zero");
    let odd_len = (words::bit_length_vartime(modulus) - twos).div_ceil(64);
    with_scratch([odd_len, twos.div_ceil(64), odd_len + twos.div_ceil(64)], |[odd, low, sum]| {
        pow_modulo_power_of_two_vartime(guard, low, base, exponent, twos)?;
        words::shift_right(odd, modulus, twos);
        if odd == [1] {
            words::copy(out, low);
        } else {
            modulo_odd(guard, &mut sum[..odd_len], base, exponent, odd)?;
            split::join(sum, odd, low, twos);
            words::copy(out, sum);
        }
        Ok(())
    })
}

/// `x = base^exponent mod 2^k`, for a `k` from 1 up. `x` has just the words for `k` bits.
pub fn pow_modulo_power_of_two_vartime(
    guard: &Guard,
    x: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    k: usize,
) -> Result<(), Error> {
    words::copy(x, base);
    let twos = words::twos_vartime(x).unwrap_or(k) as u64;
    let capped = if words::bit_length_vartime(exponent) > 64 { u64::MAX } else { words::word(exponent, 0) };
    if twos.saturating_mul(capped) >= k as u64 {
        x.fill(0);
        return Ok(());
    }
    with_scratch([exponent.len().min(x.len())], |[cut]| {
        words::copy(cut, exponent);
        if twos == 0 {
            // The order of an odd number divides `2^(k - 2)`, or 2 where that is less.
            keep_bits(cut, k.max(3) - 2);
        }
        match words::bit_length_vartime(cut) {
            0 => words::copy(x, &[1]),
            bits if x.len() <= 2 => in_registers_vartime(guard, x, cut, bits)?,
            bits => {
                let products = LowProducts::new(x.len());
                let len = products.padded(x.len());
                // The series starts after so many squarings, which balances them against its terms.
                let squarings = k.isqrt().min(64);
                with_scratch([len, 4 * len], |[padded, temp]| {
                    words::copy(padded, x);
                    if bits > 3 * squarings.max(32) {
                        by_series_vartime(guard, products, padded, cut, squarings, temp)?;
                    } else {
                        raise_vartime(guard, padded, cut, |x, y| products.product_vartime(x, y, temp))?;
                    }
                    words::copy(x, padded);
                    Ok(())
                })?;
            }
        }
        keep_bits(x, k);
        Ok(())
    })
}

/// For an exponent from 2 up, and a base that is not zero.
fn modulo_odd(
    guard: &Guard,
    x: &mut [u64],
    base: &[u64],
    exponent: &[u64],
    modulus: &[u64],
) -> Result<(), Error> {
    if let &[n] = modulus {
        x[0] = words::remainder_by_word_vartime(&[0, words::remainder_by_word_vartime(base, n)], n);
        return short::pow_from_form(guard, x, exponent, words::bit_length_vartime(exponent), modulus);
    }
    remainder_vartime(x, base, modulus)?;
    let (divisor, bits) = (PublicDivisor::new_vartime(modulus), words::bit_length_vartime(exponent));
    if matches!(words::trim_vartime(x), [] | [1]) {
        Ok(())
    } else if short::serves(modulus) {
        let mut shifted = [0, 0, x[0], x[1]];
        divisor.divide_vartime(&mut shifted);
        x.copy_from_slice(&shifted[..2]);
        short::pow_from_form(guard, x, exponent, bits, modulus)
    } else if let [2 | 4] = exponent {
        // A division costs more than Montgomery's reduction, so it pays only for one or two plain squares.
        with_scratch([2 * x.len()], |[square]| {
            for _ in 0..exponent[0] / 2 {
                words::square_by_rows(square, x, words::add_row);
                divisor.divide_vartime(square);
                x.copy_from_slice(&square[..x.len()]);
            }
            Ok(())
        })
    } else if let Some(moduli) = vectors_for(guard, modulus, bits)? {
        with_scratch([x.len()], |[base]| {
            base.copy_from_slice(x);
            pow_vartime(guard, &moduli, x, base, exponent)
        })
    } else {
        OddRing::with(&divisor, bits, |ring| ring.pow_vartime(guard, x, exponent))
    }
}

/// Sets a vector multiplier up for an odd modulus, if so many squarings repay that.
pub fn vectors_for(guard: &Guard, modulus: &[u64], squarings: usize) -> Result<Option<Moduli>, Error> {
    let is_repaid = vectors_repay(words::bit_length_vartime(modulus), squarings);
    is_repaid
        .then(|| Moduli::for_bursts(guard, modulus, Choice::Auto, Burst::for_one_use(squarings)))
        .transpose()
}
