//! Launching a program's kernels, which it names by their host functions or has from a module.

use std::sync::Once;

use anyroc_core::device::{Arguments, Event, ModuleLaunch};
use anyroc_core::error::ErrorKind;
use anyroc_core::log;
use anyroc_gpu::sys::hip::LAUNCH_END;
use anyroc_gpu::sys::runtime::{LAUNCH_BUFFER, LAUNCH_BUFFER_SIZE};

use super::event::hipEvent_t;
use super::function::kernel_at;
use super::hipError_t::{self, hipErrorInvalidConfiguration};
use super::launch_attribute::{hipLaunchAttribute, is_cooperative};
use super::module::hipFunction_t;
use super::{check_flags, hipStream_t, status};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::{Function, registry};

/// Accepted, and without effect: kernels keep their stream's order.
pub const hipExtAnyOrderLaunch: c_uint = 0x1;

/// cbindgen:ignore
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct dim3(pub [u32; 3]);

#[repr(C)]
pub struct hipLaunchConfig_t {
    gridDim: dim3,
    blockDim: dim3,
    dynamicSmemBytes: usize,
    stream: hipStream_t,
    attrs: Out<hipLaunchAttribute>,
    numAttrs: c_uint,
}

pub fn arguments(kernelParams: Out<*mut c_void>, extra: Out<*mut c_void>) -> Result<Arguments> {
    if extra.is_null() {
        return Ok(Arguments::Pointers(kernelParams.address()));
    }
    ensure!(kernelParams.is_null(), InvalidValue, "kernelParams and extra are both given, but one must be null");
    let mut words = extra.cast::<In<usize>>().items("extra", 5)?;
    let (mut buffer, mut size) = (None, None);
    while let Some(key) = words.next().map(In::address).filter(|key| ![0, LAUNCH_END].contains(key)) {
        match key {
            LAUNCH_BUFFER => buffer = words.next(),
            LAUNCH_BUFFER_SIZE => size = words.next(),
            _ => return Err(error!(InvalidValue, "extra has the key {key:#x}, which is no HIP_LAUNCH_PARAM")),
        }
    }
    match (buffer, size) {
        (None, None) => Ok(Arguments::Pointers(0)),
        (Some(buffer), Some(size)) => match size.read("the size in extra")? {
            0 => Ok(Arguments::Pointers(0)),
            bytes => Ok(Arguments::Packed { address: buffer.required("the buffer in extra")?, bytes }),
        },
        _ => Err(error!(InvalidValue, "extra must give both the buffer and its size")),
    }
}

pub fn shape(grid: [u32; 3], block: [u32; 3], shared_bytes: usize, arguments: Arguments) -> ModuleLaunch {
    let shared_bytes = shared_bytes.try_into().unwrap_or(u32::MAX);
    ModuleLaunch { grid, block, shared_bytes, arguments, is_cooperative: false }
}

/// Launches between records of the events that are not null.
fn submit(function: &Function, launch: ModuleLaunch, stream: hipStream_t, [start, stop]: [Event; 2]) -> Result<()> {
    let device = current_device()?;
    if start.0 != 0 {
        function.check(&launch).and_then(|()| device.record_event(start, stream))?;
    }
    // SAFETY: the C caller vouches for its kernel and the arguments.
    unsafe { device.launch(function, launch, stream)? };
    if stop.0 == 0 { Ok(()) } else { device.record_event(stop, stream) }
}

const UNTIMED: [Event; 2] = [Event(0); 2];

fn launch_stub(stub: In<c_void>, launch: ModuleLaunch, stream: hipStream_t, events: [Event; 2]) -> Result<()> {
    let function = kernel_at("the kernel", stub).inspect_err(|error| {
        // `<<<…>>>` returns no status, and a program must not go on as if its kernel had run.
        if let Some(kernel) = registry::kernel(stub.address()) {
            static WARNING: Once = Once::new();
            let error = error.clone().about(format_args!("the kernel {:?} cannot run", kernel.name));
            WARNING.call_once(|| log::warn(&error));
            status::defer(error);
        }
    })?;
    submit(&function, launch, stream, events).map_err(|error| match error.kind() {
        ErrorKind::InvalidSize => error!(Hip(hipErrorInvalidConfiguration as u32), "{error}"),
        _ => error,
    })
}

pub fn launch_plain(
    stub: In<c_void>,
    [grid, block]: [dim3; 2],
    args: Out<*mut c_void>,
    shared_bytes: usize,
    stream: hipStream_t,
    is_cooperative: bool,
) -> Result<()> {
    let launch = shape(grid.0, block.0, shared_bytes, Arguments::Pointers(args.address()));
    launch_stub(stub, ModuleLaunch { is_cooperative, ..launch }, stream, UNTIMED)
}

/// Queues a kernel that was compiled into the program, with a pointer to each of its arguments in `args`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchKernel(
    function_address: In<c_void>,
    numBlocks: dim3,
    dimBlocks: dim3,
    args: Out<*mut c_void>,
    sharedMemBytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| launch_plain(function_address, [numBlocks, dimBlocks], args, sharedMemBytes, stream, false))
}

