//! How much of the multiplier's rate each kernel uses.

use std::arch::asm;

use anyhow::{Result, ensure};
use powm::internal::{Choice, Multiplier};
use powm::{Kernel, OddModulus};
use powm_cli::bench::report::cpu_name;

use crate::powers::{self, Entry, Task};
use crate::{Options, page};

const SIZES: [usize; 3] = [2048, 4096, 8192];
const MULTIPLIERS: [&str; 3] = ["ifma-512", "fma-256", "adx"];
/// A bare loop does twelve independent products in each of these turns.
const TURNS: usize = 10_000;

/// Enters a bare loop. In `$product`, `\r` is a vector register of that product's own.
macro_rules! bare_loop {
    ($start:literal; $($product:literal),*) => {{
        let run = |_| {
            // SAFETY: the kernel is available, so its instructions are. They touch only these registers.
            unsafe {
                asm!(
                    // Zeros are no slower than other operands, and never turn subnormal.
                    "vzeroall",
                    ".p2align 6",
                    "2:",
                    $start,
                    ".irp r, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11",
                    $($product,)*
                    ".endr",
                    "dec rcx",
                    "jnz 2b",
                    "vzeroupper",
                    inout("rcx") TURNS => _,
                    clobber_abi("sysv64"),
                    options(nomem, nostack),
                )
            };
            Ok(())
        };
        // A bare loop has no answer.
        powers::entry(1, run, |_, ()| Ok(true))
    }};
}

/// A loop of the multiplications alone, and one with the additions that sum their halves, if they
/// need any.
fn bare_loops(kernel: Kernel) -> Vec<Entry<'static>> {
    assert!(kernel.is_available());
    match kernel {
        Kernel::Ifma => {
            vec![bare_loop!(""; r"vpmadd52luq zmm\r, zmm14, zmm15", r"vpmadd52huq zmm\r, zmm14, zmm15")]
        }
        Kernel::Fma => vec![
            bare_loop!(""; r"vfmadd231pd ymm\r, ymm14, ymm15", r"vfnmadd231pd ymm\r, ymm14, ymm15"),
            bare_loop!("";
                "vmovapd ymm12, ymm14",
                "vfmadd213pd ymm12, ymm15, ymm15",
                r"vpaddq ymm\r, ymm\r, ymm12",
                "vsubpd ymm12, ymm12, ymm15",
                "vfnmadd231pd ymm12, ymm14, ymm15",
                r"vpaddq ymm\r, ymm\r, ymm12"
            ),
        ],
        _ => vec![
            bare_loop!(""; "mulx rsi, rax, rdi"),
            // Fresh flags and sums let the turns overlap, as a kernel's rows do.
            bare_loop!("xor r8d, r8d; xor r9d, r9d"; "mulx rsi, rax, rdi", "adcx r8, rax", "adox r9, rsi"),
        ],
    }
}

/// The products of a bare loop's kind in one square: of vectors of 52-bit limbs, or of words.
fn products(kernel: Kernel, bits: usize) -> usize {
    // `L V (3 V + 1) / 2`, for the `L` lanes and `V` vectors that the kernel takes at these sizes.
    let strided = |lanes: usize| {
        let vectors = ((bits + 8).div_ceil(lanes) + 2).div_ceil(52);
        lanes * vectors * (3 * vectors + 1) / 2
    };
    match kernel {
        Kernel::Ifma => strided(8),
        Kernel::Fma => strided(4),
        _ => bits / 64 * (3 * bits / 64 + 1) / 2,
    }
}

pub fn measure(options: &Options) -> Result<String> {
    let mut lines = Vec::new();
    for multiplier in Multiplier::available().filter(|multiplier| MULTIPLIERS.contains(&multiplier.name)) {
        let kernel = multiplier.kernel;
        let tasks = SIZES.map(Task::squarings);
        let mut entries = bare_loops(kernel);
        for task in &tasks {
            let modulus = OddModulus::with_choice(&(&task.modulus).into(), Choice::Forced(multiplier))?;
            ensure!(modulus.kernel() == kernel, "{kernel:?} does not take {} bits", task.bits);
            entries.push(powers::squarings(task, modulus));
        }
        let times = powers::best_times(&mut entries, options.row_time() * 2)?;
        let (bare, chains) = times.split_at(times.len() - SIZES.len());
        for (label, time) in ["multiplications alone", "with their additions"].iter().zip(bare) {
            let peak = (12 * TURNS) as f64 / time;
            let share = |(bits, time): (usize, &f64)| {
                format!("{:.0}%", 100.0 * (products(kernel, bits) * (bits - 1)) as f64 / time / peak)
            };
            let start = [format!("`{}`, {label}", multiplier.name), format!("{:.2}", peak / 1e3)];
            lines.push(start.into_iter().chain(SIZES.into_iter().zip(chains).map(share)).collect());
        }
    }
    let mut header = page::by_size("kernel and bare loop", &SIZES);
    header.insert(1, "peak, products per ns".into());
    Ok(format!(
        "{}\n\nThe rate of products in a chain of squarings, as a share of the rate in a bare loop. Best \
         slices on one core of {}. A product is both halves of eight limbs in `ifma`, of four in `fma`, and \
         of one word in `adx`.",
        page::table(header, lines),
        cpu_name()
    ))
}
