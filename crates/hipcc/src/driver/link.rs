//! Linking: the device code of `-fgpu-rdc`, and then the program or the static library.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyroc_fatbin::{FatBinary, MAGIC, Target};
use memchr::memmem;

use super::Driver;
use super::device::{bundle, portable};
use super::options::Stage;
use crate::error::{Error, Result};
use crate::process;

const HANDLE: &str = "__hip_gpubin_handle_";

/// What every program links with.
pub fn runtime_options(root: &Path) -> Vec<OsString> {
    let folder = root.join("lib").into_os_string();
    let search = ["-L".into(), folder.clone(), "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder];
    // ROCm 6's runtime had hipRTC in it, so Makefiles of that time do not name it.
    let libraries = ["-lamdhip64", "-Wl,--push-state,--as-needed", "-lhiprtc", "-Wl,--pop-state", "-pthread"];
    search.into_iter().chain(libraries.map(OsString::from)).collect()
}

impl Driver {
    /// `items` are the linker's files and options, in their order.
    pub(super) fn link(&self, mut items: Vec<OsString>) -> Result<()> {
        let options = &self.options;
        if options.is_relocatable {
            items.extend(self.link_device_code(&items)?.map(OsString::from));
        }
        let output = options.output.as_deref().unwrap_or(Path::new("a.out"));
        if options.stage == Stage::StaticLibrary {
            // `ar` would add to an old one.
            fs::remove_file(output).ok();
            let objects = items.iter().filter(|item| Path::new(item).is_file());
            return process::run(Command::new("ar").arg("rcsD").arg(output).args(objects));
        }

        let mut clang = self.clang();
        if !options.has("-fuse-ld") {
            clang.arg(format!("--ld-path={}", self.toolchain.lld().display()));
        }
        // A long list of objects may not fit on a command line.
        let quoted =
            |item: &OsString| item.as_bytes().iter().flat_map(|&byte| [b'\\', byte]).chain([b'\n']).collect::<Vec<_>>();
        let list = self.write_temporary("items", &items.iter().flat_map(quoted).collect::<Vec<_>>())?;
        clang.args(&options.host).arg(format!("@{}", list.display())).arg("-o").arg(output);
        if !options.common.iter().any(|option| option == "-r") {
            if let Some(folder) = self.toolchain.openmp().filter(|_| options.has("-fopenmp")) {
                clang.arg("-L").arg(&folder).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&folder);
            }
            clang.args(runtime_options(&self.root)).args(self.toolchain.builtins());
        }
        process::run(clang.args(options.is_verbose.then_some("-v")))
    }

    /// An object with one bundle of all the relocatable device code among `items`, if they have any.
    fn link_device_code(&self, items: &[OsString]) -> Result<Option<PathBuf>> {
        let files = static_inputs(items).into_iter().map(|file| fs::read(&file).map_err(Error::at(&file)));
        let files = files.collect::<Result<Vec<_>>>()?;
        let units: Vec<_> = files.iter().flat_map(|file| relocatable_units(file)).collect();
        if units.is_empty() {
            return Ok(None);
        }
        let code_for = |target: Target| {
            let lacking =
                || format!("an object has no device code for {}; compile all with the same targets", target.id());
            units.iter().map(|unit| Ok(unit.code(&target)?.ok_or_else(lacking)?)).collect::<Result<Vec<_>>>()
        };
        let amd_code =
            |architecture: &str| self.link_for_amd(architecture, &code_for(Target::Amd(architecture.to_owned()))?);
        let retargeted = || {
            if self.targets.are_retargeted() { self.retarget(&code_for(portable())?) } else { Ok(Default::default()) }
        };
        let (manifest, entries) = self.for_all_targets(amd_code, retargeted)?;
        self.write_temporary("linked.hipfb", &bundle(&manifest, &entries))?;

        // Each unit's host code refers to the bundle, and to the handle of its registration, by names of its own.
        let ids: BTreeSet<_> = files.iter().flat_map(|file| unit_ids(file)).collect();
        let labels = |prefix| -> String {
            ids.iter().map(|id| format!(".globl {prefix}{id}\n.hidden {prefix}{id}\n{prefix}{id}:\n")).collect()
        };
        let (code, handle) = (labels("__hip_fatbin_"), labels(HANDLE));
        let assembly = format!(
            ".section .hip_fatbin,\"a\"\n.p2align 12\n{code}.incbin \"linked.hipfb\"\n\
             .bss\n.p2align 3\n{handle}.zero 8\n.section .note.GNU-stack,\"\",%progbits\n"
        );
        self.write_temporary("linked.s", assembly.as_bytes())?;
        process::run(self.toolchain.clang().current_dir(&self.temporary).args([
            "-c",
            "linked.s",
            "-o",
            "device-code.o",
        ]))?;
        Ok(Some(self.temporary.path().join("device-code.o")))
    }

    fn link_for_amd(&self, architecture: &str, units: &[&[u8]]) -> Result<Vec<u8>> {
        let mut parts = architecture.split(':');
        let mut lld = Command::new(self.toolchain.lld());
        lld.args(["-m", "elf64_amdgpu", "--no-undefined", "-shared", "-plugin-opt=-amdgpu-internalize-symbols"]);
        lld.arg(format!("-plugin-opt=mcpu={}", parts.next().unwrap_or_default()));
        lld.arg(format!("-plugin-opt=O{}", self.options.code.optimization));
        // A target id writes `xnack-` for LLVM's `-xnack`.
        for (feature, sign) in parts.filter_map(|part| part.split_at_checked(part.len().checked_sub(1)?)) {
            lld.arg(format!("-plugin-opt=-mattr={sign}{feature}"));
        }
        for (index, bitcode) in units.iter().enumerate() {
            lld.arg(self.write_temporary(&format!("{architecture}-{index}.bc"), bitcode)?);
        }
        self.output_of(&mut lld)
    }
}

