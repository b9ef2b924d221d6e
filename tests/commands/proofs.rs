//! `powm sqr --prove` and `powm verify`.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, path::Path, thread};

use num_bigint::BigUint;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::calls::{fails, on_a_terminal, quietly};
use crate::numbers::powm;
use crate::sqr::{PRIME, VERSION_1, X, with_checkpoint};
use crate::support::{for_each_kernel, succeed};

/// Stopped amid the proof of 1000 squarings of `X` modulo `PRIME`. Never change this file.
const VERSION_2: &[u8] = include_bytes!("version-2.checkpoint");
const JOB: [&str; 6] = ["--prove", "--count", "1000", X, "--modulus", PRIME];
const ANSWER: &str = "043fd70e84655c4545cb6ab344401fd0\n1fdc5ff1e8230085f061ed95ad37a690\n";

fn hex(text: &str) -> BigUint {
    BigUint::parse_bytes(text.split_whitespace().collect::<String>().as_bytes(), 16).unwrap()
}

fn challenge_number() -> BigUint {
    hex(include_str!("../../cli/src/input/rsa-2048-challenge.hex"))
}

/// N, the count, x, y and the proof.
type Claim = [BigUint; 5];

fn prove(n: &BigUint, count: u32, x: &BigUint) -> Claim {
    let mut command = powm(&["sqr", "--prove", "--count", &count.to_string(), &format!("{x:#x}")]);
    let printed = quietly(command.args(["--modulus", &format!("{n:#x}")]));
    let [y, proof] = printed.lines().collect::<Vec<_>>()[..] else { panic!("{printed}") };
    assert_eq!([y.len(), proof.len()], [2 * n.to_bytes_be().len(); 2]);
    assert_eq!(hex(y), x.modpow(&(BigUint::from(1u8) << count), n));
    [n.clone(), count.into(), x.clone(), hex(y), hex(proof)]
}

fn verdict(command: &mut Command) -> bool {
    let output = command.output().unwrap();
    match (output.status.code(), &output.stdout[..], &output.stderr[..]) {
        (Some(0), b"valid\n", b"") => true,
        (Some(1), b"invalid\n", b"") => false,
        _ => panic!("{command:?}: {output:?}"),
    }
}

/// True claims must pass, and each change to one must fail.
fn check(verifier: impl Fn(&Claim) -> Command) {
    for (n, count) in [(challenge_number(), 5000), (hex(PRIME), 0), (hex(PRIME) * 0x101u32, 300)] {
        let claim = prove(&n, count, &hex(X));
        assert!(verdict(&mut verifier(&claim)));
        let mut changes = vec![(0, &n + 2u8), (1, &claim[1] + 1u8)];
        for (i, value) in claim.iter().enumerate().skip(2) {
            changes.extend([value + 1u8, value + &n, &n - value, BigUint::ZERO].map(|other| (i, other)));
        }
        // With no squaring, x is its own result modulo any N.
        for (i, other) in changes.into_iter().skip(usize::from(count == 0)) {
            let mut changed = claim.clone();
            changed[i] = other;
            assert!(!verdict(&mut verifier(&changed)), "{changed:x?}");
        }
    }
}

#[test]
fn verify_takes_true_claims_alone() {
    check(|[n, count, x, y, proof]| {
        let mut command = powm(&["verify", "--count", &count.to_string(), "--modulus", &format!("{n:#x}")]);
        command.args([format!("{x:#x}"), format!("{y:x}"), format!("{proof:x}")]);
        command
    });
}

#[test]
#[ignore = "needs python3"]
fn a_verifier_written_from_the_docs_agrees_needs_python3() {
    check(|[n, count, rest @ ..]| {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("verify.py"), &format!("{n:x}"), &count.to_string()]);
        command.args(rest.iter().map(|number| format!("{number:x}")));
        command
    });
}

mod every_kernel_gives_one_proof {
    use super::*;

    for_each_kernel!(|kernel| {
        let printed = quietly(powm(&["sqr", "12", X, "--prove"]).env("POWM_KERNEL", kernel));
        assert_eq!(printed, quietly(&mut powm(&["sqr", "12", X, "--prove"])));
        assert!(verdict(powm(&["verify", "12", X]).args(printed.lines()).env("POWM_KERNEL", kernel)));
    });
}

#[test]
fn the_first_line_is_that_of_sqr_and_the_second_never_changes() {
    let printed = quietly(&mut powm(&["sqr", "12", X, "--prove"]));
    assert!(printed.starts_with(&quietly(&mut powm(&["sqr", "12", X]))));
    assert_eq!(quietly(powm(&["sqr"]).args(JOB)), ANSWER);
    // `--decimal` is for N and x, and what powm printed stays hex.
    let decimal =
        ["verify", "12", &hex(X).to_string(), "--decimal", "--modulus", &challenge_number().to_string()];
    assert!(verdict(powm(&decimal).args(printed.lines())));
}

#[test]
fn what_cannot_be_proved_is_refused_at_once() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    for (x, n) in [("0", "ff"), ("ff", "ff"), ("100", "ff"), ("5", "ff"), ("0", "1")] {
        fails(&mut with_checkpoint(&path, &["63", x, "--modulus", n, "--prove"]), 2, "XHEX: a proof needs");
    }
    fails(
        &mut with_checkpoint(&path, &["63", "3", "--modulus", "100", "--prove"]),
        2,
        "needs an odd modulus",
    );
    fails(
        &mut powm(&["verify", "--count", "0", "3", "3", "1", "--modulus", "100"]),
        2,
        "needs an odd modulus",
    );
    fails(&mut powm(&["verify", "4", "2", "3", "xyz"]), 2, "PROOFHEX");
    assert!(!path.exists());
}

