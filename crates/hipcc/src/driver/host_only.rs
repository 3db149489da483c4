//! Sources without kernels need no toolchain: the system's compiler builds them, with anyroc's own headers.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Name;
use super::link::runtime_options;
use super::options::{Input, Options, Side, Stage};
use crate::cache::path_setting;
use crate::error::{Error, Result};
use crate::process;
use crate::toolchain::{self, Part};

/// `missing` is what the toolchain lacks. Without it, `ANYROC_CXX` has asked for this.
pub fn run(options: &Options, name: Name, root: &Path, missing: Option<Part>) -> Result<()> {
    let refusal = || missing.map_or_else(|| "ANYROC_CXX compiles no kernels; unset it".into(), toolchain::missing);
    if options.stage == Stage::Bundle || options.only == Some(Side::Device) {
        return Err(refusal());
    }
    let setting = path_setting("ANYROC_CXX").unwrap_or_default();
    let mut words = setting.to_string_lossy().split_whitespace().map(PathBuf::from).collect::<Vec<_>>().into_iter();
    let mut compiler = Command::new(match (words.next(), name) {
        (Some(program), _) => program,
        (None, Name::Hipcc) => "c++".into(),
        (None, Name::ClangCxx) => other("clang++").ok_or_else(refusal)?,
        (None, Name::Clang) => other("clang").ok_or_else(refusal)?,
    });
    compiler.args(words).args(&options.common).args(&options.host).args(&options.dependencies);
    compiler.args(options.is_verbose.then_some("-v"));
    if !options.has_files() {
        return process::run(&mut compiler);
    }

    compiler.args(["-D__HIP_PLATFORM_AMD__=1", "-DANYROC_HIPCC", "-isystem"]).arg(root.join("include"));
    compiler.args((name != Name::Hipcc).then_some("-D__HIP__=1"));
    for input in &options.inputs {
        match input {
            Input::Source(file, None) => compiler.arg(file),
            Input::Source(file, Some(language)) => {
                compiler.args(["-x", if language == "hip" { "c++" } else { language }]).arg(file).args(["-x", "none"])
            }
            Input::Linker(item) => compiler.arg(item),
        };
    }
    compiler.args(options.output.iter().flat_map(|output| ["-o".as_ref(), output.as_os_str()]));
    match options.stage {
        Stage::Link => compiler.args(runtime_options(root)),
        Stage::StaticLibrary => return Err(refusal()),
        stage => compiler.arg(stage.option()),
    };
    match process::run(&mut compiler) {
        Err(Error::Reported) if options.sources().any(|(source, _)| may_have_kernels(source)) => Err(refusal()),
        result => result,
    }
}

/// The first program of that name on `PATH` that is not this one.
fn other(name: &str) -> Option<PathBuf> {
    let own = std::env::current_exe().ok();
    let mut programs =
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).collect::<Vec<_>>();
    programs.retain(|program| program.canonicalize().is_ok_and(|real| Some(real) != own));
    programs.into_iter().next()
}

/// A guess, for the message after a failure.
fn may_have_kernels(source: &Path) -> bool {
    let text = std::fs::read(source).unwrap_or_default();
    let signs = ["__global__", "__device__", "<<<", "hipLaunchKernel", "hipcub", "rocprim", "thrust", ".cuh"];
    signs.iter().any(|sign| memchr::memmem::find(&text, sign.as_bytes()).is_some())
}
