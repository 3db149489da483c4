//! Taking files out of conda's packages and Debian's. Each wraps a compressed tar archive.

use std::fs;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use super::Result;
use super::packages::{Origin, Package};

/// `bytes` have the package's checksum, so its paths are known to be harmless.
pub fn unpack(package: &Package, bytes: &[u8], folder: &Path) -> Result<()> {
    match package.origin {
        Origin::CondaForge => {
            let mut zip = zip::ZipArchive::new(Cursor::new(bytes))?;
            let name = format!("pkg-{}.tar.zst", package.file_name().trim_end_matches(".conda"));
            let compressed = BufReader::new(zip.by_name(&name)?);
            extract(package, ruzstd::decoding::StreamingDecoder::new_with_max_window_size(compressed, 1 << 30)?, folder)
        }
        Origin::Debian { .. } => {
            let (mut members, mut tar) = (ar::Archive::new(bytes), Vec::new());
            while let Some(member) = members.next_entry().transpose()? {
                if member.header().identifier() == b"data.tar.xz" {
                    lzma_rs::xz_decompress(&mut BufReader::new(member), &mut tar)?;
                }
            }
            extract(package, &tar[..], folder)
        }
    }
}

fn extract(package: &Package, tar: impl Read, folder: &Path) -> Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
        let place = package.contents.iter().find_map(|(from, to)| Some(format!("{to}{}", path.strip_prefix(from)?)));
        if let Some(file) = place.filter(|_| !entry.header().entry_type().is_dir()).map(|place| folder.join(place)) {
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            entry.unpack(file)?;
        }
    }
    Ok(())
}

/// Moves the contents of the folder `from` into the folder `to`.
pub fn merge(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && target.is_dir() {
            merge(&entry.path(), &target)
        } else {
            fs::rename(entry.path(), target)
        }?;
    }
    Ok(())
}
