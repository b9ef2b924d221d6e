//! The C library, installed to a prefix and used from C programs.

#[path = "../support/other_cpus.rs"]
mod other_cpus;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/process.rs"]
mod process;

use std::path::Path;
use std::{env, fs, process::Command};

use process::succeed;
use tempfile::TempDir;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const CC: &str = "cc -std=c99 -pedantic -Wall -Wextra -Werror -o program";
/// Runs the program on the shared library, and on each copy that chooses as another CPU would.
const ON_EACH_CPU: &str = r#"for lib in "$PREFIX/lib" cpus/*; do LD_LIBRARY_PATH=$lib ./program; done"#;

/// Runs a shell script beside a new installation in `$PREFIX`. `$TESTS` is this directory.
#[track_caller]
fn with_library(prefix: &str, script: &str) -> String {
    let directory = TempDir::new().unwrap();
    let prefix = directory.path().join(prefix);
    // Cargo leaves the libraries beside this program.
    let built = env::current_exe().unwrap().with_file_name("");
    succeed(Command::new(Path::new(PACKAGE).join("install")).arg(&prefix).env("POWM_PREBUILT_CAPI", built));
    for cpu in other_cpus::all().into_iter().chain([other_cpus::BASELINE]) {
        let copy = directory.path().join("cpus").join(cpu.name).join("libpowm.so.0");
        cpu.disguise(&prefix.join("lib/libpowm.so"), &copy);
    }
    let mut shell = Command::new("bash");
    shell.args(["-euo", "pipefail", "-c", script]).current_dir(&directory).env_remove("LD_LIBRARY_PATH");
    shell.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).env("PREFIX", prefix);
    succeed(shell.env("TESTS", Path::new(PACKAGE).join("../tests/capi"))).stdout
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(Path::new(PACKAGE).join("cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(Path::new(PACKAGE).join("src/lib.rs"));
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("powm.h");
    builder.generate().unwrap().write_to_file(&fresh);
    let committed = fs::read(Path::new(PACKAGE).join("include/powm.h")).unwrap_or_default();
    assert!(fs::read(&fresh).unwrap() == committed, "copy {} to capi/include", fresh.display());
}

#[test]
fn the_shared_library_agrees_with_openssl() {
    let script = format!(
        r#"{CC} "$TESTS/powm.c" $(pkg-config --cflags --libs powm libcrypto)
        {ON_EACH_CPU}
        objdump -p program"#
    );
    assert!(with_library("prefix", &script).contains(" libpowm.so.0\n"));
}

#[test]
fn a_disguised_library_chooses_another_kernel() {
    let script = format!(
        r#"{CC} "$TESTS/kernel.c" $(pkg-config --cflags --libs powm)
        LD_LIBRARY_PATH=cpus/baseline ./program"#
    );
    assert_eq!(with_library("prefix", &script), "portable\n");
}

#[test]
fn the_static_library_agrees_with_openssl() {
    let script = format!(
        r#"{CC} -static "$TESTS/powm.c" $(pkg-config --static --cflags --libs powm libcrypto)
        ./program"#
    );
    with_library("prefix", &script);
}

#[test]
fn openssl_accepts_the_primes_and_proofs_resume() {
    let script = format!(
        r#"{CC} "$TESTS/primes_and_proofs.c" $(pkg-config --cflags --libs powm libcrypto)
        {ON_EACH_CPU}"#
    );
    with_library("prefix", &script);
}

#[test]
fn a_program_for_sqr_builds_with_only_its_header_and_archive() {
    let script = format!(
        r#"cp "$PREFIX"/{{include/sqrlib.h,lib/sqrlib.a}} .; {CC} -I. "$TESTS/sqrlib.c" sqrlib.a; ./program"#
    );
    with_library("prefix", &script);
}

#[test]
fn every_failed_allocation_is_an_error_and_leaks_nothing() {
    let script = format!(
        r#"{CC} "$TESTS/out_of_memory.c" $(pkg-config --cflags --libs powm)
        LD_LIBRARY_PATH=$PREFIX/lib ./program and-the-rest
        {ON_EACH_CPU}"#
    );
    with_library("prefix", &script);
}

#[test]
fn the_manuals_example_runs_from_a_prefix_with_an_awkward_name() {
    let script = format!(
        r#"sed -n '/^```c$/,/^```$/{{/```/!p}}' "$TESTS/../../docs/library.md" > example.c
        pkg-config --cflags --libs powm | xargs {CC} example.c
        LD_LIBRARY_PATH=$PREFIX/lib ./program"#
    );
    assert_eq!(with_library("Jo's #1 ${prefix}", &script), "445\n");
}

#[test]
fn both_libraries_export_what_the_headers_declare_and_no_more() {
    let script = r#"cat "$PREFIX"/include/*.h | cc -E -P - | grep -oP '\b(powm|sqr)_\w+(?=\()' | sort > declared
        nm --dynamic --defined-only -j "$PREFIX/lib/libpowm.so" | sort | diff declared -
        nm --extern-only --defined-only -j "$PREFIX/lib/libpowm.a" | sort | diff declared -
        pkg-config --modversion powm"#;
    assert_eq!(with_library("prefix", script).trim(), env!("CARGO_PKG_VERSION"));
}
