//! `powm exp`, `powm calibrate`, and the ways to give a number to any command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use num_bigint::BigUint;
use rustix::process::Signal;

use crate::calls::{POWM, fails, quietly};
use crate::support::{Sandbox, fastest_kernel, succeed};

/// On the kernel that a user gets.
pub fn powm(arguments: &[&str]) -> Command {
    let mut command = Command::new(POWM);
    command.args(arguments).env_remove("POWM_KERNEL");
    command
}

pub fn random(seed: u64, bytes: usize) -> BigUint {
    let mut digits = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut digits);
    BigUint::from_bytes_be(&digits) | BigUint::from(1u8) << (8 * bytes - 1)
}

#[test]
fn exp_gives_known_answers() {
    for (call, answer) in [
        ("4 13 497", "445"),
        ("0x4 0XD 0x1F1 --hex", "1bd"),
        ("2 20 1000", "576"),
        ("1000 010 7", "1"),
        ("0 0 5", "1"),
        ("5 0 1", "0"),
        ("--hex 2 3 8", "0"),
    ] {
        assert_eq!(quietly(powm(&["exp"]).args(call.split(' '))), format!("{answer}\n"), "{call}");
    }
}

#[test]
fn exp_agrees_with_num_bigint_however_the_kernel_is_named() {
    let (base, exponent) = (random(1, 300), random(2, 20));
    let odd = |bytes| random(3, bytes) | BigUint::from(1u8);
    for n in [odd(256), odd(200) << 100, odd(1000)] {
        let call = [base.to_string(), format!("{exponent:#x}"), n.to_string()];
        let expected = format!("{}\n", base.modpow(&exponent, &n));
        for kernel in [fastest_kernel(), "portable", "", " Auto ", "off"] {
            assert_eq!(quietly(powm(&["exp"]).args(&call).env("POWM_KERNEL", kernel)), expected, "{kernel}");
        }
    }
}

#[test]
fn a_modulus_has_1_to_65536_bits() {
    let largest = format!("0x{}", "f".repeat(16384));
    assert_eq!(quietly(&mut powm(&["exp", "2", "65539", &largest])), "8\n");
    let too_large = format!("0x1{}", "0".repeat(16384));
    fails(&mut powm(&["exp", "2", "3", &too_large]), 2, "MODULUS: the modulus has more than 65536 bits");
    fails(&mut powm(&["exp", "2", "3", "0"]), 2, "MODULUS: the modulus is zero");
    fails(&mut powm(&["sqr", "2", "3", "--modulus", "00"]), 2, "--modulus: the modulus is zero");
    fails(&mut powm(&["calibrate", "--modulus", "0"]), 2, "--modulus: the modulus is zero");
}

#[test]
fn an_unknown_kernel_is_refused() {
    for call in [&["exp", "2", "3", "5"][..], &["sqr", "1", "2"], &["calibrate"]] {
        fails(powm(call).env("POWM_KERNEL", "avx"), 2, "POWM_KERNEL: \"avx\" is not auto, ifma");
    }
}

