//! Finding clang, AMD's headers and the device libraries, in anyroc's own folder or on the system.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{self, path_setting};
use crate::error::{Error, Result};

/// The one major version of LLVM whose bitcode and intrinsics the retargeting knows.
pub const LLVM_VERSION: u32 = 22;
/// The versions of HIP whose headers match the library's interface.
const HIP_VERSIONS: std::ops::RangeInclusive<(u32, u32)> = (7, 0)..=(7, 2);

pub const INSTALL_COMMAND: &str = "anyroc toolchain install";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// With LLVM's library and lld.
    Clang,
    HipHeaders,
    /// hipCUB, rocPRIM and rocThrust.
    Primitives,
    AmdLibraries,
    Libdevice,
}

/// The folder that `anyroc toolchain install` fills.
pub fn own_folder() -> Option<PathBuf> {
    let data = path_setting("XDG_DATA_HOME").or_else(|| Some(path_setting("HOME")?.join(".local/share")));
    path_setting("ANYROC_TOOLCHAIN").or_else(|| Some(data?.join(format!("anyroc/toolchain-{LLVM_VERSION}"))))
}

impl Part {
    pub const ALL: [Self; 5] = [Self::Clang, Self::HipHeaders, Self::Primitives, Self::AmdLibraries, Self::Libdevice];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::HipHeaders => "HIP's headers",
            Self::Primitives => "hipCUB, rocPRIM, rocThrust",
            Self::AmdLibraries => "AMD's device libraries",
            Self::Libdevice => "libdevice",
        }
    }

    /// Its file or folder. The system is searched only if `ANYROC_TOOLCHAIN` is not set.
    pub fn find(self) -> Option<PathBuf> {
        let system = if path_setting("ANYROC_TOOLCHAIN").is_some() { Vec::new() } else { system_prefixes() };
        own_folder().into_iter().chain(system).find_map(|prefix| self.find_in(&prefix))
    }

    fn find_in(self, prefix: &Path) -> Option<PathBuf> {
        let prefix = std::path::absolute(prefix).ok()?;
        let places = match self {
            Self::Clang => vec![format!("bin/clang-{LLVM_VERSION}")],
            Self::HipHeaders | Self::Primitives => vec!["include".to_owned()],
            Self::AmdLibraries => vec!["amdgcn/bitcode".to_owned(), format!("lib/clang/{LLVM_VERSION}/amdgcn/bitcode")],
            Self::Libdevice => vec!["nvvm/libdevice/libdevice.10.bc".to_owned()],
        };
        let mut paths = places.into_iter().filter_map(|place| prefix.join(place).canonicalize().ok());
        paths.find(|path| self.is_suitable(path))
    }

    fn is_suitable(self, path: &Path) -> bool {
        match self {
            Self::Clang => {
                llvm_library(path).is_some() && resources(path).is_dir() && path.with_file_name("ld.lld").exists()
            }
            // anyroc's own headers have no `amd_detail`.
            Self::HipHeaders => path.join("hip/amd_detail").is_dir() && has_hip_version(path),
            Self::Primitives => PRIMITIVES.iter().all(|name| path.join(name).is_dir()) && has_hip_version(path),
            // This one is new in the releases that have the code object version of our clang.
            Self::AmdLibraries => path.join("oclc_abi_version_600.bc").is_file(),
            Self::Libdevice => true,
        }
    }
}

const PRIMITIVES: [&str; 3] = ["hipcub", "rocprim", "thrust"];

fn system_prefixes() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let above_path =
        std::env::split_paths(&path).filter(|bin| bin.is_absolute()).filter_map(|bin| Some(bin.parent()?.into()));
    let named = ["ANYROC_ROCM_PATH", "ROCM_PATH", "ANYROC_CUDA_PATH", "CUDA_PATH", "CUDA_HOME"].map(path_setting);
    let llvm = format!("/usr/lib/llvm-{LLVM_VERSION}");
    let usual = [&llvm, "/opt/rocm", "/usr/local/cuda", "/usr/lib/cuda", "/usr"].map(PathBuf::from);
    named.into_iter().flatten().chain(above_path).chain(usual).collect()
}

