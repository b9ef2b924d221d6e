//! An even modulus, as an odd part and a power of two. An algorithm runs modulo each, and the two
//! results are joined. How many times two divides the modulus shows in the time.

use crate::error::Error;
use crate::kernel::{Choice, Guard, MAX_BITS, Moduli, Words, words};

#[derive(Clone)]
pub struct Split {
    odd: Moduli,
    even: Moduli,
}

impl Split {
    pub fn new_vartime(guard: &Guard, modulus: &[u64], choice: Choice) -> Result<Self, Error> {
        let bits = words::bit_length_vartime(modulus);
        if bits > MAX_BITS {
            return Err(Error::ModulusTooLarge);
        }
        let twos = words::twos_vartime(modulus).ok_or(Error::ZeroModulus)?;
        let mut odd = Words::zeroed((bits - twos).div_ceil(64))?;
        words::shift_right(&mut odd, modulus, twos);
        Ok(Self { odd: Moduli::new(guard, &odd, choice)?, even: Moduli::power_of_two(guard, twos)? })
    }

    /// The odd part, then the power of two.
    pub fn parts(&self) -> [&Moduli; 2] {
        [&self.odd, &self.even]
    }

    /// Sets `out` to the number that `compute` gives modulo each part, which it is told by index.
    pub fn join(
        &self,
        out: &mut [u64],
        mut compute: impl FnMut(usize, &Moduli, &mut [u64]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        compute(0, &self.odd, out)?;
        let (odd, twos) = (self.odd.modulus(), self.even.bits() - 1);
        let mut low = Words::zeroed(twos / 64 + 1)?;
        compute(1, &self.even, &mut low)?;
        let mut sum = Words::resized(out, odd.len() + low.len())?;
        join(&mut sum, odd, &low, twos);
        words::copy(out, &sum);
        Ok(())
    }
}

/// Adds the multiple of `odd` that makes the low `twos` bits of `sum` those of `low`, a word at a time. `sum`
/// starts below `odd`, and has as many words as the two others together.
pub fn join(sum: &mut [u64], odd: &[u64], low: &[u64], twos: usize) {
    let inverse = words::inverse(odd[0]);
    for (i, &wanted) in low.iter().enumerate() {
        let multiple = wanted.wrapping_sub(sum[i]).wrapping_mul(inverse);
        let mask = if i < twos / 64 { u64::MAX } else { (1 << (twos % 64)) - 1 };
        sum[i + odd.len()] = words::add_row(&mut sum[i..], odd, multiple & mask);
    }
}
