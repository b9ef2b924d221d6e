//! Public numbers of every shape, beside GMP and the library of several Ethereum clients.

use std::hint::black_box;

use anyhow::Result;
use fastrand::Rng;
use num_bigint::BigUint;
use powm::internal::{Feature, withhold};
use powm::{Modulus, Number, OddModulus, PrimeKind, Primes};
use powm_cli::bench::report::cpu_name;
use rug::Integer;
use rug::integer::{IsPrime, Order};

use crate::chart::{self, Grid};
use crate::powers::{self, Entry, entry, random};
use crate::setup::Cpu;
use crate::{Options, page};

/// The round lengths, and between them some that fill no whole words or blocks.
const SIZES: [usize; 20] = [
    64, 100, 128, 192, 256, 300, 384, 512, 521, 700, 768, 1024, 1088, 1400, 2048, 3000, 4096, 6000, 7000,
    8192,
];
const TABLE_SIZES: [usize; 9] = [64, 128, 192, 256, 512, 1024, 2048, 4096, 8192];
const MODULI: [&str; 4] = ["odd", "8 times odd", "half zeros", "power of 2"];
const EXPONENTS: [&str; 6] = ["2", "3", "65537", "64 bits", "256 bits", "as long"];

/// A base, an exponent and a modulus, as bytes.
type Power = [Vec<u8>; 3];

fn odd(rng: &mut Rng, bits: usize) -> BigUint {
    random(rng, bits) | BigUint::from(1u8)
}

/// Short calls take turns with many inputs, so that no branch predictor learns one.
fn inputs<T>(bits: usize, input: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(input).take((8192 / bits).min(64)).collect()
}

fn power(rng: &mut Rng, bits: usize, modulus: usize, exponent: usize) -> Power {
    let twos = [0, 3, bits / 2, bits - 1][modulus];
    let exponent = match exponent {
        ..3 => [2u32, 3, 65_537][exponent].into(),
        _ => random(rng, [64, 256, bits][exponent - 3]),
    };
    [odd(rng, bits), exponent, odd(rng, bits - twos) << twos].map(|number| number.to_bytes_be())
}

fn to_gmp(bytes: &[u8]) -> Integer {
    Integer::from_digits(bytes, Order::Msf)
}

fn with_gmp([base, exponent, modulus]: &Power) -> Integer {
    to_gmp(base).pow_mod(&to_gmp(exponent), &to_gmp(modulus)).expect("the exponent is positive")
}

/// The times of powm, GMP and Aurora, each from bytes to bytes.
fn race_powers(options: &Options, powers: &[Power]) -> Result<Vec<f64>> {
    let out = std::cell::RefCell::new(vec![0; powers[0][2].len()]);
    let is_right = |i: usize, found: &[u8]| Ok(to_gmp(found) == with_gmp(&powers[i]));
    let ours = |i: usize| {
        let [base, exponent, modulus] = &powers[i];
        Ok(powm::mod_pow_vartime(&mut out.borrow_mut(), base, exponent, modulus)?)
    };
    let mut theirs = out.borrow().clone();
    let gmp = |i: usize| {
        with_gmp(&powers[i]).write_digits(black_box(&mut theirs[..]), Order::Msf);
        Ok(())
    };
    let aurora = |i: usize| Ok(aurora_engine_modexp::modexp(&powers[i][0], &powers[i][1], &powers[i][2]));
    let mut entries = [
        entry(powers.len(), ours, |i, ()| is_right(i, &out.borrow())),
        // The others' answers are checked against GMP's.
        entry(powers.len(), gmp, |_, ()| Ok(true)),
        entry(powers.len(), aurora, |i, found| is_right(i, found)),
    ];
    match 8 * powers[0][1].len() {
        ..2048 => powers::best_times(&mut entries, options.row_time() / 5),
        _ => powers::best_of_three(&mut entries),
    }
}

/// A grid for each peer, and a row of figures about it.
fn grids(options: &Options, label: &str) -> Result<([Grid; 2], Vec<Vec<String>>)> {
    let rng = &mut Rng::with_seed(1);
    let peers = ["GMP".into(), page::crate_name("aurora-engine-modexp")];
    let mut grids = peers
        .clone()
        .map(|peer| Grid { title: format!("{peer}'s time over powm's, {label}"), rows: Vec::new() });
    for (modulus, exponent) in (0..MODULI.len()).flat_map(|m| (0..EXPONENTS.len()).map(move |e| (m, e))) {
        let race =
            |&bits: &usize| race_powers(options, &inputs(bits, || power(rng, bits, modulus, exponent)));
        let times = SIZES.iter().map(race).collect::<Result<Vec<_>>>()?;
        for (peer, grid) in (1..).zip(&mut grids) {
            let name = format!("{}, exponent {}", MODULI[modulus], EXPONENTS[exponent]);
            grid.rows.push((name, times.iter().map(|times| times[peer] / times[0]).collect()));
        }
    }
    let summary = |(peer, grid): (String, &Grid)| {
        let all: Vec<_> = grid
            .rows
            .iter()
            .flat_map(|(name, row)| row.iter().zip(SIZES).map(move |(&ratio, bits)| (ratio, bits, name)))
            .collect();
        let mean = (all.iter().map(|cell| cell.0.ln()).sum::<f64>() / all.len() as f64).exp();
        let (least, bits, name) = all.iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are shapes");
        let behind = all.iter().filter(|cell| cell.0 < 0.95).count();
        vec![
            format!("{peer}, {label}"),
            format!("{mean:.2}x"),
            format!("{behind} of {}", all.len()),
            format!("{least:.2}x: {bits} bits, {name}"),
        ]
    };
    let rows = peers.into_iter().zip(&grids).map(summary).collect();
    Ok((grids, rows))
}

