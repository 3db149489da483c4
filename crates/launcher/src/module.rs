//! A loaded fat binary, and the choice of each kernel's code.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use anyroc_core::device::{self, Binary, Modules, NO_BINARY_FOR_GPU, Program};
use anyroc_core::error::{Error, Result};
use anyroc_core::{ensure, error, log};
use anyroc_fatbin::cpu::{Kernel, Level, kernel_symbol, variable_symbol};
use anyroc_fatbin::{FatBinary, MAGIC, Manifest, Target, bundle_length};

use crate::compiler::{self, Bitcode};
use crate::function::Function;
use crate::object::Object;
use crate::signals;

const INVALID_IMAGE: u32 = 200;
const NOT_FOUND: u32 = 500;

/// The widest instruction set that the back end uses, as `hipcc` counts them.
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match anyroc_cpu::level().to_string().as_str() {
        #[cfg(target_arch = "x86_64")]
        "avx512" | "avx512f" if is_x86_feature_detected!("avx512bw") => Level::Avx512,
        "avx512f" | "avx2" => Level::Avx2,
        _ => Level::Baseline,
    });
    *LEVEL
}

pub struct Loader;

impl Modules for Loader {
    fn compile(&self, program: &Program, options: &[String], log: &mut String) -> Result<Binary> {
        compiler::compile(program, options, log)
    }

    unsafe fn load(&'static self, image: usize) -> Result<Arc<dyn device::Module>> {
        let lacks_code = || {
            let remedy =
                "code for AMD GPUs cannot move, so build it with anyroc's hipcc, with the CPU among its targets";
            error!(Hip(NO_BINARY_FOR_GPU), "the module has no code for this CPU; {remedy}")
        };
        // SAFETY: the caller vouches for the image. Each byte is read only once those before it say that it exists.
        let prefix = |length| unsafe { std::slice::from_raw_parts(image as *const u8, length) };
        if !(1..=MAGIC.len()).all(|length| prefix(length) == &MAGIC[..length]) {
            return Err(lacks_code());
        }
        let binary =
            bundle_length(|length| Some(prefix(length))).map(prefix).and_then(FatBinary::parse).map_err(damaged)?;
        let (manifest, code) = (binary.manifest(), binary.code(&Target::host_object()).map_err(damaged)?);
        let (manifest, code) = manifest.zip(code).ok_or_else(lacks_code)?;
        let bitcode = binary.code(&Target::host_bitcode()).map_err(damaged)?.map(Bitcode::new);
        // SAFETY: `hipcc` made the entry, and its checksum is right.
        Ok(Arc::new(Module { object: unsafe { Object::load(code, None)? }, manifest: manifest.clone(), bitcode }))
    }
}

fn damaged(cause: anyroc_fatbin::Error) -> Error {
    error!(Hip(INVALID_IMAGE), "{cause}")
}

pub struct Module {
    /// The variables, and those kernels that were finished when the program was built.
    object: Object,
    manifest: Manifest,
    bitcode: Option<Bitcode>,
}

/// A kernel's machine code.
pub struct Code {
    pub kernel: NonNull<Kernel>,
    /// The addresses of the machine code of its object.
    pub segment: Range<usize>,
    /// Where it is, unless that is the module's own object.
    _object: Option<Object>,
}

impl Code {
    fn new(kernel: NonNull<Kernel>, object: Option<Object>) -> Self {
        // SAFETY: a kernel's symbol is its table.
        let function = unsafe { kernel.as_ref() }.locate_shared as usize;
        Self { kernel, segment: signals::segment_of(function), _object: object }
    }
}

// SAFETY: the kernel's table is constant.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

impl Module {
    /// The module's own code for the widest instruction set, or else what `hipcc` makes of the bitcode, or else the
    /// module's code for a narrower one.
    pub fn code(&self, name: &str) -> Result<Code> {
        let built =
            |level: Level| self.object.symbol(&kernel_symbol(name, level)).map(|kernel| Code::new(kernel, None));
        if let Some(code) = built(level()) {
            return Ok(code);
        }
        let narrower = Level::ALL.iter().rev().filter(|&&other| other < level()).find_map(|&other| built(other));
        match (self.finish(name), narrower) {
            (Err(error), Some(code)) => {
                log::info(error.about(format_args!("{name} runs without this processor's widest vectors")));
                Ok(code)
            }
            (finished, _) => finished,
        }
    }

    fn finish(&self, name: &str) -> Result<Code> {
        let missing = || error!(Hip(NO_BINARY_FOR_GPU), "the module has no code of {name} for this CPU");
        let code = self.bitcode.as_ref().ok_or_else(missing)?.finish(name, level())?;
        // SAFETY: `hipcc` has just made it, or it is from a cache that only this user can write.
        let object = unsafe { Object::load(&code, Some(&self.object))? };
        Ok(Code::new(object.symbol(&kernel_symbol(name, level())).ok_or_else(missing)?, Some(object)))
    }
}

impl device::Module for Module {
    fn function(self: Arc<Self>, name: &CStr) -> Result<Arc<dyn device::Function>> {
        let kernel = self.manifest.kernel(&name.to_string_lossy()).cloned();
        let kernel = kernel.ok_or_else(|| error!(Hip(NOT_FOUND), "the module has no kernel {name:?}"))?;
        Ok(Arc::new(Function::new(self, kernel)))
    }

    fn global(&self, name: &CStr) -> Result<(usize, usize)> {
        let name = name.to_string_lossy();
        let (variable, address) = (self.manifest.variable(&name), self.object.symbol::<u8>(&variable_symbol(&name)));
        ensure!(variable.is_some() && address.is_some(), Hip(NOT_FOUND), "the module has no variable {name:?}");
        Ok((address.map_or(0, |address| address.as_ptr() as usize), variable.map_or(0, |known| known.bytes as usize)))
    }
}
