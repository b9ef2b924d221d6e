//! The text of openssl.cnf files.

use std::path::Path;

/// Activates `providers` in order, under a default property query if one is given. `module` is powm's.
pub fn activating(providers: &[&str], query: Option<&str>, module: &Path) -> String {
    let algorithms = if query.is_some() { "alg_section = algorithms" } else { "" };
    let list: String = providers.iter().map(|name| format!("{name} = {name}_provider\n")).collect();
    let (query, module) = (query.unwrap_or_default(), module.display());
    format!(
        "\
openssl_conf = init
[init]
providers = providers
{algorithms}
[algorithms]
default_properties = {query}
[providers]
{list}
[default_provider]
activate = 1
[powm_provider]
module = \"{module}\"
activate = 1
soft_load = 1
"
    )
}
