//! Reads a number as people type, paste or save it. What could mean two things is refused.

use std::ops::RangeInclusive;

use anyhow::{Context as _, Result, bail, ensure};
use num_bigint::BigUint;

pub const PEM_MARK: &str = "-----BEGIN";
/// Random hex of this many digits lacks a letter once in three million times.
const LONG: usize = 32;
const LINE_DIGITS: RangeInclusive<usize> = LONG..=128;
const GROUP_DIGITS: [usize; 4] = [2, 4, 8, 16];

/// What digits are when nothing marks them as hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Radix {
    Decimal,
    /// But a long number with no letter is refused, as it may well be decimal.
    Hex,
    /// Hex whatever it looks like: for what powm itself printed.
    OnlyHex,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bare,
    /// After `0x`.
    Prefixed,
    /// After `Modulus=`, which is hex from OpenSSL and often decimal from anyone else.
    Labelled,
    /// Bytes and colons.
    Dump,
}

/// The one number in `whole`. An error quotes at most one character, as the rest may be secret.
pub fn parse(whole: &str, radix: Radix) -> Result<BigUint> {
    let whole = whole.trim_end();
    let text = whole.trim_start();
    ensure!(!text.contains(PEM_MARK), "this is a PEM file; `openssl pkey -text` shows its numbers");
    ensure!(!text.starts_with(['-', '−']), "negative numbers are not taken");

    let (form, text) = match (after(text, "0x"), after(text, "Modulus=")) {
        _ if text.contains(':') => (Form::Dump, without_heading(text)),
        (Some(rest), _) => (Form::Prefixed, rest),
        (_, Some(rest)) => (Form::Labelled, rest),
        _ => (Form::Bare, text),
    };
    let base = if (form, radix) == (Form::Bare, Radix::Decimal) { 10 } else { 16 };
    let text = joined(whole, text, base)?;
    let digits: Vec<_> = text.chars().filter_map(|c| c.to_digit(base)).map(|digit| digit as u8).collect();
    ensure!(!digits.is_empty(), "there are no digits");

    if form == Form::Dump {
        check_dump(&text)?;
    } else {
        check_lines(&text, form)?;
        check_groups(&text, digits.len())?;
    }
    if digits.iter().all(|&digit| digit < 10) {
        let significant = digits.iter().skip_while(|&&digit| digit == 0).count();
        match (form, radix) {
            (Form::Labelled, Radix::Decimal) if significant > 1 => bail!(
                "with no letter, what follows modulus= could be decimal or hex; \
                 give the number alone, with 0x if it is hex"
            ),
            (Form::Bare | Form::Labelled, Radix::Hex) if significant >= LONG => bail!(
                "{significant} digits with no letter could be decimal or hex; \
                 start with 0x for hex, or add --decimal"
            ),
            _ => {}
        }
    }
    BigUint::from_radix_be(&digits, base).context("a digit is out of range")
}

/// `text`, which ends `whole`, without the breaks that a backslash marks, as `bc` and shells wrap.
/// Only digits, colons and the space in hex get through.
fn joined(whole: &str, text: &str, base: u32) -> Result<String> {
    let (mut joined, mut continued) = (String::new(), false);
    for (at, c) in text.char_indices() {
        match c {
            '\\' if ends_a_line(&text[at + 1..]) => continued = true,
            _ if c.is_whitespace() && continued => {}
            _ if c.is_digit(base) || c == ':' || (c.is_whitespace() && base == 16) => {
                joined.push(c);
                continued = false;
            }
            _ => {
                let before = &whole[..whole.len() - text.len() + at];
                let line = before.matches('\n').count() + 1;
                let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
                bail!("{c:?} at line {line}, column {column} {}", objection(c, base));
            }
        }
    }
    Ok(joined)
}

fn count_digits(text: &str) -> usize {
    text.chars().filter(char::is_ascii_hexdigit).count()
}

fn check_dump(text: &str) -> Result<()> {
    ensure!(!text.ends_with(':'), "the dump ends in a colon, so its last line may be missing");
    // A line that ends without a colon ends a dump, so this also refuses two of them.
    match text.split(':').position(|part| count_digits(part) != 2) {
        Some(i) => bail!("byte {} of the dump is not two hex digits between colons", i + 1),
        None => Ok(()),
    }
}

fn check_lines(text: &str, form: Form) -> Result<()> {
    let lengths: Vec<_> = text.split(['\r', '\n']).map(count_digits).filter(|&digits| digits > 0).collect();
    let &[first, ref middle @ .., last] = &lengths[..] else { return Ok(()) };
    ensure!(form != Form::Labelled, "a line follows the one with Modulus=, so these are two numbers");
    let is_wrapped = |width: usize| {
        LINE_DIGITS.contains(&width) && middle.iter().all(|&length| length == width) && last <= width
    };
    // Whatever wrapped the text may have counted its `0x`.
    ensure!(
        is_wrapped(first) || (form == Form::Prefixed && is_wrapped(first + 2)),
        "these lines may be two numbers or more, or have offsets; the lines of one number have one \
         length, from 32 to 128 digits, and only the last may be shorter"
    );
    Ok(())
}

fn check_groups(text: &str, digits: usize) -> Result<()> {
    if text.split(['\r', '\n']).all(|line| line.split_whitespace().count() <= 1) {
        return Ok(());
    }
    let lengths: Vec<_> = text.split_whitespace().map(str::len).collect();
    let width = lengths.iter().copied().fold(0, usize::max);
    let are_full = |lengths: &[usize]| lengths.iter().all(|&length| length == width);
    let one_end_is_short = are_full(&lengths[1..]) || are_full(&lengths[..lengths.len() - 1]);
    ensure!(
        GROUP_DIGITS.contains(&width) && (are_full(&lengths) || (digits >= LONG && one_end_is_short)),
        "these groups may be two numbers or more, or have offsets; the groups of one number have one \
         length, of 2, 4, 8 or 16 digits"
    );
    Ok(())
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_at_checked(mark.len()).filter(|parts| parts.0.eq_ignore_ascii_case(mark)).map(|parts| parts.1)
}

/// OpenSSL puts a line such as `modulus:` or `private-key:` above a dump.
fn without_heading(dump: &str) -> &str {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            // A mistyped byte is not a name.
            && name.len() != 2
            && !name.chars().all(|c| c.is_ascii_hexdigit())
    };
    match dump.split_once(':') {
        Some((name, rest)) if is_name(name) && rest.contains(':') && ends_a_line(rest) => rest,
        _ => dump,
    }
}

/// Whether nothing but space comes before the next line break.
fn ends_a_line(text: &str) -> bool {
    text.trim_start_matches([' ', '\t']).starts_with(['\r', '\n'])
}

fn objection(c: char, base: u32) -> &'static str {
    match (c, base) {
        ('x' | 'X', _) => "is not a digit; give one number, with 0x only at its start",
        (_, 16) => "is not a hex digit",
        _ if c.is_ascii_hexdigit() => "is not a decimal digit; for hex, start with 0x",
        _ if c.is_whitespace() => "may separate two numbers; write a decimal number in one piece",
        ('.' | ',' | '_' | '\'', _) => "is not a digit; write a whole number without separators",
        _ => "is not a decimal digit",
    }
}
