//! What protocols are made of: chains of products, inverses, products of powers, and Paillier's scheme.

#[allow(dead_code, reason = "its `main` is for running it alone")]
#[path = "../../../examples/paillier.rs"]
mod example;

use std::hint::black_box;

use anyhow::{Context, Result};
use crypto_bigint::{BoxedUint, Odd};
use fastrand::Rng;
use num_bigint::BigUint;
use powm::internal::{Choice, Moduli, guard, multiply_repeatedly};
use powm::{Number, OddModulus, Residue};
use powm_cli::bench::race::{Slices, race};
use powm_cli::bench::report::cpu_name;
use rug::Integer;

use crate::powers::{self, Entry, Native, Task};
use crate::{Options, page};

const SIZES: [usize; 4] = [1024, 2048, 3072, 4096];

/// Enters a call whose answer must be `want`.
fn enter<'a, T: 'a>(
    want: &'a BigUint,
    mut call: impl FnMut() -> Result<T> + 'a,
    read: impl Fn(&T) -> BigUint + 'a,
) -> Entry<'a> {
    powers::entry(1, move |_| call(), move |_, answer| Ok(read(answer) == *want))
}

fn ours<'a>(want: &'a BigUint, mut call: impl FnMut() -> Result<Number, powm::Error> + 'a) -> Entry<'a> {
    enter(want, move || Ok(call()?), |answer| answer.into())
}

/// A table with a line for each CPU and name, and a column for each size.
fn by_size(
    first: &str,
    names: &[&str],
    mut cells: impl FnMut(&Task, &OddModulus) -> Result<Vec<String>>,
) -> Result<String> {
    let mut all = Vec::new();
    for cpu in powers::cpus() {
        let mut lines: Vec<_> = names.iter().map(|name| vec![format!("{name}, {}", cpu.label())]).collect();
        for task in SIZES.map(|bits| Task::new(bits, 0)) {
            let column = cells(&task, &powers::set_up(cpu, &(&task.modulus).into())?)?;
            lines.iter_mut().zip(column).for_each(|(line, cell)| line.push(cell));
        }
        all.extend(lines);
    }
    Ok(page::table(page::by_size(first, &SIZES), all))
}

fn chains(options: &Options) -> Result<String> {
    const LENGTH: u64 = 2000;
    by_size("ns for a product", &["`x *= &y`", "`x = &x * &y`", "`OddModulus::mul`"], |task, modulus| {
        let (want, y) = (task.base.modpow(&(LENGTH + 1).into(), &task.modulus), Number::from(&task.base));
        let (moduli, words) = (
            guard(|guard| Moduli::new(guard, &task.modulus.to_u64_digits(), Choice::Only(modulus.kernel())))?,
            task.base.to_u64_digits(),
        );
        let kept = Residue::new(modulus, &y);
        let bare = || {
            let mut out = vec![0; task.bits / 64];
            guard(|guard| multiply_repeatedly(guard, &moduli, &mut out, &words, LENGTH))?;
            Ok(out)
        };
        let mut entries = [
            enter(&want, bare, |words| powers::from_words(words)),
            ours(&want, || {
                let mut x = kept.clone();
                (0..LENGTH).for_each(|_| x *= &kept);
                Ok(x.to_number())
            }),
            ours(&want, || Ok((0..LENGTH).fold(kept.clone(), |x, _| &x * &kept).to_number())),
            ours(&want, || (0..LENGTH).try_fold(y.clone(), |x, _| modulus.mul(&x, &y))),
        ];
        // The differences are small, so each slice is compared with its own neighbour.
        let slices = race(&mut entries.each_mut().map(|entry| &mut **entry as _), options.row_time())?;
        let cell = |each: &Slices| {
            format!(
                "{} ({:.2})",
                page::figure(each.best() * 1e3 / LENGTH as f64),
                each.median_ratio(&slices[0])
            )
        };
        Ok(slices[1..].iter().map(cell).collect())
    })
}

