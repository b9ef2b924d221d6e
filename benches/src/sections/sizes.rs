//! The chart of RSA's ratio to stock at each size.

use std::path::Path;

use anyhow::{Result, ensure};
use powm_cli::bench::report::{Figures, cpu_name};

use crate::Options;
use crate::chart::{self, Panel};
use crate::setup::{self, Cpu, REFERENCE};

const ACTIONS: [&str; 2] = ["sign", "verify"];
/// The usual sizes, the sizes just past them, where one more limb costs most, and odd ones between.
const SIZES: [usize; 28] = [
    512, 640, 777, 1023, 1024, 1025, 1280, 1536, 1801, 2047, 2048, 2049, 2305, 2560, 3072, 3073, 3584, 4096,
    4097, 5003, 6144, 7001, 8192, 8193, 10007, 12288, 14001, 16384,
];

pub fn measure(options: &Options) -> Result<String> {
    let rows: Vec<_> =
        ACTIONS.iter().flat_map(|action| SIZES.map(|bits| format!("rsa{bits}-{action}"))).collect();
    let rows: Vec<_> = rows.iter().map(String::as_str).collect();
    let (mut all, mut lowest, mut openssl) = (Vec::new(), String::new(), String::new());
    for cpu in [Cpu::Ifma, Cpu::Avx2] {
        let Some(report) = setup::measure(cpu, REFERENCE, &rows, options.row_time() / 2)? else {
            continue;
        };
        let usable = report.rows.iter().zip(SIZES.iter().cycle()).filter(|&(_, &bits)| bits >= 1024);
        if let Some((worst, _)) = usable.min_by(|(a, _), (b, _)| a.median_ratio.total_cmp(&b.median_ratio)) {
            let (label, ratio, name) = (cpu.label(), worst.median_ratio, &worst.name);
            lowest += &format!(" {label}: the lowest from 1024 bits up is {ratio:.2}x, for `{name}`.");
        }
        openssl = report.openssl;
        all.push((cpu, report.rows));
    }
    ensure!(!all.is_empty(), "this CPU has neither IFMA nor AVX2");
    let chart = options.chart("sizes");
    draw(&options.measurements().join(&chart), &all)?;
    let caption = format!("Median ratios to OpenSSL {openssl} on one core of {}.", cpu_name());
    Ok(format!("![RSA's ratio to stock at each size]({chart})\n\n{caption}{lowest}"))
}

/// Each CPU's figures are all the sizes for each action in turn.
fn draw(file: &Path, all: &[(Cpu, Vec<Figures>)]) -> Result<()> {
    let panel = |(index, action)| {
        let curve = |(cpu, figures): &(Cpu, Vec<Figures>)| {
            let ratios = figures[index * SIZES.len()..].iter().map(|row| row.median_ratio);
            (*cpu, SIZES.into_iter().zip(ratios).collect())
        };
        Panel { title: format!("RSA {action}"), curves: all.iter().map(curve).collect() }
    };
    let panels: Vec<_> = ACTIONS.iter().enumerate().map(panel).collect();
    chart::draw(file, 512..16384, "stock's time over powm's", &panels)
}
