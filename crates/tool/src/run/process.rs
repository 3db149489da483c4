//! What the loader would make of a program with some jump libraries on its path.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::binary::Binary;
use super::symbol::{Library, source_name};

type Environment = Vec<(&'static str, OsString)>;

pub struct Process {
    pub environment: Environment,
    /// The program, and the libraries that the loader finds.
    binaries: Vec<(PathBuf, Binary)>,
    absent: BTreeSet<String>,
}

impl Process {
    /// `folders` hold the jump libraries.
    pub fn new(program: &Path, folders: &[PathBuf]) -> Self {
        let mut environment = vec![prepended("LD_LIBRARY_PATH", folders.iter().map(Into::into))];
        let mut libraries = dependencies(program, &environment);

        // A search path that is built into a program goes before LD_LIBRARY_PATH, but a library that is loaded already wins.
        let bypassed = libraries.iter().filter_map(|(name, file)| {
            let jump = folders.iter().map(|folder| folder.join(name)).find(|jump| jump.exists())?;
            file.as_ref().is_some_and(|file| *file != jump).then(|| jump.into())
        });
        let bypassed: Vec<_> = bypassed.collect();
        if !bypassed.is_empty() {
            // ldd lists them too. A bare name would go through the program's own path again.
            environment.push(prepended("LD_PRELOAD", bypassed));
            libraries = dependencies(program, &environment);
        }

        let absent = libraries.iter().filter(|(_, file)| file.is_none()).map(|(name, _)| name.clone()).collect();
        let files = [program.into()].into_iter().chain(libraries.into_iter().filter_map(|(_, file)| file));
        let binaries = files.filter_map(|file: PathBuf| Binary::read(&file).map(|binary| (file, binary))).collect();
        Self { environment, binaries, absent }
    }

    fn missing<'a>(&'a self, binary: &'a Binary) -> impl Iterator<Item = &'a String> {
        binary.imports.iter().filter(|name| self.binaries.iter().all(|(_, other)| !other.exports.contains(*name)))
    }

    /// A library beyond those `kept` whose jump library will not do, and the reason.
    pub fn needs_from_amd(&self, kept: &BTreeSet<Library>) -> Option<(Library, String)> {
        self.binaries.iter().find_map(|(file, binary)| {
            let imports = |library| binary.imports.iter().any(|name| Library::of(name) == Some(library));
            let lacks = |library| self.missing(binary).any(|name| Library::of(name) == Some(library));
            // A hipBLAS handle is a rocBLAS handle, and programs pass one for the other.
            let shares_handles =
                kept.contains(&Library::Rocblas) && imports(Library::Rocblas) && imports(Library::Hipblas);
            let findings = [
                (Library::Rocblas, lacks(Library::Rocblas), "needs rocBLAS's private symbols, so AMD's rocBLAS stays"),
                (
                    Library::HipblasLt,
                    lacks(Library::HipblasLt),
                    "needs more of hipBLASLt than anyroc has, so AMD's stays",
                ),
                (
                    Library::Hipblas,
                    shares_handles,
                    "may pass hipBLAS's handles to that rocBLAS, so AMD's hipBLAS stays",
                ),
            ];
            let (library, _, reason) =
                findings.into_iter().find(|(library, holds, _)| *holds && !kept.contains(library))?;
            Some((library, format!("{} {reason}", file.display())))
        })
    }

    pub fn obstacles(&self, program: &Path, on_amd: bool) -> Vec<String> {
        let needs = |name| format!("{} needs {name}, which is not installed or part of anyroc", program.display());
        let mut found = Vec::from_iter(self.absent.iter().map(needs));
        for (file, binary) in &self.binaries {
            let (file, has_foreign_kernels) = (file.display(), binary.has_amd_kernels && !on_amd);
            if has_foreign_kernels {
                found.push(format!("{file} carries kernels that were compiled for AMD GPUs, and those run nowhere else; build their source with anyroc's hipcc instead"));
            }
            // Those kernels may need more functions to register them, which the message above covers.
            let missing = self.missing(binary).filter(|name| !(has_foreign_kernels && name.starts_with("__hip")));
            let names = Vec::from_iter(BTreeSet::from_iter(missing.map(|name| source_name(name))));
            if !names.is_empty() {
                found.push(format!("{file} imports functions that anyroc lacks: {}", names.join(", ")));
            }
        }
        found
    }
}

fn prepended(name: &'static str, items: impl IntoIterator<Item = OsString>) -> (&'static str, OsString) {
    let items: Vec<_> = items.into_iter().chain(env::var_os(name).filter(|old| !old.is_empty())).collect();
    (name, items.join(":".as_ref()))
}

/// A library's name, and its file if the loader finds one.
type Dependency = (String, Option<PathBuf>);

/// None for a script or a static program, or where the system has no `ldd`.
fn dependencies(program: &Path, environment: &Environment) -> Vec<Dependency> {
    let listing = Command::new("ldd").arg("--").arg(program).envs(environment.clone()).env("LC_ALL", "C").output();
    let listing = listing.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let dependency = |line: &str| {
        let entry = line.rsplit_once(" (0x").map_or(line, |(entry, _address)| entry).trim();
        match entry.split_once(" => ") {
            Some((name, file)) => Some((name.into(), (file != "not found").then(|| file.into()))),
            None => entry.starts_with('/').then(|| (entry.into(), Some(entry.into()))),
        }
    };
    listing.lines().filter_map(dependency).collect()
}
