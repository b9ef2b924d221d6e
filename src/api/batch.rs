use super::{Number, OddModulus, long};
use crate::algorithm::pow;
use crate::error::Error;
use crate::kernel::{Burst, Guard, MAX_MODULI, Moduli, try_collect};

/// [`OddModulus::pow`] for each `(modulus, base, exponent)`, several at a time in vector lanes.
///
/// Neighbours share a vector when their moduli are of about one length, and then each takes as long
/// as the longest exponent among them. The moduli may be the same or differ.
///
/// ```
/// use powm::{Number, OddModulus, pow_batch};
///
/// let (eleven, thirteen) = (OddModulus::new(&11.into())?, OddModulus::new(&13.into())?);
/// let (two, five) = (Number::from(2), Number::from(5));
/// assert_eq!(pow_batch(&[(&eleven, &two, &five), (&thirteen, &two, &five)])?, [10.into(), 6.into()]);
/// # Ok::<(), powm::Error>(())
/// ```
pub fn pow_batch(powers: &[(&OddModulus, &Number, &Number)]) -> Result<Vec<Number>, Error> {
    long(|guard| in_groups(guard, powers))
}

fn in_groups(guard: &Guard, powers: &[(&OddModulus, &Number, &Number)]) -> Result<Vec<Number>, Error> {
    let mut results = try_collect(powers.iter().map(|power| Number::cut(&[], power.0.bits())))?;
    let mut done = 0;
    while let Some((first, ..)) = powers.get(done) {
        let mut lists: [[&[u64]; MAX_MODULI]; 3] = Default::default();
        let mut count = 0;
        let alike = powers[done..]
            .iter()
            .take(MAX_MODULI)
            .take_while(|power| power.0.moduli.choice == first.moduli.choice);
        for (modulus, base, exponent) in alike {
            (lists[0][count], lists[1][count], lists[2][count]) =
                (modulus.words(), &base.words, &exponent.words);
            count += 1;
        }
        let [moduli, bases, exponents] = lists;
        let group = Moduli::leading(guard, &moduli[..count], first.moduli.choice, Burst::Long)?;
        let count = group.divisors().len();
        let bits = powers[done..][..count].iter().fold(0, |bits, power| power.2.bits().max(bits));
        let mut out: [&mut [u64]; MAX_MODULI] = Default::default();
        out.iter_mut().zip(&mut results[done..]).for_each(|(out, result)| *out = &mut result.words);
        pow(guard, &group, &mut out[..count], &bases[..count], &exponents[..count], bits)?;
        done += count;
    }
    Ok(results)
}