#[test]
fn a_kernels_name_may_have_capitals_and_spaces() {
    for kernel in [" Portable\r\n", "AUTO ", " Off"] {
        assert_eq!(quietly(powm(&["exp", "2", "3", "5"]).env("POWM_KERNEL", kernel)), "3\n");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_a_full_disk_does_not() {
    for call in ["exp 2 3 5", "sqr 1 2 --prove", "prime 7", "genrsa", "dhparam 512", "status --json"] {
        let mut command = powm(&[]);
        let (_, mut closed) = io::pipe().unwrap();
        // Another thread's fork may hold the reading end for a moment.
        while closed.write(b".").is_ok() {}
        let output = command.args(call.split(' ')).stdout(closed).output().unwrap();
        assert_eq!(
            (output.status.signal(), &*output.stderr),
            (Some(Signal::PIPE.as_raw()), &[][..]),
            "{call}"
        );
        fails(command.stdout(File::options().write(true).open("/dev/full").unwrap()), 1, "No space");
    }
}

#[test]
fn every_form_of_a_number_gives_its_value() {
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}0xABCDEF01\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        "2882400001",
        " \t002882400001\r\n\r\n",
        "\u{feff}2882400001\u{a0}",
        "28824\\\n00001\n",
        "28824\\\r\n00001\r\n",
        "0XaBcDeF01",
        "\n0x0000000000000000000000000000abcd\r\n\r\n  ef01\r\n",
        "0x000000000000000000000000000000\n0000000000000000000000000000abcd\nef01",
        "0x00000000 00000000 00000000 0000abcd\nef01",
        "0x0 00000000 00000000 00000000 abcdef01",
        "0xabc\\\ndef01",
        "0x abcd ef01",
        "00:ab:cd:ef:01",
        "    00:AB:CD:\r\n    EF:01\r\n",
        "modulus:\n    00:ab:cd:\n    ef:01\n",
        "P:   \r\n    00:ab:cd:ef:01",
        "Modulus=ABCDEF01\n",
    ];
    let call = |argument: &str| powm(&["exp", "--hex", argument, "1", "0x100000000000"]);
    for form in forms {
        assert_eq!(quietly(&mut call(form)), "abcdef01\n", "{form:?}");
    }
    let path = sandbox.path("the number");
    for bytes in forms.map(Vec::from).into_iter().chain([utf16]) {
        fs::write(&path, &bytes).unwrap();
        assert_eq!(quietly(&mut call(&format!("@{}", path.display()))), "abcdef01\n", "{bytes:?}");
        assert_eq!(quietly(call("-").stdin(File::open(&path).unwrap())), "abcdef01\n", "{bytes:?}");
    }
    for form in ["1234", "0x1234", "12\\\r\n34", "12 34", "12:34"] {
        assert_eq!(quietly(&mut powm(&["sqr", "--count", "0", form, "--modulus", "FFFF"])), "1234\n");
    }
}

#[test]
fn openssls_own_dumps_undo_a_signature() {
    let sandbox = Sandbox::new();
    let openssl =
        |option| quietly(sandbox.stock("openssl").args(["rsa", "-in", "rsa.pem", "-noout", option]));
    let text = openssl("-text");
    let field = |name, next| &text[text.find(name).unwrap()..text.find(next).unwrap()];
    let (n, d) = (field("modulus:", "publicExponent"), field("privateExponent:", "prime1"));
    let signature = quietly(&mut powm(&["exp", "42", d, n]));
    assert_eq!(quietly(&mut powm(&["exp", &signature, "65537", &openssl("-modulus")])), "42\n");
    fails(&mut powm(&["exp", "42", field("privateExponent:", "prime2"), n]), 2, "EXPONENT: 'p' at line");
}

#[test]
fn two_numbers_and_offsets_are_never_read_as_one_number() {
    let sandbox = Sandbox::new();
    let hex = |bytes| format!("{:x}", random(1, bytes));
    let mut texts = vec![
        "0x1f1\n13".into(),
        "0x1f1 13".into(),
        "0x01f1 13".into(),
        format!("Modulus={}\n65537", hex(256)),
        format!("Modulus={}\r\n65537", hex(64)),
        format!("0x{}\n65537", hex(65)),
        format!("0x{0} {0}", hex(32)),
        format!("0x{0}\n13\n{0}", hex(32)),
        format!("0x{}\n{}", hex(32), hex(40)),
        // certutil
        "0x0000  00 c3 a1 07 5e 11 90 2b  6d 1f 00 c3 a1 07 5e 11\n0010  aa bb".into(),
    ];
    for bytes in [2, 16, 32, 250] {
        fs::write(sandbox.path("raw"), random(2, bytes).to_bytes_be()).unwrap();
        let od = |options: &str| quietly(sandbox.stock("od").args(options.split(' ')).arg("raw"));
        texts.extend(["-tx1", "-tx2", "-tx4", "-tx8", "-Ax -tx1"].map(od));
        let call = ["sqr", "--count", "0", &od("-An -tx1")];
        assert_eq!(quietly(&mut powm(&call)), format!("{:0512x}\n", random(2, bytes)));
    }
    for text in texts {
        fails(&mut powm(&["sqr", "1", "2", "--modulus", &text]), 2, "two numbers");
    }
}

