//! Handles, their streams and profiling.

use anyroc_core::solver::Stream;

use super::miopenStatus_t;
use crate::abi::current_device;
use crate::abi::hip::hipStream_t;
use crate::abi::prelude::*;
use crate::handles::MiopenContext;

pub const MIOPEN_VERSION_MAJOR: usize = 3;
pub const MIOPEN_VERSION_MINOR: usize = 5;
pub const MIOPEN_VERSION_PATCH: usize = 1;

/// A device and a stream to work on.
pub type miopenHandle_t = Token<MiopenContext>;

pub type miopenAcceleratorQueue_t = hipStream_t;

/// The version of MIOpen whose interface this is. Any of the pointers may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetVersion(major: Out<usize>, minor: Out<usize>, patch: Out<usize>) -> miopenStatus_t {
    major.optional().set(MIOPEN_VERSION_MAJOR);
    minor.optional().set(MIOPEN_VERSION_MINOR);
    patch.optional().set(MIOPEN_VERSION_PATCH);
    miopenStatus_t::miopenStatusSuccess
}

/// Makes a handle that belongs to the current device and works on the null stream.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreate(handle: Out<miopenHandle_t>) -> miopenStatus_t {
    guard(|| handle.create("handle", MiopenContext::new(current_device()?, Stream::NULL)))
}

/// Makes a handle that belongs to the current device and works on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateWithStream(
    handle: Out<miopenHandle_t>,
    stream: miopenAcceleratorQueue_t,
) -> miopenStatus_t {
    guard(|| handle.create("handle", MiopenContext::new(current_device()?, stream)))
}

/// Ends a handle. Work that it has queued goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroy(handle: miopenHandle_t) -> miopenStatus_t {
    guard_release(|| handle.destroy("handle"))
}

/// Sends the handle's later work to a stream of its device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetStream(handle: miopenHandle_t, streamID: miopenAcceleratorQueue_t) -> miopenStatus_t {
    guard(|| handle.update("handle", |context| context.stream = streamID))
}

/// The stream that the handle works on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetStream(
    handle: miopenHandle_t,
    streamID: Out<miopenAcceleratorQueue_t>,
) -> miopenStatus_t {
    guard(|| streamID.write("streamID", handle.get("handle")?.stream))
}

/// While profiling is on, each operation on the handle is timed, and its call waits for it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenEnableProfiling(handle: miopenHandle_t, enable: Bool) -> miopenStatus_t {
    guard(|| handle.update("handle", |context| context.set_profiling(enable.get())))
}

/// The milliseconds that the handle's last operation took, or 0 if profiling is off.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetKernelTime(handle: miopenHandle_t, time: Out<f32>) -> miopenStatus_t {
    guard(|| time.write("time", handle.get("handle")?.kernel_milliseconds()))
}
