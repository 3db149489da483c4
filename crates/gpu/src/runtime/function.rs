//! Launching a program's own kernels.
#![allow(unsafe_code)]

use std::any::Any;
use std::collections::HashMap;
use std::ffi::CString;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::device::{Arguments, Function, ModuleLaunch};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::{error, log};
use once_cell::sync::OnceCell;

use super::Gpu;
use super::module::LoadedModule;
use super::quarantine::live_stream;
use crate::sys::cuda::FUNCTION_MAX_DYNAMIC_SHARED_BYTES;
use crate::sys::runtime::{FUNCTION_MAX_THREADS, FUNCTION_STATIC_SHARED_BYTES, LAUNCH_BUFFER, LAUNCH_BUFFER_SIZE};
use crate::sys::{Dialect, Handle, hip};

/// A launch as the vendors take it. `list` and `extra` are the addresses of its arguments in their two forms.
#[derive(Clone, Copy)]
pub struct NativeLaunch {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub list: usize,
    pub extra: usize,
}

/// The program's functions by their handles, which is how a graph's node names them.
#[derive(Default)]
pub(crate) struct Functions(Mutex<HashMap<Handle, Weak<LoadedFunction>>>);

impl Functions {
    fn lock(&self) -> MutexGuard<'_, HashMap<Handle, Weak<LoadedFunction>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn find(&self, handle: Handle) -> Option<Arc<LoadedFunction>> {
        self.lock().get(&handle)?.upgrade()
    }
}

/// What a fat binary's manifest adds to the driver's knowledge of a kernel.
#[derive(Default)]
pub(super) struct Description {
    pub parameters: Option<Vec<Range<usize>>>,
    /// Shared memory that is static to the program, and dynamic to the driver.
    pub moved_shared_bytes: u32,
    /// On AMD a kernel without launch bounds takes a block of any size. Here it may have too many registers for that,
    /// and is then compiled a second time, from this part and under this name.
    pub lean_source: Option<(usize, CString)>,
}

pub(super) struct LoadedFunction {
    this: Weak<Self>,
    module: Arc<LoadedModule>,
    handle: Handle,
    parameters: Option<Vec<Range<usize>>>,
    max_threads: u32,
    /// Of dynamic shared memory, as the driver counts it.
    max_shared_bytes: usize,
    pub moved_shared_bytes: u32,
    lean_source: Option<(usize, CString)>,
    lean: OnceCell<Handle>,
}

impl Gpu {
    fn function_attribute(&self, handle: Handle, number: i32) -> Result<i32> {
        // SAFETY: the function is ours, and the call writes one int.
        self.get(|api, value| unsafe { (api.function_attribute)(value, number, handle) })
    }
}

