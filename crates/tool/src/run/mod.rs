//! `anyroc run`.

mod binary;
mod process;
mod symbol;

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyroc_core::config::CONFIG;
use anyroc_core::log::warn;
use anyroc_gpu::vendor::rocm;

use self::process::Process;
use self::symbol::Library;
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
    let (on_amd, rocm) = (is_on_amd(), rocm_folder()?);
    let mut process = Process::new(&program, &[rocm.join(if on_amd { "lib-no-hip" } else { "lib" })]);
    // One of AMD's libraries may in turn need the private symbols of another.
    let mut kept = BTreeSet::new();
    while let Some((library, reason)) = process.needs_from_amd(&kept).filter(|_| on_amd) {
        warn(reason);
        kept.insert(library);
        let ours = Library::ABOVE_HIP.iter().filter(|(library, _)| !kept.contains(library));
        process = Process::new(&program, &Vec::from_iter(ours.map(|(_, name)| rocm.join(format!("only-{name}")))));
    }

    let obstacles = process.obstacles(&program, on_amd);
    obstacles.iter().for_each(warn);
    if check {
        return Ok(if obstacles.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let error = Command::new(&program).arg0(&command[0]).args(&command[1..]).envs(process.environment).exec();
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
    CONFIG.backend.as_ref().map_or_else(|| rocm::start().is_ok(), |chosen| chosen == "rocm")
}
