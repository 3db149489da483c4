//! Loading and launching a program's own kernels.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use anyroc_core::device::{Arguments, Binary, Function, Module, ModuleLaunch, Modules, Program};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::Gpu;
use crate::sys::runtime::{FUNCTION_MAX_THREADS, FUNCTION_STATIC_SHARED_BYTES, LAUNCH_BUFFER, LAUNCH_BUFFER_SIZE};
use crate::sys::{Dialect, Handle, hip};

const NO_BINARY_FOR_GPU: u32 = 209;
const NOT_FOUND: u32 = 500;

/// The magic bytes of AMD code: an ELF file for its HSA ABI, a bundle of those, and a compressed bundle.
const AMD_MAGIC: [&[u8]; 3] = [b"\x7fELF\x02\x01\x01\x40", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];

impl Modules for Gpu {
    fn compile(&self, program: &Program, options: &[String], log: &mut String) -> Result<Binary> {
        let _context = self.enter()?;
        self.vendor.compiler().compile_program(program, options, &self.target, log)
    }

    unsafe fn load(&'static self, image: usize) -> Result<Arc<dyn Module>> {
        // SAFETY: each byte is read only if those before it matched, none of which can end an image.
        let byte = |at: usize| unsafe { (image as *const u8).add(at).read() };
        let is_amds = AMD_MAGIC.iter().any(|magic| magic.iter().enumerate().all(|(at, &known)| byte(at) == known));
        ensure!(
            !is_amds || self.target.dialect == Dialect::Hip,
            Hip(NO_BINARY_FOR_GPU),
            "the image is code for an AMD GPU, which {} cannot run; compile its source with hipRTC",
            self.properties.name
        );
        // SAFETY: the caller vouches for the image, and the call writes one handle.
        let handle = self.get(|api, module| unsafe { (api.module_load)(module, image as *const c_void) })?;
        Ok(Arc::new(LoadedModule { gpu: self, handle }))
    }
}

struct LoadedModule {
    gpu: &'static Gpu,
    handle: Handle,
}

fn explain_not_found(error: Error, name: &CStr) -> Error {
    if error.kind() != ErrorKind::Hip(NOT_FOUND) {
        return error;
    }
    error!(
        Hip(NOT_FOUND),
        "the module has no {name:?}; declare it extern \"C\", or ask hiprtcGetLoweredName for its name"
    )
}

impl Module for LoadedModule {
    fn function(self: Arc<Self>, name: &CStr) -> Result<Arc<dyn Function>> {
        let gpu = self.gpu;
        let _context = gpu.enter()?;
        // SAFETY: the module is ours, and the call writes one handle.
        let found = gpu.get(|api, function| unsafe { (api.module_function)(function, self.handle, name.as_ptr()) });
        let handle = found.map_err(|error| explain_not_found(error, name))?;
        let argument_bytes = gpu.vendor.argument_bytes(handle);
        let mut entry = LoadedFunction { image: self, handle, argument_bytes, max_threads: 0, max_shared_bytes: 0 };
        entry.max_threads = entry.attribute(FUNCTION_MAX_THREADS)? as u64;
        // HIP programs use all of a block's shared memory with no opt-in.
        let static_bytes = entry.attribute(FUNCTION_STATIC_SHARED_BYTES)? as usize;
        entry.max_shared_bytes = gpu.properties.max_shared_bytes_per_block.saturating_sub(static_bytes);
        gpu.vendor.allow_shared_memory(handle, entry.max_shared_bytes)?;
        Ok(Arc::new(entry))
    }

    fn global(&self, name: &CStr) -> Result<(usize, usize)> {
        // SAFETY: the module is ours, and the call writes an address and a size.
        self.gpu
            .get(|api, (address, bytes)| unsafe { (api.module_global)(address, bytes, self.handle, name.as_ptr()) })
            .map_err(|error| explain_not_found(error, name))
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and none of its functions is left.
        let _ = self.gpu.call(|api| unsafe { (api.module_unload)(self.handle) });
    }
}

