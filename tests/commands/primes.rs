//! `powm prime`, `genrsa` and `dhparam`, judged by stock OpenSSL.

use std::os::unix::fs::{MetadataExt, chown, lchown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{collections::HashSet, ffi::OsStr, fs, path::Path, thread};

use num_bigint::BigUint;
use num_integer::Integer as _;
use pkcs8::der::Decode as _;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::calls::{NOBODY, POWM, fails, home, mode, on_a_terminal, quietly, set_mode};
use crate::numbers::powm;
use crate::support::{OpenSsl, for_each_kernel, newest, succeed, system};

fn stock(openssl: &OpenSsl, call: &str, last: impl AsRef<OsStr>) -> String {
    let mut command = Command::new(openssl.program());
    command.args(call.split(' ')).arg(last).env("OPENSSL_CONF", "/dev/null").env_remove("LD_LIBRARY_PATH");
    let printed = succeed(&mut command);
    printed.stdout + &printed.stderr
}

fn is_prime(n: &BigUint) -> bool {
    stock(system(), "prime", n.to_string()).ends_with(" is prime\n")
}

fn names(directory: &Path) -> HashSet<String> {
    directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Runs `check` on `count` files from `call`, no two of which may be alike.
fn check_many(call: &[&str], count: usize, check: impl Fn(&Path)) {
    let (directory, mut seen) = (TempDir::new().unwrap(), HashSet::new());
    let path = directory.path().join("out.pem");
    for _ in 0..count {
        assert_eq!(quietly(powm(call).arg("--out").arg(&path)), "");
        assert!(seen.insert(fs::read(&path).unwrap()));
        check(&path);
    }
}

#[test]
fn prime_says_which_it_is() {
    let mersenne = |k: u32| format!("{:#x}", (BigUint::from(1u8) << k) - 1u8);
    for number in ["2", "65537", " 0X1F\r\n", "18446744073709551557", &mersenne(1279)] {
        assert_eq!(quietly(&mut powm(&["prime", number])), "prime\n");
    }
    // The last two pass the first 13 prime bases, and base 2.
    for number in ["0", "1", "561", "0x100", "3317044064679887385961981", &mersenne(1277)] {
        let output = powm(&["prime", number]).output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stdout, &*output.stderr),
            (Some(1), &b"composite\n"[..], &[][..])
        );
    }
    fails(&mut powm(&["prime", &mersenne(65_537)]), 2, "more than 65536 bits");
}

#[test]
fn generated_primes_have_their_length_and_kind() {
    for (bits, options) in [(2, ""), (3, "--safe"), (64, "--safe --hex"), (401, "--safe"), (1025, "--hex")] {
        let printed = quietly(
            powm(&["prime", "--generate", "--bits", &bits.to_string()]).args(options.split_whitespace()),
        );
        let p = BigUint::parse_bytes(
            printed.trim_end().as_bytes(),
            if options.contains("hex") { 16 } else { 10 },
        )
        .unwrap();
        assert!(
            p.bits() == bits && is_prime(&p) && (!options.contains("safe") || is_prime(&(&p / 2u8))),
            "{printed}"
        );
    }
}

#[test]
fn a_size_out_of_range_or_a_mixed_call_is_refused() {
    for (call, cause) in [
        ("genrsa 2047", "from 2048 to 16384"),
        ("genrsa 16385", "from 2048 to 16384"),
        ("genrsa 99999999999999999999999", "from 2048 to 16384"),
        ("genrsa -2048", "negative"),
        ("genrsa 2,048", "without separators"),
        ("dhparam 511", "from 512 to 10000"),
        ("dhparam 10001", "from 512 to 10000"),
        ("dhparam 512 --threads 0", "from 1 to 1024"),
        ("dhparam", "required"),
        ("prime", "required"),
        ("prime -7", "negative"),
        ("prime 7 --safe", "cannot be used with"),
        ("prime --generate", "required"),
        ("prime --bits 8", "required"),
        ("prime --generate --bits 1", "from 2 to 16384"),
        ("prime --generate --bits 16385", "from 2 to 16384"),
        ("prime --generate --bits 2 --safe", "at least 3"),
    ] {
        fails(powm(&[]).args(call.split(' ')), 2, cause);
    }
}

