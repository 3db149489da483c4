//! An ELF file's ROCm symbols, and whether it has precompiled AMD kernels.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use elf::ElfStream;
use elf::abi::STB_WEAK;
use elf::endian::AnyEndian;

#[derive(Default)]
pub struct Binary {
    /// Both hold only the functions of HIP, hipRTC, MIOpen and rocBLAS.
    pub imports: BTreeSet<String>,
    pub exports: BTreeSet<String>,
    pub has_amd_kernels: bool,
}

impl Binary {
    /// `None` for any other kind of file, which the system may still be able to start.
    pub fn read(file: &Path) -> Option<Self> {
        let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(file).ok()?).ok()?;
        let has_amd_kernels = elf.section_header_by_name(".hip_fatbin").ok()?.is_some();
        let mut binary = Self { has_amd_kernels, ..Self::default() };
        let Some((symbols, names)) = elf.dynamic_symbol_table().ok()? else { return Some(binary) };
        for symbol in symbols.iter() {
            let Some(name) = names.get(symbol.st_name as usize).ok().filter(|name| is_rocm_symbol(name)) else {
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

/// Other libraries' names, such as `hipblasSgemm`, go on in lower case.
fn is_rocm_symbol(name: &str) -> bool {
    let name = name.trim_start_matches("anyroc").trim_start_matches('_');
    let is_after = |prefix| name.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase));
    ["hip", "hiprtc", "miopen"].into_iter().any(is_after) || name.starts_with("rocblas_")
}
