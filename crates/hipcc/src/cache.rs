//! What `hipcc` keeps between runs, in the library's cache folder.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3;

use crate::error::Result;

/// The value of an environment variable, unless it is empty.
pub fn path_setting(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn digest(key: &impl Hash) -> String {
    let mut hasher = Xxh3::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// `None` where there is no folder that can be made.
pub fn folder() -> Option<PathBuf> {
    let cache = path_setting("ANYROC_CACHE_DIR")
        .or_else(|| Some(path_setting("XDG_CACHE_HOME")?.join("anyroc")))
        .or_else(|| Some(path_setting("HOME")?.join(".cache/anyroc")))?;
    let folder = cache.join("hipcc");
    fs::create_dir_all(&folder).ok().map(|()| folder)
}

/// The bytes that were kept under `key`, or else those that `make` gives.
pub fn kept(key: &impl Hash, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let Some(folder) = folder() else { return make() };
    let file = folder.join(digest(&(env!("CARGO_PKG_VERSION"), key)));
    let checksum = |bytes: &[u8]| xxhash_rust::xxh3::xxh3_64(bytes).to_le_bytes();
    if let Ok(stored) = fs::read(&file)
        && let Some((bytes, sum)) = stored.split_last_chunk()
        && checksum(bytes) == *sum
    {
        return Ok(bytes.to_vec());
    }
    let bytes = make()?;
    // Parallel builds race for the file, so it appears whole or not at all. A cache that is full only costs time.
    if let Ok(mut partial) = tempfile::NamedTempFile::new_in(folder)
        && partial.write_all(&[&bytes[..], &checksum(&bytes)].concat()).is_ok()
    {
        partial.persist(file).ok();
    }
    Ok(bytes)
}
