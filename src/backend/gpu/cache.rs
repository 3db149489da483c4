//! Compiled kernels and search results on disk. Every failure here only costs a compile or a search.
//!
//! An entry is a checksum followed by the content, and appears whole by a rename. It holds code that we run, so a
//! folder or file that another user could have written is ignored.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::xxh3_128;

use crate::config::CONFIG;

const MAX_BYTES: u64 = 256 << 20;

/// A process measures the folder at its first write and at every so many after.
const WRITES_BETWEEN_TRIMS: u64 = 256;

pub(super) struct Key(String);

impl Key {
    pub(super) fn of(description: &[u8]) -> Self {
        Self(format!("{:032x}", xxh3_128(description)))
    }

    fn checksum(&self, content: &[u8]) -> [u8; 16] {
        (xxh3_128(content) ^ xxh3_128(self.0.as_bytes())).to_le_bytes()
    }
}

pub(super) fn read(key: &Key) -> Option<Vec<u8>> {
    read_in(&folder()?, key)
}

pub(super) fn write(key: &Key, content: &[u8]) {
    if let Some(folder) = folder() {
        let _ = write_in(&folder, key, content);
    }
}

fn folder() -> Option<PathBuf> {
    let folder = CONFIG.cache_dir.as_ref()?.join("kernels");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    is_private(&fs::metadata(&folder).ok()?).then_some(folder)
}

fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

fn read_in(folder: &Path, key: &Key) -> Option<Vec<u8>> {
    let mut file = File::open(folder.join(&key.0)).ok()?;
    file.metadata().ok().filter(|metadata| is_private(metadata) && metadata.len() < MAX_BYTES)?;
    let (mut checksum, mut content) = ([0; 16], Vec::new());
    file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut content)).ok()?;
    (checksum == key.checksum(&content)).then_some(content)
}

fn write_in(folder: &Path, key: &Key, content: &[u8]) -> std::io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    let serial = WRITES.fetch_add(1, Ordering::Relaxed);
    if serial.is_multiple_of(WRITES_BETWEEN_TRIMS) {
        trim(folder, MAX_BYTES)?;
    }
    let draft = folder.join(format!("{}.{}.{serial}", key.0, std::process::id()));
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
    let written = file.write_all(&key.checksum(content)).and_then(|()| file.write_all(content));
    written.and_then(|()| fs::rename(&draft, folder.join(&key.0))).or_else(|_| fs::remove_file(&draft))
}

/// Removes our oldest files until the rest fit.
fn trim(folder: &Path, max_bytes: u64) -> std::io::Result<()> {
    let is_ours = |name: &[u8]| name.get(..32).is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit));
    let entries = fs::read_dir(folder)?.flatten().filter(|entry| is_ours(entry.file_name().as_encoded_bytes()));
    let mut files: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in files {
        total += metadata.len();
        if total > max_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_whole_private_entries_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, key, other) = (folder.path(), Key::of(b"one"), Key::of(b"two"));
        let path = folder.join(&key.0);
        write_in(folder, &key, b"code").unwrap();
        assert_eq!(read_in(folder, &key).unwrap(), b"code");

        fs::copy(&path, folder.join(&other.0)).unwrap();
        assert_eq!(read_in(folder, &other), None, "an entry under another's name");

        fs::set_permissions(&path, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(read_in(folder, &key), None, "an entry that anyone can write");

        write_in(folder, &key, b"code").unwrap();
        File::options().write(true).open(&path).unwrap().set_len(18).unwrap();
        assert_eq!(read_in(folder, &key), None, "a truncated entry");
    }

    #[test]
    fn trimming_bounds_the_folder_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), [0; 500]).unwrap();
        for name in 0..5 {
            write_in(folder.path(), &Key::of(&[name]), &[0; 84]).unwrap();
        }
        trim(folder.path(), 250).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
        assert!(folder.path().join("notes.txt").exists());
    }
}
