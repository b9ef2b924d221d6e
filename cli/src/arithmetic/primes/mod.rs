//! `powm prime`, `genrsa` and `dhparam`.

pub mod dhparam;
pub mod genrsa;
mod output;
pub mod prime;
mod search;

/// What to say of `-name`, which is no option of ours and may be OpenSSL's. clap would blame its first letter.
pub fn advice(command: &str, name: &str) -> Option<String> {
    let is_cipher = ["aes", "aria", "camellia", "des"].iter().any(|cipher| name.starts_with(cipher));
    let pipe = |tool| format!("powm has no such option; use `powm {command} BITS | openssl {tool}`");
    let advice = match (command, name) {
        ("genrsa", "traditional") => pipe("rsa -traditional -out FILE".into()),
        ("genrsa", "passout") => pipe("pkey -aes256 -passout SOURCE -out FILE".into()),
        ("genrsa", _) if is_cipher => pipe(format!("pkey -{name} -out FILE")),
        ("genrsa", "3" | "f4" | "F4") => "leave it out; the public exponent is always 65537".into(),
        ("dhparam", "check" | "text" | "noout") => pipe(format!("dhparam -{name}")),
        ("dhparam", "outform") => pipe("dhparam -outform DER -out FILE".into()),
        ("dhparam", "2" | "3" | "5") => "leave it out; the generator is always 2".into(),
        (_, "h" | "help") => return None,
        ("genrsa" | "dhparam", _) if name.starts_with(char::is_alphabetic) => {
            "powm has no such option".into()
        }
        _ => return None,
    };
    Some(format!("-{name}: {advice}"))
}
