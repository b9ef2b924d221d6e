//! The settings that add powm to a config, and the check that they did only that.
//!
//! `activate = 1` stops the default provider from loading by itself, so it is exact only in a config
//! that activates providers already. Elsewhere, and in a wrapper where it can, the loader activates powm.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::lines::{ParserState, Settings};
use super::marked::{self, Place};
use super::part::Part;
use super::probe::{APPLICATIONS, LIST_KEY, LOADER_KEY, Probe};
use super::wrapper;
use crate::libcrypto::Libcrypto;
use crate::module::{self, PROVIDER};

/// Where the owner can put powm's settings.
pub const SETTINGS_SECTION: &str = "powm_provider";

#[derive(Serialize, Deserialize)]
pub struct Block {
    /// Where the module lies.
    pub directory: PathBuf,
    /// Those of [`APPLICATIONS`] that get powm, each with the place of its settings.
    served: Vec<(String, Place)>,
    parts: Vec<Part>,
}

fn ensure_suitable(probe: &Probe) -> Result<()> {
    ensure!(!probe.sets_up_fips(), "it sets up FIPS, and powm is not a validated module");
    if let Some(failure) = &probe.failure {
        bail!("OpenSSL cannot apply it: {failure}");
    }
    ensure!(
        probe.build_info("default").is_some(),
        "it leaves out the default provider, which powm speeds up"
    );
    let spaced = probe.init_section().is_some_and(|name| name.contains(char::is_whitespace));
    ensure!(!spaced, "the name of its init section has a space");
    Ok(())
}

/// Loading a provider sorts those before it by name, and where two offer one algorithm the first
/// wins. So if they end up in another order, powm must not be the last to load.
fn must_come_first(probe: &Probe) -> bool {
    !probe.other_providers().is_sorted()
        && !probe.owners_section_for(PROVIDER).is_some_and(|own| probe.activates(own))
}

/// Where an application's settings go, if it gets any.
///
/// Of two lines that name an init section the later wins, so ours must come before any that the owner adds.
/// That is certain only in a wrapper, and so only there does Node.js get a section that it lacked.
fn place_for(probe: &Probe, is_wrapper: bool) -> Option<Place> {
    match probe.owners_init_section() {
        None => (is_wrapper || probe.application == APPLICATIONS[0]).then_some(Place::Start),
        Some(_) if must_come_first(probe) => Some(Place::Start),
        Some(_) => Some(Place::End),
    }
}

/// An included file may have a block of its own. It can go, so nothing here relies on it.
fn add(part: &mut Part, probe: &Probe, directory: &Path, is_wrapper: bool) {
    let Part { place, settings, loading, .. } = part;
    let (module, loader) = (&directory.join(module::FILE_NAME), &module::loader(directory));
    let (application, own_init) = (&probe.application, probe.own_init_section());
    let init = probe.owners_init_section().unwrap_or(&own_init);
    if init == own_init {
        settings.set("default", application, init);
    }

    // The config may have a section for powm already, with a choice of kernel to keep.
    let owners = probe.owners_section_for(PROVIDER);
    let shared = owners.unwrap_or(SETTINGS_SECTION);
    settings.set(shared, "module", module);

    let (list, entry) = (&format!("powm_{application}_list"), &format!("powm_{application}_entry"));
    settings.set(init, LIST_KEY, list);
    settings.set(list, PROVIDER, entry);
    settings.set(entry, "settings", shared);
    // `activate` turns harmful if the owner's own go, and nothing in the real config tells of its wrapper.
    // But only `activate` keeps the order of providers that come after it.
    let prefers_loader = is_wrapper && probe.has_engines && *place == Place::End;
    if probe.activates_providers() && !prefers_loader {
        settings.set(entry, "module", loader);
        settings.set(entry, "forward", module);
        settings.set(entry, "activate", "1");
        settings.set(entry, "soft_load", "1");
        if *place == Place::Start {
            settings.set(entry, "load_default", "0");
        }
    } else {
        settings.set(entry, "module", module);
        // OpenSSL takes the first entry that it has read for a name.
        loading.set(owners.unwrap_or(entry), "load_default", "0");
        add_loader(loading, init, list, loader);
    }
}

/// provider/loader/loader.c says why it is a provider, an engine and a config module at once.
fn add_loader(loading: &mut Settings, init: &str, list: &str, loader: &Path) {
    loading.set(list, "powm-loader", "powm_loader_entry");
    loading.set("powm_loader_entry", "module", loader);
    loading.set(init, LOADER_KEY, "powm_engines");
    // To a library with engines, this names an engine's section. To any other, it names the module's file.
    // It has a spelling of its own, as OpenSSL would expand a provider's `module` that names a section.
    let engine = loader.with_file_name(".").join(loader.file_name().unwrap_or_default());
    loading.set("powm_engines", "path", &engine);
    loading.set(&engine, "engine_id", loader);
    for (key, value) in [("soft_load", "1"), ("load", "EMPTY"), ("init", "0")] {
        loading.set(&engine, key, value);
    }
}