#[test]
fn openssls_spelling_of_an_option_gets_ours() {
    for (call, advice) in [
        ("genrsa -out k.pem 2048", "-out: write --out"),
        ("dhparam 512 -out=dh.pem", "-out: write --out"),
        ("prime -generate -bits 64", "-generate: write --generate"),
        ("prime --generate --bits 64 -hex", "-hex: write --hex"),
        ("dhparam -2 512", "-2: leave it out"),
        ("dhparam 512 -5", "the generator is always 2"),
        // These are not powm's options.
        ("genrsa -bits 2048", "-bits: powm has no such option"),
        ("genrsa -F4", "always 65537"),
        ("dhparam -dsaparam 512", "-dsaparam: powm has no such option"),
        ("run --unknown -- openssl req -config x", "unexpected argument '--unknown'"),
    ] {
        fails(powm(&[]).args(call.split(' ')), 2, advice);
    }
}

#[test]
fn the_pipe_that_stands_for_an_option_of_openssls_works() {
    let directory = TempDir::new().unwrap();
    for (call, result) in [
        ("genrsa -traditional", "BEGIN RSA PRIVATE KEY"),
        ("genrsa -aes256 2048", "BEGIN ENCRYPTED PRIVATE KEY"),
        ("genrsa -passout pass:secret", "BEGIN ENCRYPTED PRIVATE KEY"),
        ("dhparam -check 512", "appear to be ok"),
        ("dhparam 512 -text", "(512 bit)"),
    ] {
        let option = call.split(' ').find(|word| word.starts_with('-')).unwrap();
        let advice = fails(powm(&[]).args(call.split(' ')), 2, &format!("{option}: "));
        let pipe = (advice.split('`').nth(1).unwrap().replacen("powm", "\"$0\"", 1))
            .replace("BITS", if call.starts_with("genrsa") { "2048" } else { "512" })
            .replace("SOURCE", "pass:secret")
            .replace("-aes256 -out", "-aes256 -passout pass:secret -out");
        let script = format!("touch FILE && {pipe} 2>&1 && cat FILE && rm FILE");
        let printed = succeed(Command::new("sh").args(["-c", &script, POWM]).current_dir(&directory));
        assert!(printed.stdout.contains(result), "{pipe}: {}", printed.stdout);
    }
}

/// The fields of PKCS #1, from the version on.
fn numbers_of(pem: &str) -> [BigUint; 9] {
    let (_, der) = pkcs8::der::pem::decode_vec(pem.as_bytes()).unwrap();
    let info = pkcs8::PrivateKeyInfoRef::from_der(&der).unwrap();
    powm_cli::bench::keys::numbers(info.private_key.as_bytes()).unwrap().try_into().unwrap()
}

#[test]
fn genrsa_frees_no_memory_that_holds_a_part_of_the_key() {
    let directory = TempDir::new().unwrap();
    let [recorder, record] = ["recorder.so", "freed"].map(|name| directory.path().join(name));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/client/record_frees.c");
    succeed(Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&recorder));
    for out in ["-", "key.pem"] {
        let mut command = powm(&["genrsa", "--out", out]);
        command.current_dir(&directory).env("LD_PRELOAD", &recorder).env("FREED_FILE", &record);
        let pem = quietly(&mut command) + &fs::read_to_string(directory.path().join(out)).unwrap_or_default();
        let freed = fs::read(&record).unwrap();
        let is_freed = |part: &[u8]| bstr::ByteSlice::contains_str(&*freed, part);
        // The control: clap frees its copy of each argument.
        assert!(is_freed(b"genrsa"));
        for (name, number) in ["d", "p", "q", "dp", "dq", "coefficient"].iter().zip(&numbers_of(&pem)[3..]) {
            let bytes = [number.to_bytes_le(), number.to_bytes_be()];
            assert!(!bytes.iter().flat_map(|bytes| bytes.chunks_exact(8)).any(is_freed), "{name}, to {out}");
        }
        assert!(!pem.lines().filter(|line| line.len() == 64).any(|line| is_freed(line.as_bytes())), "{out}");
    }
}

/// The conditions of FIPS 186-5 that OpenSSL's check leaves out.
fn check_key(path: &Path, bits: u64) {
    for openssl in [system(), newest()] {
        assert_eq!(
            stock(openssl, "pkey -check -in", path),
            format!("Key is valid\n{}", fs::read_to_string(path).unwrap())
        );
    }
    let [_, n, e, d, p, q, ..] = numbers_of(&fs::read_to_string(path).unwrap());
    assert_eq!(
        [n.bits(), (&p * &p).bits(), (&q * &q).bits()],
        [bits, bits.next_multiple_of(2), bits / 2 * 2]
    );
    assert!(p > q && (&p - &q).bits() > bits / 2 - 99);
    assert!(e == 65_537u32.into() && d.bits() > bits / 2 + 1 && d < (p - 1u8).lcm(&(q - 1u8)));
    assert_eq!(mode(path), 0o600);
}

