//! The command's parser against GMP's: a number that it accepts has GMP's value, and it accepts plain digits.

#![no_main]

// The file alone, as the whole command takes minutes to build with coverage.
#[path = "../../cli/src/input/notation.rs"]
mod notation;

use notation::{Radix, parse};
use powm_fuzz::Integer;

/// What GMP makes of the text, once all that is not part of the number is gone.
fn expected(text: &str, base: u32) -> Option<Integer> {
    let text = text.to_ascii_lowercase().replace(|c: char| c.is_whitespace() || c == '\\', "");
    match text.split_once(':') {
        Some((byte, _)) if byte.len() == 2 => Integer::parse(&text.replace(':', ""), 16),
        Some((_heading, dump)) => Integer::parse(&dump.replace(':', ""), 16),
        None => match text.strip_prefix("0x").or(text.strip_prefix("modulus=")) {
            Some(hex) => Integer::parse(hex, 16),
            None => Integer::parse(&text, base as i32),
        },
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (radix, base) in [(Radix::Decimal, 10), (Radix::Hex, 16), (Radix::OnlyHex, 16)] {
        let is_plain = !text.is_empty() && text.chars().all(|c| c.is_digit(base));
        let looks_decimal =
            text.trim_start_matches('0').len() >= 32 && text.chars().all(|c| c.is_ascii_digit());
        let is_ambiguous = radix == Radix::Hex && looks_decimal;
        match parse(text, radix) {
            Ok(number) => {
                let number = Integer::new(&number.to_bytes_be());
                assert!(!is_ambiguous && Some(number) == expected(text, base), "{text:?}")
            }
            Err(_) => assert!(!is_plain || is_ambiguous, "{text:?}"),
        }
    }
});
