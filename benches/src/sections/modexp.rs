//! One power from nothing, beside five other libraries.

use anyhow::Result;
use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use crypto_bigint::{BoxedUint, Odd};
use num_bigint::BigUint;
use powm::{Number, OddModulus};
use powm_cli::bench::report::cpu_name;

use crate::chart::{self, Panel};
use crate::powers::{self, Entry, Native, Task};
use crate::setup::Cpu;
use crate::{Options, page};

const SIZES: [usize; 8] = [256, 512, 1024, 2048, 3072, 4096, 8192, 15360];

type Power = fn(&OddModulus, &Number, &Number) -> Result<Number, powm::Error>;
const POWERS: [(&str, Power); 2] = [("pow", OddModulus::pow), ("pow_vartime", OddModulus::pow_vartime)];

fn ours(task: &Task, cpu: Cpu, power: Power) -> Entry<'_> {
    let (modulus, base, _) = task.numbers();
    task.enter_powm(move |exponent| power(&powers::set_up(cpu, &modulus)?, &base, exponent))
}

fn num_bigint(task: &Task) -> Entry<'_> {
    task.enter(|i| Ok(task.base.modpow(&task.exponents[i], &task.modulus)), |power| Ok(power.clone()))
}

fn crypto_bigint(task: &Task) -> Entry<'_> {
    let (modulus, base, exponents) = task.convert(|number| BoxedUint::from_words(number.iter_u64_digits()));
    let modulus = Odd::new(modulus).expect("a task's modulus is odd");
    let power = move |i| {
        let modulus = BoxedMontyParams::new_vartime(modulus.clone());
        Ok(BoxedMontyForm::new(base.clone(), &modulus).pow(&exponents[i]).retrieve())
    };
    task.enter(power, |power| Ok(BigUint::from_bytes_be(&power.to_be_bytes())))
}

pub fn measure(options: &Options) -> Result<String> {
    let (gmp, openssl) = (Native::gmp(options)?, Native::openssl(options)?);
    let cryptopp = Native::cryptopp(options)?;
    let natives = [
        (&gmp, "power", "mpz_powm"),
        (&gmp, "secret_power", "mpz_powm_sec"),
        (&openssl, "power", "BN_mod_exp_mont"),
        (&openssl, "secret_power", "BN_mod_exp_mont_consttime"),
        (&cryptopp, "power", "a_exp_b_mod_c"),
    ];
    let cpus = powers::cpus();
    let ours_in_turn = || POWERS.iter().flat_map(|power| cpus.iter().map(move |&cpu| (power, cpu)));
    let mut names: Vec<_> =
        ours_in_turn().map(|((name, _), cpu)| format!("powm `{name}`, {}", cpu.label())).collect();
    let first_peer = names.len();
    names.extend(natives.map(|(library, _, function)| format!("{} `{function}`", library.name)));
    names.extend(["num-bigint", "crypto-bigint"].map(page::crate_name));

    let mut lines: Vec<_> = names.into_iter().map(|name| vec![name]).collect();
    let mut curves = vec![Vec::new(); first_peer];
    for bits in SIZES {
        let task = &Task::new(bits, 0);
        let mut entries: Vec<_> = ours_in_turn().map(|(&(_, power), cpu)| ours(task, cpu, power)).collect();
        for (library, routine, _) in natives {
            entries.push(library.load(task)?.power(routine)?);
        }
        entries.extend([num_bigint(task), crypto_bigint(task)]);
        let times = match bits {
            ..8192 => powers::best_times(&mut entries, options.row_time() * 2)?,
            _ => powers::best_of_three(&mut entries)?,
        };
        let fastest = times[first_peer..].iter().copied().fold(f64::INFINITY, f64::min);
        for (index, (line, &time)) in lines.iter_mut().zip(&times).enumerate() {
            line.push(if index < first_peer { page::with_ratio(time, fastest) } else { page::figure(time) });
        }
        curves.iter_mut().zip(times).for_each(|(curve, time)| curve.push((bits, fastest / time)));
    }

    let mut curves = curves.into_iter();
    let panels = POWERS.map(|(name, _)| Panel {
        title: format!("One {name}, set-up included"),
        curves: cpus.iter().copied().zip(&mut curves).collect(),
    });
    let chart = options.chart("modexp");
    chart::draw(
        &options.measurements().join(&chart),
        256..16384,
        "fastest peer's time over powm's",
        &panels,
    )?;
    Ok(format!(
        "{}\n\nMicroseconds in the best slice on one core of {}, and in brackets the fastest peer's time \
         over powm's. The odd modulus, the base and the exponent have the same length, and each call sets \
         the modulus up. \"AVX2 only\" is `fma`, or `adx` below 1024 bits. No peer uses IFMA for a single \
         power, so the same times serve both.\n\n![A power's ratio to the fastest peer]({chart})",
        page::table(page::by_size("library", &SIZES), lines),
        cpu_name()
    ))
}
