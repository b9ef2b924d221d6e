//! Tables of ratios to stock OpenSSL.

use anyhow::Result;
use powm_cli::bench::report::{Figures, cpu_name};

use crate::setup::{self, Cpu, NEWEST, OLDEST, REFERENCE, WITHOUT_IFMA};
use crate::{Options, page};

pub fn main_operations(options: &Options) -> Result<String> {
    let rows = [
        "rsa2048-sign",
        "rsa3072-sign",
        "rsa4096-sign",
        "rsa2560-sign",
        "rsa3072x3-sign",
        "rsa2048-verify",
        "rsa3072-verify",
        "rsa4096-verify",
        "rsa2048-verify-once",
        "rsa2048-sign-once",
        "rsa3072-sign-once",
        "ffdhe2048-derive",
        "ffdhe4096-derive",
    ];
    let columns = [(Cpu::Ifma, REFERENCE), (Cpu::Avx2, REFERENCE), (Cpu::Ifma, OLDEST), (Cpu::Ifma, NEWEST)];
    table(options, &rows, &columns)
}

pub fn groups(options: &Options) -> Result<String> {
    let rows = [
        "dsa2048-sign",
        "dsa3072-sign",
        "dsa2048-verify",
        "dsa3072-verify",
        "ffdhe2048-keygen",
        "ffdhe3072-keygen",
        "ffdhe2048-exchange",
        "dsa2048-sign-once",
        "dsa2048-verify-once",
        "dh2048-keygen-once",
        "dh2048-exchange-once",
    ];
    let columns = [(Cpu::Ifma, REFERENCE), (Cpu::Avx2, REFERENCE), (Cpu::Ifma, OLDEST), (Cpu::Avx2, OLDEST)];
    let table = table(options, &rows, &columns)?;
    Ok(format!("{table} Each call of a `-once` row has a new group. The other rows are warm."))
}

pub fn worst(options: &Options) -> Result<String> {
    let rows = [
        "dsa2048-verify-8keys",
        "dsa1024-verify-320keys",
        "dh1024-keygen-320keys",
        "rsa2048-sign-load",
        "rsa2048-verify-load",
        "rsa1024-verify-load",
        "dsa1024-verify-load",
        "dh1024-keygen-load",
        "rsa512-sign",
        "rsa512-verify",
        "rsa512e3-verify",
        "rsa1024e3-verify",
        "rsa2048e3-verify",
        "rsa2048e3-verify-load",
    ];
    table(options, &rows, &[(Cpu::Ifma, REFERENCE), (Cpu::Ifma, OLDEST)])
}

pub fn adx(options: &Options) -> Result<String> {
    let rows = ["rsa1024-sign", "rsa2048-sign", "rsa3072-sign", "rsa4096-sign"];
    let table = table(options, &rows, &[(Cpu::Adx, REFERENCE)])?;
    Ok(format!("{table} It sets `POWM_KERNEL=adx` and `OPENSSL_ia32cap=\"{WITHOUT_IFMA}\"`."))
}

fn cell(figures: &Figures) -> String {
    let note = if figures.accelerated { "" } else { ", left to stock" };
    format!("{:.2}x / {:.2}x{note}", figures.best_ratio, figures.median_ratio)
}

fn table(options: &Options, rows: &[&str], columns: &[(Cpu, &str)]) -> Result<String> {
    let mut header = vec!["row".to_owned()];
    let mut lines: Vec<_> = rows.iter().map(|row| vec![format!("`{row}`")]).collect();
    let mut columns: Vec<_> = columns.iter().map(|&(cpu, version)| (cpu.or_avx2(), version)).collect();
    columns.dedup();
    for (cpu, version) in columns {
        let report = setup::measure(cpu, version, rows, options.row_time())?;
        header.push(format!(
            "{}, OpenSSL {}",
            cpu.label(),
            report.as_ref().map_or(version, |report| &report.openssl)
        ));
        for (index, line) in lines.iter_mut().enumerate() {
            line.push(report.as_ref().map_or("not measured".into(), |report| cell(&report.rows[index])));
        }
    }
    let (table, cpu) = (page::table(header, lines), cpu_name());
    Ok(format!("{table}\n\nStock's time over powm's, as best slice / median, on one core of {cpu}."))
}
