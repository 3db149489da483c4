//! What an entry of a bundle is for, and its id.

use std::env::consts::ARCH;

/// The version of our entries and of the manifest. It is part of their ids.
pub const VERSION: u32 = 1;

/// The AMD architecture that retargeted code is compiled as, and that its program is told.
pub const ARCHITECTURE: &str = "gfx1030";

const AMD: &str = "amdgcn-amd-amdhsa-";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// AMD's code object for a target id, such as `gfx90a:xnack-`.
    Amd(String),
    /// PTX text. The driver compiles an entry whole, so a large module may come in parts, counted from 0. Part 0 has
    /// every variable, and every kernel that uses one.
    Ptx(u32),
    /// A shared object for a CPU architecture, as `std::env::consts::ARCH` names it.
    CpuObject(String),
    /// LLVM bitcode for a CPU architecture, which `hipcc` finishes a kernel at a time.
    CpuBitcode(String),
}

impl Target {
    pub fn host_object() -> Self {
        Self::CpuObject(ARCH.to_owned())
    }

    pub fn host_bitcode() -> Self {
        Self::CpuBitcode(ARCH.to_owned())
    }

    pub fn is_retargeted(&self) -> bool {
        !matches!(self, Self::Amd(_))
    }

    pub fn id(&self) -> String {
        match self {
            Self::Amd(processor) => format!("hipv4-{AMD}-{processor}"),
            Self::Ptx(part) => format!("anyroc{VERSION}-nvptx64-nvidia-cuda--{part}"),
            Self::CpuObject(arch) => format!("anyroc{VERSION}-{arch}-unknown-linux--object"),
            Self::CpuBitcode(arch) => format!("anyroc{VERSION}-{arch}-unknown-linux--bitcode"),
        }
    }

    pub(crate) fn from_id(id: &str) -> Option<Self> {
        let (kind, rest) = id.split_once('-')?;
        if matches!(kind, "hip" | "hipv4") {
            // Older bundles have no empty environment field in the triple.
            return Some(Self::Amd(rest.strip_prefix(AMD)?.trim_start_matches('-').to_owned()));
        }
        let (arch, last) = (rest.split('-').next()?, rest.rsplit('-').next()?);
        let target = match last {
            "object" => Self::CpuObject(arch.to_owned()),
            "bitcode" => Self::CpuBitcode(arch.to_owned()),
            part => Self::Ptx(part.parse().ok()?),
        };
        (target.id() == id).then_some(target)
    }
}

pub(crate) fn host_id() -> String {
    format!("host-{ARCH}-unknown-linux-gnu-")
}

pub(crate) fn manifest_id() -> String {
    format!("anyroc{VERSION}-unknown-unknown-unknown--manifest")
}

/// The version in `id`, if it is an entry of ours in another version of the format.
pub(crate) fn other_version(id: &str) -> Option<&str> {
    let (version, _) = id.strip_prefix("anyroc")?.split_once('-')?;
    (version.parse() != Ok(VERSION)).then_some(version)
}
