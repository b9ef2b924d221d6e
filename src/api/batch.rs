use super::{Number, OddModulus, long};
use crate::algorithm::pow;
use crate::error::Error;
use crate::kernel::{Burst, Choice, Guard, MAX_MODULI, Moduli, try_collect, words::modulus_bits};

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
    let jobs = powers.iter().map(|&(n, base, exponent)| Job {
        modulus: n.words(),
        set_up: Some(&n.moduli),
        base,
        exponent,
    });
    long(|guard| in_groups(guard, jobs))
}

/// The same for each `[modulus, base, exponent]`, with odd moduli that are not set up, since those that share a vector are set up together anyway.
pub fn pow_batch_of_numbers(powers: &[[Number; 3]]) -> Result<Vec<Number>, Error> {
    let jobs =
        powers.iter().map(|[n, base, exponent]| Job { modulus: &n.words, set_up: None, base, exponent });
    long(|guard| in_groups(guard, jobs))
}

struct Job<'a> {
    modulus: &'a [u64],
    set_up: Option<&'a Moduli>,
    base: &'a Number,
    exponent: &'a Number,
}

impl Job<'_> {
    fn choice(&self) -> Choice {
        self.set_up.map_or(Choice::Auto, |moduli| moduli.choice)
    }
}

fn in_groups<'a>(guard: &Guard, jobs: impl Iterator<Item = Job<'a>>) -> Result<Vec<Number>, Error> {
    let jobs = try_collect(jobs.map(Ok::<_, Error>))?;
    let mut results = try_collect(jobs.iter().map(|job| Number::cut(&[], modulus_bits(job.modulus))))?;
    let mut done = 0;
    while let Some(first) = jobs.get(done) {
        let alike = jobs[done..].iter().take(MAX_MODULI).take_while(|job| job.choice() == first.choice());
        let [mut moduli, mut bases, mut exponents]: [[&[u64]; MAX_MODULI]; 3] = Default::default();
        for (k, job) in alike.clone().enumerate() {
            (moduli[k], bases[k], exponents[k]) = (job.modulus, &job.base.words, &job.exponent.words);
        }
        let lengths = alike.clone().map(|job| modulus_bits(job.modulus));
        let is_alone = || first.choice().leading_group(lengths, Burst::Long).1.count == 1;
        let (count, built) = (alike.count(), &mut None);
        let group = match first.set_up.filter(|_| is_alone()) {
            Some(own) => own,
            None => built.insert(Moduli::leading(guard, &moduli[..count], first.choice(), Burst::Long)?),
        };
        let count = group.divisors().len();
        let bits = jobs[done..][..count].iter().fold(0, |bits, job| job.exponent.bits().max(bits));
        let mut out: [&mut [u64]; MAX_MODULI] = Default::default();
        out.iter_mut().zip(&mut results[done..]).for_each(|(out, result)| *out = &mut result.words);
        pow(guard, group, &mut out[..count], &bases[..count], &exponents[..count], bits)?;
        done += count;
    }
    Ok(results)
}

/// Whether public powers of these lengths are faster side by side, in constant time, than one after another.
pub fn lanes_repay(modulus_bits: usize, exponent_bits: usize) -> bool {
    let group = || Choice::Auto.leading_group(std::iter::repeat(modulus_bits), Burst::Long);
    // The scans of a constant-time power cost about what the other multipliers gain from their lanes.
    exponent_bits >= 128
        && matches!(group(), (multiplier, shape) if multiplier.tuning.copies_pay && shape.count > 1)
}