#[test]
fn a_hundred_keys_pass_stocks_check() {
    check_many(&["genrsa"], 100, |path| check_key(path, 2048));
}

#[test]
fn keys_of_other_sizes_pass_stocks_check() {
    for bits in [2049, 2050, 2177, 3072, 4096] {
        check_many(&["genrsa", &bits.to_string()], 1, |path| check_key(path, bits));
    }
}

fn check_parameters(path: &Path, bits: u32, private_bits: u32) {
    for openssl in [system(), newest()] {
        let said = stock(openssl, "dhparam -check -text -in", path);
        let fields =
            [format!("({bits} bit)"), format!("private-length: {private_bits} bits"), "G:    2 ".into()];
        let is_there = |part: &String| said.contains(part);
        assert!(said.contains("appear to be ok") && fields.iter().all(is_there), "{said}");
        assert!(is_there(&fs::read_to_string(path).unwrap()) && mode(path) == 0o644);
    }
}

#[test]
fn a_hundred_groups_pass_stocks_check() {
    check_many(&["dhparam", "512"], 100, |path| check_parameters(path, 512, 125));
    check_many(&["dhparam", "701", "--threads", "5"], 3, |path| check_parameters(path, 701, 150));
    check_many(&["dhparam", "1024", "--threads", "1"], 1, |path| check_parameters(path, 1024, 175));
}

mod every_kernel_makes_a_key_and_a_group {
    use super::*;

    for_each_kernel!(|kernel| {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join("out.pem");
        quietly(powm(&["genrsa", "--out"]).arg(&path).env("POWM_KERNEL", kernel));
        check_key(&path, 2048);
        quietly(powm(&["dhparam", "700", "--out"]).arg(&path).env("POWM_KERNEL", kernel));
        check_parameters(&path, 700, 150);
    });
}

#[test]
fn out_replaces_a_file_through_its_link_and_never_opens_it_to_others() {
    let directory = TempDir::new().unwrap();
    let [old, hard, link] = ["old", "hard", "link"].map(|name| directory.path().join(name));
    fs::write(&old, "before")
        .and_then(|()| fs::hard_link(&old, &hard))
        .and_then(|()| symlink("old", &link))
        .unwrap();
    quietly(powm(&["genrsa", "--out", "link"]).current_dir(&directory));
    check_key(&old, 2048);
    assert!(link.is_symlink() && fs::read(&hard).unwrap() == b"before" && names(directory.path()).len() == 3);
    for call in [&["genrsa"][..], &["genrsa", "--out", "-"]] {
        assert!(quietly(&mut powm(call)).starts_with("-----BEGIN PRIVATE KEY-----\n"));
    }
}

#[test]
fn out_never_replaces_a_file_that_the_shell_has_opened() {
    let directory = TempDir::new().unwrap();
    let bundle = directory.path().join("bundle");
    symlink("/dev/stdout", directory.path().join("link")).unwrap();
    let shell = |ending: &str| {
        fs::write(&bundle, "certificate\n").unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", &format!("\"$0\" dhparam 512 --out {ending}"), POWM]).current_dir(&directory);
        command
    };
    for out in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"] {
        quietly(&mut shell(&format!("{out} >> bundle")));
        assert!(fs::read_to_string(&bundle).unwrap().starts_with("certificate\n-----BEGIN DH"), "{out}");
    }
    assert!(quietly(&mut shell("/dev/stdout | cat")).starts_with("-----BEGIN DH"));
    for ending in ["/dev/fd/3 3>> bundle", "/dev/stdin < bundle"] {
        fails(&mut shell(ending), 1, "it names an open file");
        assert_eq!(fs::read_to_string(&bundle).unwrap(), "certificate\n");
    }
}

#[test]
#[ignore = "needs root"]
fn out_succeeds_in_a_folder_that_cannot_be_listed_needs_root() {
    let sandbox = home();
    fs::create_dir(sandbox.path("drop")).unwrap();
    let key = sandbox.write("drop/key", "before");
    chown(sandbox.path("drop"), Some(NOBODY), None).unwrap();
    set_mode(&sandbox.path("drop"), 0o300);
    quietly(&mut sandbox.powm_as_user(&["genrsa", "--out", "drop/key"]));
    check_key(&key, 2048);
}

