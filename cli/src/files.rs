//! Writing files that name or hold code to load. Only their owner may be able to change them.

use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use rustix::fs::{Access, access, syncfs};
use rustix::process::geteuid;
use xattr::FileExt;

pub const PUBLIC: u32 = 0o644;
pub const PRIVATE: u32 = 0o600;
const DIRECTORY: u32 = 0o755;
const OTHERS_WRITE: u32 = 0o022;
pub const STICKY: u32 = 0o1000;
/// How the name of a file starts until it is whole.
const DRAFT: &str = ".powm-draft-";

/// A name that differs for different content.
pub fn content_name(content: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(content))
}

/// Reads at most `limit` bytes, as a file may be of any size or have no end.
pub fn read_start(path: impl AsRef<Path>, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn anyone_can_read(file: &Path) -> Result<bool> {
    let allows = |path: &Path, bit| path.metadata().is_ok_and(|metadata| metadata.mode() & bit != 0);
    Ok(allows(file, 0o004) && file.canonicalize()?.ancestors().skip(1).all(|parent| allows(parent, 0o001)))
}

/// The absolute path with no symbolic link in as much of it as exists.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path)?;
    let real = path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, above)));
    let (real, above) = real.with_context(|| format!("no part of {} exists", path.display()))?;
    Ok(real.components().chain(path.strip_prefix(above)?.components()).collect())
}

/// Makes what is missing of a directory's path, readable by all whatever the umask.
pub fn make_directory(path: &Path) -> Result<()> {
    let path = path::absolute(path)?;
    let missing: Vec<_> = path.ancestors().take_while(|directory| !directory.is_dir()).collect();
    let made = DirBuilder::new().recursive(true).mode(DIRECTORY).create(&path);
    let open = |directory| fs::set_permissions(directory, Permissions::from_mode(DIRECTORY));
    made.and_then(|()| missing.into_iter().try_for_each(open))
        .with_context(|| format!("cannot make {}", path.display()))
}

/// Makes a directory that no other user can change or swap. Returns its real path.
pub fn safe_directory(path: &Path) -> Result<PathBuf> {
    make_directory(path)?;
    let path = path.canonicalize()?;
    ensure_safe(&path)?;
    Ok(path)
}

/// Checks as much of a real path as exists.
pub fn ensure_safe(path: &Path) -> Result<()> {
    for directory in path.ancestors().filter(|directory| directory.exists()) {
        let (metadata, name) = (directory.metadata()?, directory.display());
        ensure!([0, geteuid().as_raw()].contains(&metadata.uid()), "{name} belongs to another user");
        // In a sticky directory such as /tmp, others cannot move what is ours.
        let sticky = metadata.mode() & STICKY != 0 && directory != path;
        let closed = metadata.mode() & OTHERS_WRITE == 0;
        ensure!(closed || sticky, "other users can write to {name}; `chmod go-w` would stop that");
    }
    Ok(())
}

/// Fails unless a file could be made at `path`, with any directories that it lacks.
pub fn ensure_can_make(path: &Path) -> Result<()> {
    let directory = path.ancestors().skip(1).find(|above| above.exists()).context("no directory")?;
    ensure!(directory.is_dir(), "{} is not a directory", directory.display());
    access(directory, Access::WRITE_OK).with_context(|| format!("cannot write in {}", directory.display()))
}

/// Removes the drafts of runs that were killed. A live run locks its draft before it writes a byte.
fn remove_abandoned_drafts(directory: &Path) {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
        let is_old = |file: &fs::Metadata| {
            file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() > 60))
        };
        let was_begun =
            entry.metadata().is_ok_and(|file| file.is_file() && (file.len() > 0 || is_old(&file)));
        if was_begun && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Never writes in place: a program that has a module mapped dies if the file is cut short, and one
/// that reads half a config loses its TLS policy. The new file stays locked while it is open.
fn replace(
    path: &Path,
    bytes: &[u8],
    is_new: bool,
    prepare: impl FnOnce(&File) -> Result<()>,
) -> Result<File> {
    let write = || -> Result<File> {
        let directory = path.parent().context("not a file's path")?;
        remove_abandoned_drafts(directory);
        let mut file = tempfile::Builder::new().prefix(DRAFT).tempfile_in(directory)?;
        // Where a file system has no locks, no one can take this one either.
        _ = file.as_file().lock();
        file.write_all(bytes)?;
        prepare(file.as_file())?;
        file.as_file().sync_all()?;
        let renamed = if is_new { file.persist_noclobber(path) } else { file.persist(path) };
        let file = renamed.map_err(|failure| failure.error)?;
        // The old file is gone, so nothing may count as a failure now. A directory that cannot be read
        // cannot be synced by itself.
        _ = File::open(directory).and_then(|open| open.sync_all()).or_else(|_| syncfs(&file));
        Ok(file)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether `path` is a file of this user's or root's, with this content and mode.
pub fn is_installed(path: &Path, bytes: &[u8], mode: u32) -> bool {
    let sound =
        |file: fs::Metadata| [0, geteuid().as_raw()].contains(&file.uid()) && file.mode() & 0o7777 == mode;
    let is_as_long = |file: &fs::Metadata| file.len() == bytes.len() as u64;
    // In pieces, as fresh memory for a whole module would cost `powm run` a millisecond.
    let has_bytes = |mut file: File| {
        let mut buffer = [0; 1 << 16];
        bytes
            .chunks(buffer.len())
            .all(|piece| file.read_exact(&mut buffer[..piece.len()]).is_ok() && buffer.starts_with(piece))
    };
    path.symlink_metadata().is_ok_and(|file| is_as_long(&file) && sound(file))
        && File::open(path).is_ok_and(has_bytes)
}

pub fn install(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if is_installed(path, bytes, mode) {
        return Ok(());
    }
    install_over(path, bytes, mode, None).map(drop)
}

/// Tries the group and the owner apart, since a user may be able to give only the first.
fn keep_owner(file: &File, old: &fs::Metadata) -> io::Result<()> {
    fchown(file, None, Some(old.gid())).and(fchown(file, Some(old.uid()), None))
}

/// The new file has `mode`. It takes the group and the owner of `old`, each if this user may give it.
pub fn install_over(path: &Path, bytes: &[u8], mode: u32, old: Option<&fs::Metadata>) -> Result<File> {
    replace(path, bytes, false, |file| {
        file.set_permissions(Permissions::from_mode(mode))?;
        _ = old.map(|old| keep_owner(file, old));
        Ok(())
    })
}

/// Fails if something has the name by then. The file is returned open and locked.
pub fn create(path: &Path, bytes: &[u8], mode: u32) -> Result<File> {
    replace(path, bytes, true, |file| Ok(file.set_permissions(Permissions::from_mode(mode))?))
}

/// Gives a file new content. Its owner, mode, access list and security label stay.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, false, |file| {
        let old = path.metadata()?;
        keep_owner(file, &old).context("cannot keep its owner")?;
        let names = match xattr::list(path) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Vec::new(),
            names => names?.collect(),
        };
        // The kernel derives these two from the content.
        for name in names.iter().filter(|name| *name != "security.ima" && *name != "security.evm") {
            let value = xattr::get(path, name)?.unwrap_or_default();
            file.set_xattr(name, &value).with_context(|| format!("cannot keep its {}", name.display()))?;
        }
        Ok(file.set_permissions(old.permissions())?)
    })
    .map(drop)
}
