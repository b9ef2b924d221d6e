//! The results. The field names are those of `--json`, and so are public.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};
use serde::{Deserialize, Serialize};

const LEGEND: &str = "\
stock is OpenSSL without powm, and the kernel is powm's multiplication code for this CPU.
The two take turns of a few milliseconds. Times are for one call, and ratios are stock's time over powm's:
best compares each side's fastest turn, as on an idle machine, and median is the typical pair of turns.";

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub cpu: String,
    pub openssl: String,
    pub kernel: String,
    pub rows: Vec<Figures>,
    /// Whether the verdict is to enable powm.
    pub faster: bool,
    pub verdict: String,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub name: String,
    /// How many threads did the work at once.
    pub threads: usize,
    /// Microseconds per call on one thread, in the median slice.
    pub stock_us: f64,
    pub powm_us: f64,
    /// Stock's fastest slice over powm's.
    pub best_ratio: f64,
    /// The median over the rounds of stock's slice over powm's.
    pub median_ratio: f64,
    /// False if powm left calls to stock.
    pub accelerated: bool,
}

impl Figures {
    fn note(&self) -> String {
        if !self.accelerated {
            "left to stock".into()
        } else if self.name.contains("-handshake") {
            format!("from {:.0} to {:.0} per CPU-second", 1e6 / self.stock_us, 1e6 / self.powm_us)
        } else if self.threads > 1 {
            format!("on each of {} CPUs", self.threads)
        } else {
            String::new()
        }
    }
}

pub fn cpu_name() -> String {
    #[cfg(target_arch = "x86_64")]
    if let Some(brand) = raw_cpuid::CpuId::new().get_processor_brand_string() {
        return brand.as_str().to_owned();
    }
    std::env::consts::ARCH.to_owned()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header(["", "stock µs", "powm µs", "best", "median", ""]);
        for row in &self.rows {
            table.add_row([
                row.name.clone(),
                format!("{:.1}", row.stock_us),
                format!("{:.1}", row.powm_us),
                format!("{:.2}x", row.best_ratio),
                format!("{:.2}x", row.median_ratio),
                row.note(),
            ]);
        }
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        let Self { cpu, openssl, kernel, verdict, .. } = self;
        write!(
            out,
            "{cpu}, OpenSSL {openssl}, kernel {kernel}\n\n{}\n\n{LEGEND}\n\n{verdict}",
            table.trim_fmt()
        )
    }
}