impl Block {
    /// Plans to load the module in `directory` in `config`, which `before` describes, or refuses that config.
    pub fn plan(config: &[u8], before: &[Probe], directory: &Path) -> Result<Self> {
        before.iter().try_for_each(ensure_suitable)?;
        let mut parts = vec![
            Part::new(Place::Start, ParserState::default()),
            Part::new(Place::End, before[0].ending.clone()),
        ];
        let (mut served, is_wrapper) = (Vec::new(), wrapper::is_one(config));
        for probe in before {
            if let Some(place) = place_for(probe, is_wrapper) {
                add(&mut parts[usize::from(place == Place::End)], probe, directory, is_wrapper);
                served.push((probe.application.clone(), place));
            }
        }
        parts.retain(|part| !part.is_empty());
        Ok(Self { directory: directory.into(), served, parts })
    }

    /// Whether a library without engines must be able to load the loader.
    pub fn needs_loader(&self) -> bool {
        self.parts.iter().any(|part| !part.loading.0.is_empty())
    }

    pub fn files(&self) -> module::Files {
        module::Files::new(&self.directory, self.parts.iter().flat_map(|part| part.files(&self.directory)))
    }

    /// Checks what the block, whose files are in place, does to `config`, which `before` describes. Returns
    /// why powm then does no work for ordinary programs, if it does none.
    pub fn check(&self, libcrypto: Libcrypto, config: &[u8], before: &[Probe]) -> Result<Option<Error>> {
        let after = Probe::all(libcrypto, &self.add_to(config))?;
        self.verify(before, &after)?;
        Ok(after[0].kernel().err())
    }

    /// The text of `config` with this block in it.
    pub fn add_to(&self, config: &[u8]) -> Vec<u8> {
        self.parts.iter().fold(config.into(), |text, part| part.add_to(&text, &self.directory))
    }

    fn place_of(&self, probe: &Probe) -> Option<Place> {
        self.served.iter().find(|(application, _)| *application == probe.application).map(|&(_, place)| place)
    }

    /// Whether a config has this block, and runs it at the right moment.
    pub fn is_in(&self, config: &marked::Parts, probes: &[Probe]) -> bool {
        let is_in_place = |probe: &Probe| {
            let mut keys = probe.init_keys();
            match self.place_of(probe) {
                Some(Place::Start) => keys.next() == Some(LIST_KEY),
                Some(Place::End) => keys.last().is_some_and(|key| [LIST_KEY, LOADER_KEY].contains(&key)),
                None => true,
            }
        };
        marked::split(&self.add_to(&config.owners)).is_ok_and(|wanted| wanted.block == config.block)
            && probes.iter().all(is_in_place)
    }

    /// Fails unless the block and a loaded powm are all that tells `after` from `before`.
    fn verify(&self, before: &[Probe], after: &[Probe]) -> Result<()> {
        let ours = |place| {
            let parts = self.parts.iter().filter(move |part| part.place == place);
            parts.flat_map(|part| part.entries(&self.directory))
        };
        for (before, after) in before.iter().zip(after) {
            let theirs = before
                .sections
                .iter()
                .flat_map(|(name, entries)| entries.iter().map(|entry| (name.clone(), entry.clone())));
            let mut expected = before.sections.clone();
            for (section, entry) in ours(Place::Start).chain(theirs).chain(ours(Place::End)) {
                let entries = expected.entry(section).or_default();
                entries.retain(|(key, _)| *key != entry.0);
                entries.push(entry);
            }
            ensure!(after.sections == expected, "other settings would change");
            if self.place_of(after).is_some() && after.build_info(PROVIDER).is_none() {
                bail!(after.why_not_loaded());
            }
            if let Some(failure) = &after.failure {
                bail!("OpenSSL could not apply the result: {failure}");
            }
            let [old, new] = [before, after].map(Probe::other_providers);
            ensure!(old == new, "its providers would change from {old:?} to {new:?}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probe(sections: &[(&str, &[(&str, &str)])], providers: &[&str]) -> Probe {
        let entries = |entries: &[(&str, &str)]| entries.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        Probe {
            application: "openssl_conf".into(),
            sections: sections.iter().map(|&(name, list)| (name.into(), entries(list))).collect(),
            ending: ParserState::default(),
            failure: None,
            providers: providers.iter().map(|&name| (name.into(), String::new())).collect(),
            wants_fips: false,
            has_engines: true,
            module: None,
            module_error: None,
            bypass: None,
        }
    }

    #[test]
    fn any_difference_but_powm_is_refused() {
        let before = [probe(&[("tls", &[("MinProtocol", "TLSv1.3")])], &["default", "legacy"])];
        let block = Block::plan(b"", &before, "/modules".as_ref()).unwrap();
        let verdict = |change: fn(&mut Probe)| {
            let mut after = probe(&[("tls", &[("MinProtocol", "TLSv1.3")])], &["default", "legacy", "powm"]);
            for (section, entry) in block.parts[0].entries(&block.directory) {
                after.sections.entry(section).or_default().push(entry);
            }
            change(&mut after);
            block.verify(&before, &[after]).is_ok()
        };
        assert!(verdict(|_| ()));
        assert!(!verdict(|after| _ = after.sections.remove("tls")));
        assert!(!verdict(|after| _ = after.providers.remove(1)));
        assert!(!verdict(|after| _ = after.providers.remove(2)));
        assert!(!verdict(|after| after.providers.swap(0, 1)));
        assert!(!verdict(|after| after.failure = Some("no such section".into())));
    }
}
