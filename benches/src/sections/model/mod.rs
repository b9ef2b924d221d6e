//! The kernels and stock's code on Intel CPUs that are not at hand, as `llvm-mca` models them.

mod trace;

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use powm::internal::{Choice, Multiplier};
use powm::{Kernel, Number, OddModulus};
use powm_cli::bench::report::cpu_name;

use crate::powers::{self, Native, Task};
use crate::{Options, page};

const SIZES: [usize; 3] = [1024, 2048, 4096];
/// Those that the modelled CPUs take.
const MULTIPLIERS: [&str; 3] = ["ifma-512", "fma-256", "adx"];
/// The name, LLVM's name, and whether it has IFMA.
const CPUS: [(&str, &str, bool); 3] = [
    ("Skylake", "skylake-avx512", false),
    ("Ice Lake", "icelake-server", true),
    ("Sapphire Rapids", "sapphirerapids", true),
];

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Cycles for one pass through the instructions, when passes follow one another.
fn cycles(instructions: &[String], cpu: &str) -> Result<f64> {
    const PASSES: u32 = 10;
    let mut source = tempfile::NamedTempFile::new()?;
    // The trace has what a call runs, and the model would add a hundred cycles for it.
    let mut kept =
        instructions.iter().filter(|line| !["call", "ret", "endbr"].iter().any(|s| line.contains(s)));
    kept.try_for_each(|line| writeln!(source, "{line}"))?;
    let mut mca = Command::new("llvm-mca-19");
    mca.args(["--json", "--all-views=false", "--summary-view", &format!("--mcpu={cpu}")]);
    let report: serde_json::Value =
        serde_json::from_str(&output(mca.arg(format!("--iterations={PASSES}")).arg(source.path()))?)?;
    let total = report["CodeRegions"][0]["SummaryView"]["TotalCycles"].as_f64();
    Ok(total.context("llvm-mca gave no count of cycles")? / f64::from(PASSES))
}

fn lines(options: &Options, openssl: &Native, bits: usize) -> Result<Vec<Vec<String>>> {
    let task = &Task::squarings(bits);
    let (modulus, base) = (Number::from(&task.modulus), Number::from(&task.base));
    let stock = trace::one_turn(openssl.load(task)?.prepare(0)?.routine("square")?)?;
    let mut squares = vec![(openssl.name.clone(), stock, false)];
    let mut entries = vec![openssl.load(task)?.squarings()?];
    for multiplier in Multiplier::available().filter(|multiplier| MULTIPLIERS.contains(&multiplier.name)) {
        let modulus = OddModulus::with_choice(&modulus, Choice::Forced(multiplier))?;
        let turn = trace::one_turn(|count| Ok(modulus.square_repeatedly(&base, count as u64).map(drop)?))?;
        squares.push((format!("`{}`", multiplier.name), turn, multiplier.kernel == Kernel::Ifma));
        entries.push(powers::squarings(task, modulus));
    }

    let start =
        |(name, turn, _): &(_, Vec<_>, _)| vec![format!("{bits} bits, {name}"), turn.len().to_string()];
    let mut lines: Vec<_> = squares.iter().map(start).collect();
    for (_, cpu, has_ifma) in CPUS {
        let stock = cycles(&squares[0].1, cpu)?;
        lines[0].push(page::figure(stock));
        for (line, (_, turn, needs_ifma)) in lines.iter_mut().zip(&squares).skip(1) {
            let runs = has_ifma || !needs_ifma;
            line.push(if runs { page::with_ratio(cycles(turn, cpu)?, stock) } else { "-".into() });
        }
    }
    let times = powers::best_times(&mut entries, options.row_time())?;
    lines.iter_mut().zip(&times).for_each(|(line, time)| line.push(format!("{:.2}x", times[0] / time)));
    Ok(lines)
}

pub fn measure(options: &Options) -> Result<String> {
    let openssl = Native::openssl(options)?;
    let lines: Vec<_> =
        SIZES.into_iter().map(|bits| lines(options, &openssl, bits)).collect::<Result<_>>()?;
    let mut header = vec!["square".into(), "instructions".into()];
    header.extend(CPUS.map(|(name, ..)| format!("{name}, modelled")));
    header.push("measured".into());
    Ok(format!(
        "{}\n\nModelled, not measured: `llvm-mca` 19's cycles for the instructions that one squaring runs, \
         and in brackets stock's cycles over powm's. The model knows nothing of instruction caches, of \
         dependencies through memory, or of the lower clock under vector code. To judge it by, the last \
         column has the same ratio measured on {}.",
        page::table(header, lines.concat()),
        cpu_name()
    ))
}