impl LoadedFunction {
    pub(super) fn load(
        module: Arc<LoadedModule>,
        handle: Handle,
        description: Description,
    ) -> Result<Arc<dyn Function>> {
        let Description { parameters, moved_shared_bytes, lean_source } = description;
        let gpu = module.gpu;
        let _context = gpu.enter()?;
        let max_threads = gpu.function_attribute(handle, FUNCTION_MAX_THREADS)? as u32;
        // HIP programs use all of a block's shared memory with no opt-in.
        let static_bytes = gpu.function_attribute(handle, FUNCTION_STATIC_SHARED_BYTES)? as usize;
        let max_shared_bytes = gpu.properties.max_shared_bytes_per_block.saturating_sub(static_bytes);
        gpu.vendor.allow_shared_memory(handle, max_shared_bytes)?;
        let (parameters, lean) = (gpu.vendor.parameters(handle).or(parameters), OnceCell::new());
        let function = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            module,
            handle,
            parameters,
            max_threads,
            max_shared_bytes,
            moved_shared_bytes,
            lean_source,
            lean,
        });
        gpu.functions.lock().insert(handle, Arc::downgrade(&function));
        Ok(function)
    }

    pub(super) fn of(function: &dyn Function) -> Result<&Self> {
        (function as &dyn Any).downcast_ref().ok_or_else(|| error!(InvalidValue, "the kernel is of another back end"))
    }

    fn argument_bytes(&self) -> Option<usize> {
        self.parameters.as_ref().map(|places| places.last().map_or(0, |place| place.end))
    }

    fn handle_for(&self, threads: u32) -> Result<Handle> {
        let Some(source) = self.lean_source.as_ref().filter(|_| threads > self.max_threads) else {
            return Ok(self.handle);
        };
        let gpu = self.module.gpu;
        let load = || {
            log::info(format_args!(
                "{:?} has too many registers for {threads} threads, and is compiled again",
                source.1
            ));
            let (handle, _context) = (self.module.lean_handle(source)?, gpu.enter()?);
            gpu.vendor.allow_shared_memory(handle, self.max_shared_bytes)?;
            gpu.functions.lock().insert(handle, self.this.clone());
            Ok(handle)
        };
        self.lean.get_or_try_init(|| with_relaxed_capture(gpu, load)).copied()
    }

    /// Checks a launch, and lends it to `work` in the vendor's terms.
    pub(super) fn with_native(
        &self,
        launch: &ModuleLaunch,
        work: impl FnOnce(NativeLaunch) -> Result<()>,
    ) -> Result<()> {
        self.check(launch)?;
        let ModuleLaunch { grid, block, shared_bytes, arguments, .. } = *launch;
        let shared_bytes = shared_bytes + self.moved_shared_bytes;
        let end = if self.module.gpu.target.dialect == Dialect::Hip { hip::LAUNCH_END } else { 0 };
        let (bytes, keys);
        let (list, extra) = match arguments {
            Arguments::Pointers(list) => (list, 0),
            Arguments::Packed { .. } if self.argument_bytes() == Some(0) => (0, 0),
            Arguments::Packed { address, bytes: given } => {
                // CUDA refuses more bytes than the kernel takes, even the padding at the end of a struct.
                bytes = self.argument_bytes().unwrap_or(given);
                keys = [LAUNCH_BUFFER, address, LAUNCH_BUFFER_SIZE, &raw const bytes as usize, end];
                (0, keys.as_ptr() as usize)
            }
        };
        work(NativeLaunch {
            function: self.handle_for(block.iter().product())?,
            grid,
            block,
            shared_bytes,
            list,
            extra,
        })
    }
}

impl Function for LoadedFunction {
    fn attribute(&self, number: i32) -> Result<i32> {
        let (value, moved) = (self.module.gpu.function_attribute(self.handle, number)?, self.moved_shared_bytes as i32);
        Ok(match number {
            FUNCTION_STATIC_SHARED_BYTES => value + moved,
            FUNCTION_MAX_DYNAMIC_SHARED_BYTES => value - moved,
            _ => value,
        })
    }

    fn hint_carveout(&self, percent: i32) {
        let gpu = self.module.gpu;
        gpu.enter().and_then(|_context| gpu.vendor.set_carveout(self.handle, percent)).unwrap_or_else(log::info);
    }

    fn resident_blocks(&self, threads: i32, shared_bytes: usize) -> Result<i32> {
        let (handle, shared_bytes) =
            (self.handle_for(threads as u32)?, shared_bytes.saturating_add(self.moved_shared_bytes as usize));
        // SAFETY: the function is ours, and the call writes one int.
        self.module.gpu.get(|api, blocks| unsafe { (api.resident_blocks)(blocks, handle, threads, shared_bytes) })
    }

    fn parameters(&self) -> Option<&[Range<usize>]> {
        self.parameters.as_deref()
    }

    fn check(&self, launch: &ModuleLaunch) -> Result<()> {
        let device = &self.module.gpu.properties;
        let max_threads =
            if self.lean_source.is_some() { device.max_threads_per_block as u32 } else { self.max_threads };
        let max_shared_bytes = self.max_shared_bytes.saturating_sub(self.moved_shared_bytes as usize);
        launch.check(device, max_threads, max_shared_bytes, self.argument_bytes().unwrap_or(0))
    }

    unsafe fn launch(&self, launch: ModuleLaunch, stream: Stream) -> Result<()> {
        let stream = live_stream(stream)?;
        self.with_native(
            &launch,
            |NativeLaunch { function, grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, list, extra }| {
                // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
                self.module.gpu.call(|api| unsafe {
                    match launch.is_cooperative {
                        true => {
                            (api.launch_cooperative)(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, list as _)
                        }
                        false => {
                            (api.launch)(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, list as _, extra as _)
                        }
                    }
                })
            },
        )
    }
}

impl Drop for LoadedFunction {
    fn drop(&mut self) {
        let mut functions = self.module.gpu.functions.lock();
        [&self.handle].into_iter().chain(self.lean.get()).for_each(|handle| _ = functions.remove(handle));
    }
}
