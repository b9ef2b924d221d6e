//! Each section measures something and returns the Markdown for its region of the page.

mod batch;
mod fixed_base;
mod load;
mod model;
mod modexp;
mod multipliers;
mod nginx;
mod peak;
mod peers;
mod primes;
mod proofs;
mod protocols;
mod ratios;
mod residues;
mod shapes;
mod sizes;
mod small;
mod squaring;
mod timing;

use anyhow::Result;

use crate::Options;

/// The page with a region for each kind of CPU.
pub const PERFORMANCE: &str = "performance.md";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Section {
    /// The main operations against stock OpenSSL, with IFMA and with AVX2 alone
    Ratios,
    /// DSA and DH against stock OpenSSL, with their tables and on first use
    Groups,
    /// Where powm gains least: many keys in turn, keys used once, and brief powers
    Worst,
    /// The integer kernel against stock's ADX code
    Adx,
    /// A chart of the RSA ratios from 512 to 16384 bits
    Sizes,
    /// RSA beside three versions of OpenSSL, AWS-LC and Intel's library
    Peers,
    /// nginx's full handshakes per CPU-second
    Nginx,
    /// What the module costs a process that does no RSA
    Load,
    /// One power, set-up included, beside GMP, OpenSSL, Crypto++, num-bigint and crypto-bigint
    Modexp,
    /// Public powers of every shape, prime tests and inverses beside GMP
    Shapes,
    /// Dependent squarings beside OpenSSL's
    Squaring,
    /// Eight powers at once beside Intel's library
    Batch,
    /// Powers of a fixed base beside GMP, OpenSSL and Crypto++
    FixedBase,
    /// Residues, inverses, products of powers and Paillier beside their peers, in rust.md
    Protocols,
    /// RSA keys, safe primes and a test beside OpenSSL, GMP, AWS-LC and crypto-primes, in primes.md
    Primes,
    /// What a proof adds to its squarings, in proofs.md
    Proofs,
    /// Plain products of 82 to 521 bits beside GMP's, and without each technique
    Small,
    /// Every multiplier beside the automatic choice
    Multipliers,
    /// Each kernel's share of its multiplier's peak rate
    Peak,
    /// The kernels and stock on three Intel CPUs, as llvm-mca models them
    Model,
    /// The test for timing leaks
    Timing,
    /// A residue set on one thread and on all
    Residues,
}

impl Section {
    pub fn measure(self, options: &Options) -> Result<String> {
        match self {
            Self::Ratios => ratios::main_operations(options),
            Self::Groups => ratios::groups(options),
            Self::Worst => ratios::worst(options),
            Self::Adx => ratios::adx(options),
            Self::Sizes => sizes::measure(options),
            Self::Peers => peers::measure(options),
            Self::Nginx => nginx::measure(options),
            Self::Load => load::measure(options),
            Self::Modexp => modexp::measure(options),
            Self::Shapes => shapes::measure(options),
            Self::Squaring => squaring::measure(options),
            Self::Batch => batch::measure(options),
            Self::FixedBase => fixed_base::measure(options),
            Self::Protocols => protocols::measure(options),
            Self::Small => small::measure(options),
            Self::Multipliers => multipliers::measure(options),
            Self::Peak => peak::measure(options),
            Self::Model => model::measure(options),
            Self::Residues => residues::measure(options),
            Self::Primes => primes::measure(options),
            Self::Proofs => proofs::measure(),
            Self::Timing => timing::measure(),
        }
    }

    /// The page that has this section, unless it is the CPU's own.
    pub fn page(self) -> Option<&'static str> {
        match self {
            Self::Ratios | Self::Nginx => Some(PERFORMANCE),
            Self::Protocols => Some("rust.md"),
            Self::Primes => Some("primes.md"),
            Self::Proofs => Some("proofs.md"),
            _ => None,
        }
    }
}
