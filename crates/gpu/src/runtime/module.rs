//! Loading a program's own code: the vendor's, or its part of a fat binary.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyroc_core::device::{Binary, Function, Limit, Limits, Module, Modules, NO_BINARY_FOR_GPU, Program};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::{ensure, error, log};
use anyroc_fatbin::{self as fatbin, FatBinary, Manifest, Target};
use once_cell::sync::OnceCell;

use super::Gpu;
use super::function::{Description, LoadedFunction};
use crate::sys::extensions::{JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES, JIT_MAX_REGISTERS};
use crate::sys::{Dialect, Handle};

const INVALID_IMAGE: u32 = 200;
const NOT_FOUND: u32 = 500;

/// The magic bytes of AMD code: an ELF file for its HSA ABI, a bundle of those, and a compressed bundle.
const AMD_MAGIC: [&[u8]; 3] = [b"\x7fELF\x02\x01\x01\x40", fatbin::MAGIC, fatbin::COMPRESSED_MAGIC];

/// The most registers that a thread can have in a block of the largest size.
const REGISTERS_OF_LARGEST_BLOCK: usize = 64;

/// A call takes at least 256 bytes of it.
const PRINTF_BYTES: usize = 128 << 20;

fn invalid_image(error: fatbin::Error) -> Error {
    error!(Hip(INVALID_IMAGE), "{error}")
}

impl Modules for Gpu {
    fn compile(&self, program: &Program, options: &[String], log: &mut String) -> Result<Binary> {
        let _context = self.enter()?;
        self.vendor.compiler().compile_program(program, options, &self.target, log)
    }

    unsafe fn load(&'static self, image: usize) -> Result<Arc<dyn Module>> {
        // SAFETY: the caller vouches for the image.
        let binary = match unsafe { FatBinary::at(image) } {
            Err(fatbin::Error::NotABundle) => None,
            binary => Some(binary.map_err(invalid_image)?),
        };
        let (is_amd, manifest) = (self.target.dialect == Dialect::Hip, binary.as_ref().and_then(FatBinary::manifest));
        if let Some((binary, manifest)) = binary.as_ref().zip(manifest).filter(|_| !is_amd) {
            return self.load_ptx_parts(binary, manifest);
        }
        // SAFETY: each byte is read only if those before it matched, none of which can end an image.
        let byte = |at: usize| unsafe { (image as *const u8).add(at).read() };
        let is_amds = AMD_MAGIC.iter().any(|magic| magic.iter().enumerate().all(|(at, &known)| byte(at) == known));
        ensure!(
            !is_amds || is_amd,
            Hip(NO_BINARY_FOR_GPU),
            "the image is code for an AMD GPU, which {} cannot run; compile its source with anyroc's hipcc or hipRTC",
            self.properties.name
        );
        let own = &self.target.architecture;
        let may_fit = |target| matches!(target, Target::Amd(name) if name.starts_with(own) || name.contains("generic"));
        ensure!(
            binary.as_ref().is_none_or(|binary| manifest.is_none() || binary.targets().any(may_fit)),
            Hip(NO_BINARY_FOR_GPU),
            "the fat binary has no code for this GPU; build it with --offload-arch={own}"
        );
        // SAFETY: the caller vouches for the image, and the call writes one handle.
        let handle = self.get(|api, module| unsafe { (api.module_load)(module, image as *const c_void) })?;
        let part = Part { handle: OnceCell::with_value(handle), ..Part::default() };
        Ok(Arc::new(LoadedModule { gpu: self, parts: vec![part], manifest: None }))
    }
}

impl Gpu {
    fn load_ptx_parts(&'static self, binary: &FatBinary, manifest: &Manifest) -> Result<Arc<dyn Module>> {
        let mut parts = Vec::new();
        while let Some(ptx) = binary.code(&Target::Ptx(parts.len() as u32)).map_err(invalid_image)? {
            parts.push(Part { ptx: [ptx, &[0]].concat(), ..Part::default() });
        }
        ensure!(!parts.is_empty(), Hip(NO_BINARY_FOR_GPU), "the fat binary was built without code for NVIDIA GPUs");
        self.enlarge_printf_buffer(&parts);
        let module = LoadedModule { gpu: self, parts, manifest: Some(manifest.clone()) };
        module.part(0)?;
        Ok(Arc::new(module))
    }

    /// AMD's `printf` has no limit, and NVIDIA's drops lines once its buffer is full. That can be resized only before it
    /// is used, and not during a capture.
    fn enlarge_printf_buffer(&self, parts: &[Part]) {
        let prints = |part: &Part| std::str::from_utf8(&part.ptx).is_ok_and(|text| text.contains("vprintf"));
        if !self.has_printf_limit.load(Ordering::Relaxed)
            && self.active_captures.is_empty()
            && self.limit(Limit::PrintfBytes).is_ok_and(|bytes| bytes < PRINTF_BYTES)
            && parts.iter().any(prints)
        {
            self.active_captures.if_none(|| self.set_limit(Limit::PrintfBytes, PRINTF_BYTES)).unwrap_or_else(log::info);
        }
    }

