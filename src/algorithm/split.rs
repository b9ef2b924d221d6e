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
        let zero_words = modulus.iter().position(|&word| word != 0).ok_or(Error::ZeroModulus)?;
        let twos = 64 * zero_words + modulus[zero_words].trailing_zeros() as usize;
        let mut odd = Words::zeroed((bits - twos).div_ceil(64))?;
        (twos..).step_by(64).zip(odd.iter_mut()).for_each(|(at, word)| *word = words::bits_at(modulus, at));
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
        let (odd, twos) = (&self.odd.divisors()[0], self.even.bits() - 1);
        let mut low = Words::zeroed(twos / 64 + 1)?;
        compute(1, &self.even, &mut low)?;

        // A word at a time, add the multiple of the odd part that makes the low bits right.
        let mut sum = Words::resized(out, odd.room() + low.len())?;
        for (i, &wanted) in low.iter().enumerate() {
            let multiple = sum[i].wrapping_sub(wanted).wrapping_mul(odd.negated_inverse());
            let mask = if i < twos / 64 { u64::MAX } else { (1 << (twos % 64)) - 1 };
            sum[i + odd.modulus().len()] = words::add_multiple(&mut sum[i..], odd.modulus(), multiple & mask);
        }
        words::copy(out, &sum);
        Ok(())
    }
}
