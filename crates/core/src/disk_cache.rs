//! Compiled kernels and search results on disk. Every failure here only costs a compile or a search.
//!
//! An entry is a checksum followed by the content, and appears atomically by a rename. It holds code that we run, so a
//! folder or file that another user could have written is ignored. Both are checked once they are open, so that neither
//! can be swapped after its check.

use std::ffi::CString;
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags, Stat, fstat, openat, renameat, statat, unlinkat};
use rustix::process::{Resource, geteuid, getrlimit};
use xxhash_rust::xxh3::xxh3_128;

use crate::config::CONFIG;
use crate::log;

const MAX_BYTES: u64 = 256 << 20;
/// A smaller file counts as this much, which bounds the number of files too.
const MIN_BYTES: u64 = 16 << 10;

/// A process measures the folder at its first write and at every so many after.
const WRITES_BETWEEN_TRIMS: u64 = 256;
/// A temporary file older than this was left by a process that died.
const TEMP_FILE_LIFETIME: Duration = Duration::from_secs(3600);

const KEY_DIGITS: usize = 32;

pub struct Key(String);

impl Key {
    pub fn of(description: &[u8]) -> Self {
        Self(format!("{:0KEY_DIGITS$x}", xxh3_128(description)))
    }

    fn checksum(&self, content: &[u8]) -> [u8; 16] {
        (xxh3_128(content) ^ xxh3_128(self.0.as_bytes())).to_le_bytes()
    }
}

pub fn read(key: &Key) -> Option<Vec<u8>> {
    Folder::configured()?.read(key)
}

pub fn write(key: &Key, content: &[u8]) {
    if let Some(folder) = Folder::configured() {
        let _ = folder.write(key, content);
    }
}

