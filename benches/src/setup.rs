//! Stock beside powm under a given OpenSSL and CPU. Both libraries read their settings once, and
//! powm serves one libcrypto in a process, so each setup runs in a child.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use powm_cli::bench::{Arena, Row, report::Report};
use powm_cli::libcrypto::Libcrypto;

/// The variable that makes this program a child, and holds its task.
pub const JOB: &str = "POWM_BENCHES_JOB";

pub const OLDEST: &str = "3.0";
/// The long-term release, which ratios are against unless they say otherwise.
pub const REFERENCE: &str = "3.5";
pub const NEWEST: &str = "4.0";

/// Clears AVX-512 IFMA, bit 21 of CPUID leaf 7's EBX. The leading colon keeps leaf 1's words, and
/// the tilde the rest of leaf 7's EBX and ECX. OpenSSL 3.5 and later zero the words after those,
/// which also hides AVX-IFMA, as on a CPU that has only AVX2.
pub const WITHOUT_IFMA: &str = ":~0x200000";

#[derive(Clone, Copy, PartialEq)]
pub enum Cpu {
    /// Both sides as they ship, on a CPU with AVX-512 IFMA.
    Ifma,
    /// The `fma` kernel, against stock without IFMA.
    Avx2,
    /// The `adx` kernel, against stock without IFMA, which then uses ADX.
    Adx,
}

impl Cpu {
    pub fn label(self) -> &'static str {
        match self {
            Self::Ifma => "IFMA",
            Self::Avx2 => "AVX2 only",
            Self::Adx => "ADX",
        }
    }

    /// Itself, unless it is `Ifma` on a machine that has none.
    pub fn or_avx2(self) -> Self {
        if self == Self::Ifma && !self.is_present() { Self::Avx2 } else { self }
    }

    /// The variables that make this machine that CPU. One that has only AVX2 runs as it ships.
    pub fn variables(self) -> Vec<(&'static str, &'static str)> {
        let kernel = match self {
            Self::Adx => "adx",
            Self::Avx2 if Self::Ifma.is_present() || is_x86_feature_detected!("avxifma") => "fma",
            _ => return Vec::new(),
        };
        vec![("POWM_KERNEL", kernel), ("OPENSSL_ia32cap", WITHOUT_IFMA)]
    }

    pub fn is_present(self) -> bool {
        match self {
            Self::Ifma => is_x86_feature_detected!("avx512ifma"),
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            Self::Adx => is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2"),
        }
    }
}

/// Where that version of OpenSSL is installed. The first call for it fetches it.
pub fn prefix(version: &str) -> Result<PathBuf> {
    let mut fetch = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../packaging/from-conda"));
    let output = fetch.arg(format!("openssl={version}")).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot fetch OpenSSL {version}");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

pub fn libcrypto(version: &str) -> Result<PathBuf> {
    Ok(prefix(version)?.join("lib/libcrypto.so"))
}

/// Measures the rows of `powm bench`, or nothing if this machine cannot be that CPU.
pub fn measure(cpu: Cpu, version: &str, rows: &[&str], time: Duration) -> Result<Option<Report>> {
    if !cpu.is_present() {
        return Ok(None);
    }
    let mut child = Command::new(std::env::current_exe()?);
    child.env(JOB, serde_json::to_string(&(libcrypto(version)?, rows, time))?);
    child.envs(cpu.variables());
    let output = child.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot measure {} on OpenSSL {version}", cpu.label());
    Ok(Some(serde_json::from_slice(&output.stdout)?))
}

/// The child's side of [`measure`].
pub fn work(job: &str) -> Result<()> {
    let (libcrypto, rows, time): (PathBuf, Vec<String>, Duration) = serde_json::from_str(job)?;
    let rows: Vec<Row> = rows.iter().map(|row| row.parse().map_err(Error::msg)).collect::<Result<_>>()?;
    // SAFETY: the child starts no threads.
    let arena = unsafe { Arena::new(Libcrypto::open(Some(&libcrypto))?) }?;
    Ok(serde_json::to_writer(std::io::stdout(), &arena.report(&rows, time)?)?)
}