struct LoadedFunction {
    image: Arc<LoadedModule>,
    handle: Handle,
    argument_bytes: Option<usize>,
    max_threads: u64,
    max_shared_bytes: usize,
}

impl LoadedFunction {
    fn check(&self, ModuleLaunch { grid, block, shared_bytes, arguments }: ModuleLaunch) -> Result<()> {
        let device = &self.image.gpu.properties;
        for (name, sizes, limits) in [("grid", grid, device.max_grid), ("block", block, device.max_block)] {
            let fits = sizes.iter().zip(limits).all(|(size, limit)| (1..=limit as u32).contains(size));
            ensure!(fits, InvalidValue, "the {name} is {sizes:?}, but each size must be from 1 to {limits:?}");
        }
        let (threads, limit) = (block.iter().map(|&size| u64::from(size)).product::<u64>(), self.max_threads);
        ensure!(threads <= limit, InvalidValue, "a block has {threads} threads, but this kernel allows {limit}");
        let limit = self.max_shared_bytes;
        ensure!(shared_bytes as usize <= limit, InvalidValue, "sharedMemBytes is {shared_bytes}, but {limit} are left");
        let given = match arguments {
            Arguments::Pointers(0) => 0,
            Arguments::Pointers(_) => return Ok(()),
            Arguments::Packed { bytes, .. } => bytes,
        };
        let needed = self.argument_bytes.unwrap_or(0);
        ensure!(given >= needed, InvalidValue, "the arguments have {given} bytes, but the kernel takes {needed}");
        Ok(())
    }
}

impl Function for LoadedFunction {
    fn attribute(&self, number: i32) -> Result<i32> {
        // SAFETY: the function is ours, and the call writes one int.
        self.image.gpu.get(|api, value| unsafe { (api.function_attribute)(value, number, self.handle) })
    }

    fn resident_blocks(&self, threads: i32, shared_bytes: usize) -> Result<i32> {
        // SAFETY: the function is ours, and the call writes one int.
        self.image.gpu.get(|api, blocks| unsafe { (api.resident_blocks)(blocks, self.handle, threads, shared_bytes) })
    }

    fn best_occupancy(&self, shared_bytes: usize, max_threads: i32) -> Result<(i32, i32)> {
        let device = &self.image.gpu.properties;
        let limit = if max_threads == 0 { i32::MAX } else { max_threads }.min(self.max_threads as i32);
        let warp_multiples = (1..=limit / device.wave_size).map(|warps| warps * device.wave_size);
        let mut best = (0, 0);
        for threads in warp_multiples.chain([limit]) {
            let blocks = self.resident_blocks(threads, shared_bytes)?;
            if blocks * threads >= best.0 * best.1 {
                best = (blocks, threads);
            }
        }
        Ok((best.0 * device.sm_count, best.1))
    }

    unsafe fn launch(&self, launch: ModuleLaunch, stream: Stream) -> Result<()> {
        self.check(launch)?;
        let gpu = self.image.gpu;
        let ModuleLaunch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, arguments } = launch;
        let end = if gpu.target.dialect == Dialect::Hip { hip::LAUNCH_END } else { 0 };
        let (bytes, mut keys);
        let (list, extra) = match arguments {
            Arguments::Pointers(list) => (list as *mut _, null_mut()),
            Arguments::Packed { .. } if self.argument_bytes == Some(0) => (null_mut(), null_mut()),
            Arguments::Packed { address, bytes: given } => {
                // CUDA refuses more bytes than the kernel takes, even the padding at the end of a struct.
                bytes = self.argument_bytes.unwrap_or(given);
                keys = [LAUNCH_BUFFER, address, LAUNCH_BUFFER_SIZE, &raw const bytes as usize, end];
                (null_mut(), keys.as_mut_ptr().cast())
            }
        };
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        gpu.call(|api| unsafe {
            (api.launch)(self.handle, gx, gy, gz, bx, by, bz, shared_bytes, stream.0, list, extra)
        })
    }
}