fn inverses(options: &Options) -> Result<String> {
    let openssl = Native::openssl(options)?;
    let names = [
        "powm `invert`".into(),
        format!("{} `invert_odd_mod`", page::crate_name("crypto-bigint")),
        format!("{} `BN_mod_inverse`, constant-time", openssl.name),
        "GMP `mpz_invert`, variable-time".into(),
    ];
    let mut lines = names.map(|name| vec![name]);
    for bits in SIZES {
        let tasks = (0..).map(|seed| Task::new(bits, seed));
        let (want, task) = tasks
            .filter_map(|task| Some((task.base.modinv(&task.modulus)?, task)))
            .next()
            .context("some base has an inverse")?;
        let (n, x, _) = task.numbers();
        let (modulus, loaded) = (OddModulus::new(&n)?, openssl.load(&task)?);
        let (boxed, boxed_n) = (BoxedUint::from(&x), Odd::new(BoxedUint::from(&n)).expect("it is odd"));
        let (gmp, gmp_n, secret_inverse) =
            (Integer::from(&x), Integer::from(&n), loaded.routine("secret_inverse")?);
        let times = powers::best_times(
            &mut [
                ours(&want, || modulus.invert(&x)),
                enter(
                    &want,
                    || black_box(&boxed).invert_odd_mod(&boxed_n).into_option().context("no inverse"),
                    |x| (&Number::from(x)).into(),
                ),
                powers::entry(1, secret_inverse, |_, ()| Ok(loaded.answer()? == want)),
                enter(&want, || gmp.invert_ref(&gmp_n).map(Integer::from).context("no inverse"), from_gmp),
            ],
            options.row_time(),
        )?;
        lines[0].push(page::figure(times[0]));
        for (line, time) in lines.iter_mut().zip(&times).skip(1) {
            line.push(format!("{} ({:.2})", page::figure(*time), time / times[0]));
        }
    }
    Ok(page::table(page::by_size("µs for an inverse", &SIZES), lines))
}

fn products_of_powers(options: &Options) -> Result<String> {
    let names = ["two bases, in powers", "a thousand, over `pow`", "a thousand, over `pow_vartime`"];
    by_size("`multi_pow`", &names, |task, modulus| {
        let rng = &mut Rng::with_seed(1);
        let mut powers = |count, bits| -> (Vec<[Number; 2]>, BigUint) {
            let all: Vec<_> =
                (0..count).map(|_| [task.bits, bits].map(|bits| powers::random(rng, bits))).collect();
            let n = &task.modulus;
            let product =
                all.iter().fold(1u8.into(), |product: BigUint, [base, e]| product * base.modpow(e, n) % n);
            (all.iter().map(|power| power.each_ref().map(Number::from)).collect(), product)
        };
        let ((two, for_two), (many, for_many)) = (powers(2, task.bits), powers(1000, 128));
        let [two, many] = [&two, &many].map(|all| Vec::from_iter(all.iter().map(|[base, e]| (base, e))));
        // The separate powers are not charged for multiplying them together.
        let apart =
            |all: &[(&Number, &Number)],
             pow: fn(&OddModulus, &Number, &Number) -> Result<Number, powm::Error>| {
                Ok(all.iter().map(|(base, e)| pow(modulus, base, e)).collect::<Result<Vec<_>, _>>()?)
            };
        let joined = |all: &Vec<Number>| {
            all.iter().fold(1u8.into(), |product: BigUint, x| product * BigUint::from(x) % &task.modulus)
        };
        let mut entries = [
            enter(&for_two, || apart(&two, OddModulus::pow), joined),
            ours(&for_two, || modulus.multi_pow(&two)),
            enter(&for_many, || apart(&many, OddModulus::pow), joined),
            ours(&for_many, || modulus.multi_pow(&many)),
            enter(&for_many, || apart(&many, OddModulus::pow_vartime), joined),
            ours(&for_many, || modulus.multi_pow_vartime(&many)),
        ];
        let slices = race(&mut entries.each_mut().map(|entry| &mut **entry as _), options.row_time())?;
        let gain = |i: usize| slices[i].median_ratio(&slices[i + 1]);
        Ok(vec![format!("{:.2}", 2.0 / gain(0)), format!("{:.2}x", gain(2)), format!("{:.2}x", gain(4))])
    })
}

fn from_gmp(value: &Integer) -> BigUint {
    powers::from_words(&value.to_digits(rug::integer::Order::Lsf))
}

