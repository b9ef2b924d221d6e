//! What powm has counted, in a running server or in a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use comfy_table::{CellAlignment, Table, presets};
use powm_counts::{Counts, Fallback, OFF, Operation};
use serde::Serialize;

use super::{Status, Subject};

const WHY_NOTHING: &str = "powm has counted nothing, which says neither that it works nor that it is broken. \
    The usual reasons: no RSA, DSA or DH operation was due yet; the keys are ECDSA or Ed25519, or lie in a \
    hardware module; sessions are resumed; or the program does this work with another library.";

type ByName<T> = BTreeMap<&'static str, T>;

/// Counts by operation.
#[derive(Serialize)]
pub struct Work {
    /// How many processes have powm active. A file does not tell.
    pub processes: Option<usize>,
    /// Of the modules that counted.
    pub version: Option<String>,
    /// Why the processes do not run the module that a new one would.
    pub restart_due: Option<String>,
    /// What the figures cannot show.
    pub notes: Vec<String>,
    pub accelerated: ByName<u64>,
    fallback: ByName<u64>,
    pub fallback_reasons: ByName<ByName<u64>>,
}

/// The different values, joined by commas. They come from another process, and so are escaped.
fn distinct(values: impl Iterator<Item = String>) -> String {
    Vec::from_iter(values.map(|value| value.escape_debug().to_string()).collect::<BTreeSet<_>>()).join(",")
}

pub fn kernel(labels: impl Iterator<Item = String>) -> Result<String> {
    let kernels = distinct(labels.filter(|kernel| kernel != OFF));
    ensure!(
        !kernels.is_empty(),
        "the program has unloaded powm, or has asked for FIPS, for `off` or for two different kernels since it loaded it"
    );
    Ok(kernels)
}

impl Work {
    pub fn sum(blocks: &[Counts]) -> Self {
        fn each<T>(figure: impl Fn(Operation) -> T) -> ByName<T> {
            Operation::ALL.map(|operation| (operation.name(), figure(operation))).into()
        }
        let total = |figure: &dyn Fn(&Counts) -> u64| blocks.iter().map(figure).fold(0, u64::wrapping_add);
        let reasons = |operation| {
            Fallback::ALL
                .map(|reason| (reason.name(), total(&|counts| counts.fallback_for(operation, reason))))
        };
        let accelerated = each(|operation| total(&|counts| counts.accelerated(operation)));
        let fallback = each(|operation| total(&|counts| counts.fallback(operation)));
        let is_idle =
            !blocks.is_empty() && accelerated.values().chain(fallback.values()).all(|&count| count == 0);
        Self {
            processes: None,
            version: Some(distinct(blocks.iter().map(Counts::version))).filter(|_| !blocks.is_empty()),
            restart_due: None,
            notes: Vec::from_iter(is_idle.then(|| WHY_NOTHING.into())),
            accelerated,
            fallback,
            fallback_reasons: each(|operation| reasons(operation).into()),
        }
    }

    pub fn table(&self) -> String {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header(["", "accelerated", "left to stock", ""]);
        for name in Operation::ALL.map(Operation::name) {
            let reasons = self.fallback_reasons[name].iter().filter(|&(_, &count)| count > 0);
            let reasons: Vec<_> = reasons.map(|(reason, count)| format!("{reason} {count}")).collect();
            let [ours, stock] = [&self.accelerated, &self.fallback].map(|counts| counts[name].to_string());
            table.add_row([name, &ours, &stock, &reasons.join(", ")]);
        }
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 3)));
        table
            .column_iter_mut()
            .skip(1)
            .take(2)
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        table.trim_fmt()
    }
}

/// The status of whatever ran with `POWM_COUNTS` naming this file.
pub fn in_file(path: &Path) -> Result<Status> {
    let name = path.display();
    ensure!(
        path.try_exists()?,
        "{name} does not exist, so no program has had powm active with it as POWM_COUNTS"
    );
    let metadata = path.metadata().with_context(|| name.to_string())?;
    ensure!(metadata.is_file(), "{name} is not a regular file");
    if metadata.len() == 0 {
        let reason =
            anyhow::anyhow!("the file is empty, so no program has had powm active with it as POWM_COUNTS");
        return Ok(Status::new(Err(reason), Subject::Work(Work::sum(&[]))));
    }
    let blocks = [Counts::read(path).with_context(|| name.to_string())?];
    Ok(Status::new(kernel(blocks.iter().map(Counts::kernel)), Subject::Work(Work::sum(&blocks))))
}
