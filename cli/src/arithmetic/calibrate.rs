//! `powm calibrate`: how fast this machine squares, and how many squarings fill a delay.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use humantime::format_duration;
use powm::{Modulus, Number};

use crate::bench::report::cpu_name;
use crate::input::modulus::{self, ModulusOption};
use crate::input::{INPUT_HELP, WrongCall, delay::MAX_T};

const MEASURING_TIME: Duration = Duration::from_secs(1);
/// Long enough to hide the conversions at its ends, and short enough to fit between interruptions.
const SLICE_TIME: Duration = Duration::from_millis(2);

#[derive(clap::Args)]
#[command(after_help = INPUT_HELP)]
pub struct Options {
    /// How long the squarings should take, as in 90s, "1h 30min" or 2weeks
    #[arg(long, value_name = "TIME", default_value = "1day", value_parser = parse_delay)]
    delay: Duration,
    #[command(flatten)]
    modulus: ModulusOption,
}

fn parse_delay(text: &str) -> Result<Duration> {
    let mut units = text.split(|c: char| !c.is_alphabetic());
    ensure!(units.all(|unit| unit != "M"), "M could mean minutes or months; write min or months");
    let delay = humantime::parse_duration(&text.trim().to_lowercase())?;
    ensure!(!delay.is_zero(), "the delay is zero");
    Ok(delay)
}

#[cfg(target_arch = "x86_64")]
mod cpu {
    /// Those that the kernels use.
    pub fn features() -> Vec<&'static str> {
        let cpuid = raw_cpuid::CpuId::new();
        let Some((basic, extended)) = cpuid.get_feature_info().zip(cpuid.get_extended_feature_info()) else {
            return Vec::new();
        };
        let all = [
            ("bmi2", extended.has_bmi2()),
            ("adx", extended.has_adx()),
            ("avx2", extended.has_avx2()),
            ("fma", basic.has_fma()),
            ("avx_ifma", extended.has_avx_ifma()),
            ("avx512f", extended.has_avx512f()),
            ("avx512dq", extended.has_avx512dq()),
            ("avx512vl", extended.has_avx512vl()),
            ("avx512ifma", extended.has_avx512_ifma()),
        ];
        all.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
    }

    pub fn timestamp() -> Option<u64> {
        // SAFETY: every x86-64 CPU has the counter.
        Some(unsafe { std::arch::x86_64::_rdtsc() })
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod cpu {
    pub fn features() -> Vec<&'static str> {
        Vec::new()
    }

    pub fn timestamp() -> Option<u64> {
        None
    }
}

/// Seconds per squaring, in the fastest slice.
fn measure(modulus: &Modulus) -> Result<f64> {
    let (mut x, mut count, mut best) = (Number::from(3), 16, f64::INFINITY);
    let start = Instant::now();
    while start.elapsed() < MEASURING_TIME {
        let slice = Instant::now();
        x = modulus.square_repeatedly_vartime(&x, count)?;
        let time = slice.elapsed();
        best = best.min(time.as_secs_f64() / count as f64);
        if time < SLICE_TIME {
            count *= 2;
        }
    }
    Ok(best)
}

/// To the coarsest unit that leaves two digits.
fn rounded(seconds: f64) -> Duration {
    let unit = [1.0, 1e-3, 1e-6].into_iter().find(|unit| seconds >= 10.0 * unit).unwrap_or(1e-9);
    Duration::from_secs_f64((seconds / unit).round() * unit)
}

pub fn print(options: Options, out: &mut impl Write) -> Result<()> {
    let n = options.modulus.read()?;
    let modulus = modulus::any(ModulusOption::NAME, &n)?;
    let odd_part = &n >> n.trailing_zeros().unwrap_or(0);
    let kernel = modulus::odd(ModulusOption::NAME, &odd_part)?.kernel();

    let (start, first_tick) = (Instant::now(), cpu::timestamp());
    let seconds = measure(&modulus)?;
    let ticks = cpu::timestamp().zip(first_tick).map(|(last, first)| last.wrapping_sub(first));
    let cycles = ticks.map(|ticks| ticks as f64 * seconds / start.elapsed().as_secs_f64());

    let count = (options.delay.as_secs_f64() / seconds).ceil() as u64;
    ensure!(count <= 1 << MAX_T, WrongCall::new("--delay", format!("it takes over 2^{MAX_T} squarings")));
    let t = count.next_power_of_two().ilog2();

    let features = Some(cpu::features().join(" ")).filter(|features| !features.is_empty());
    let cycles = cycles.map(|cycles| format!(", {cycles:.0} cycles of the timestamp counter"));
    let lines = [
        ("CPU", cpu_name()),
        ("features", features.unwrap_or("none that powm uses".into())),
        ("kernel", kernel.as_str().into()),
        ("modulus", format!("{} bits", n.bits())),
        ("squaring", format!("{:.1} ns{}", seconds * 1e9, cycles.unwrap_or_default())),
        ("delay", format_duration(options.delay).to_string()),
        ("count", count.to_string()),
        ("t", format!("{t}, which takes {}", format_duration(rounded(seconds * (1u64 << t) as f64)))),
    ];
    Ok(lines.iter().try_for_each(|(name, value)| writeln!(out, "{name:10}{value}"))?)
}
