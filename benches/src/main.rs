//! Measures, and rewrites this kind of CPU's figures in docs/. Start it through `benches/run`.

mod chart;
mod page;
mod peers;
mod powers;
mod sections;
mod setup;
mod site;

use std::process::Command;
use std::time::Duration;
use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use sections::Section;

#[derive(Parser)]
#[command(name = "benches/run", bin_name = "benches/run")]
pub struct Options {
    /// Where the peers are installed
    #[arg(long, hide = true)]
    peers: PathBuf,
    /// Where to write performance.md and measurements/
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs"))]
    docs: PathBuf,
    /// The kind of CPU to file the figures under [default: the compiler's name for this one]
    #[arg(long, value_name = "NAME", default_value_t = this_cpu(), hide_default_value = true)]
    cpu: String,
    /// How long to measure a row
    #[arg(long, default_value_t = 1000)]
    millis: u64,
    /// What to measure [default: all]
    #[arg(value_name = "SECTION")]
    sections: Vec<Section>,
}

impl Options {
    fn row_time(&self) -> Duration {
        Duration::from_millis(self.millis)
    }

    fn measurements(&self) -> PathBuf {
        self.docs.join("measurements")
    }

    /// The name of a chart's file in that directory.
    fn chart(&self, section: &str) -> String {
        format!("{}-{section}.svg", self.cpu)
    }
}

/// Such as `znver5`. A virtual machine's brand string often names no generation.
fn this_cpu() -> String {
    let list = Command::new("rustc").args(["--print", "target-cpus"]).output().map(|output| output.stdout);
    let list = String::from_utf8(list.unwrap_or_default()).unwrap_or_default();
    list.split("(currently ").nth(1).and_then(|rest| rest.split(')').next()).unwrap_or("unknown").into()
}

/// The variable that names the one section that this process measures.
const SECTION: &str = "POWM_BENCHES_SECTION";

fn record(options: &Options, section: Section) -> Result<()> {
    let value = section.to_possible_value().context("every section has a name")?;
    let (name, cpu) = (value.get_name(), &options.cpu);
    eprintln!("Measuring {name}");
    fs::create_dir_all(options.measurements())?;
    let text = section.measure(options)?;
    println!("{text}\n");
    let (file, region, heading) = match section.page() {
        Some(page @ sections::PERFORMANCE) => {
            (options.docs.join(page), format!("{name} {cpu}"), format!("### {cpu}"))
        }
        Some(page) => (options.docs.join(page), name.into(), format!("## {name}")),
        None => {
            let about = value.get_help().context("every section has a description")?;
            (options.measurements().join(format!("{cpu}.md")), name.into(), format!("## {about}"))
        }
    };
    let old = if file.exists() { fs::read_to_string(&file)? } else { format!("# Measurements on {cpu}\n") };
    let new = page::rewrite(&old, &region, &heading, &text).with_context(|| file.display().to_string())?;
    Ok(fs::write(file, new)?)
}

fn main() -> Result<()> {
    if let Ok(job) = env::var(setup::JOB) {
        return setup::work(&job);
    }
    let options = Options::parse();
    if let Ok(index) = env::var(SECTION) {
        return record(&options, Section::value_variants()[index.parse::<usize>()?]);
    }
    // Once loaded, powm serves its whole libcrypto, which a later section would then take for stock.
    for (index, section) in Section::value_variants().iter().enumerate() {
        if options.sections.is_empty() || options.sections.contains(section) {
            let mut child = Command::new(env::current_exe()?);
            let status = child.args(env::args_os().skip(1)).env(SECTION, index.to_string()).status()?;
            ensure!(status.success(), "cannot measure {section:?}");
        }
    }
    Ok(())
}
