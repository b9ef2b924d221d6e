//! Writing config text that means the same under any `.pragma`, and that old parsers accept.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// What the parser remembers from one line to the next. A block leaves it as it was.
#[derive(Clone, Serialize, Deserialize)]
pub struct ParserState {
    pub section: String,
    /// Whether `.pragma dollarid` is on, which makes `$` a letter.
    pub dollarid: bool,
}

impl Default for ParserState {
    fn default() -> Self {
        Self { section: "default".into(), dollarid: false }
    }
}

/// `value` as config text that stands for exactly those bytes.
pub fn quote(value: &OsStr) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => vec![b'\\', byte],
        // These escapes work only outside quotes.
        b'\n' => br#""\n""#.into(),
        b'\r' => br#""\r""#.into(),
        _ => vec![byte],
    };
    [b'"'].into_iter().chain(value.as_bytes().iter().flat_map(escape)).chain([b'"']).collect()
}

/// The line that includes the file at the absolute path `config`. With the equals sign, a parser that
/// knows no includes takes it for a setting.
pub fn include(config: &Path) -> Vec<u8> {
    [&b".include = "[..], &quote(config.as_os_str()), b"\n"].concat()
}

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_./-+@".contains(byte)
}

/// The line that starts a section of any name.
fn heading(section: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| match byte {
        b'\n' => br"\n".into(),
        b'\r' => br"\r".into(),
        _ if is_plain(byte) => vec![*byte],
        _ => vec![b'\\', *byte],
    };
    [&b"["[..], &Vec::from_iter(section.iter().flat_map(escape)), b"]\n"].concat()
}

/// Each is a section, a key and a value.
#[derive(Default, Serialize, Deserialize)]
pub struct Settings(pub Vec<(OsString, String, OsString)>);

impl Settings {
    pub fn set(&mut self, section: impl AsRef<OsStr>, key: &str, value: impl AsRef<OsStr>) {
        self.0.retain(|setting| setting.0 != section.as_ref() || setting.1 != key);
        self.0.push((section.as_ref().into(), key.into(), value.as_ref().into()));
    }

    /// Lines of the form `section::key = value`, which reach a section in any file and leave the current
    /// section as it is. A name that cannot be written so gets a heading, and then `current` gets one.
    pub fn text(&self, current: &str) -> Vec<u8> {
        let line = |(section, key, value): &(OsString, String, OsString)| {
            let (section, setting) =
                (section.as_bytes(), [key.as_bytes(), b" = ", &quote(value), b"\n"].concat());
            match section.iter().all(is_plain) {
                true => [section, b"::", &setting].concat(),
                false => [heading(section), setting, heading(current.as_bytes())].concat(),
            }
        };
        self.0.iter().flat_map(line).collect()
    }
}
