//! The lines that add powm to a config, and the check that they did only that.
//!
//! `activate = 1` stops the default provider from loading by itself, so it is exact only in a config
//! that activates providers already. Elsewhere the loader activates powm. OpenSSL treats a loader that
//! is missing as an error and passes over an include that is, so a file in the loader's folder names it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::marked::{self, Place};
use super::probe::{LIST_KEY, Probe};
use crate::files::content_name;
use crate::module::{self, PROVIDER};

const LOADER: &str = "powm_loader";

/// `value` as config text that stands for exactly those bytes, under any `.pragma`.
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

/// The line, without its end, that includes the file at the absolute path `config`.
pub fn include(config: &Path) -> Vec<u8> {
    [&b".include "[..], &quote(config.as_os_str())].concat()
}

/// Lines of the form `section::key = value`, which reaches a section in any included file and leaves
/// the current section as it is for lines that follow.
#[derive(Default, Serialize, Deserialize)]
struct Settings(Vec<(String, String, OsString)>);

impl Settings {
    fn set(&mut self, section: &str, key: &str, value: impl Into<OsString>) {
        self.0.retain(|setting| setting.0 != section || setting.1 != key);
        self.0.push((section.into(), key.into(), value.into()));
    }

    fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        self.0
            .iter()
            .map(|(section, key, value)| [format!("{section}::{key} = ").as_bytes(), &quote(value)].concat())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Block {
    /// Where the module lies.
    pub directory: PathBuf,
    place: Place,
    settings: Settings,
    /// What the included file holds. It is empty if no application needs the loader.
    loading: Settings,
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

impl Block {
    /// Plans to load the module in `directory` in the config that `before` describes, or refuses that config.
    pub fn plan(before: &[Probe], directory: &Path) -> Result<Self> {
        before.iter().try_for_each(ensure_suitable)?;
        let place = if before.iter().any(must_come_first) { Place::Start } else { Place::End };
        let mut block = Self {
            directory: directory.into(),
            place,
            settings: Settings::default(),
            loading: Settings::default(),
        };
        before.iter().for_each(|probe| block.add(probe));
        Ok(block)
    }

    /// An included file may have a block of its own. It can go, so nothing here relies on it.
    fn add(&mut self, probe: &Probe) {
        let Self { directory, place, settings, loading } = self;
        let (application, module) = (&probe.application, &directory.join(module::FILE_NAME));
        let own_init = probe.own_init_section();
        let init = probe.init_section().unwrap_or(&own_init);
        if init == own_init {
            settings.set("default", application, init);
        }

        // The config may have a section for powm already, with a choice of kernel to keep.
        let owners = probe.owners_section_for(PROVIDER);
        let shared = owners.unwrap_or("powm_provider");
        settings.set(shared, "module", module);

        let (list, entry) = (&format!("powm_{application}_list"), &format!("powm_{application}_entry"));
        settings.set(init, LIST_KEY, list);
        settings.set(list, PROVIDER, entry);
        settings.set(entry, "module", module);
        settings.set(entry, "settings", shared);
        if probe.activates_providers() {
            settings.set(entry, "activate", "1");
            settings.set(entry, "soft_load", "1");
            if *place == Place::Start {
                settings.set(entry, "load_default", "0");
            }
        } else {
            // OpenSSL takes the first entry that it has read for a name.
            loading.set(owners.unwrap_or(entry), "load_default", "0");
            loading.set(init, LOADER, LOADER);
            loading.set(LOADER, "path", module::loader(directory));
        }
    }

    /// The path and the text of the file that names the loader, if the block has one.
    fn included(&self) -> Option<(PathBuf, Vec<u8>)> {
        let text: Vec<u8> = self.loading.lines().flat_map(|line| [line, b"\n".into()].concat()).collect();
        let path = module::loader(&self.directory).with_file_name(format!("{}.cnf", content_name(&text)));
        (!text.is_empty()).then_some((path, text))
    }

    pub fn files(&self) -> module::Files {
        module::Files::new(&self.directory, self.included())
    }

    /// Plans a block, installs its files and checks what it does to `config`, which `before` describes.
    /// Also returns what ordinary programs then get.
    pub fn install(
        libcrypto: Option<&Path>,
        config: &[u8],
        before: &[Probe],
        directory: &Path,
    ) -> Result<(Self, Probe)> {
        let block = Self::plan(before, directory)?;
        block.files().install()?;
        let mut after = Probe::all(libcrypto, &block.add_to(config))?;
        block.verify(before, &after)?;
        if let Err(reason) = after[0].kernel() {
            eprintln!("powm: warning: stock OpenSSL will do the work, because {reason}");
        }
        Ok((block, after.swap_remove(0)))
    }

    /// The text of `config` with this block in it.
    pub fn add_to(&self, config: &[u8]) -> Vec<u8> {
        let included = self.included().map(|(path, _)| include(&path));
        marked::insert(config, self.place, self.settings.lines().chain(included))
    }

    /// Whether a config has this block, and runs it at the right moment.
    pub fn is_in(&self, config: &marked::Parts, probes: &[Probe]) -> bool {
        let is_in_place = |probe: &Probe| {
            let mut keys = probe.init_keys();
            match self.place {
                Place::Start => keys.next() == Some(LIST_KEY),
                Place::End => keys.last().is_some_and(|key| [LIST_KEY, LOADER].contains(&key)),
            }
        };
        marked::split(&self.add_to(&config.owners)).is_ok_and(|wanted| wanted.block == config.block)
            && probes.iter().all(is_in_place)
    }

    /// Fails unless the block and a loaded powm are all that tells `after` from `before`.
    fn verify(&self, before: &[Probe], after: &[Probe]) -> Result<()> {
        for (before, after) in before.iter().zip(after) {
            let ours = (self.settings.0.iter().chain(&self.loading.0))
                .map(|(section, key, value)| (section, (key.clone(), value.to_string_lossy().into_owned())));
            let theirs = before
                .sections
                .iter()
                .flat_map(|(name, entries)| entries.iter().map(move |entry| (name, entry.clone())));
            let in_order: Vec<_> = match self.place {
                Place::Start => ours.chain(theirs).collect(),
                Place::End => theirs.chain(ours).collect(),
            };
            let mut expected = before.sections.clone();
            for (section, entry) in in_order {
                let entries = expected.entry(section.clone()).or_default();
                entries.retain(|(key, _)| *key != entry.0);
                entries.push(entry);
            }
            ensure!(after.sections == expected, "other settings would change");
            if after.build_info(PROVIDER).is_none() {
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
            failure: None,
            providers: providers.iter().map(|&name| (name.into(), String::new())).collect(),
            wants_fips: false,
            module: None,
            module_error: None,
        }
    }

    #[test]
    fn any_difference_but_powm_is_refused() {
        let before = [probe(&[("tls", &[("MinProtocol", "TLSv1.3")])], &["default", "legacy"])];
        let mut block = Block {
            directory: "/".into(),
            place: Place::End,
            settings: Settings::default(),
            loading: Settings::default(),
        };
        block.settings.set("init", "providers.powm", "list");
        let verdict = |change: fn(&mut Probe)| {
            let sections: [(_, &[_]); 2] =
                [("tls", &[("MinProtocol", "TLSv1.3")]), ("init", &[("providers.powm", "list")])];
            let mut after = probe(&sections, &["default", "legacy", "powm"]);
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
