//! Handles, their streams and profiling.

use anyroc_core::solver::Stream;

use super::miopenStatus_t;
use crate::abi::current_device;
use crate::abi::hip::hipStream_t;
use crate::abi::prelude::*;
use crate::handles::{Allocator, MiopenContext, TuningPolicy};

pub const MIOPEN_VERSION_MAJOR: usize = 3;
pub const MIOPEN_VERSION_MINOR: usize = 5;
pub const MIOPEN_VERSION_PATCH: usize = 1;

/// A device and a stream to work on.
pub type miopenHandle_t = Token<MiopenContext>;

pub type miopenAcceleratorQueue_t = hipStream_t;

/// Gives `sizeBytes` of device memory, or null.
pub type miopenAllocatorFunction = Option<unsafe extern "C" fn(context: *mut c_void, sizeBytes: usize) -> *mut c_void>;

/// Takes back what the allocator gave. The device is done with it.
pub type miopenDeallocatorFunction = Option<unsafe extern "C" fn(context: *mut c_void, memory: *mut c_void)>;

/// What Find and `miopenFindSolutions` do about earlier searches, which are kept in the process and on disk.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenTuningPolicy_t {
    /// Use an earlier search, or else search unless the find mode is the fast one.
    miopenTuningPolicyNone = 1,
    /// Search again, and replace the earlier result.
    miopenTuningPolicyDbUpdate = 2,
    /// Use an earlier search, or else search whatever the find mode.
    miopenTuningPolicySearch = 3,
    /// The same as `miopenTuningPolicyDbUpdate`.
    miopenTuningPolicySearchDbUpdate = 4,
    /// Remove the earlier result, and time nothing.
    miopenTuningPolicyDbClean = 5,
}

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

/// Makes `miopenFindSolutions` take the tensors that it needs from `allocator`. Kernels' scratch memory still comes
/// from the library's own pool. A null `allocator` restores the default, and a null `deallocator` means `hipFree`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetAllocator(
    handle: miopenHandle_t,
    allocator: miopenAllocatorFunction,
    deallocator: miopenDeallocatorFunction,
    allocatorContext: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let own =
            allocator.map(|allocate| Allocator { allocate, free: deallocator, context: allocatorContext.address() });
        handle.update("handle", |context| context.allocator = own)
    })
}

/// Says what the handle's Find calls do about earlier searches.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTuningPolicy(
    handle: miopenHandle_t,
    newValue: Enum<miopenTuningPolicy_t>,
) -> miopenStatus_t {
    use TuningPolicy as Policy;
    guard(|| {
        let policies = [Policy::None, Policy::DbUpdate, Policy::Search, Policy::SearchDbUpdate, Policy::DbClean];
        let policy = policies[newValue.get("newValue")? as usize - 1];
        handle.update("handle", |context| context.tuning_policy = policy)
    })
}

/// The handle's tuning policy, which starts as `miopenTuningPolicyNone`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetTuningPolicy(
    handle: miopenHandle_t,
    value: Out<miopenTuningPolicy_t>,
) -> miopenStatus_t {
    guard(|| value.write("value", miopenTuningPolicy_t::VARIANTS[handle.get("handle")?.tuning_policy as usize]))
}
