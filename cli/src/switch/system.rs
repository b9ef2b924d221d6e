//! The system's config, where a diversion keeps the block out of the file that dpkg tracks.

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::diversion::{Diversion, real_config};
use super::edit::{Draft, Edit};
use crate::config::{self, SETTINGS_SECTION, marked, wrapper};

fn is_setting_of_powm(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(format!("{SETTINGS_SECTION}::").as_bytes())
}

/// A block in the real config moves to the wrapper, and so do powm's settings.
pub fn to_enable(diversion: Diversion) -> Result<Draft> {
    let path = real_config(diversion.link())?;
    ensure!(
        path != diversion.link(),
        "the link that powm had put aside is gone; run `powm disable`, and install openssl again"
    );
    let (mut real, mut config) = (Edit::existing(&path)?, Edit::diverted(diversion)?);
    let mut text = if config.exists() { config.text().into() } else { wrapper::including(&path)? };
    let parts = marked::split(real.text())?;
    if !parts.block.is_empty() {
        let lines = parts.owners.lines_with_terminator();
        let (settings, rest): (Vec<_>, Vec<_>) = lines.partition(|line| is_setting_of_powm(line));
        text.extend(settings.iter().flat_map(|line| [line.trim_ascii(), b"\n"].concat()));
        real.set(Some(rest.concat()));
    }
    config.set(Some(text));
    let included = Some((config::include(&path), [real.text(), b"\n\n"].concat()));
    Ok(Draft { configs: vec![config], others: vec![real], included })
}

pub fn to_disable(diversion: Diversion) -> Result<Draft> {
    let real = Some(real_config(diversion.link())?).filter(|real| real != diversion.link());
    let real = real.map(|real| Edit::open(&real)).transpose()?;
    Ok(Draft::of([Edit::diverted(diversion)?].into_iter().chain(real).collect()))
}

/// Whether a wrapper without its block can go. It stays if the owner has put other settings than powm's in it.
pub fn is_spare(text: &[u8]) -> bool {
    text.is_empty() || wrapper::is_one(text) && wrapper::additions(text).all(is_setting_of_powm)
}