/// The search would take hours.
#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_search() {
    let directory = TempDir::new().unwrap();
    succeed(Command::new("mkfifo").arg(directory.path().join("pipe")));
    symlink("new", directory.path().join("link")).unwrap();
    symlink("loop", directory.path().join("loop")).unwrap();
    for (out, cause) in [
        ("missing/dh.pem", "No such"),
        (".", "regular file"),
        ("new/", "regular file"),
        ("pipe", "regular file"),
        ("link", "it is a link to nothing"),
        ("loop", "symbolic links"),
        (&"n".repeat(300), "too long"),
    ] {
        fails(powm(&["dhparam", "10000", "--out", out]).current_dir(&directory), 1, cause);
    }
}

#[test]
#[ignore = "needs root"]
fn out_keeps_the_owner_and_group_where_it_may_needs_root() {
    let sandbox = home();
    let path = sandbox.write("out.pem", "before");
    let owners = || path.metadata().map(|file| (file.uid(), file.gid(), mode(&path))).unwrap();
    for (call, bits, mode) in [("genrsa", "2048", 0o600), ("dhparam", "512", 0o644)] {
        let call = [call, bits, "--out", "out.pem"];
        chown(&path, Some(NOBODY - 1), Some(NOBODY - 2)).unwrap();
        set_mode(&path, 0o666);
        quietly(&mut sandbox.powm(&call));
        assert_eq!(owners(), (NOBODY - 1, NOBODY - 2, mode));
        quietly(&mut sandbox.powm_as_user(&call));
        assert_eq!(owners(), (NOBODY, NOBODY, mode));
    }
}

#[test]
#[ignore = "needs root"]
fn another_users_name_in_a_sticky_folder_is_refused_before_the_search_needs_root() {
    let sandbox = home();
    fs::create_dir(sandbox.path("sticky")).unwrap();
    set_mode(&sandbox.path("sticky"), 0o1777);
    sandbox.write("sticky/file", "before");
    symlink("../rsa.pem", sandbox.path("sticky/link")).unwrap();
    symlink("sticky/file", sandbox.path("link")).unwrap();
    for out in ["sticky/file", "sticky/link", "link"] {
        lchown(sandbox.path(out), Some(NOBODY - 1), None).unwrap();
        fails(&mut sandbox.powm(&["genrsa", "--out", out]), 1, "another user's");
        fails(&mut sandbox.powm_as_user(&["dhparam", "10000", "--out", out]), 1, "another user's");
    }
    for _ in 0..2 {
        quietly(&mut sandbox.powm_as_user(&["dhparam", "512", "--out", "sticky/own"]));
    }
}

/// No file can be renamed over a mount point.
#[test]
#[ignore = "needs namespaces"]
fn a_failed_save_prints_parameters_and_never_a_key_needs_namespaces() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("out.pem");
    fs::write(&path, "before").unwrap();
    let mounted = |call: &[&str]| {
        let script = "mount --bind out.pem out.pem && exec \"$@\" --out out.pem";
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", script, "sh", POWM]).args(call).current_dir(&directory);
        command
    };
    assert!(!fails(&mut mounted(&["genrsa"]), 1, "cannot write").contains("PRIVATE"));
    let output = mounted(&["dhparam", "512"]).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && error.contains("standard output: cannot write"), "{error}");
    assert!(names(directory.path()).len() == 1 && fs::read(&path).unwrap() == b"before");
    fs::write(&path, output.stdout).unwrap();
    set_mode(&path, 0o644);
    check_parameters(&path, 512, 125);
}

#[test]
fn an_interrupted_search_has_used_its_threads_and_leaves_the_old_file() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("dh.pem"), "before").unwrap();
    let cores = thread::available_parallelism().unwrap().get();
    for (signal, option, threads) in [(Signal::TERM, &[][..], cores), (Signal::KILL, &["--threads", "3"], 3)]
    {
        let mut child = powm(&["dhparam", "10000", "--out", "dh.pem"])
            .args(option)
            .current_dir(&directory)
            .spawn()
            .unwrap();
        let (deadline, mut seen) = (Instant::now() + Duration::from_secs(60), 0);
        while seen != threads && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(50));
            seen = names(Path::new(&format!("/proc/{}/task", child.id()))).len();
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!((child.wait().unwrap().signal(), seen), (Some(signal.as_raw()), threads));
        assert!(
            names(directory.path()).len() == 1
                && fs::read(directory.path().join("dh.pem")).unwrap() == b"before"
        );
    }
}

/// A lucky search ends before it has a pace to show, but not twenty times in a row.
#[test]
fn a_terminal_shows_the_expected_time() {
    let shows_it = |_| {
        let screen = on_a_terminal("genrsa 4096");
        assert!(screen.contains("searching for") && screen.contains("END PRIVATE KEY"), "{screen:?}");
        screen.contains("on average")
    };
    assert!((0..20).any(shows_it));
}
