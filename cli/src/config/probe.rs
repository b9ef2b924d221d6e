//! What a config does to a program. A process can load only one, so a child looks.

use std::env;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, anyhow, ensure};
use powm_counts::Operation;
use procfs::process::Process;
use serde::{Deserialize, Serialize};

use super::lines::ParserState;
use crate::libcrypto::{Conf, Context, Key, Libcrypto, Part, Sections};
use crate::module::{self, PROVIDER};
use crate::processes;

pub const SUBCOMMAND: &str = "internal-probe";

/// The keys that name an init section. Node.js reads only the second, and others only the first.
pub const APPLICATIONS: [&str; 2] = ["openssl_conf", "nodejs_conf"];

/// The key of the providers list that a block adds to an init section. It differs from the one of formats 1
/// and 2, since setting a key again moves it, and would put that block's list after its loader.
pub const LIST_KEY: &str = "providers.powm_block";

/// The key that runs the loader. A library without engines takes it for a config module's name.
pub const LOADER_KEY: &str = "engines.powm";

/// What one application gets from a config.
#[derive(Serialize, Deserialize)]
pub struct Probe {
    /// One of [`APPLICATIONS`].
    pub application: String,
    pub sections: Sections,
    /// That of the parser at the end of the text.
    pub ending: ParserState,
    /// Why OpenSSL stopped partway through the init section.
    pub failure: Option<String>,
    /// The active providers in OpenSSL's order, with their build information.
    pub providers: Vec<(String, String)>,
    pub wants_fips: bool,
    pub has_engines: bool,
    /// The file that the config names as powm's module, and why it cannot be loaded.
    pub module: Option<String>,
    pub module_error: Option<String>,
    /// Why a loaded powm did not make a trial signature.
    pub bypass: Option<String>,
}

/// OpenSSL's verdict on a config. Any other error of a probe means that it could not look.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Unparsable(String);

/// The arguments of the child, which reads the config from standard input.
#[derive(clap::Args)]
pub struct Request {
    application: String,
    libcrypto: Option<PathBuf>,
}

/// Finds the parser's state after `text` by what becomes of one more setting.
fn ending(libcrypto: Libcrypto, text: &[u8]) -> Result<ParserState> {
    let longer = [text, b"\n\npowm_ending::on = off\npowm_ending = $powm_ending::on\n"].concat();
    let mut sections = Conf::parse(libcrypto, &longer)?.map_err(Unparsable)?.sections()?.into_iter();
    let found = sections.find_map(|(section, entries)| {
        let (_, value) = entries.into_iter().find(|(key, _)| key == "powm_ending")?;
        Some(ParserState { section, dollarid: value != "off" })
    });
    found.context("OpenSSL does not read it to its end")
}

/// powm's hooks can be set and still get no work, as where a config prefers another provider's RSA.
fn sign_with_powm(context: Context) -> Result<()> {
    // This key protects nothing. Its primes are the two largest below 2^1024.
    let key = Key::decode(context, c"RSA", Part::Private, include_bytes!("trial-key.der"));
    key.and_then(|key| key.signer()?.sign(&[0; 32]).map(drop)).context("a trial signature failed")?;
    let counters = processes::counters(&Process::myself()?)?;
    ensure!(
        counters.iter().any(|block| block.counts.accelerated(Operation::RsaPrivate) > 0),
        "a trial signature went round powm, as it does where another provider gets the work"
    );
    Ok(())
}

impl Request {
    pub fn answer(self) -> Result<Result<Probe, Unparsable>> {
        let mut text = Vec::new();
        io::stdin().read_to_end(&mut text)?;
        let libcrypto = Libcrypto::open(self.libcrypto.as_deref())?;
        let conf = match Conf::parse(libcrypto, &text)? {
            Ok(conf) => conf,
            Err(reason) => return Ok(Err(Unparsable(reason))),
        };
        let failure = conf.apply(&self.application).err().map(|error| error.to_string());
        let context = Context::global(libcrypto);
        let mut probe = Probe {
            application: self.application,
            sections: conf.sections()?,
            ending: ending(libcrypto, &text)?,
            failure,
            providers: context.providers()?,
            wants_fips: context.wants_fips(),
            has_engines: Conf::has_engines(libcrypto)?,
            module: None,
            module_error: None,
            bypass: None,
        };
        if probe.application == APPLICATIONS[0] && probe.kernel().is_ok() {
            probe.bypass = sign_with_powm(context).err().map(|reason| format!("{reason:#}"));
        }
        if let Some(section) = probe.section_for(PROVIDER) {
            let directory = env::var_os("OPENSSL_MODULES")
                .map_or_else(|| libcrypto.module_directory(), |path| Ok(path.into()))?;
            let named = probe.value(section, "forward").or(probe.value(section, "module"));
            let file = directory.join(named.unwrap_or(module::FILE_NAME));
            probe.module_error =
                probe.build_info(PROVIDER).map_or_else(|| module::why_unloadable(&file), |_| None);
            probe.module = Some(file.to_string_lossy().into());
        }
        Ok(Ok(probe))
    }
}