/// The example's steps on GMP.
struct GmpKey {
    n: Integer,
    n_squared: Integer,
    /// `p - 1` and `p²`, then the same for `q`.
    halves: [(Integer, Integer); 2],
    /// `1 / p²` modulo `q²`.
    coefficient: Integer,
    pow: fn(&Integer, &Integer, &Integer) -> Integer,
}

impl GmpKey {
    fn new(primes: [&Number; 2], pow: fn(&Integer, &Integer, &Integer) -> Integer) -> Self {
        let [p, q] = primes.map(Integer::from);
        let halves = [&p, &q].map(|prime| (Integer::from(prime - 1), prime.clone().square()));
        let coefficient = halves[0].1.clone().invert(&halves[1].1).expect("the primes differ");
        let n = p * q;
        Self { n_squared: n.clone().square(), n, halves, coefficient, pow }
    }

    fn encrypt(&self, message: &Integer) -> Result<Integer> {
        let mut bytes = [0u8; 256 + 16];
        getrandom::fill(&mut bytes)?;
        let r = Integer::from_digits(&bytes, rug::integer::Order::Lsf);
        Ok((message.clone() * &self.n + 1) * (self.pow)(&r, &self.n, &self.n_squared) % &self.n_squared)
    }

    fn decrypt(&self, ciphertext: &Integer) -> Integer {
        use rug::ops::RemRounding;
        let [for_p, for_q] =
            self.halves.each_ref().map(|(order, square)| (self.pow)(ciphertext, order, square));
        let power =
            ((for_q - &for_p) * &self.coefficient).rem_euc(&self.halves[1].1) * &self.halves[0].1 + for_p;
        (1u8 - power).rem_euc(&self.n_squared).div_exact(&self.n)
    }
}

fn paillier(options: &Options) -> Result<String> {
    let primes = [&powm::generate_prime(1024)?, &powm::generate_prime(1024)?];
    let plain = GmpKey::new(primes, |x, e, n| x.pow_mod_ref(e, n).expect("no exponent is negative").into());
    let secure = GmpKey::new(primes, |x, e, n| x.secure_pow_mod_ref(e, n).into());
    let want = powers::random(&mut Rng::with_seed(2), 2000);
    let (message, gmp_message) = (Number::from(&want), Integer::from(&Number::from(&want)));
    let gmp_ciphertext = plain.encrypt(&gmp_message)?;
    let ciphertext = Number::try_from(&gmp_ciphertext)?;

    let mut lines = vec![vec!["rug `pow_mod`, variable-time".into()], vec!["rug `secure_pow_mod`".into()]];
    let (mut keys, mut encrypt, mut decrypt) = (Vec::new(), Vec::new(), Vec::new());
    for cpu in powers::cpus() {
        lines.push(vec![format!("powm, {}", cpu.label())]);
        keys.push(example::PrivateKey::new(primes, |n| powers::set_up(cpu, n))?);
    }
    for key in [&plain, &secure] {
        encrypt.push(enter(&want, || key.encrypt(&gmp_message), |c| from_gmp(&plain.decrypt(c))));
        decrypt.push(enter(&want, || Ok(key.decrypt(&gmp_ciphertext)), from_gmp));
    }
    for key in &keys {
        let call = || Ok(key.public.encrypt(&message)?.to_number());
        encrypt.push(enter(&want, call, |c| from_gmp(&plain.decrypt(&c.into()))));
        decrypt.push(ours(&want, || key.decrypt(&ciphertext)));
    }
    for entries in [&mut encrypt, &mut decrypt] {
        page::add_column_against_first(&mut lines, &powers::best_times(entries, options.row_time())?);
    }
    Ok(page::table(["µs for Paillier, 2048-bit key", "encrypt", "decrypt"].map(String::from).into(), lines))
}

pub fn measure(options: &Options) -> Result<String> {
    Ok(format!(
        "{}\n\nIn brackets, the median of the time over the bare kernel's.\n\n{}\n\nIn brackets, the time over powm's.\n\n\
         {}\n\nThese are medians. The two exponents are as long as the modulus, and the thousand have 128 bits. The last line \
         times `multi_pow_vartime`.\n\n{}\n\nEach time is from the best of many interleaved slices, on one \
         core of {}. \"AVX2 only\" forces the `fma` kernel there.",
        chains(options)?,
        inverses(options)?,
        products_of_powers(options)?,
        paillier(options)?,
        cpu_name()
    ))
}
