//! `powm sqr`: its answers, its checkpoints and its signals.

use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, path::Path, thread};

use num_bigint::BigUint;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::calls::{fails, on_a_terminal, quietly};
use crate::numbers::{powm, random};
use crate::support::{fastest_kernel, succeed};

pub const X: &str = "374cd38778e61027";
/// The prime 2^127 - 1.
pub const PRIME: &str = "7fffffffffffffffffffffffffffffff";
/// 1000 squarings short of t = 60, which no test could reach from the start. Never change this file.
pub const VERSION_1: &str = include_str!("version-1.checkpoint");
const ANSWER_AT_60: &str = "13fe9ea0d8e4c107f1f6e7c384cbcf59\n";

pub fn with_checkpoint(path: &Path, call: &[&str]) -> Command {
    let mut command = powm(&["sqr", "--checkpoint", path.file_name().unwrap().to_str().unwrap()]);
    command.args(call).current_dir(path.parent().unwrap());
    command
}

#[test]
fn the_known_answer_is_that_of_the_sqr_tool() {
    let x = "374cd38778e61027a78a9a6f98753f272ca8cbc23b909a8ab041f5030b17abfa";
    for kernel in [fastest_kernel(), "portable"] {
        let answer = quietly(powm(&["sqr", "4", x]).env("POWM_KERNEL", kernel));
        assert!(answer.starts_with("0dcba5a78474cdaf") && answer.ends_with("933325cbbfa3ea55\n"), "{answer}");
        assert_eq!(answer.len(), 513);
        assert_eq!(quietly(&mut powm(&["sqr", x, "--count", "16"])), answer);
    }
}

#[test]
fn any_count_base_and_modulus_agree_with_num_bigint() {
    let (factor, one) = (random(1, 9), BigUint::from(1u8));
    for n in [&factor * random(2, 40) * 1024u32, (&factor | &one) * 9u8, one.clone()] {
        for x in [0u8.into(), 3u8.into(), factor.clone(), &n + 2u8] {
            for count in [0u32, 17, 1001] {
                let call = [
                    "sqr",
                    "--count",
                    &count.to_string(),
                    &format!("{x:x}"),
                    "--modulus",
                    &format!("00{n:x}"),
                ];
                let digits = 2 * n.to_bytes_be().len();
                let expected = format!("{:0digits$x}\n", x.modpow(&(&one << count), &n));
                assert_eq!(quietly(&mut powm(&call)), expected, "{call:?}");
            }
        }
    }
}

#[test]
fn a_count_past_the_limit_or_given_twice_is_a_wrong_call() {
    fails(&mut powm(&["sqr", "64", X]), 2, "t: the most is 63");
    fails(&mut powm(&["sqr", "-1", X]), 2, "t: negative numbers are not taken");
    fails(&mut powm(&["sqr", "--count", "18446744073709551616", X]), 2, "--count: the most is");
    fails(&mut powm(&["sqr", "--count", "5", "4", X]), 2, "cannot be used with");
    fails(&mut powm(&["sqr", "4"]), 2, "required");
}

#[test]
fn a_version_1_checkpoint_resumes_however_it_was_copied() {
    let directory = TempDir::new().unwrap();
    let (path, link) = (directory.path().join("job"), directory.path().join("link"));
    symlink(&path, &link).unwrap();
    for text in [VERSION_1.into(), format!("\u{feff}{}\r\n", VERSION_1.to_uppercase().replace('\n', " \r\n"))]
    {
        fs::write(&path, text).unwrap();
        for resumed in [(1u64 << 60) - 1000, 1 << 60] {
            let printed = succeed(&mut with_checkpoint(&link, &["60", X, "--modulus", PRIME]));
            assert_eq!(printed.stdout, ANSWER_AT_60);
            assert!(printed.stderr.contains(&format!("resuming after {resumed} of")), "{}", printed.stderr);
        }
    }
    assert!(link.is_symlink());
}

#[test]
fn a_damaged_or_foreign_checkpoint_is_left_alone() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    let refused = |bytes: &[u8], [t, x, n]: [&str; 3], cause| {
        fs::write(&path, bytes).unwrap();
        let error = fails(&mut with_checkpoint(&path, &[t, x, "--modulus", n]), 1, cause);
        assert!(error.contains("job, so it is left alone") && fs::read(&path).unwrap() == bytes, "{error}");
    };
    let (job, sound) = (["60", X, PRIME], VERSION_1.as_bytes());
    refused(sound, ["4", X, PRIME], "another job, of 1152921504606846976 squarings");
    refused(sound, ["60", "2", PRIME], "another job, with another x");
    refused(sound, ["60", X, "ffffffffffffffff"], "another job, with another modulus");
    refused(b"", job, "it is empty");
    refused(b"my notes", job, "it is not a checkpoint");
    refused(VERSION_1.replace("checkpoint 1", "checkpoint 3").as_bytes(), job, "version \"3\"");
    refused(VERSION_1.repeat(2).as_bytes(), job, "it is damaged");
    for at in (24..sound.len() - 1).step_by(5) {
        let mut flipped = sound.to_vec();
        flipped[at] ^= 8;
        refused(&flipped, job, "it is damaged");
        refused(&sound[..at], job, "it is damaged");
    }
    fails(&mut with_checkpoint(directory.path(), &["60", X]), 1, "not a regular file");
    fails(&mut powm(&["sqr", "60", X, "--checkpoint", "/missing/job"]), 1, "cannot write /missing/job");
}

