//! An instance's settings: from the environment, else from its config section.

use super::{cpu_mask, inert::Inert};
use crate::accelerate::state::Settings;
use crate::base::environment::variable;
use crate::openssl::upcalls::Upcalls;
use powm::internal::{Choice, Error, Kernel};
use std::ffi::CStr;

/// The second key is how the first arrives from a section that the provider's own names as `settings`.
fn setting(upcalls: &Upcalls, name: &CStr, keys: [&'static CStr; 2]) -> Result<Option<Vec<u8>>, Error> {
    keys.into_iter().try_fold(
        variable(name)?,
        |found, key| if found.is_some() { Ok(found) } else { upcalls.setting(key) },
    )
}

pub fn read(upcalls: &Upcalls) -> Result<Settings, Inert> {
    cpu_mask::apply()?;
    let kernel = setting(upcalls, c"POWM_KERNEL", [c"kernel", c"settings.kernel"])?;
    let table_cache = setting(upcalls, c"POWM_TABLE_CACHE", [c"table_cache", c"settings.table_cache"])?;
    let table_cache = table_cache.map_or(Some(Settings::DEFAULT.table_cache), |text| parse_size(&text));
    Ok(Settings {
        choice: parse_kernel(kernel.as_deref())?,
        table_cache: table_cache.ok_or(Inert::BadTableCache)?,
    })
}

/// Whether to activate the default provider if no other is active. A config that has seen to the
/// other providers says no.
pub fn loads_default(upcalls: &Upcalls) -> Result<bool, Error> {
    Ok(upcalls.setting(c"load_default")?.is_none_or(|text| text.trim_ascii() != b"0"))
}

/// Bytes, or a whole number of `K`, `M` or `G`, which are powers of 1024 with or without `B` or `iB`.
fn parse_size(text: &[u8]) -> Option<usize> {
    let text = text.trim_ascii();
    let (digits, unit) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let units = [["", "B", "bytes"], ["K", "KB", "KiB"], ["M", "MB", "MiB"], ["G", "GB", "GiB"]];
    let is_unit = |name: &&str| unit.trim_ascii().eq_ignore_ascii_case(name.as_bytes());
    let power = units.iter().position(|names| names.iter().any(is_unit))?;
    std::str::from_utf8(digits).ok()?.parse::<usize>().ok()?.checked_mul(1 << (10 * power))
}

fn parse_kernel(text: Option<&[u8]>) -> Result<Choice, Inert> {
    let text = std::str::from_utf8(text.unwrap_or(b"auto")).unwrap_or_default();
    match text.parse::<Choice>() {
        // It takes vectors to be well ahead of stock. The integer kernels gain a tenth at most.
        Ok(Choice::Auto) if !matches!(Choice::Auto.preferred(), Kernel::Ifma | Kernel::Fma) => {
            Err(Inert::NoVectorKernel)
        }
        Ok(choice) => choice.is_available().then_some(choice).ok_or(Inert::MissingKernel),
        Err(_) if text.trim_ascii().eq_ignore_ascii_case("off") => Err(Inert::Off),
        Err(_) => Err(Inert::UnknownKernel),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_as_people_type_them() {
        for text in ["8388608", "8M", "8m", " 8 MiB\r", "8MB", "8192k", "8388608 bytes"] {
            assert_eq!(parse_size(text.as_bytes()), Some(8 << 20), "{text:?}");
        }
        assert_eq!(parse_size(b"0"), Some(0));
        for text in ["M", "-1", "1.5M", "8,192", "8 T", "0x10", "99999999999999999999", "99999999999G"] {
            assert_eq!(parse_size(text.as_bytes()), None, "{text:?}");
        }
    }
}
