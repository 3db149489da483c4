//! `anyroc run`.

mod binary;

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyroc::backend::BACKENDS;
use anyroc_core::config::CONFIG;
use anyroc_core::log::warn;

use self::binary::Binary;
use crate::Outcome;

/// What a shell exits with for a program that it does not find, and for one that it cannot start.
const NOT_FOUND: u8 = 127;
const NOT_STARTED: u8 = 126;

#[derive(clap::Args)]
pub struct Options {
    /// Only say what cannot work, and fail if there is anything
    #[arg(long)]
    check: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

type Environment = Vec<(&'static str, OsString)>;

/// The installed folder that has ROCm's layout.
pub fn rocm_folder() -> io::Result<PathBuf> {
    let tool = env::current_exe()?;
    let folder = tool.ancestors().nth(2).unwrap_or(&tool).join("lib/anyroc/rocm");
    let absent =
        || io::Error::other(format!("{} is missing; use the anyroc in dist/bin or in an install", folder.display()));
    if folder.is_dir() { Ok(folder) } else { Err(absent()) }
}

pub fn main(Options { check, command }: Options) -> Outcome {
    let Some(program) = locate(Path::new(&command[0])) else {
        warn(format_args!("{} was not found", command[0].display()));
        return Ok(NOT_FOUND.into());
    };
    let on_amd = is_on_amd();
    let jumps = rocm_folder()?.join(if on_amd { "lib-no-hip" } else { "lib" });
    let mut environment = vec![prepended("LD_LIBRARY_PATH", [jumps.clone().into()])];

    // A search path that is built into a program goes before LD_LIBRARY_PATH, but a library that is loaded already wins.
    let is_bypassed = |(name, file): &Dependency| {
        jumps.join(name).exists() && file.as_ref().is_some_and(|file| !file.starts_with(&jumps))
    };
    let mut libraries = dependencies(&program, &environment);
    let bypassed: Vec<_> =
        libraries.iter().filter(|library| is_bypassed(library)).map(|(name, _)| name.into()).collect();
    if !bypassed.is_empty() {
        // ldd lists them too. A bare name would go through the program's own path again.
        environment.push(prepended("LD_PRELOAD", bypassed.iter().map(|name: &PathBuf| jumps.join(name).into())));
        libraries = dependencies(&program, &environment);
    }

    let obstacles = obstacles(&program, &libraries, on_amd);
    obstacles.iter().for_each(warn);
    if check {
        return Ok(if obstacles.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let error = Command::new(&program).arg0(&command[0]).args(&command[1..]).envs(environment).exec();
    warn(format_args!("{} does not start: {error}", program.display()));
    Ok(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_STARTED }.into())
}

fn locate(program: &Path) -> Option<PathBuf> {
    if program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return program.exists().then(|| program.into());
    }
    let is_runnable =
        |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    env::split_paths(&env::var_os("PATH")?).map(|folder| Path::new(".").join(folder).join(program)).find(is_runnable)
}

/// AMD's back end comes first, so no other has to be started to know.
fn is_on_amd() -> bool {
    let (name, start) = BACKENDS[0];
    CONFIG.backend.as_ref().map_or_else(|| start().is_ok(), |chosen| chosen == name)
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

fn obstacles(program: &Path, libraries: &[Dependency], on_amd: bool) -> Vec<String> {
    let files = [program].into_iter().chain(libraries.iter().filter_map(|(_, file)| file.as_deref()));
    let binaries: Vec<_> = files.filter_map(|file| Some((file.display(), Binary::read(file)?))).collect();
    let offered: BTreeSet<_> = binaries.iter().flat_map(|(_, binary)| &binary.exports).collect();

    let absent: BTreeSet<_> = libraries.iter().filter(|(_, file)| file.is_none()).map(|(name, _)| name).collect();
    let mut found = Vec::from_iter(
        absent
            .iter()
            .map(|name| format!("{} needs {name}, which is not installed or part of anyroc", program.display())),
    );
    for (file, binary) in &binaries {
        let has_foreign_kernels = binary.has_amd_kernels && !on_amd;
        if has_foreign_kernels {
            found.push(format!("{file} carries kernels that were compiled for AMD GPUs, and those run nowhere else; compile their source with hipRTC instead"));
        }
        // The functions that register those kernels are missing too, which the message above covers.
        let is_missing = |name: &&String| !(offered.contains(name) || has_foreign_kernels && name.starts_with("__hip"));
        let missing: Vec<_> = binary.imports.iter().filter(is_missing).map(String::as_str).collect();
        if !missing.is_empty() {
            found.push(format!("{file} imports functions that anyroc lacks: {}", missing.join(", ")));
        }
    }
    found
}