fn done(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.lines().find_map(|line| line.strip_prefix("done ")?.parse().ok())
}

/// The job never ends, so each signal finds it running. Fermat's theorem gives any value on its way.
#[test]
fn a_run_resumes_on_the_right_path_after_each_signal() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    let [x, prime] = [X, PRIME].map(|hex| BigUint::parse_bytes(hex.as_bytes(), 16).unwrap());
    let mut before = 0;
    for signal in [Signal::KILL, Signal::INT, Signal::TERM, Signal::KILL] {
        let mut command = with_checkpoint(&path, &["63", X, "--modulus", PRIME]);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while done(&path).unwrap_or(0) <= before + 16 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        let (said, after) = (String::from_utf8(output.stderr).unwrap(), done(&path).unwrap());

        assert!(output.status.signal() == Some(signal.as_raw()) && output.stdout.is_empty(), "{said}");
        assert!(after > before + 16);
        assert_eq!(said.contains(&format!("resuming after {before} of")), before > 0, "{said}");
        assert_eq!(said.contains(&format!("saved after {after} of")), signal != Signal::KILL, "{said}");
        let value = x.modpow(&BigUint::from(2u8).modpow(&after.into(), &(&prime - 1u8)), &prime);
        assert!(fs::read_to_string(&path).unwrap().contains(&format!("value {value:x}\n")));
        before = after;
    }
}

#[test]
fn of_two_runs_that_start_together_one_is_refused() {
    for _ in 0..5 {
        let directory = TempDir::new().unwrap();
        let start = |x| {
            with_checkpoint(&directory.path().join("job"), &["63", x]).stderr(Stdio::null()).spawn().unwrap()
        };
        let (mut runs, deadline) = ([X, "7"].map(start), Instant::now() + Duration::from_secs(60));
        let mut ended = Vec::new();
        while ended.is_empty() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
            ended.extend(runs.iter_mut().filter_map(|run| run.try_wait().unwrap()?.code()));
        }
        runs.iter_mut().for_each(|run| _ = run.kill().and_then(|()| run.wait()));
        assert_eq!(ended, [1]);
    }
}

#[test]
fn a_second_run_leaves_the_checkpoint_to_the_first() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    let mut first = with_checkpoint(&path, &["63", X]).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while done(&path) <= Some(16) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    // Were it let in, it would never end.
    let mut second = Command::new("timeout");
    let call = with_checkpoint(&path, &["63", X]);
    let output = second
        .arg("20")
        .arg(call.get_program())
        .args(call.get_args())
        .current_dir(&directory)
        .output()
        .unwrap();
    first.kill().and_then(|()| first.wait()).unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && said.contains("another run of powm sqr is using it"),
        "{said}"
    );
}

#[test]
#[ignore = "needs root"]
fn a_checkpoint_keeps_its_owner_needs_root() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    fs::write(&path, VERSION_1).unwrap();
    chown(&path, Some(1234), Some(5678)).unwrap();
    succeed(&mut with_checkpoint(&path, &["60", X, "--modulus", PRIME]));
    let file = path.metadata().unwrap();
    assert_eq!(
        (done(&path), file.uid(), file.gid(), file.mode() & 0o777),
        (Some(1 << 60), 1234, 5678, 0o600)
    );
}

/// Four million squarings of this size take an hour.
#[test]
fn the_largest_modulus_is_saved_again_and_again() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("job");
    let n = format!("{:x}", random(1, 8192) | BigUint::from(1u8));
    let mut child = with_checkpoint(&path, &["40", X, "--modulus", &n]).spawn().unwrap();
    let (mut saves, deadline) = (vec![0], Instant::now() + Duration::from_secs(120));
    while saves.len() < 4 && Instant::now() < deadline {
        saves.extend(done(&path));
        saves.dedup();
        thread::sleep(Duration::from_millis(20));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(saves.len() == 4 && saves[3] > 16, "{saves:?}");
}

#[test]
fn a_terminal_shows_the_rate_and_the_time_left() {
    let screen = on_a_terminal("sqr 12 2");
    assert!(["%", "/s", " left"].iter().all(|part| screen.contains(part)), "{screen:?}");
    assert!(screen.contains(quietly(&mut powm(&["sqr", "12", "2"])).trim()));
}
