//! What the file of a program or a library says about the OpenSSL that it uses.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::{ffi::OsStrExt, fs::FileExt, fs::OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use bstr::ByteSlice;
use elf::abi::{DT_RPATH, DT_RUNPATH, PT_INTERP};
use elf::{ElfStream, endian::AnyEndian, file::FileHeader};

use crate::{files, libcrypto::SONAMES};

/// That of an ELF file, from its first bytes.
pub fn header(file: &[u8]) -> Option<FileHeader<AnyEndian>> {
    let (ident, tail) = file.split_at_checked(elf::abi::EI_NIDENT)?;
    FileHeader::parse_tail(elf::file::parse_ident(ident).ok()?, tail).ok()
}

/// A copy of OpenSSL's libcrypto of any version, in a library or built into a program.
pub struct Embedded {
    /// The config that it reads where `OPENSSL_CONF` is not set, if the file tells.
    pub config: Option<PathBuf>,
    pub has_engines: bool,
}

/// No real program is larger, and a hostile file could be of any size.
const MOST_BYTES: u64 = 2 << 30;
const PIECE_BYTES: u64 = 1 << 18;

impl Embedded {
    /// Pieces overlap by the longest path, so that none of the strings is missed at a seam.
    pub fn in_file(path: &Path) -> Result<Option<Self>> {
        let cannot_read = || format!("cannot read {}", path.display());
        let mut file = {
            // Another user may swap the file for a pipe or a device.
            let handle =
                File::options().read(true).custom_flags(libc::O_PATH).open(path).with_context(cannot_read)?;
            ensure!(handle.metadata()?.is_file(), "{} is not a regular file", path.display());
            File::open(format!("/proc/self/fd/{}", handle.as_raw_fd()))
                .with_context(cannot_read)?
                .take(MOST_BYTES)
        };
        // Any copy that can read a config has the first two. They are put together here, so that this very
        // program does not have them.
        let mut strings = [["OPENSSL", "CONF\0"], ["alg", "section\0"], ["dynamic", "path\0"]]
            .map(|parts| (parts.join("_"), false));
        let (mut piece, mut config) = (Vec::new(), None);
        while (&mut file).take(PIECE_BYTES).read_to_end(&mut piece).with_context(cannot_read)? > 0 {
            strings
                .iter_mut()
                .for_each(|(string, is_found)| *is_found = *is_found || piece.contains_str(string));
            config = config.or_else(|| {
                let (directory, _) = piece.split_once_str("OPENSSLDIR: \"/")?.1.split_once_str("\"")?;
                Some(Path::new("/").join(OsStr::from_bytes(directory)).join("openssl.cnf"))
            });
            piece.drain(..piece.len().saturating_sub(libc::PATH_MAX as usize));
        }
        let [has_variable, has_key, has_engines] = strings.map(|(_, is_found)| is_found);
        Ok((has_variable && has_key).then_some(Self { config, has_engines }))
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
        let start = files::read_start(&program, 256)?;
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
    /// The libcrypto that it links. Failing that, it is one that lies where the program looks first for
    /// libraries, and so the one that its modules get, as with conda's Python.
    Library(PathBuf),
    /// If it has one built in, a module can reach that only through symbols that the program exports.
    NoLibrary { shows_symbols: bool },
}

/// Asking the dynamic loader lets the program's author run code. Unless that `is_trusted`, the answer
/// leaves out a libcrypto in the usual places.
pub fn linkage(program: &Path, is_trusted: bool) -> Result<Linkage> {
    let file = match File::open(program) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(Linkage::Unknown),
        file => file?,
    };
    let Ok(mut elf) = ElfStream::<AnyEndian, _>::open_stream(&file) else { return Ok(Linkage::Unknown) };
    let Some(segment) = elf.segments().iter().find(|segment| segment.p_type == PT_INTERP) else {
        return Ok(Linkage::NoLibrary { shows_symbols: false });
    };
    let mut interpreter = vec![0; segment.p_filesz.saturating_sub(1).min(4096) as usize];
    file.read_exact_at(&mut interpreter, segment.p_offset)?;
    // `$ORIGIN` is the directory of the real file.
    let program = program.canonicalize()?;
    let linked =
        if is_trusted { linked_libcrypto(OsStr::from_bytes(&interpreter).as_ref(), &program)? } else { None };
    Ok(match linked.or_else(|| libcrypto_in_run_path(&mut elf, program.parent()?)) {
        Some(library) => Linkage::Library(library),
        None => Linkage::NoLibrary { shows_symbols: exports_openssl(&mut elf) },
    })
}

fn exports_openssl(elf: &mut ElfStream<AnyEndian, &File>) -> bool {
    elf.dynamic_symbol_table().ok().flatten().is_some_and(|(symbols, names)| {
        symbols.iter().any(|symbol| {
            names.get(symbol.st_name as usize).is_ok_and(|name| name == "OSSL_PROVIDER_try_load")
        })
    })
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