fn is_private(stat: &Stat) -> bool {
    stat.st_uid == geteuid().as_raw() && stat.st_mode & 0o022 == 0
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

struct Folder(OwnedFd);

impl Folder {
    fn configured() -> Option<Self> {
        let path = CONFIG.cache_dir.as_ref()?.join("kernels");
        Self::open(&path)
            .inspect_err(|error| log::info(format_args!("{} cannot be the cache: {error}", path.display())))
            .ok()
    }

    fn open(path: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let folder = openat(CWD, path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        if is_private(&fstat(&folder)?) {
            Ok(Self(folder))
        } else {
            Err(io::Error::other("another user could write it"))
        }
    }

    fn read(&self, key: &Key) -> Option<Vec<u8>> {
        // Opening a pipe would wait for a writer.
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut file = File::from(openat(&self.0, &key.0, flags, Mode::empty()).ok()?);
        let stat = fstat(&file)
            .ok()
            .filter(|stat| is_private(stat) && FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile)?;
        let mut checksum = [0; 16];
        let len = (stat.st_size as usize).checked_sub(checksum.len()).filter(|&len| len < MAX_BYTES as usize)?;
        let mut content = bytemuck::try_zeroed_vec(len).ok()?;
        file.read_exact(&mut checksum).and_then(|()| file.read_exact(&mut content)).ok()?;
        (checksum == key.checksum(&content)).then_some(content)
    }

    fn write(&self, key: &Key, content: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let (serial, checksum) = (WRITES.fetch_add(1, Ordering::Relaxed), key.checksum(content));
        // Passing this limit would raise a signal that ends the process.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| (checksum.len() + content.len()) as u64 > limit) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if serial.is_multiple_of(WRITES_BETWEEN_TRIMS) {
            self.trim(MAX_BYTES, TEMP_FILE_LIFETIME)?;
        }
        // In containers, each run may have the PID of a process that died with a temporary file open.
        let temp_file = format!("{}.{}.{serial}.{}", key.0, std::process::id(), since_epoch().as_nanos());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(openat(&self.0, &temp_file, flags, Mode::RUSR | Mode::WUSR)?);
        let written = file.write_all(&checksum).and_then(|()| file.write_all(content));
        let published = written.and_then(|()| Ok(renameat(&self.0, &temp_file, &self.0, &key.0)?));
        published.inspect_err(|_| _ = unlinkat(&self.0, &temp_file, AtFlags::empty()))
    }

    /// Removes abandoned temporary files, and our oldest files until the rest fit.
    fn trim(&self, max_bytes: u64, temp_lifetime: Duration) -> io::Result<()> {
        let is_ours = |name: &[u8]| name.get(..KEY_DIGITS).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit));
        let (now, mut files) = (since_epoch().as_secs(), Vec::<(u64, u64, CString)>::new());
        for entry in Dir::read_from(&self.0)?.flatten().filter(|entry| is_ours(entry.file_name().to_bytes())) {
            let Ok(stat) = statat(&self.0, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW) else { continue };
            let (age, bytes) = (now.saturating_sub(stat.st_mtime as u64), MIN_BYTES.max(stat.st_size as u64));
            files.try_reserve(1)?;
            files.push((age, bytes, entry.file_name().into()));
        }
        files.sort_unstable();
        let mut kept = 0u64;
        for (age, bytes, name) in files {
            let is_abandoned = name.as_bytes().get(KEY_DIGITS) == Some(&b'.') && age >= temp_lifetime.as_secs();
            if is_abandoned || kept.saturating_add(bytes) > max_bytes {
                let _ = unlinkat(&self.0, &name, AtFlags::empty());
            } else {
                kept += bytes;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, chown, symlink};

    use super::*;

    #[test]
    fn only_whole_private_entries_are_read() {
        let root = tempfile::tempdir().unwrap();
        let (dir, key, other) = (root.path().join("kernels"), Key::of(b"one"), Key::of(b"two"));
        let (folder, path, aside) = (Folder::open(&dir).unwrap(), dir.join(&key.0), root.path().join("aside"));
        let is_ignored_after = |damage: &dyn Fn() -> io::Result<()>| {
            folder.write(&key, b"code").unwrap();
            assert_eq!(folder.read(&key).unwrap(), b"code");
            damage().unwrap();
            folder.read(&key).is_none()
        };
        let entry = || File::options().write(true).open(&path);
        assert!(is_ignored_after(&|| fs::set_permissions(&path, Permissions::from_mode(0o620))));
        assert!(is_ignored_after(&|| fs::set_permissions(&path, Permissions::from_mode(0o602))));
        assert!([0, 15, 18, 21, 1 << 32].iter().all(|&len| is_ignored_after(&|| entry()?.set_len(len))));
        assert!(is_ignored_after(&|| entry()?.write_all(b"junk")));
        assert!(is_ignored_after(&|| fs::rename(&path, &aside).and(symlink(&aside, &path))));
        assert!(is_ignored_after(&|| fs::remove_file(&path).and(Ok(rustix::fs::mkfifoat(CWD, &path, Mode::RUSR)?))));
        assert!(is_ignored_after(&|| fs::rename(&path, dir.join(&other.0))) && folder.read(&other).is_none());
        if chown(&aside, Some(geteuid().as_raw() + 1), None).is_ok() {
            assert!(is_ignored_after(&|| fs::rename(&aside, &path)));
        } else {
            let _ = writeln!(io::stderr(), "skipped: an entry of another user's, which only root can make");
        }
    }

    #[test]
    fn the_folder_is_made_private_and_is_not_used_otherwise() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("a/b");
        Folder::open(&dir).unwrap();
        assert_eq!(fs::metadata(&dir).unwrap().permissions().mode() & 0o077, 0);
        fs::set_permissions(&dir, Permissions::from_mode(0o770)).unwrap();
        assert!(Folder::open(&dir).is_err());
    }

    /// The quick form of `make fuzz-cache`.
    #[test]
    fn an_edited_entry_is_read_as_it_was_written_or_not_at_all() {
        let (root, key, mut random) = (tempfile::tempdir().unwrap(), Key::of(b"one"), fastrand::Rng::with_seed(1));
        let (folder, path) = (Folder::open(&root.path().join("a")).unwrap(), root.path().join("a").join(&key.0));
        for _ in 0..500 {
            let content: Vec<_> = (0..random.usize(..40)).map(|_| random.u8(..)).collect();
            folder.write(&key, &content).unwrap();
            let whole = fs::read(&path).unwrap();
            let (mut file, start) = (whole.clone(), random.usize(..=whole.len()));
            let end = whole.len().min(start + random.choice([0, 1, 1, 100]).unwrap());
            file.splice(start..end, (0..random.usize(..3)).map(|_| random.u8(..)));
            fs::write(&path, &file).unwrap();
            assert_eq!(folder.read(&key), (file == whole).then_some(content));
        }
    }

    #[test]
    fn trimming_bounds_the_folder_and_spares_other_files() {
        let root = tempfile::tempdir().unwrap();
        let (dir, folder) = (root.path().join("kernels"), Folder::open(&root.path().join("kernels")).unwrap());
        let (notes, temp_file) = (dir.join("notes.txt"), dir.join(Key::of(b"").0 + ".1"));
        (0..5).for_each(|name| folder.write(&Key::of(&[name]), b"code").unwrap());
        fs::write(&notes, [0; 500]).and(fs::write(&temp_file, b"")).unwrap();
        folder.trim(MAX_BYTES, TEMP_FILE_LIFETIME).unwrap();
        assert!(temp_file.exists());
        folder.trim(2 * MIN_BYTES, Duration::ZERO).unwrap();
        assert!(notes.exists() && !temp_file.exists());
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 3);
    }
}
