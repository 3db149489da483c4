//! The driver: from a command line to runs of clang and the linker.

mod device;
mod host_only;
mod link;
mod options;
mod response;
mod targets;

use std::ffi::OsString;
use std::fs;
use std::io::{Read, stdin};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyroc_fatbin::ARCHITECTURE;
use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use crate::{cache, process};
use options::{Input, Options, Side, Stage};
use targets::Targets;

/// Which of its names the program was started by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Name {
    Hipcc,
    /// CMake's HIP language takes no compiler that is named `hipcc`.
    ClangCxx,
    Clang,
}

struct Driver {
    name: Name,
    /// The folder that is shaped like a ROCm install.
    root: PathBuf,
    options: Options,
    targets: Targets,
    toolchain: Toolchain,
    temporary: TempDir,
}

pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprint!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let mut arguments = std::env::args_os();
    let name = match Path::new(&arguments.next().unwrap_or_default()).file_name().and_then(|name| name.to_str()) {
        Some(name) if name.ends_with("clang++") => Name::ClangCxx,
        Some(name) if name.ends_with("clang") => Name::Clang,
        _ => Name::Hipcc,
    };
    let mut arguments = arguments.peekable();
    if arguments.next_if_eq(anyroc_fatbin::cpu::FINISH_COMMAND).is_some() {
        return crate::cpu::finish(&Vec::from_iter(arguments));
    }
    let options = read_options(response::expand(arguments)?, name)?;
    let root = std::env::current_exe()?.ancestors().nth(2).ok_or("hipcc is not in a folder `bin`")?.to_owned();
    if options.is_verbose || cache::path_setting("HIPCC_VERBOSE").is_some_and(|level| level != Path::new("0")) {
        process::show_commands();
    }
    identify(&options, name, &root);

    let toolchain = match Toolchain::find() {
        Ok(toolchain) if cache::path_setting("ANYROC_CXX").is_none() => toolchain,
        found => return host_only::run(&options, name, &root, found.err()),
    };
    let temporary = tempfile::Builder::new().prefix("hipcc-").tempdir().map_err(Error::at(&std::env::temp_dir()))?;
    Driver { name, root, targets: Targets::choose(&options)?, options, toolchain, temporary }.run()
}

fn read_options(mut arguments: Vec<OsString>, name: Name) -> Result<Options> {
    let mut options = Options::parse(arguments.clone(), name == Name::Hipcc)?;
    if name == Name::Hipcc && options.has_files() {
        let compiles = ("HIPCC_COMPILE_FLAGS_APPEND", options.sources().next().is_some());
        for (setting, applies) in [compiles, ("HIPCC_LINK_FLAGS_APPEND", options.stage == Stage::Link)] {
            let flags = std::env::var_os(setting).filter(|_| applies).unwrap_or_default();
            arguments.extend(response::split(flags.as_encoded_bytes()));
        }
        options = Options::parse(arguments, true)?;
    }
    Ok(options)
}

/// Prints what build systems look for in AMD's compiler.
fn identify(options: &Options, name: Name, root: &Path) {
    let version = || {
        let answer = Command::new(root.join("bin/hipconfig")).arg("--version").output();
        answer.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
    };
    if name == Name::Hipcc && options.has("--version") {
        println!("HIP version: {}", version());
    } else if name != Name::Hipcc && options.is_verbose {
        // CMake takes the first of these for the default architecture.
        eprintln!("Found HIP installation: {}, version {}\n -target-cpu {} ", root.display(), version(), targets::NONE);
    }
}

/// One source file, and what its passes must agree on.
struct Unit {
    source: PathBuf,
    /// Sets the names of its static kernels and its registration apart from those of other units.
    id: String,
}

impl Driver {
    fn run(&self) -> Result<()> {
        let options = &self.options;
        if !options.has_files() {
            return process::run(self.clang().args(options.is_verbose.then_some("-v")));
        }
        let links = options.stage >= Stage::StaticLibrary && options.only != Some(Side::Device);
        if !links && options.output.is_some() && options.sources().count() > 1 {
            return Err("-o names one output, and there are several sources".into());
        }
        let mut items = Vec::new();
        for (index, input) in options.inputs.iter().enumerate() {
            match input {
                Input::Source(source, language) => {
                    let object = links.then(|| self.temporary.path().join(format!("{index}.o")));
                    self.compile(source, language.as_deref(), object.as_deref())?;
                    items.extend(object.map(OsString::from));
                }
                Input::Linker(item) if looks_like_source(Path::new(item)) => {
                    let name = item.display();
                    return Err(format!("the suffix of {name} names no language; put -x hip before it").into());
                }
                Input::Linker(item) => items.push(item.clone()),
            }
        }
        if links { self.link(items) } else { Ok(()) }
    }

    /// Clang with the options that every step takes.
    fn clang(&self) -> Command {
        let mut clang = self.toolchain.clang();
        clang.args((self.name == Name::Clang).then_some("--driver-mode=gcc"));
        clang.args((self.name == Name::Hipcc && !self.options.has_optimization).then_some("-O3"));
        clang.args(&self.options.common);
        clang
    }

