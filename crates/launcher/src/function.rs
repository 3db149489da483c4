//! A kernel of a loaded module: its attributes, and its launch in stream order.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Once, OnceLock};

use anyroc_core::device::{self, Arguments, ModuleLaunch, Properties};
use anyroc_core::error::{Error, Result};
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error, log};
use anyroc_fatbin::Kernel;
use anyroc_fatbin::cpu::{INDEPENDENT_WAVES, MAX_THREADS, WAITS_FOR_BLOCKS};

use crate::block::{Launch, Memory};
use crate::context::Fault;
use crate::grid;
use crate::module::{Code, Module};
use crate::regions::Shape;

const ILLEGAL_ADDRESS: u32 = 700;
const ASSERT: u32 = 710;
const LAUNCH_FAILURE: u32 = 719;
const COOPERATIVE_LAUNCH_TOO_LARGE: u32 = 720;

/// What gfx1030's compiler reports as the version of its code.
const BINARY_VERSION: i32 = 103;

fn properties() -> Result<&'static Properties> {
    static PROPERTIES: LazyLock<Result<Properties>> = LazyLock::new(|| anyroc_cpu::start()?.properties(0));
    PROPERTIES.as_ref().map_err(Error::clone)
}

pub struct Function(Arc<Loaded>);

/// A queued launch keeps it, and so its module, alive.
struct Loaded {
    /// Found at the first launch, which may have to compile it. It is dropped before the module that it imports from.
    code: OnceLock<Code>,
    module: Arc<Module>,
    kernel: Kernel,
    parameters: Vec<Range<usize>>,
}

impl Function {
    pub fn new(module: Arc<Module>, kernel: Kernel) -> Self {
        let places = kernel.parameters.iter().map(|place| place.offset as usize..(place.offset + place.bytes) as usize);
        Self(Arc::new(Loaded { code: OnceLock::new(), module, parameters: places.collect(), kernel }))
    }

    fn max_threads(&self) -> u32 {
        self.0.kernel.max_threads.unwrap_or(u32::MAX).min(MAX_THREADS as u32)
    }

    fn max_dynamic_shared(&self) -> Result<usize> {
        let all = properties()?.max_shared_bytes_per_block;
        Ok((all as usize).saturating_sub(self.0.kernel.static_shared_bytes as usize))
    }

    /// # Safety
    /// The arguments must be those that the kernel takes.
    unsafe fn pack(&self, arguments: Arguments) -> Result<Memory> {
        let (name, bytes) = (&self.0.kernel.name, self.0.kernel.argument_bytes());
        let packed = Memory::new(bytes).map_err(|fault| failure(fault, name))?;
        // SAFETY: the caller vouches for the sources, and each parameter lies within the new memory.
        unsafe {
            match arguments {
                Arguments::Packed { address, .. } => packed.start.copy_from_nonoverlapping(address as _, bytes),
                Arguments::Pointers(list) => {
                    for (at, place) in self.0.parameters.iter().enumerate().filter(|(_, place)| !place.is_empty()) {
                        let argument = (list as *const *const u8).add(at).read_unaligned();
                        ensure!(!argument.is_null(), InvalidValue, "the pointer to argument {at} of {name} is null");
                        packed.start.add(place.start).copy_from_nonoverlapping(argument, place.len());
                    }
                }
            }
        }
        Ok(packed)
    }
}

fn failure(fault: Fault, kernel: &str) -> Error {
    match fault {
        Fault::Assertion => error!(Hip(ASSERT), "an assertion failed in the kernel {kernel}"),
        Fault::Trap => error!(Hip(LAUNCH_FAILURE), "the kernel {kernel} trapped"),
        Fault::BadAddress(address) => {
            let error = error!(Hip(ILLEGAL_ADDRESS), "the kernel {kernel} used the bad address {address:#x}");
            // Few programs check their calls, and this one may have overwritten the host's memory first.
            static SAID: Once = Once::new();
            SAID.call_once(|| log::warn(format_args!("{error}; hipcc -g -fsanitize=address finds the line")));
            error
        }
        Fault::GridBarrierWithoutCooperation => {
            error!(Hip(LAUNCH_FAILURE), "the kernel {kernel} reached a grid barrier, but its launch is not cooperative")
        }
        Fault::OutOfMemory => error!(OutOfMemory, "there is no memory for the threads of the kernel {kernel}"),
    }
}