/// The objects and static libraries that `items` name, directly or with `-l` and `-L`.
fn static_inputs(items: &[OsString]) -> Vec<PathBuf> {
    let values = |option: &'static str| {
        let value = move |(index, item): (usize, &OsString)| match item.as_bytes().strip_prefix(option.as_bytes())? {
            [] => items.get(index + 1).cloned(),
            joined => Some(OsStr::from_bytes(joined).to_owned()),
        };
        items.iter().enumerate().filter_map(value)
    };
    let library = |name: OsString| {
        let name = name.to_string_lossy();
        let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
        values("-L").map(|folder| Path::new(&folder).join(&file)).find(|file| file.is_file())
    };
    let is_static = |file: &PathBuf| {
        file.is_file() && !file.to_string_lossy().rsplit('/').next().is_some_and(|name| name.contains(".so"))
    };
    let files = items.iter().map(PathBuf::from).filter(is_static).chain(values("-l").filter_map(library));
    // A link may name a library twice.
    let mut seen = BTreeSet::new();
    files.filter(|file| seen.insert(file.canonicalize().ok())).collect()
}

/// The bundles of relocatable code in an object or an archive of them.
fn relocatable_units(file: &[u8]) -> impl Iterator<Item = FatBinary<'_>> {
    let is_relocatable = |unit: &FatBinary<'_>| {
        let is_amds_bitcode = |target: &Target| {
            !target.is_retargeted()
                && unit.code(target).is_ok_and(|code| code.is_some_and(|code| code.starts_with(b"BC")))
        };
        unit.targets().any(|target| target == portable() || is_amds_bitcode(&target))
    };
    memmem::find_iter(file, MAGIC).filter_map(|start| FatBinary::parse(&file[start..]).ok()).filter(is_relocatable)
}

/// The suffixes of the symbols by which the host code in `file` refers to its device code.
fn unit_ids(file: &[u8]) -> impl Iterator<Item = String> {
    let id = |start: usize| file[start + HANDLE.len()..].iter().take_while(|byte| byte.is_ascii_hexdigit());
    memmem::find_iter(file, HANDLE).map(move |start| id(start).copied().map(char::from).collect())
}