impl Probe {
    /// Probes a config for each of [`APPLICATIONS`]. The text needs no file, since no path in a config is
    /// relative to that.
    pub fn all(libcrypto: Libcrypto, text: &[u8]) -> Result<Vec<Self>> {
        let probe = |application| {
            let mut child = Command::new(env::current_exe()?);
            child
                .args([SUBCOMMAND, "--", application])
                .args(libcrypto.named_file())
                .env_remove("POWM_COUNTS");
            child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = child.spawn().context("cannot start a process to try the config")?;
            // If this fails the child has ended, and its status says why.
            let sent = child.stdin.take().map(|mut input| input.write_all(text));
            let output = child.wait_with_output()?;
            ensure!(output.status.code().is_some(), "a process that loaded it ended with {}", output.status);
            let message = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "{}", message.trim().trim_start_matches("powm: "));
            sent.transpose()?;
            let answer: Result<Self, Unparsable> = serde_json::from_slice(&output.stdout)
                .context("something that it loads wrote to standard output")?;
            Ok(answer?)
        };
        APPLICATIONS.into_iter().map(probe).collect()
    }

    pub fn build_info(&self, provider: &str) -> Option<&str> {
        self.providers.iter().find(|(name, _)| name == provider).map(|(_, info)| &**info)
    }

    pub fn other_providers(&self) -> Vec<&str> {
        self.providers.iter().map(|(name, _)| &**name).filter(|&name| name != PROVIDER).collect()
    }

    pub fn sets_up_fips(&self) -> bool {
        self.wants_fips || self.section_for("fips").is_some()
    }

    /// The init section that powm adds where a config has none.
    pub fn own_init_section(&self) -> String {
        format!("powm_{}", self.application)
    }

    fn value(&self, section: &str, key: &str) -> Option<&str> {
        self.entries(section).find(|&(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn entries(&self, section: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        self.sections.get(section).into_iter().flatten().map(|(key, value)| (&**key, &**value))
    }

    pub fn init_section(&self) -> Option<&str> {
        self.value("default", &self.application)
    }

    /// The init section, unless a block supplied it.
    pub fn owners_init_section(&self) -> Option<&str> {
        self.init_section().filter(|&name| name != self.own_init_section())
    }

    pub fn init_entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.init_section().into_iter().flat_map(|init| self.entries(init))
    }

    /// What the init section does, in order.
    pub fn init_keys(&self) -> impl Iterator<Item = &str> {
        self.init_entries().map(|(key, _)| key)
    }

    /// The name and the section of each provider in the config's lists, with or without a block's.
    fn listed(&self, with_block: bool) -> impl Iterator<Item = (&str, &str)> {
        // OpenSSL ignores a suffix on the key of a list, and a prefix on the key of a provider.
        let is_list = move |key: &str| {
            key.split('.').next() == Some("providers") && (with_block || !key.starts_with("providers.powm"))
        };
        let lists = self.init_entries().filter(move |(key, _)| is_list(key));
        lists.flat_map(|(_, list)| self.entries(list)).map(|(key, section)| {
            (
                self.value(section, "identity").unwrap_or(key.split_once('.').map_or(key, |(_, rest)| rest)),
                section,
            )
        })
    }

    fn section_for(&self, provider: &str) -> Option<&str> {
        self.listed(true).find(|&(name, _)| name == provider).map(|(_, section)| section)
    }

    /// The section that configures a provider in a list that is not a block's.
    pub fn owners_section_for(&self, provider: &str) -> Option<&str> {
        self.listed(false).find(|&(name, _)| name == provider).map(|(_, section)| section)
    }

    /// In every version. Older ones take any value for a yes.
    pub fn activates(&self, section: &str) -> bool {
        self.value(section, "activate")
            .is_some_and(|value| ["1", "yes", "true", "on"].contains(&&*value.to_lowercase()))
    }

    /// Whether a library without engines must be able to load the loader.
    pub fn needs_loader(&self) -> bool {
        self.init_keys().any(|key| [LOADER_KEY, "powm_loader"].contains(&key))
    }

    /// Whether the owner's own lists activate any provider.
    pub fn activates_providers(&self) -> bool {
        self.listed(false).any(|(_, section)| self.activates(section))
    }

    pub fn why_not_loaded(&self) -> String {
        match (&self.module_error, &self.failure, &self.module) {
            (Some(error), ..) => error.clone(),
            (None, Some(failure), _) => format!("OpenSSL cannot apply the config: {failure}"),
            (None, None, Some(module)) => {
                format!("nothing activates the module {module}; `powm enable` repairs that")
            }
            (None, None, None) => "the config does not load it; `powm enable` adds it".into(),
        }
    }

    /// The kernel that does this application's work, or why powm does none.
    pub fn kernel(&self) -> Result<String> {
        let kernel = module::kernel(self.build_info(PROVIDER).with_context(|| self.why_not_loaded())?)?;
        ensure!(
            self.build_info("default").is_some(),
            "the config leaves out the default provider, which powm speeds up"
        );
        self.bypass.clone().map_or(Ok(kernel), |reason| Err(anyhow!(reason)))
    }
}