    /// Clang with AMD's headers, which go before anyroc's of the same names wherever the options put those.
    fn clang_with_headers(&self, is_hip: bool) -> Command {
        let (mut clang, mut front) = (self.clang(), self.toolchain.clang());
        if is_hip {
            front.arg("-isystem").arg(self.toolchain.resources().join("include/cuda_wrappers"));
            front.args(["-include", "__clang_hip_runtime_wrapper.h", "-nogpuinc", "--no-offload-new-driver"]);
            // ROCm 6's headers brought it, and programs of that time call `memset` without it.
            front.args(["-include", "cstring"]);
            front.args(self.toolchain.includes.iter().flat_map(|folder| ["-isystem".as_ref(), folder.as_os_str()]));
            clang.args(&self.options.hip).args(self.options.is_relocatable.then_some("-fgpu-rdc"));
        }
        front.args(["-D__HIP_PLATFORM_AMD__=1", "-DANYROC_HIPCC"]).args(clang.get_args());
        front.arg("-isystem").arg(self.root.join("include"));
        front
    }

    /// One pass of clang over a HIP source.
    fn hip_pass(&self, unit: &Unit, side: Side, architecture: &str) -> Command {
        let mut clang = self.clang_with_headers(true);
        clang.arg(if side == Side::Host { "--cuda-host-only" } else { "--cuda-device-only" });
        clang.args([&format!("--offload-arch={architecture}"), &format!("-cuid={}", unit.id)]);
        // Clang has dropped these macros, which programs of ROCm 6's time use. They are right if all passes agree.
        if self.targets.rocm.iter().all(|name| name.starts_with("gfx1"))
            && !self.options.amd.contains(&"-mwavefrontsize64".into())
        {
            let is_given = self.options.has("-D__AMDGCN_WAVEFRONT_SIZE");
            clang.args(["-D__AMDGCN_WAVEFRONT_SIZE=32", "-D__AMDGCN_WAVEFRONT_SIZE__=32"].iter().filter(|_| !is_given));
        }
        clang.args(["-x", "hip"]).arg(&unit.source);
        clang
    }

    /// Writes `object` if it is given, and otherwise what the options ask for.
    fn compile(&self, source: &Path, language: Option<&str>, object: Option<&Path>) -> Result<()> {
        let options = &self.options;
        let stage = if object.is_some() { Stage::Object } else { options.stage };
        let output = object.or(options.output.as_deref());
        let mut clang = if language == Some("hip") {
            let unit = self.unit(source)?;
            if stage == Stage::Bundle || options.only == Some(Side::Device) {
                return self.compile_device_only(&unit);
            }
            let mut host = self.hip_pass(&unit, Side::Host, ARCHITECTURE);
            if stage > Stage::Preprocess && options.only.is_none() {
                self.embed_device_code(&unit, &mut host)?;
            }
            host.arg("-nogpulib");
            host
        } else if stage == Stage::Bundle {
            return Err(format!("--genco takes HIP sources, and {} is none", source.display()).into());
        } else {
            let mut clang = self.clang_with_headers(false);
            clang.args(language.into_iter().flat_map(|language| ["-x", language])).arg(source);
            clang
        };
        // With link-time optimisation an object is bitcode, in which the link could not find device code.
        clang.args(&options.host).args(options.is_relocatable.then_some("-fno-lto"));
        clang.args(self.dependency_options(source, object.is_some())).args(options.is_verbose.then_some("-v"));
        clang.arg(stage.option()).args(output.into_iter().flat_map(|output| ["-o".as_ref(), output.as_os_str()]));
        process::run(&mut clang)
    }

    fn unit(&self, source: &Path) -> Result<Unit> {
        let options = &self.options;
        let id = cache::digest(&(std::path::absolute(source)?, &options.output, &options.common));
        if source != Path::new("-") {
            return Ok(Unit { source: source.to_owned(), id });
        }
        // Each pass reads it.
        let (mut text, copy) = (Vec::new(), self.temporary.path().join("stdin"));
        stdin().read_to_end(&mut text)?;
        fs::write(&copy, text).map_err(Error::at(&copy))?;
        Ok(Unit { source: copy, id })
    }

    /// Clang names a dependency file and its target after its own output, which for `is_temporary` is not the user's.
    fn dependency_options(&self, source: &Path, is_temporary: bool) -> Vec<OsString> {
        let options = &self.options;
        let mut list = options.dependencies.clone();
        if is_temporary && (options.has("-MD") || options.has("-MMD")) {
            let target = options.output.clone().unwrap_or_else(|| named_after(source, "o"));
            if !options.has("-MF") {
                list.extend(["-MF".into(), target.with_extension("d").into()]);
            }
            if !options.has("-MT") && !options.has("-MQ") {
                list.extend(["-MQ".into(), target.into()]);
            }
        }
        list
    }
}

/// Of a file that would go to the linker, which takes any text for a script.
fn looks_like_source(file: &Path) -> bool {
    let mut start = Vec::new();
    let is_read =
        file.is_file() && fs::File::open(file).and_then(|file| file.take(1 << 14).read_to_end(&mut start)).is_ok();
    let has = |word: &[u8]| memchr::memmem::find(&start, word).is_some();
    is_read && !has(b"\0") && (has(b"#include") || has(b"__global__"))
}

/// A file in the current folder.
fn named_after(source: &Path, suffix: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(suffix)
}
