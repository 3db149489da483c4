//! Running `hipcc`: for hipRTC, and to finish a kernel of a large module.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use anyroc_core::device::{Binary, Program};
use anyroc_core::disk_cache::{self, Key};
use anyroc_core::error::{Error, Result};
use anyroc_core::{ensure, error, log};
use anyroc_fatbin::cpu::{EXPRESSION_PREFIX, FINISH_COMMAND, Level, variable_symbol};
use anyroc_fatbin::{FatBinary, Target};
use rustix::fs::{MemfdFlags, memfd_create};
use xxhash_rust::xxh3::xxh3_128;

use crate::object::Object;

const JIT_COMPILER_NOT_FOUND: u32 = 221;
const INVALID_KERNEL_FILE: u32 = 218;

/// The headers that AMD's hipRTC has built in, each with a word that a source which needs it must have.
const BUILT_IN: [(&str, &str); 5] = [
    ("", "hip_runtime.h"),
    ("half", "hip_fp16.h"),
    ("bfloat16", "hip_bf16.h"),
    ("Complex", "hip_complex.h"),
    ("cooperative_groups", "hip_cooperative_groups.h"),
];

/// The one that was installed with this library. One on `PATH` may be AMD's.
fn hipcc() -> Result<PathBuf> {
    // SAFETY: the structure is plain data, and the loader fills it with a name that lasts while the library is loaded.
    let own = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(hipcc as *const _, &mut found) != 0 && !found.dli_fname.is_null();
        is_found.then(|| Path::new(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes())))
    };
    let folder = own.and_then(|own| Some(own.canonicalize().ok()?.parent()?.to_owned())).unwrap_or_default();
    let path = folder.join("anyroc/rocm/bin/hipcc");
    ensure!(
        folder.is_absolute() && path.is_file(),
        Hip(JIT_COMPILER_NOT_FOUND),
        "compiling for the CPU needs {}",
        path.display()
    );
    Ok(path)
}

fn cannot_run(cause: io::Error) -> Error {
    error!(Hip(JIT_COMPILER_NOT_FOUND), "hipcc cannot be run: {cause}")
}

/// A module whose kernels `hipcc` has left for their first launch.
pub struct Bitcode {
    bytes: Vec<u8>,
    hash: OnceLock<u128>,
}

impl Bitcode {
    pub fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), hash: OnceLock::new() }
    }

    /// A shared object with one kernel.
    pub fn finish(&self, kernel: &str, level: Level) -> Result<Vec<u8>> {
        let hash = self.hash.get_or_init(|| xxh3_128(&self.bytes));
        let key = Key::of(format!("cpu {} {hash:x} {} {kernel}", env!("CARGO_PKG_VERSION"), level.name()).as_bytes());
        if let Some(code) = disk_cache::read(&key) {
            return Ok(code);
        }
        let mut command = Command::new(hipcc()?);
        log::info(format_args!("compiling {kernel} for the CPU"));
        let mut run = || {
            // Writing to a pipe would raise a signal if the compiler ended early.
            let mut input = File::from(memfd_create(c"anyroc-bitcode", MemfdFlags::CLOEXEC)?);
            input.write_all(&self.bytes).and_then(|()| input.rewind())?;
            command.args([FINISH_COMMAND, level.name(), kernel]).stdin(input).output()
        };
        let Output { status, stdout, stderr } = run().map_err(cannot_run)?;
        let said = String::from_utf8_lossy(&stderr);
        ensure!(
            status.success(),
            Hip(INVALID_KERNEL_FILE),
            "{kernel} is compiled at its first launch, but: {}",
            said.trim_end()
        );
        disk_cache::write(&key, &stdout);
        Ok(stdout)
    }
}

fn path_of(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}

/// The source between the built-in headers and a variable for each name expression.
fn whole_source(program: &Program) -> Vec<u8> {
    let texts = Vec::from_iter(
        program.headers.iter().map(|(_, text)| text).chain([&program.source]).map(|text| text.to_string_lossy()),
    );
    let needed = BUILT_IN.iter().filter(|(word, _)| texts.iter().any(|text| text.contains(word)));
    let mut start = String::from_iter(needed.map(|(_, header)| format!("#include <hip/{header}>\n")));
    start += &format!("#define __HIPCC_RTC__ 1\n#line 1 {:?}\n", program.name.to_string_lossy());
    let variables = program.expressions.iter().enumerate().map(|(at, expression)| {
        format!("\nextern \"C\" {{ __device__ auto {EXPRESSION_PREFIX}{at} = {}; }}", expression.to_string_lossy())
    });
    [start.as_bytes(), program.source.as_bytes(), String::from_iter(variables).as_bytes()].concat()
}

/// Compiles a program of hipRTC to a fat binary with the CPU's code alone.
pub fn compile(program: &Program, options: &[String], log: &mut String) -> Result<Binary> {
    let failed = |cause: io::Error| error!(Internal, "hipRTC cannot use its temporary folder: {cause}");
    let (compiler, folder) = (hipcc()?, tempfile::tempdir().map_err(failed)?);
    let [source, output, headers] = ["program.hip", "program.hipfb", "include"].map(|name| folder.path().join(name));
    fs::write(&source, whole_source(program)).map_err(failed)?;
    for (name, text) in &program.headers {
        let is_plain = path_of(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(
            is_plain && !name.is_empty(),
            Unsupported,
            "the header's name {name:?} must be a relative path without `..`"
        );
        let path = headers.join(path_of(name));
        fs::create_dir_all(path.parent().unwrap_or(&headers))
            .and_then(|()| fs::write(&path, text.as_bytes()))
            .map_err(failed)?;
    }
    let options = options.iter().map(|option| option.trim()).filter(|option| !option.is_empty());
    let options = options.map(|option| option.replace("--gpu-architecture", "--offload-arch"));
    let mut command = Command::new(compiler);
    command.env("ANYROC_HIPCC_TARGETS", "cpu").stdin(Stdio::null());
    command.args(["--genco", "-I"]).arg(&headers).args(options).arg(&source).arg("-o").arg(&output);
    let Output { status, stderr, .. } = command.output().map_err(cannot_run)?;
    *log += &String::from_utf8_lossy(&stderr);
    let is_option = ["error: unknown argument", "error: unsupported option"].iter().any(|text| log.contains(text));
    let cause = log.lines().find(|line| line.contains("error")).unwrap_or("hipcc has failed");
    ensure!(status.success() || !is_option, InvalidValue, "{cause}");
    ensure!(status.success(), Hip(INVALID_KERNEL_FILE), "{cause}");
    let code = fs::read(&output).map_err(failed)?;
    Ok(Binary { symbols: symbols(&code, program.expressions.len())?, code })
}

/// The symbols that `hipcc` has put in place of the name expressions.
fn symbols(code: &[u8], count: usize) -> Result<Vec<CString>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let object = FatBinary::parse(code).and_then(|binary| binary.code(&Target::host_object())).ok().flatten();
    // SAFETY: `hipcc` has just made it.
    let object =
        unsafe { Object::load(object.ok_or_else(|| error!(Internal, "hipcc has made no code for the CPU"))?, None)? };
    let symbol = |at| {
        let text = object.symbol::<*const c_char>(&variable_symbol(&format!("{EXPRESSION_PREFIX}{at}")));
        let text =
            text.ok_or_else(|| error!(Hip(INVALID_KERNEL_FILE), "name expression {at} names no kernel or variable"))?;
        // SAFETY: such a variable points to a C string.
        Ok(unsafe { CStr::from_ptr(text.read()) }.to_owned())
    };
    (0..count).map(symbol).collect()
}