#[test]
fn an_answer_in_one_argument_is_explained() {
    for answer in [ANSWER, "@answer", "-"] {
        fails(&mut powm(&["verify", "12", X, answer]), 2, "got 3 of 4 arguments. y and the proof are two");
        fails(&mut powm(&["verify", "--count", "9", X, answer]), 2, "got 2 of 3 arguments. y and the proof");
    }
}

#[test]
fn a_terminal_shows_the_progress_of_a_proof() {
    let screen = on_a_terminal("sqr 12 2 --prove");
    assert!(["%", "/s", " left"].iter().all(|part| screen.contains(part)), "{screen:?}");
    assert!(quietly(&mut powm(&["sqr", "12", "2", "--prove"])).lines().all(|line| screen.contains(line)));
}

#[test]
fn a_version_2_checkpoint_resumes_and_then_holds_the_answer() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    fs::write(&path, VERSION_2).unwrap();
    for _ in 0..2 {
        let printed = succeed(&mut with_checkpoint(&path, &JOB));
        assert_eq!(
            (&*printed.stdout, &*printed.stderr),
            (ANSWER, "powm: resuming after 1000 of 1000 squarings\n")
        );
        assert!(fs::read(&path).unwrap().len() < VERSION_2.len());
    }
}

#[test]
fn a_checkpoint_of_another_kind_is_left_alone() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    let refused = |bytes: &[u8], call: &[&str], cause| {
        fs::write(&path, bytes).unwrap();
        let error = fails(&mut with_checkpoint(&path, call), 1, cause);
        assert!(error.contains("left alone") && fs::read(&path).unwrap() == bytes, "{error}");
    };
    refused(VERSION_1.as_bytes(), &["60", X, "--modulus", PRIME, "--prove"], "from a run without --prove");
    refused(VERSION_2, &JOB[1..], "it needs --prove");
    refused(VERSION_2, &["--prove", "--count", "1001", X, "--modulus", PRIME], "another job");
    refused(&VERSION_2[..VERSION_2.len() - 1], &JOB, "it is damaged");
    refused(b"", &JOB, "it is empty");
    refused(b"my notes", &JOB, "it is not a checkpoint");
    refused(b"powm-sqr-checkpoint 3\n", &JOB, "version \"3\"");
    fails(
        &mut powm(&["sqr", "60", X, "--prove", "--checkpoint", "/missing/job"]),
        1,
        "cannot write /missing/job",
    );
}

/// The fifth field.
fn done(path: &Path) -> Option<u64> {
    Some(u64::from_le_bytes(*fs::read(path).ok()?[22 + 4 * 8..].first_chunk()?))
}

/// The job never ends, so each signal finds it running. Fermat's theorem gives any value on its way.
#[test]
fn a_run_resumes_on_the_right_path_after_each_signal() {
    let directory = TempDir::new().unwrap();
    let (path, mut before) = (directory.path().join("job"), 0);
    for signal in [Signal::KILL, Signal::INT, Signal::TERM] {
        let mut command = with_checkpoint(&path, &["40", X, "--modulus", PRIME, "--prove"]);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while done(&path).unwrap_or(0) <= before && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        let (said, after) = (String::from_utf8(output.stderr).unwrap(), done(&path).unwrap());

        assert!(
            output.status.signal() == Some(signal.as_raw()) && output.stdout.is_empty() && after > before
        );
        assert_eq!(said.contains(&format!("resuming after {before} of")), before > 0, "{said}");
        assert_eq!(said.contains(&format!("saved after {after} of")), signal != Signal::KILL, "{said}");
        let value =
            hex(X).modpow(&BigUint::from(2u8).modpow(&after.into(), &(hex(PRIME) - 1u8)), &hex(PRIME));
        assert_eq!(BigUint::from_bytes_le(&fs::read(&path).unwrap()[22 + 8 * 8..][..16]), value);
        before = after;
    }
}

#[test]
fn a_seed_stands_for_its_hash() {
    // The example of docs/proofs.md.
    let (x, seed) = ("3e6a468bf440723722ae742149fd7028", ["--seed", "round 7", "--modulus", PRIME]);
    assert_eq!(quietly(powm(&["sqr", "--count", "0"]).args(seed)).trim(), x);
    let answer = quietly(powm(&["sqr", "10", "--prove"]).args(seed));
    assert_eq!(answer, quietly(&mut powm(&["sqr", "10", x, "--prove", "--modulus", PRIME])));
    assert!(verdict(powm(&["verify", "10"]).args(seed).args(answer.lines())));
    assert!(verdict(powm(&["verify", "--count", "1024"]).args(answer.lines()).args(seed)));
    assert!(!verdict(powm(&["verify", "10", "--seed", "round 8", "--modulus", PRIME]).args(answer.lines())));

    fails(powm(&["sqr", "10", x]).args(seed), 2, "--seed: it takes the place of XHEX");
    fails(powm(&["sqr"]).args(seed), 2, "t: required");
    fails(powm(&["verify", "10", x]).args(seed), 2, "YHEX PROOFHEX: required");
    fails(&mut powm(&["sqr", "10", "--seed", ""]), 2, "--seed: it is empty");
    fails(&mut powm(&["sqr", "10", "--seed", "--prove"]), 2, "a value is required for '--seed");
}
