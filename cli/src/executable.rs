//! What the file of a program or a library says about the OpenSSL that it uses.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::{ffi::OsStrExt, fs::FileExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use bstr::ByteSlice;
use elf::abi::{DT_RPATH, DT_RUNPATH, PT_INTERP};
use elf::{ElfStream, endian::AnyEndian, file::Class};

use crate::libcrypto::SONAMES;

/// The word size and the machine of an ELF file, from its first bytes.
pub fn architecture(file: &[u8]) -> Option<(Class, u16)> {
    let (ident, tail) = file.split_at_checked(elf::abi::EI_NIDENT)?;
    let header =
        elf::file::FileHeader::<AnyEndian>::parse_tail(elf::file::parse_ident(ident).ok()?, tail).ok()?;
    Some((header.class, header.e_machine))
}

/// A copy of OpenSSL's libcrypto of any version, in a library or built into a program.
pub struct Embedded {
    /// The config that it reads where `OPENSSL_CONF` is not set, if the file tells.
    pub config: Option<PathBuf>,
    pub has_engines: bool,
}

impl Embedded {
    pub fn find(file: &[u8]) -> Option<Self> {
        // Any copy that can read a config has these two names.
        ["OPENSSL_CONF\0", "openssl_conf\0"].iter().all(|name| file.contains_str(name)).then(|| {
            let rest = file.split_once_str("OPENSSLDIR: \"/").map(|(_, rest)| rest);
            let directory = rest.and_then(|rest| rest.split_once_str("\"")).map(|(directory, _)| directory);
            Self {
                config: directory
                    .map(|name| Path::new("/").join(OsStr::from_bytes(name)).join("openssl.cnf")),
                has_engines: file.contains_str("dynamic_path\0"),
            }
        })
    }

    pub fn in_file(path: &Path) -> Result<Option<Self>> {
        Ok(Self::find(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
    }
}

/// The program that does the work of `command`, a path and its arguments: past `env` and `#!`.
pub fn real_program(command: &[&str]) -> Result<PathBuf> {
    let mut words: Vec<String> = command.iter().map(|&word| word.into()).collect();
    // Linux follows as many interpreters.
    for _ in 0..5 {
        if words.first().is_some_and(|word| Path::new(word).ends_with("env")) {
            let is_for_env = |word: &&String| word.starts_with('-') || word.contains('=');
            words = words[1..].iter().skip_while(is_for_env).cloned().collect();
        }
        let name = words.first().context("it names no program")?;
        let program = which::which(name).with_context(|| format!("cannot find {name}"))?;
        let mut start = Vec::new();
        File::open(&program)?.take(256).read_to_end(&mut start)?;
        let Some(line) = start.strip_prefix(b"#!").and_then(|rest| rest.lines().next()) else {
            return Ok(program);
        };
        words = line.to_str_lossy().split_whitespace().map(str::to_owned).collect();
    }
    anyhow::bail!("its interpreters form a chain without end")
}

/// How a program comes by its libraries.
pub enum Linkage {
    /// A script, or a file that may be run but not read, as set-user-id programs often are.
    Unknown,
    Static,
    /// With the libcrypto that it links. Failing that, it is one that lies where the program looks first
    /// for libraries, and so the one that its modules get, as with conda's Python.
    Dynamic(Option<PathBuf>),
}

pub fn linkage(program: &Path) -> Result<Linkage> {
    let file = match File::open(program) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(Linkage::Unknown),
        file => file?,
    };
    let Ok(mut elf) = ElfStream::<AnyEndian, _>::open_stream(&file) else { return Ok(Linkage::Unknown) };
    let Some(segment) = elf.segments().iter().find(|segment| segment.p_type == PT_INTERP) else {
        return Ok(Linkage::Static);
    };
    let mut interpreter = vec![0; segment.p_filesz.saturating_sub(1).min(4096) as usize];
    file.read_exact_at(&mut interpreter, segment.p_offset)?;
    // `$ORIGIN` is the directory of the real file.
    let program = program.canonicalize()?;
    let linked = linked_libcrypto(OsStr::from_bytes(&interpreter).as_ref(), &program)?;
    Ok(Linkage::Dynamic(linked.or_else(|| libcrypto_in_run_path(&mut elf, program.parent()?))))
}

fn linked_libcrypto(interpreter: &Path, program: &Path) -> Result<Option<PathBuf>> {
    let listing = Command::new(interpreter).arg("--list").arg(program).output();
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

fn libcrypto_in_run_path(elf: &mut ElfStream<AnyEndian, &File>, origin: &Path) -> Option<PathBuf> {
    let entry = elf.dynamic().ok()??.iter().find(|entry| [DT_RPATH, DT_RUNPATH].contains(&entry.d_tag))?;
    let (_, strings) = elf.dynamic_symbol_table().ok()??;
    let list = strings.get(entry.d_val() as usize).ok()?.replace("${ORIGIN}", "$ORIGIN");
    let directories =
        list.split(':').map(|name| PathBuf::from(name.replace("$ORIGIN", &origin.to_string_lossy())));
    let names = || SONAMES.into_iter().chain(["libcrypto.so.1.1"]);
    let mut files = directories.flat_map(|directory| names().map(move |name| directory.join(name)));
    files.find(|file| file.is_absolute() && file.exists())
}