/// GMP's time over ours, where both give the same for each of so many inputs.
fn ratio<'a, A: 'a, B: 'a>(
    options: &Options,
    count: usize,
    ours: impl Fn(usize) -> Result<A> + 'a,
    gmp: impl Fn(usize) -> B + Copy + 'a,
    agree: impl Fn(&A, &B) -> bool + 'a,
) -> Result<String> {
    let mut entries: [Entry; 2] = [
        entry(count, ours, move |i, found| Ok(agree(found, &gmp(i)))),
        entry(count, move |i| Ok(gmp(i)), |_, _| Ok(true)),
    ];
    let times = powers::best_times(&mut entries, options.row_time() / 2)?;
    Ok(format!("{:.2}x", times[1] / times[0]))
}

const OTHERS: [&str; 5] = [
    "`pow` and `mpz_powm_sec`",
    "the same with powm's set-up",
    "Baillie-PSW on a prime",
    "the same on a product of two",
    "`invert_vartime` and `mpz_invert`",
];

fn others(options: &Options, bits: usize) -> Result<[String; 5]> {
    let rng = &mut Rng::with_seed(2);
    let both = |number: Number| (Integer::from(&number), number);
    let same = |ours: &Number, theirs: &Integer| Integer::from(ours) == *theirs;
    let all = &inputs(bits, || [(); 3].map(|()| both((&odd(rng, bits)).into())));
    let moduli: Vec<_> = all.iter().map(|[.., n]| OddModulus::new(&n.1)).collect::<Result<_, _>>()?;
    let secure = |i: usize| Integer::from(all[i][0].0.secure_pow_mod_ref(&all[i][1].0, &all[i][2].0));

    let prime = |rng: &mut Rng, bits: usize| -> Result<Number> {
        let mut source = |out: &mut [u8]| {
            rng.fill(out);
            Ok(())
        };
        Ok(Primes::new().random(&mut source).generate_vartime(bits, PrimeKind::Any)?)
    };
    let count = if bits <= 512 { 16 } else { 1 };
    let primes: Vec<_> = (0..count).map(|_| prime(rng, bits).map(both)).collect::<Result<_>>()?;
    let product = |rng: &mut Rng| {
        Ok(both(
            (&(Integer::from(&prime(rng, bits / 2)?) * Integer::from(&prime(rng, bits / 2)?))).try_into()?,
        ))
    };
    let products: Vec<_> = (0..count).map(|_| product(rng)).collect::<Result<_>>()?;
    // With one round asked for, GMP runs its Baillie-PSW test and no more.
    let test = |all: &[(Integer, Number)]| {
        let ours = |i: usize| Ok(powm::is_probable_prime_vartime(&all[i].1)?);
        ratio(options, count, ours, |i| all[i].0.is_probably_prime(1) != IsPrime::No, bool::eq)
    };

    let (n, modulus) = (&primes[0].0, Modulus::new_vartime(&primes[0].1)?);
    // An inverse branches on every step, and a predictor can learn thousands of those.
    let values: Vec<_> = (0..(1 << 18) / bits).map(|_| both((&odd(rng, bits - 1)).into())).collect();
    let invert = |i: usize| values[i].0.invert_ref(n).map(Integer::from).unwrap_or_default();
    Ok([
        ratio(options, all.len(), |i| Ok(moduli[i].pow(&all[i][0].1, &all[i][1].1)?), secure, same)?,
        ratio(
            options,
            all.len(),
            |i| Ok(OddModulus::new(&all[i][2].1)?.pow(&all[i][0].1, &all[i][1].1)?),
            secure,
            same,
        )?,
        test(&primes)?,
        test(&products)?,
        ratio(options, values.len(), |i| Ok(modulus.invert_vartime(&values[i].1)?), invert, same)?,
    ])
}

pub fn measure(options: &Options) -> Result<String> {
    let gmp = powers::Native::gmp(options)?.name;
    let (mut all_grids, mut summaries, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    for cpu in powers::cpus() {
        if cpu == Cpu::Avx2 {
            [Feature::Ifma, Feature::AvxIfma].into_iter().for_each(withhold);
        }
        let (grids, rows) = grids(options, cpu.label())?;
        all_grids.extend(grids);
        summaries.extend(rows);
        let mut lines = OTHERS.map(|name| vec![name.to_owned()]);
        for bits in TABLE_SIZES {
            lines.iter_mut().zip(others(options, bits)?).for_each(|(line, ratio)| line.push(ratio));
        }
        let title = format!("GMP's time over powm's, {}", cpu.label());
        tables.push(page::table(page::by_size(&title, &TABLE_SIZES), lines));
    }
    let chart = options.chart("shapes");
    chart::draw_grids(&options.measurements().join(&chart), &SIZES, &all_grids)?;
    let header = ["`mod_pow_vartime` beside", "geometric mean", "shapes over 5% slower", "the worst"];
    Ok(format!(
        "{}\n\n![Each peer's time over powm's, by shape]({chart})\n\nEach power goes from bytes to bytes, with \
         all its set-up. The base is odd and as long as the modulus.\n\n{}\n\nThe constant-time power has an \
         odd modulus and an exponent as long. All times are from the best slice, on one core of {}, with {gmp}.",
        page::table(header.map(String::from).into(), summaries),
        tables.join("\n\n"),
        cpu_name(),
    ))
}
