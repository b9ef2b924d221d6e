//! Checks of a build for leaks of its secrets. Start it through `tests/secrets/run`.

#[cfg(target_arch = "x86_64")]
mod x86 {
    pub mod cases;
    pub mod children;
    pub mod heap;
    pub mod keys;
    pub mod primes;
    pub mod protocol;
    pub mod stack;
    pub mod taint;
    pub mod timing;
    pub mod trace;
    pub mod welch;
}

#[cfg(target_arch = "x86_64")]
#[path = "../../../provider/src/base/shake.rs"]
mod shake;

#[cfg(target_arch = "x86_64")]
fn named(name: &str) -> &'static powm::internal::Multiplier {
    let found = powm::internal::Multiplier::available().find(|multiplier| multiplier.name == name);
    found.unwrap_or_else(|| panic!("this CPU runs no multiplier named {name}"))
}

#[cfg(target_arch = "x86_64")]
fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["taint", name] => x86::taint::check(name),
        ["trace", name] => x86::trace::check(named(name), &x86::trace::usual_cases(named(name))),
        ["trace-all", name] => x86::trace::check(named(name), &x86::cases::all(named(name))),
        ["stack", name] => x86::stack::check(named(name)),
        ["heap", name] => x86::heap::check(named(name)),
        ["timing"] => x86::timing::report(),
        _ => {
            panic!("the arguments must be timing, or taint, trace, trace-all, stack or heap and a multiplier")
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn main() {
    panic!("these checks need x86-64");
}
