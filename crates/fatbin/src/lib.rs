//! The fat binary: the device code of one translation unit, for every back end.
//!
//! It is a clang offload bundle, so AMD's runtime and tools find their own entries in it and skip ours. Users keep
//! these bytes inside their programs, which makes this a stored format. A reader skips the entries and manifest fields
//! that it does not know; any other change needs a new [`VERSION`].

mod bundle;
pub mod cpu;
mod error;
mod manifest;
mod target;
#[cfg(test)]
mod tests;

pub use bundle::{ALIGNMENT, COMPRESSED_MAGIC, MAGIC, bundle_length};
pub use error::Error;
pub use manifest::{Kernel, Manifest, Parameter, Variable};
pub use target::{ARCHITECTURE, Target, VERSION};

use bundle::Entry;

/// A bundle whose table of entries and manifest have been read. The code itself is checked when it is asked for.
#[derive(Debug)]
pub struct FatBinary<'a> {
    bytes: &'a [u8],
    entries: Vec<Entry<'a>>,
    manifest: Option<Manifest>,
}

impl<'a> FatBinary<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let entries = bundle::read(bytes)?;
        if let Some(version) = entries.iter().find_map(|entry| target::other_version(entry.id)) {
            return Err(Error::Version(version.to_owned()));
        }
        let manifest = entries.iter().find(|entry| entry.id == target::manifest_id());
        let manifest = manifest.map(|entry| Manifest::decode(unseal(entry)?)).transpose()?;
        Ok(Self { bytes, entries, manifest })
    }

    /// The bundle at an address, as HIP passes one.
    ///
    /// # Safety
    /// The bytes there must be a whole bundle or other code, and last for `'a`.
    #[allow(unsafe_code)]
    pub unsafe fn at(address: usize) -> Result<Self, Error> {
        // SAFETY: other code is read only up to its first byte that differs from the magic string, and a bundle only as
        // far as its table leads.
        let prefix = |length| unsafe { std::slice::from_raw_parts(address as *const u8, length) };
        Self::parse(prefix(bundle_length(|length| Some(prefix(length)))?))
    }

    /// The whole bundle, as AMD's runtime takes it.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// `None` for a bundle of AMD's own compiler.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> + '_ {
        self.entries.iter().filter_map(|entry| Target::from_id(entry.id))
    }

    /// The code for `target` as it was given to [`write()`], if the bundle has any.
    pub fn code(&self, target: &Target) -> Result<Option<&'a [u8]>, Error> {
        let found = self.entries.iter().find(|entry| Target::from_id(entry.id).as_ref() == Some(target));
        found.map(|entry| if target.is_retargeted() { unseal(entry) } else { Ok(entry.bytes) }).transpose()
    }
}

/// A bundle of `manifest` and the code for each target.
pub fn write(manifest: &Manifest, code: &[(Target, &[u8])]) -> Vec<u8> {
    // Clang's tools expect an empty entry for the host.
    let mut entries = vec![(target::host_id(), Vec::new()), (target::manifest_id(), seal(&manifest.encode()))];
    for (target, bytes) in code {
        entries.push((target.id(), if target.is_retargeted() { seal(bytes) } else { bytes.to_vec() }));
    }
    bundle::write(&entries)
}

/// Each entry of ours ends in its CRC-32, since the loaders of machine code and bitcode trust their input.
fn seal(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

fn unseal<'a>(entry: &Entry<'a>) -> Result<&'a [u8], Error> {
    match entry.bytes.split_last_chunk() {
        Some((bytes, checksum)) if crc32fast::hash(bytes).to_le_bytes() == *checksum => Ok(bytes),
        _ => Err(Error::Damaged(format!("the checksum of its entry {} is wrong", entry.id))),
    }
}
