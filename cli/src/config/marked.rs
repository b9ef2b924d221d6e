//! Putting the block into a config's text, and taking exactly those bytes out again.

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::module::LOADER_FOLDER;

const BEGIN: &str = "# BEGIN powm";
const END: &str = "# END powm";
const NOTE: &str = "# `powm disable` removes this block. After editing this file, run `powm enable` again.";
const FIRST_NOTE: &str = "# Keep it at the top of the file, and add your own lines below it.";
/// The section of every line that a block of format 3 has in the config itself.
pub const SECTION: &str = "powm_block";
/// The keys that blocks of formats 1 and 2 set. Any other line between the marks is the owner's.
const KEYS: [&str; 10] = [
    "openssl_conf",
    "nodejs_conf",
    "providers.powm",
    "default",
    "powm",
    "module",
    "settings",
    "activate",
    "soft_load",
    "load_default",
];

/// OpenSSL accepts it at the start of the main file, but drops an included file that has it.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Place {
    Start,
    End,
}

/// The first mark, which records how many line ends were added above it.
fn begin(padding: usize) -> String {
    if padding == 0 { BEGIN.into() } else { format!("{BEGIN} +{padding}") }
}

/// CRLF if the text has one.
fn line_end(text: &[u8]) -> &'static [u8] {
    if text.contains_str("\r\n") { b"\r\n" } else { b"\n" }
}

fn without_line_end(text: &[u8]) -> Option<&[u8]> {
    text.strip_suffix(b"\r\n").or_else(|| text.strip_suffix(b"\n"))
}

/// How many line ends make the next byte start a line of its own. A backslash continues a line.
fn padding(text: &[u8]) -> usize {
    let finished = without_line_end(text);
    usize::from(finished.is_none() && !text.is_empty())
        + usize::from(finished.unwrap_or(text).ends_with(b"\\"))
}

fn after_mark(text: &[u8]) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

pub fn insert(text: &[u8], place: Place, settings: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let line_end = line_end(text);
    let (at, padding) =
        if place == Place::Start { (after_mark(text), 0) } else { (text.len(), padding(text)) };
    let notes = [NOTE.into()].into_iter().chain((place == Place::Start).then(|| FIRST_NOTE.into()));
    let lines = [begin(padding).into()].into_iter().chain(notes).chain(settings).chain([END.into()]);
    let block: Vec<u8> = lines.flat_map(|line: Vec<u8>| [&line, line_end].concat()).collect();
    [&text[..at], &line_end.repeat(padding), &block, &text[at..]].concat()
}

fn is_ours(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let key = line.split_once('=').and_then(|(name, _)| name.split_once("::")).map(|(_, key)| key.trim());
    let names_loader = line.trim().starts_with(".include ") && line.contains(&format!("/{LOADER_FOLDER}/"));
    [NOTE, FIRST_NOTE].contains(&line.trim())
        || line.trim().starts_with(&format!("{SECTION}::"))
        || names_loader
        || !line.trim().starts_with('#') && key.is_some_and(|key| KEYS.contains(&key))
}

/// A config as its owner wrote it, and the lines that powm added.
pub struct Parts {
    pub owners: Vec<u8>,
    pub block: Vec<Vec<u8>>,
}

pub fn split(text: &[u8]) -> Result<Parts> {
    let (mark, text) = text.split_at(after_mark(text));
    let (mut owners, mut block) = (mark.to_vec(), Vec::new());
    // The line number of an unclosed mark, and the end and the bytes of the latest padding.
    let (mut open, mut padded) = (None, (0, Vec::new()));
    for (line, number) in text.lines_with_terminator().zip(1..) {
        let content = line.trim_ascii();
        if let Some(padding) = (0..=2).find(|&padding| content == begin(padding).as_bytes()) {
            ensure!(
                open.replace(number).is_none(),
                "line {number} has a second `{BEGIN}` before any `{END}`"
            );
            padded = (owners.len(), line_end(line).repeat(padding));
        } else if content == END.as_bytes() {
            ensure!(open.take().is_some(), "line {number} has `{END}` with no `{BEGIN}` above it");
        } else if open.is_some() && is_ours(line) {
            block.push(content.to_vec());
        } else {
            owners.extend(line);
        }
    }
    if let Some(number) = open {
        bail!("line {number} has `{BEGIN}` with no `{END}` below it");
    }
    // Lines that the owner added below need the padding.
    if padded.0 == owners.len() && owners.ends_with(&padded.1) {
        owners.truncate(owners.len() - padded.1.len());
    }
    Ok(Parts { owners, block })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enabled(text: &[u8]) -> Vec<u8> {
        insert(text, Place::End, [b"s::activate = 1".to_vec()].into_iter())
    }

    #[test]
    fn every_short_ending_is_restored() {
        for length in 0..=6 {
            for digits in 0..4usize.pow(length) {
                let text: Vec<_> = (0..length).map(|i| b"a\\\r\n"[digits >> (2 * i) & 3]).collect();
                for text in [[BYTE_ORDER_MARK, &text].concat(), text] {
                    assert_eq!(split(&enabled(&text)).unwrap().owners, text);
                    assert_eq!(split(&insert(&text, Place::Start, [].into_iter())).unwrap().owners, text);
                }
            }
        }
    }

    #[test]
    fn the_owners_lines_stay_wherever_they_are() {
        let text = String::from_utf8(enabled(b"a = 1")).unwrap();
        let edited =
            format!("top = 1\n{}s::activate = 0\n", text.replace(END, &format!("s::kernel = fma\n{END}")));
        assert_eq!(
            split(edited.as_bytes()).unwrap().owners,
            b"top = 1\na = 1\ns::kernel = fma\ns::activate = 0\n"
        );
        assert_eq!(split(text.replace('\n', "\r\n").as_bytes()).unwrap().owners, b"a = 1");
    }

    #[test]
    fn an_unpaired_mark_is_named() {
        for (text, line) in [(format!("a\n{BEGIN}\nb"), 2), (END.into(), 1), (format!("{BEGIN}\n{BEGIN}"), 2)]
        {
            assert!(split(text.as_bytes()).err().unwrap().to_string().starts_with(&format!("line {line} ")));
        }
    }
}