#[test]
fn digits_with_no_letter_are_never_taken_for_hex_by_a_guess() {
    fails(&mut powm(&["exp", "4", "13", "modulus=497"]), 2, "could be decimal or hex");
    let (n, x) = (random(1, 256), random(2, 14));
    let (decimal_n, decimal_x) = (n.to_string(), x.to_string());
    let advice = "digits with no letter could be decimal or hex; start with 0x for hex, or add --decimal";
    fails(&mut powm(&["sqr", "1", "2", "--modulus", &decimal_n]), 2, &format!("--modulus: 617 {advice}"));
    fails(&mut powm(&["sqr", "1", "2", "--modulus", &format!("modulus={n}")]), 2, advice);
    fails(&mut powm(&["calibrate", "--modulus", &decimal_n]), 2, advice);
    fails(&mut powm(&["sqr", "1", &decimal_x]), 2, &format!("XHEX: 34 {advice}"));

    let expected = format!("{:0512x}\n", x.pow(32) % &n);
    for x in [decimal_x, format!("{x:#x}")] {
        assert_eq!(
            quietly(&mut powm(&["sqr", "--decimal", "--count", "5", &x, "--modulus", &decimal_n])),
            expected
        );
    }
    assert_eq!(
        quietly(&mut powm(&["sqr", "--decimal", "4", "255"])),
        quietly(&mut powm(&["sqr", "4", "ff"]))
    );
    for x in [format!("0x{}", "1".repeat(40)), "1".repeat(31), format!("{:0512}", 12)] {
        let printed = quietly(&mut powm(&["sqr", "--count", "0", &x]));
        assert_eq!(printed, format!("{:0>512}\n", x.trim_start_matches("0x")));
    }
}

#[test]
fn a_modulus_comes_from_any_pem_key_or_certificate() {
    let sandbox = Sandbox::new();
    let openssl = |call: &str| succeed(sandbox.stock("openssl").args(call.split(' '))).stdout;
    let square = |n: &str| powm(&["sqr", "12", "3", "--modulus", n]);
    let expected = |key| quietly(&mut square(&openssl(&format!("rsa -in {key} -noout -modulus"))));
    let [key, certificate] = ["pkey -in rsa.pem", "x509 -in rsa.crt"].map(openssl);
    let others = [
        "rsa -in rsa.pem -traditional",
        "rsa -in rsa.pem -RSAPublicKey_out",
        "pkey -in rsa.pem -pubout",
        "x509 -in rsa.crt -text",
        "x509 -in rsa.crt -addtrust serverAuth",
        "req -new -key rsa.pem -subj /CN=localhost",
    ];
    let both = format!("\u{feff}{key}\n{certificate}").replace('\n', " \r\n");
    let answer = expected("rsa.pem");
    for text in others.map(openssl).iter().chain([&key, &certificate, &both]) {
        let path = sandbox.write("modulus", text);
        assert_eq!(quietly(&mut square(&format!("@{}", path.display()))), answer, "{text}");
    }
    for name in ["rsa3.pem", "pss.pem"] {
        assert_eq!(quietly(&mut square(&openssl(&format!("pkey -in {name}")))), expected(name));
    }
    let exponent = format!("0x1{}", "0".repeat(1024));
    let power = quietly(&mut powm(&["exp", "--hex", "3", &exponent, &certificate]));
    assert_eq!(format!("{power:0>513}"), answer);

    for (text, cause) in [
        (openssl("pkey -in rsa.pem -aes128 -passout pass:secret"), "the key is encrypted"),
        (openssl("rsa -in rsa.pem -traditional -aes128 -passout pass:secret"), "the key is encrypted"),
        (openssl("x509 -in dsa.crt"), "it is not an RSA key"),
        (openssl("pkey -in dh.pem"), "it is not an RSA key"),
        (certificate + &openssl("pkey -in rsa3.pem"), "several moduli"),
        (key[..500].into(), "cut short"),
    ] {
        fails(&mut square(&text), 2, cause);
    }
    fails(square("rsa.pem").current_dir(sandbox.path("")), 2, "to read the file, put @ before it");
}