/// Few programs check a launch, so one that lacks its code also fails the next synchronisation, and says why.
fn fail_later(cause: &Error, stream: Stream) {
    static SAID: Once = Once::new();
    SAID.call_once(|| log::warn(cause));
    let fault = error!(Hip(LAUNCH_FAILURE), "{cause}");
    let _ = anyroc_cpu::device().submit(stream, Box::new(move |_| Err(fault.clone())));
}

/// Keeps a host function waiting on the stream until the result is dropped. Work that comes meanwhile is queued, and so
/// runs on another thread.
fn hold(stream: Stream) -> Result<Sender<()>> {
    unsafe extern "C" fn wait(receiver: *mut c_void) {
        // SAFETY: `hold` passes a box, and the function is called once.
        let _ = unsafe { Box::from_raw(receiver.cast::<Receiver<()>>()) }.recv();
    }
    let (sender, receiver) = channel();
    let receiver = Box::into_raw(Box::new(receiver));
    // SAFETY: `wait` takes this pointer, unless the call fails.
    unsafe {
        anyroc_cpu::device()
            .call_host(stream, wait, receiver as usize)
            .inspect_err(|_| drop(Box::from_raw(receiver)))?
    };
    Ok(sender)
}

impl device::Function for Function {
    fn attribute(&self, number: i32) -> Result<i32> {
        Ok(match number {
            0 => self.max_threads() as i32,
            1 => self.0.kernel.static_shared_bytes as i32,
            5 | 6 => BINARY_VERSION,
            8 => self.max_dynamic_shared()? as i32,
            // Constant and local memory, registers and caches set no limit here.
            _ => 0,
        })
    }

    fn resident_blocks(&self, threads: i32, shared_bytes: usize) -> Result<i32> {
        // A core runs one at a time, but programs divide by what they expect of a GPU.
        let (device, fits) =
            (properties()?, threads as u32 <= self.max_threads() && shared_bytes <= self.max_dynamic_shared()?);
        Ok(if fits { (device.max_threads_per_sm / threads.max(1)).min(device.max_blocks_per_sm) } else { 0 })
    }

    fn parameters(&self) -> Option<&[Range<usize>]> {
        Some(&self.0.parameters)
    }

    fn check(&self, launch: &ModuleLaunch) -> Result<()> {
        let device = properties()?;
        launch.check(device, self.max_threads(), self.max_dynamic_shared()?, self.0.kernel.argument_bytes())?;
        // Any number of blocks can wait for each other here, so the limit is a GPU's: a full multiprocessor a core.
        let blocks: u64 = launch.grid.iter().map(|&size| u64::from(size)).product();
        let limit = device.sm_count as u64 * 2048;
        let fits = !launch.is_cooperative || blocks <= limit;
        ensure!(
            fits,
            Hip(COOPERATIVE_LAUNCH_TOO_LARGE),
            "the grid has {blocks} blocks, but only {limit} can cooperate"
        );
        Ok(())
    }

    unsafe fn launch(&self, launch: ModuleLaunch, stream: Stream) -> Result<()> {
        self.check(&launch)?;
        // SAFETY: the caller vouches for the arguments.
        let (arguments, loaded) = (unsafe { self.pack(launch.arguments)? }, Arc::clone(&self.0));
        if loaded.code.get().is_none() {
            let _ = loaded
                .code
                .set(loaded.module.code(&loaded.kernel.name).inspect_err(|cause| fail_later(cause, stream))?);
        }
        let ModuleLaunch { grid, is_cooperative, shared_bytes, .. } = launch;
        let (shape, dynamic_shared_bytes) = (Shape::new(launch.block), shared_bytes as usize);
        // SAFETY: the code is loaded.
        let flags = unsafe { loaded.code.wait().kernel.as_ref() }.flags;
        // It may be waiting for what this thread does next.
        let may_spin =
            flags & WAITS_FOR_BLOCKS != 0 && flags & INDEPENDENT_WAVES != 0 && stream != anyroc_cpu::IMMEDIATE;
        let _hold = may_spin.then(|| hold(stream)).transpose()?;
        let work = move |_| {
            // SAFETY: the code stays loaded while `loaded` lives, and the caller vouches for the arguments.
            let outcome = unsafe {
                let Code { kernel, segment, .. } = loaded.code.wait();
                let (kernel, code, arguments) = (kernel.as_ref(), segment.clone(), &arguments);
                grid::run(&Launch {
                    kernel,
                    code,
                    shape: &shape,
                    grid,
                    is_cooperative,
                    dynamic_shared_bytes,
                    arguments,
                })
            };
            outcome.map_err(|fault| failure(fault, &loaded.kernel.name))
        };
        anyroc_cpu::device().submit(stream, Box::new(work))
    }
}