fn has_hip_version(include: &Path) -> bool {
    let header = fs::read_to_string(include.join("hip/hip_version.h")).unwrap_or_default();
    let number = |name| header.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
    let version = number("#define HIP_VERSION_MAJOR").zip(number("#define HIP_VERSION_MINOR"));
    version.is_some_and(|version| HIP_VERSIONS.contains(&version))
}

fn beside(clang: &Path, path: &str) -> PathBuf {
    clang.ancestors().nth(2).unwrap_or(clang).join(path)
}

fn resources(clang: &Path) -> PathBuf {
    beside(clang, &format!("lib/clang/{LLVM_VERSION}"))
}

fn llvm_library(clang: &Path) -> Option<PathBuf> {
    let names = [format!("lib/libLLVM.so.{LLVM_VERSION}.1"), format!("lib/libLLVM-{LLVM_VERSION}.so")];
    names.iter().map(|name| beside(clang, name)).find(|library| library.exists())
}

#[derive(Debug)]
pub(crate) struct Toolchain {
    pub clang: PathBuf,
    /// Folders that hold AMD's headers and nothing else.
    pub includes: Vec<PathBuf>,
    /// The folder of `ocml.bc`.
    pub amd_libraries: PathBuf,
    libdevice: Option<PathBuf>,
}

impl Toolchain {
    /// Fails with the part that is missing.
    pub fn find() -> Result<Self, Part> {
        let find = |part: Part| part.find().ok_or(part);
        let (clang, headers) = (find(Part::Clang)?, find(Part::HipHeaders)?);
        let mut includes = vec![isolated(headers, &["hip"])];
        includes.extend(Part::Primitives.find().map(|folder| isolated(folder, &PRIMITIVES)));
        includes.dedup();
        Ok(Self { clang, includes, amd_libraries: find(Part::AmdLibraries)?, libdevice: Part::Libdevice.find() })
    }

    pub fn load_llvm(&self) -> Result<()> {
        crate::llvm::load(&llvm_library(&self.clang).ok_or("LLVM's library has gone")?)
    }

    /// Clang as `clang++`, without the configuration files that a conda environment has for its own compilers.
    pub fn clang(&self) -> Command {
        let mut command = Command::new(&self.clang);
        command.args(["--driver-mode=g++", "--no-default-config", "-Qunused-arguments"]);
        command
    }

    pub fn lld(&self) -> PathBuf {
        self.clang.with_file_name("ld.lld")
    }

    /// The folder of clang's own headers and run-time libraries.
    pub fn resources(&self) -> PathBuf {
        resources(&self.clang)
    }

    pub fn header_folders(&self) -> Vec<PathBuf> {
        self.includes.iter().cloned().chain([self.resources()]).collect()
    }

    /// compiler-rt's helper functions, of which older versions of libgcc lack those for bf16.
    pub fn builtins(&self) -> Option<PathBuf> {
        Some(self.resources().join(format!("lib/linux/libclang_rt.builtins-{ARCH}.a"))).filter(|file| file.exists())
    }

    /// The folder of an OpenMP library that the loader would not find by itself.
    pub fn openmp(&self) -> Option<PathBuf> {
        Some(beside(&self.clang, "lib/openmp")).filter(|folder| folder.is_dir())
    }

    pub fn libdevice(&self) -> Result<&Path> {
        self.libdevice.as_deref().ok_or_else(|| missing(Part::Libdevice))
    }
}

pub(crate) fn missing(part: Part) -> Error {
    format!("kernels need a toolchain, and {} could not be found. Install it with:\n    {INSTALL_COMMAND}", part.name())
        .into()
}

/// A folder with just the `names` of `include`. A system's folder cannot go first on the search path as it is: it would
/// hide anyroc's rocBLAS and MIOpen headers, and `/usr/include` would break `#include_next`.
fn isolated(include: PathBuf, names: &[&str]) -> PathBuf {
    if own_folder().and_then(|own| own.canonicalize().ok()).is_some_and(|own| include.starts_with(own)) {
        return include;
    }
    let Some(links) = cache::folder().map(|cache| cache.join(cache::digest(&(&include, names)))) else {
        return include;
    };
    fs::create_dir_all(&links).ok();
    let is_linked = |name: &&str| {
        std::os::unix::fs::symlink(include.join(name), links.join(name)).ok();
        links.join(name).exists()
    };
    if names.iter().all(is_linked) { links } else { include }
}
