//! Products of many powers with public exponents, by Pippenger's method.
//!
//! For each window of the exponents, every base goes into the *bucket* of its digit, at the cost of one
//! multiplication. Running products then raise all the buckets to their digits at once.

use super::{sliding_window, windows::Windows};
use crate::error::Error;
use crate::kernel::{Guard, Moduli, Session, Slot, try_collect, words};

const WIDEST: usize = 14;

/// `out` is the product of each `base ^ exponent`, by buckets or by sliding windows, whichever costs less.
pub fn multi_pow_vartime(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    powers: &[(&[u64], &[u64])],
) -> Result<(), Error> {
    let mut windows = try_collect(
        powers.iter().map(|&(base, exponent)| Ok::<_, Error>((base, Windows::new_vartime(exponent)))),
    )?;
    let lengths = powers.iter().map(|(_, exponent)| words::bit_length_vartime(exponent));
    let (bits, all_bits) = lengths.fold((0, 0), |(most, all), bits| (bits.max(most), all + bits));
    // Adding up a bucket takes two multiplications, and its first base takes none.
    let cost = |&width: &usize| all_bits / width + (bits.div_ceil(width) << width);
    let width = (1..=WIDEST).min_by_key(cost).unwrap_or(1);
    if cost(&width) < windows.iter().map(|(_, windows)| windows.cost()).sum::<usize>() {
        by_buckets(guard, modulus, out, powers, bits, width)
    } else {
        sliding_window::interleave(guard, modulus, out, &mut windows)
    }
}

fn by_buckets(
    guard: &Guard,
    modulus: &Moduli,
    out: &mut [u64],
    powers: &[(&[u64], &[u64])],
    bits: usize,
    width: usize,
) -> Result<(), Error> {
    let (mut bases, mut slots) = (modulus.slots(powers.len())?, modulus.slots(2 + (1 << width))?);
    let ([x, running], mut buckets) = slots.split();
    let mut filled = try_collect((0..1 << width).map(|_| Ok::<_, Error>(false)))?;
    let mut session = modulus.session(guard)?;
    for (i, (base, _)) in powers.iter().enumerate() {
        session.load_and_enter(&mut bases[i], &[base]);
        session.count(1)?;
    }

    session.one(x);
    for at in (0..bits).step_by(width).rev() {
        (0..width).for_each(|_| session.square(x));
        for (base, (_, exponent)) in bases.iter().zip(powers) {
            let digit = words::bits_at(exponent, at) as usize & ((1 << width) - 1);
            if digit > 0 {
                include(&mut session, &mut buckets[digit], &mut filled[digit], base);
                session.count(1)?;
            }
        }
        // A bucket stays in the running product for as many rounds as its digit says.
        let mut begun = false;
        for digit in (1..1 << width).rev() {
            if std::mem::take(&mut filled[digit]) {
                include(&mut session, running, &mut begun, &buckets[digit]);
            }
            if begun {
                session.multiply(x, running);
                session.count(1)?;
            }
        }
    }
    session.leave_and_store(&mut [out], x);
    Ok(())
}

/// Multiplies `product` by `factor`. Until it has `begun`, it counts as one whatever it holds.
fn include(session: &mut Session, product: &mut Slot, begun: &mut bool, factor: &Slot) {
    if std::mem::replace(begun, true) { session.multiply(product, factor) } else { product.copy_from(factor) }
}
