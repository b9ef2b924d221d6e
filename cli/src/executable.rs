//! What the headers of a program or a library say.

use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::{ffi::OsStrExt, fs::FileExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use elf::{ElfStream, abi::PT_INTERP, endian::AnyEndian, file::Class};

/// The word size and the machine of an ELF file, from its first bytes.
pub fn architecture(file: &[u8]) -> Option<(Class, u16)> {
    let (ident, tail) = file.split_at_checked(elf::abi::EI_NIDENT)?;
    let header =
        elf::file::FileHeader::<AnyEndian>::parse_tail(elf::file::parse_ident(ident).ok()?, tail).ok()?;
    Some((header.class, header.e_machine))
}

/// The dynamic loader that a program names. A script or a static program has none.
fn interpreter(program: &Path) -> Result<Option<PathBuf>> {
    let file = match File::open(program) {
        // It may be run but not read, as set-user-id programs often are.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(None),
        file => file?,
    };
    let Ok(elf) = ElfStream::<AnyEndian, _>::open_stream(&file) else { return Ok(None) };
    let Some(segment) = elf.segments().iter().find(|segment| segment.p_type == PT_INTERP) else {
        return Ok(None);
    };
    let mut name = vec![0; segment.p_filesz.saturating_sub(1).min(4096) as usize];
    file.read_exact_at(&mut name, segment.p_offset)?;
    Ok(Some(OsStr::from_bytes(&name).into()))
}

/// The libcrypto that the dynamic loader would give `program`.
pub fn linked_libcrypto(program: &Path) -> Result<Option<PathBuf>> {
    let Some(interpreter) = interpreter(program)? else { return Ok(None) };
    // `$ORIGIN` is the directory of the real file.
    let listing = Command::new(&interpreter).arg("--list").arg(program.canonicalize()?).output();
    let listing = listing.with_context(|| format!("cannot start {}", interpreter.display()))?;
    ensure!(
        listing.status.success(),
        "cannot list its libraries: {}",
        String::from_utf8_lossy(&listing.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&listing.stdout).lines().find_map(|line| {
        let (_, location) = line.trim().strip_prefix("libcrypto.so")?.split_once(" => ")?;
        Some(location.rsplit_once(" (0x")?.0.into())
    }))
}