#[test]
fn an_error_names_the_argument_and_the_cause() {
    for (text, cause) in [
        ("", "there are no digits"),
        ("0x \n", "there are no digits"),
        ("-5", "negative numbers are not taken"),
        ("12ab", "'a' at line 1, column 3 is not a decimal digit; for hex, start with 0x"),
        ("1e9", "'e' at line 1, column 2 is not a decimal digit"),
        ("\n0x12\n3g", "'g' at line 3, column 2 is not a hex digit"),
        ("123\n456", "'\\n' at line 1, column 4 may separate two numbers"),
        ("1 000", "' ' at line 1, column 2 may separate two numbers"),
        ("1,000", "',' at line 1, column 2 is not a digit; write a whole number without separators"),
        ("1.000", "'.' at line 1, column 2 is not a digit; write a whole number"),
        ("0x12\n0x34", "'x' at line 2, column 2 is not a digit; give one number"),
        ("1\u{200b}2", "'\\u{200b}' at line 1, column 2"),
        ("12\\\n", "'\\\\' at line 1, column 3"),
        ("ab:cd:\n", "the dump ends in a colon"),
        ("ab:c:de", "byte 2 of the dump"),
        ("ab::cd", "byte 2 of the dump"),
        ("ab:cd\nef:01", "byte 2 of the dump"),
        ("abcd:\nef:01", "byte 1 of the dump"),
        ("-----BEGIN PUBLIC KEY-----", "this is a PEM file"),
    ] {
        fails(&mut powm(&["exp", "--", "2", text, "7"]), 2, &format!("EXPONENT: {cause}"));
    }
    for (call, cause) in [
        ("exp -2 3 7", "BASE: negative numbers are not taken"),
        ("exp -0xa8 3 7", "BASE: negative numbers are not taken"),
        ("exp 2 3 -0xa8 --hex", "MODULUS: negative numbers are not taken"),
        ("sqr 4 -a8", "XHEX: negative numbers are not taken"),
        ("sqr -0x4 a8", "t: negative numbers are not taken"),
        ("sqr --count -0x4 a8", "--count: negative numbers are not taken"),
        ("sqr 4 2 --modulus -0xa8", "--modulus: negative numbers are not taken"),
        ("exp --hexx 2 3 7", "'--hexx'"),
        ("exp 2 3 7 --hexx", "'--hexx'"),
        ("sqr -x 4 2", "'-x'"),
    ] {
        fails(powm(&[]).args(call.split(' ')), 2, cause);
    }
    fails(&mut powm(&["sqr", "1", "12z"]), 2, "XHEX: 'z'");
    fails(&mut powm(&["exp", "2", "3", "@/missing"]), 1, "cannot read MODULUS in \"/missing\": No such file");
    fails(
        &mut powm(&["exp", "@/dev/zero", "3", "7"]),
        2,
        "BASE in \"/dev/zero\": the text is longer than 1 MiB",
    );
    let sandbox = Sandbox::new();
    let two = File::open(sandbox.write("two", "2")).unwrap();
    fails(powm(&["exp", "-", "-", "7"]).stdin(two), 2, "EXPONENT: only one argument can be -");
}

/// The figures must fit together, whatever the speed.
#[test]
fn calibrate_finds_the_squarings_for_a_delay() {
    let named = ["calibrate", "--delay", "1H 30Min", "--modulus", "fffffffe"];
    let best = fastest_kernel();
    for (call, kernel, seconds, bits) in
        [(&["calibrate"][..], best, 86400.0, "2048"), (&named, "off", 5400.0, "32")]
    {
        let report = quietly(powm(call).env("POWM_KERNEL", kernel));
        let line = |name| report.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
        let word = |name| line(name).split([' ', ',']).next().unwrap();
        let figure = |name| word(name).parse::<f64>().unwrap();
        assert_eq!((word("kernel"), word("modulus")), (kernel.replace("off", "portable").as_str(), bits));
        assert!((seconds * 1e9 / figure("count") - figure("squaring")).abs() < 0.06, "{report}");
        assert_eq!(figure("t "), figure("count").log2().ceil(), "{report}");
        assert_eq!(line("squaring").contains("cycles"), cfg!(target_arch = "x86_64"), "{report}");
        let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap();
        for feature in ["adx", "avx2", "avx_ifma", "avx512ifma"] {
            let is_in = |text: &str| text.split_whitespace().any(|word| word == feature);
            assert!(!is_in(&cpuinfo) || is_in(line("features")), "{feature}: {report}");
        }
    }
    for (delay, cause) in [("10", "unit"), ("0s", "zero"), ("30M", "minutes or months")] {
        fails(&mut powm(&["calibrate", "--delay", delay]), 2, cause);
    }
}
