//! The `powm` command: its subcommands and exit codes.

use std::{env, io, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, error};
use powm_cli::arithmetic::primes::{self, dhparam, genrsa, prime};
use powm_cli::arithmetic::{calibrate, exp, sqr, verify};
use powm_cli::switch::{disable, enable};
use powm_cli::{assets, bench, config::probe, export, input::WrongCall, run, status};
use signal_hook::{consts::SIGPIPE, low_level::emulate_default_handler};

/// Faster RSA, DSA and Diffie-Hellman for programs that use OpenSSL 3 or 4
#[derive(Parser)]
#[command(name = "powm", version)]
enum Command {
    /// Measure stock OpenSSL beside powm on this machine
    #[command(after_help = include_str!("bench/help.txt"))]
    Bench(bench::Options),
    /// Run a program with powm added to its OpenSSL config
    Run(run::Options),
    /// Add powm to the system's OpenSSL config, to another config or to one service
    Enable(enable::Options),
    /// Undo `powm enable`
    Disable(disable::Options),
    /// Write the module and a config to a folder, for a container that has no powm of its own
    Export(export::Options),
    /// Say whether powm is active and why not, or what it has done in a running server
    #[command(after_help = "The exit status is 0 if powm is active, and 1 if not.")]
    Status(status::Options),
    /// Print BASE^EXPONENT mod MODULUS
    Exp(exp::Options),
    /// Print x^(2^(2^t)) mod N, by squarings one after another
    Sqr(sqr::Options),
    /// Check a proof from `powm sqr --prove`
    Verify(verify::Options),
    /// Measure one squaring, and find the t of `powm sqr` for a delay
    Calibrate(calibrate::Options),
    /// Test whether a number is prime, or generate a prime
    Prime(prime::Options),
    /// Generate an RSA private key, as `openssl genrsa` does
    Genrsa(genrsa::Options),
    /// Generate Diffie-Hellman parameters, as `openssl dhparam` does
    Dhparam(dhparam::Options),
    #[command(name = probe::SUBCOMMAND, hide = true)]
    Probe(probe::Request),
    #[command(name = "internal-assets", hide = true)]
    Assets { directory: PathBuf },
}

fn execute(command: Command) -> Result<ExitCode> {
    let out = &mut io::stdout();
    match command {
        // SAFETY: no other thread has been started.
        Command::Bench(options) => unsafe { bench::print(options, out) }?,
        Command::Run(options) => match run::run(options)? {},
        Command::Enable(options) => enable::print(options, out)?,
        Command::Disable(options) => disable::print(options, out)?,
        Command::Export(options) => export::print(options, out)?,
        Command::Status(options) => return Ok(u8::from(!status::print(options, out)?).into()),
        Command::Exp(options) => exp::print(options, out)?,
        Command::Sqr(options) => sqr::print(options, out)?,
        Command::Verify(options) => return Ok(u8::from(!verify::print(options, out)?).into()),
        Command::Prime(options) => return Ok(u8::from(!prime::print(options, out)?).into()),
        Command::Genrsa(options) => genrsa::print(options, out)?,
        Command::Dhparam(options) => dhparam::print(options, out)?,
        Command::Calibrate(options) => calibrate::print(options, out)?,
        Command::Probe(request) => serde_json::to_writer(out, &request.answer()?)?,
        Command::Assets { directory } => assets::write(Command::command(), &directory)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// What to write in place of OpenSSL's spelling of an option, which clap takes for letters or a number.
fn respelling() -> Option<String> {
    let mut words = env::args_os().skip(1).take_while(|word| word != "--");
    let command = Command::command();
    let subcommand = command.find_subcommand(words.next()?)?;
    words.find_map(|word| {
        let name = word.to_str()?.strip_prefix('-')?.split('=').next()?;
        let is_option = subcommand.get_arguments().any(|option| option.get_long() == Some(name));
        let respelled = || format!("-{name}: write --{name}; every long option has two hyphens");
        is_option.then(respelled).or_else(|| primes::advice(subcommand.get_name(), name))
    })
}

fn main() -> ExitCode {
    let command = Command::try_parse().unwrap_or_else(|error| match respelling() {
        Some(advice) => clap::Error::raw(error::ErrorKind::UnknownArgument, advice + "\n").exit(),
        None => error.exit(),
    });
    execute(command).unwrap_or_else(|error| {
        // Only now, since a closed standard error must not end a long run.
        if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            _ = emulate_default_handler(SIGPIPE);
        }
        eprintln!("powm: {error:#}");
        ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
    })
}
