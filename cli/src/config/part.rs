//! What a block adds at one end of a config, and the files that hold it. docs/config.md has the format.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::lines::{ParserState, Settings, include, quote};
use super::marked::{self, Place, SECTION};
use crate::files::content_name;
use crate::module::{self, Content};

#[derive(Serialize, Deserialize)]
pub struct Part {
    pub place: Place,
    /// That of the parser as it gets here.
    state: ParserState,
    pub settings: Settings,
    /// The settings that run the loader, if any application needs it. OpenSSL passes over a missing
    /// include, but without engines it fails on a missing loader. So these lie in the loader's folder.
    pub loading: Settings,
}

impl Part {
    pub fn new(place: Place, state: ParserState) -> Self {
        Self { place, state, settings: Settings::default(), loading: Settings::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.settings.0.is_empty()
    }

    fn loading_file(&self, directory: &Path) -> Option<Content> {
        let text = self.loading.text(&self.state.section);
        let path = module::loader(directory).with_file_name(format!("{}.cnf", content_name(&text)));
        (!text.is_empty()).then_some((path, text.into()))
    }

    /// The text of the file that the config includes, and the variable that stands for its name.
    fn hidden(&self, directory: &Path) -> (Vec<u8>, String) {
        let loading = self.loading_file(directory).map(|(path, _)| include(&path));
        let text = [self.settings.text(&self.state.section), loading.unwrap_or_default()].concat();
        let variable = format!("powm_{}", content_name(&text));
        (text, variable)
    }

    /// In the order in which to write them, so that none names a file that is still to come.
    pub fn files(&self, directory: &Path) -> Vec<Content> {
        let (text, variable) = self.hidden(directory);
        let hidden = (directory.join(format!("${variable}")), text.into());
        self.loading_file(directory).into_iter().chain([hidden]).collect()
    }

    /// The one setting that stands in the config itself: a variable, and the way to /dev/null.
    fn detour(&self, directory: &Path) -> (String, String) {
        (self.hidden(directory).1, "../".repeat(directory.components().count() - 1) + "dev/null")
    }

    /// The section, key and value of all that OpenSSL 3 reads here, in order.
    pub fn entries(&self, directory: &Path) -> impl Iterator<Item = (String, (String, String))> {
        let included = self.settings.0.iter().chain(&self.loading.0).map(|(section, key, value)| {
            (section.to_string_lossy().into(), (key.clone(), value.to_string_lossy().into()))
        });
        [(SECTION.into(), self.detour(directory))].into_iter().chain(included)
    }

    /// OpenSSL 1.1 would fail on the settings, so it must not find their file. Under `dollarid`, which came
    /// with OpenSSL 3, `$NAME` is that file's name. OpenSSL 1.1 expands it and reads /dev/null. To older
    /// parsers all four lines are settings, in a section that nothing reads.
    pub fn add_to(&self, config: &[u8], directory: &Path) -> Vec<u8> {
        let (variable, detour) = self.detour(directory);
        let lines = [
            format!("{variable} = {detour}").into(),
            ".pragma = dollarid:on".into(),
            [b".include = ", &quote(directory.join("").as_os_str())[..], b"$", variable.as_bytes()].concat(),
            format!(".pragma = dollarid:{}", if self.state.dollarid { "on" } else { "off" }).into(),
        ];
        marked::insert(
            config,
            self.place,
            lines.iter().map(|line| [SECTION.as_bytes(), b"::", line].concat()),
        )
    }
}