/// Like `hipLaunchKernel`, with all blocks running at once, so that they can wait for each other.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchCooperativeKernel(
    f: In<c_void>,
    gridDim: dim3,
    blockDimX: dim3,
    kernelParams: Out<*mut c_void>,
    sharedMemBytes: c_uint,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| launch_plain(f, [gridDim, blockDimX], kernelParams, sharedMemBytes as usize, stream, true))
}

/// Like `hipLaunchKernel`. Of the attributes, only `hipLaunchAttributeCooperative` has an effect.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchKernelExC(
    config: In<hipLaunchConfig_t>,
    fPtr: In<c_void>,
    args: Out<*mut c_void>,
) -> hipError_t {
    guard(|| {
        let hipLaunchConfig_t { gridDim, blockDim, dynamicSmemBytes, stream, attrs, numAttrs } =
            config.read("config")?;
        launch_plain(fPtr, [gridDim, blockDim], args, dynamicSmemBytes, stream, is_cooperative(*attrs, numAttrs)?)
    })
}

/// Like `hipLaunchKernel`, between records of the two events, either of which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipExtLaunchKernel(
    function_address: In<c_void>,
    numBlocks: dim3,
    dimBlocks: dim3,
    args: Out<*mut c_void>,
    sharedMemBytes: usize,
    stream: hipStream_t,
    startEvent: hipEvent_t,
    stopEvent: hipEvent_t,
    flags: c_int,
) -> hipError_t {
    guard(|| {
        check_flags(flags as c_uint, hipExtAnyOrderLaunch)?;
        let launch = shape(numBlocks.0, dimBlocks.0, sharedMemBytes, Arguments::Pointers(args.address()));
        launch_stub(function_address, launch, stream, [startEvent, stopEvent])
    })
}

/// Queues a kernel. Its arguments are either listed, with a pointer to each in `kernelParams`, or packed like a struct
/// that `extra` describes with the `HIP_LAUNCH_PARAM` keys.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLaunchKernel(
    f: hipFunction_t,
    gridDimX: c_uint,
    gridDimY: c_uint,
    gridDimZ: c_uint,
    blockDimX: c_uint,
    blockDimY: c_uint,
    blockDimZ: c_uint,
    sharedMemBytes: c_uint,
    stream: hipStream_t,
    kernelParams: Out<*mut c_void>,
    extra: Out<*mut c_void>,
) -> hipError_t {
    guard(|| {
        let (function, arguments) = (f.get("f")?, arguments(kernelParams, extra)?);
        let (grid, block) = ([gridDimX, gridDimY, gridDimZ], [blockDimX, blockDimY, blockDimZ]);
        submit(&function, shape(grid, block, sharedMemBytes as usize, arguments), stream, UNTIMED)
    })
}

/// Like `hipModuleLaunchKernel`, with all blocks running at once.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLaunchCooperativeKernel(
    f: hipFunction_t,
    gridDimX: c_uint,
    gridDimY: c_uint,
    gridDimZ: c_uint,
    blockDimX: c_uint,
    blockDimY: c_uint,
    blockDimZ: c_uint,
    sharedMemBytes: c_uint,
    stream: hipStream_t,
    kernelParams: Out<*mut c_void>,
) -> hipError_t {
    guard(|| {
        let (grid, block) = ([gridDimX, gridDimY, gridDimZ], [blockDimX, blockDimY, blockDimZ]);
        let launch = shape(grid, block, sharedMemBytes as usize, Arguments::Pointers(kernelParams.address()));
        submit(&f.get("f")?, ModuleLaunch { is_cooperative: true, ..launch }, stream, UNTIMED)
    })
}

/// Like `hipModuleLaunchKernel`, between records of the two events, either of which may be null. The grid is counted in
/// threads, and must be whole blocks or less than one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipExtModuleLaunchKernel(
    f: hipFunction_t,
    globalWorkSizeX: u32,
    globalWorkSizeY: u32,
    globalWorkSizeZ: u32,
    localWorkSizeX: u32,
    localWorkSizeY: u32,
    localWorkSizeZ: u32,
    sharedMemBytes: usize,
    hStream: hipStream_t,
    kernelParams: Out<*mut c_void>,
    extra: Out<*mut c_void>,
    startEvent: hipEvent_t,
    stopEvent: hipEvent_t,
    flags: u32,
) -> hipError_t {
    guard(|| {
        check_flags(flags, hipExtAnyOrderLaunch)?;
        let (function, arguments) = (f.get("f")?, arguments(kernelParams, extra)?);
        let total = [globalWorkSizeX, globalWorkSizeY, globalWorkSizeZ];
        let local = [localWorkSizeX, localWorkSizeY, localWorkSizeZ];
        let block = [0, 1, 2].map(|axis| local[axis].min(total[axis]));
        let is_whole = total.iter().zip(block).all(|(total, block)| total.checked_rem(block) == Some(0));
        ensure!(is_whole, InvalidValue, "the global work size {total:?} is not made of blocks of {local:?}");
        let grid = [0, 1, 2].map(|axis| total[axis] / block[axis]);
        submit(&function, shape(grid, block, sharedMemBytes, arguments), hStream, [startEvent, stopEvent])
    })
}
