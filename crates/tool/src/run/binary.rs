//! An ELF file's ROCm symbols, and whether it has precompiled AMD kernels.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyroc_fatbin::{FatBinary, bundle_length};
use elf::ElfStream;
use elf::abi::STB_WEAK;
use elf::endian::AnyEndian;

use super::symbol::Library;

#[derive(Default)]
pub struct Binary {
    /// Both hold only the symbols of the libraries that anyroc stands in for.
    pub imports: BTreeSet<String>,
    pub exports: BTreeSet<String>,
    pub has_amd_kernels: bool,
}

/// Whether every fat binary in a section has a manifest, and so comes from our `hipcc`. Zeros lie between them.
fn is_retargeted(mut section: &[u8]) -> bool {
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        let bytes = &section[start..];
        match bundle_length(|length| bytes.get(..length)).ok().and_then(|length| bytes.split_at_checked(length)) {
            Some((bundle, rest)) if FatBinary::parse(bundle).is_ok_and(|it| it.manifest().is_some()) => section = rest,
            _ => return false,
        }
    }
    true
}

impl Binary {
    /// `None` for any other kind of file, which the system may still be able to start.
    pub fn read(file: &Path) -> Option<Self> {
        let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(file).ok()?).ok()?;
        let section = elf.section_header_by_name(".hip_fatbin").ok()?.copied();
        let has_amd_kernels =
            section.is_some_and(|section| !elf.section_data(&section).is_ok_and(|(bytes, _)| is_retargeted(bytes)));
        let mut binary = Self { has_amd_kernels, ..Self::default() };
        let Some((symbols, names)) = elf.dynamic_symbol_table().ok()? else { return Some(binary) };
        for symbol in symbols.iter() {
            let Some(name) = names.get(symbol.st_name as usize).ok().filter(|name| Library::of(name).is_some()) else {
                continue;
            };
            if !symbol.is_undefined() {
                binary.exports.insert(name.into());
            } else if symbol.st_bind() != STB_WEAK {
                binary.imports.insert(name.into());
            }
        }
        Some(binary)
    }
}