    /// The driver compiles it, and keeps the result in a cache of its own.
    fn load_ptx(&self, ptx: &[u8], max_registers: Option<usize>) -> Result<Handle> {
        let (api, mut log) = (self.vendor.extensions().jit.get()?, [0u8; 800]);
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES, JIT_MAX_REGISTERS];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1, max_registers.unwrap_or(0)];
        let count = 2 + u32::from(max_registers.is_some());
        // SAFETY: the text ends in a NUL, and the call writes one handle and at most the log's size.
        let loaded = self.get(|_, module| unsafe {
            (api.load_with)(module, ptx.as_ptr().cast(), count, options.as_mut_ptr(), values.as_mut_ptr())
        });
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        loaded.map_err(|error| Error::new(error.kind(), format_args!("{error} {}", log.trim())))
    }
}

pub(super) struct LoadedModule {
    pub gpu: &'static Gpu,
    parts: Vec<Part>,
    /// Only of PTX from a fat binary.
    manifest: Option<Manifest>,
}

/// What the driver compiles in one piece, when a kernel of it is first asked for.
#[derive(Default)]
struct Part {
    ptx: Vec<u8>,
    handle: OnceCell<Handle>,
    /// The same code with few enough registers for the largest block.
    lean: OnceCell<Handle>,
}

fn not_found(name: &CStr) -> Error {
    error!(
        Hip(NOT_FOUND),
        "the module has no {name:?}; declare it extern \"C\", or ask hiprtcGetLoweredName for its name"
    )
}

fn explain_not_found(error: Error, name: &CStr) -> Error {
    if error.kind() == ErrorKind::Hip(NOT_FOUND) { not_found(name) } else { error }
}

fn symbol(name: &CStr, ptx_name: Option<&String>) -> CString {
    ptx_name.and_then(|name| CString::new(name.as_str()).ok()).unwrap_or_else(|| name.into())
}

impl LoadedModule {
    fn part(&self, index: usize) -> Result<Handle> {
        let part = self.parts.get(index).ok_or_else(|| error!(Hip(INVALID_IMAGE), "the PTX has no part {index}"))?;
        part.handle.get_or_try_init(|| self.gpu.load_ptx(&part.ptx, None)).copied()
    }

    fn handle_in(&self, module: Handle, name: &CStr) -> Result<Handle> {
        // SAFETY: the module is ours, and the call writes one handle.
        let found = self.gpu.get(|api, function| unsafe { (api.module_function)(function, module, name.as_ptr()) });
        found.map_err(|error| explain_not_found(error, name))
    }

    /// The handle of a kernel's copy that fits the largest block.
    pub(super) fn lean_handle(&self, (index, name): &(usize, CString)) -> Result<Handle> {
        // A second copy of part 0 would have variables of its own, so it brings its lean kernels with it.
        if *index == 0 {
            return self.handle_in(self.part(0)?, name);
        }
        let Part { ptx, lean, .. } = &self.parts[*index];
        self.handle_in(*lean.get_or_try_init(|| self.gpu.load_ptx(ptx, Some(REGISTERS_OF_LARGEST_BLOCK)))?, name)
    }
}

impl Module for LoadedModule {
    fn function(self: Arc<Self>, name: &CStr) -> Result<Arc<dyn Function>> {
        let Some(manifest) = &self.manifest else {
            let handle = self.handle_in(self.part(0)?, name)?;
            return LoadedFunction::load(self, handle, Description::default());
        };
        let kernel = manifest.kernel(&name.to_string_lossy()).ok_or_else(|| not_found(name))?;
        let (index, name) = (kernel.ptx_part as usize, symbol(name, kernel.ptx_name.as_ref()));
        let handle = self.handle_in(self.part(index)?, &name)?;
        let can_be_lean = kernel.max_threads.is_none() && (index > 0 || kernel.ptx_lean_name.is_some());
        let places = kernel.parameters.iter().map(|it| it.offset as usize..it.offset as usize + it.bytes as usize);
        let description = Description {
            parameters: Some(places.collect()),
            moved_shared_bytes: kernel.ptx_shared_bytes,
            lean_source: can_be_lean.then(|| (index, symbol(&name, kernel.ptx_lean_name.as_ref()))),
        };
        LoadedFunction::load(self, handle, description)
    }

    fn global(&self, name: &CStr) -> Result<(usize, usize)> {
        let variable = self.manifest.as_ref().and_then(|manifest| manifest.variable(&name.to_string_lossy()));
        let (module, symbol) = (self.part(0)?, symbol(name, variable.and_then(|it| it.ptx_name.as_ref())));
        // SAFETY: the module is ours, and the call writes an address and a size.
        self.gpu
            .get(|api, (address, bytes)| unsafe { (api.module_global)(address, bytes, module, symbol.as_ptr()) })
            .map_err(|error| explain_not_found(error, name))
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        for &handle in self.parts.iter().flat_map(|part| [part.handle.get(), part.lean.get()]).flatten() {
            // SAFETY: the module is ours, and none of its functions is left.
            let _ = self.gpu.call(|api| unsafe { (api.module_unload)(handle) });
        }
    }
}
