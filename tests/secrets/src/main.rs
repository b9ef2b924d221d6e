//! Checks of the release build for leaks of its secrets. Start it through `tests/secrets/run`.

#[cfg(target_arch = "x86_64")]
mod x86 {
    pub mod cases;
    pub mod keys;
    pub mod protocol;
    pub mod taint;
    pub mod timing;
    pub mod trace;
    pub mod welch;
}

#[cfg(target_arch = "x86_64")]
fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("taint") => x86::taint::check(),
        Some("trace") => x86::trace::check(&x86::trace::usual_cases()),
        Some("trace-all") => x86::trace::check(&x86::trace::all_cases()),
        Some("timing") => x86::timing::report(),
        _ => panic!("the argument must be taint, trace, trace-all or timing"),
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn main() {
    eprintln!("SKIPPED: these checks need x86-64");
}
