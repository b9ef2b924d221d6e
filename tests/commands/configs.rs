//! Configs as they really are, for `run` and `enable` alike.

use std::fs;

use crate::support::{OpenSsl, Sandbox};

/// The policy comes from an included file, and an empty `alg_section` follows the providers.
const FEDORA_STYLE: &str = "\
openssl_conf = openssl_init
config_diagnostics = 0

[openssl_init]
providers = provider_sect
ssl_conf = ssl_module
alg_section = evp_properties

[ evp_properties ]

[provider_sect]
default = default_sect
##legacy = legacy_sect

[default_sect]
activate = 1

[ ssl_module ]
system_default = crypto_policy

[ crypto_policy ]
.include = opensslcnf.config
";

/// RHEL 9 and 10, and Fedora from 42, also read every file of a folder, through which pkcs11-provider comes.
const RHEL_STYLE: &str = "\
openssl_conf = openssl_init
config_diagnostics = 1

[openssl_init]
providers = provider_sect
ssl_conf = ssl_module
alg_section = evp_properties

[evp_properties]

[provider_sect]
default = default_sect

[default_sect]
activate = 1

.include openssl.d

[ssl_module]
system_default = crypto_policy

[crypto_policy]
.include = opensslcnf.config
";

/// A cipher suite that is off by default.
pub const POLICY: &str = "TLS_AES_128_CCM_SHA256";

/// A config that puts [`POLICY`] first, with more lines for its init section.
pub fn config(init: &str) -> String {
    format!(
        "openssl_conf = my.init-1\n[tls]\nsystem_default = policy\n[policy]\n\
         Ciphersuites = {POLICY}\nMinProtocol = TLSv1.3\n[my.init-1]\nssl_conf = tls\n{init}"
    )
}

pub fn providers(names: &[&str]) -> String {
    let list: String = names.iter().map(|name| format!("{name} = on\n")).collect();
    format!("providers = list\n[on]\nactivate = 1\n[list]\n{list}")
}

pub fn properties(query: &str) -> String {
    format!("alg_section = algorithms\nalgorithms::default_properties = {query}\n")
}

/// The config that a distribution, or upstream, ships with `host`.
pub fn shipped(host: &OpenSsl) -> String {
    let file =
        host.prefix.as_ref().map_or("/etc/ssl".into(), |prefix| prefix.join("ssl")).join("openssl.cnf");
    let text = fs::read(file).unwrap_or_default();
    // This machine may have powm enabled.
    String::from_utf8(powm_cli::config::marked::split(&text).unwrap().owners).unwrap()
}

/// Configs that can take powm. Each puts [`POLICY`] first.
pub fn accepted(sandbox: &Sandbox) -> Vec<String> {
    let plain = config("");
    fs::create_dir(sandbox.path("parts")).unwrap();
    sandbox.write("parts/init.cnf", &plain);
    sandbox.write(
        "opensslcnf.config",
        &format!(
            "CipherString = @SECLEVEL=2:kEECDH:kRSA\nCiphersuites = {POLICY}\n\
             [openssl_init]\nalg_section = evp_properties\n[evp_properties]\n"
        ),
    );
    fs::create_dir(sandbox.path("openssl.d")).unwrap();
    sandbox.write("openssl.d/base.conf", "[provider_sect]\nbase = base_sect\n[base_sect]\nactivate = 1\n");
    vec![
        FEDORA_STYLE.into(),
        RHEL_STYLE.into(),
        config(
            "providers = list\n[on]\nactivate = 1\n[token]\nmodule = legacy.so\nactivate = 1\n[list]\ndefault = on\npkcs11 = token\n",
        ),
        plain.clone(),
        plain.replace('\n', "\r\n"),
        plain.trim_end().into(),
        format!("\u{feff}{plain}"),
        format!("\u{feff}{plain}[rest]\nunfinished = line\\"),
        format!(".pragma dollarid:on\n.pragma abspath:on\n{}", plain.replace("my.init", "my$init")),
        ".include parts\n.include missing.cnf\n".into(),
        format!("config_diagnostics = 1\n{}", config(&providers(&["default", "legacy"]))),
        config("providers = list\n[list]\ndefault = idle\n[idle]\n# activate = 1\n"),
        config(&properties("?fips=no")),
        config(&format!(
            "providers = list\n{}[list]\ndefault = on\n[on]\nactivate = 1\n",
            properties("-fips")
        )),
    ]
}

/// Configs that cannot, each with the cause to name.
pub fn refused() -> Vec<(String, &'static str)> {
    vec![
        (config("this line has no equals sign\n"), "line 9"),
        (config("x = $unset\n"), "variable has no value"),
        (config("no_such_module = tls\n"), "cannot apply"),
        ("openssl_conf = nowhere\n".into(), "nowhere"),
        (config(&providers(&["base"])), "leaves out the default provider"),
        (config(&providers(&["default", "fips"])), "FIPS"),
        (config(&properties("fips=yes")), "FIPS"),
        (format!("nodejs_conf = node\n[node]\n{}", properties("fips=yes")), "FIPS"),
        (config("").replace("my.init", "my init"), "has a space"),
    ]
}
