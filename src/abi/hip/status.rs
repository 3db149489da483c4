//! HIP's error codes, and each thread's last one.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyroc_core::error::{Error, ErrorKind};
use strum::EnumMessage;

use crate::abi::guard::{Status, export_of, guard_as, intern};
use crate::abi::prelude::*;

/// What a call returns, with the text that `hipGetErrorString` has for it. `anyroc_last_error` gives the cause.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray, EnumMessage)]
#[repr(C)]
pub enum hipError_t {
    /// no error
    hipSuccess = 0,
    /// invalid argument
    hipErrorInvalidValue = 1,
    /// out of memory
    hipErrorOutOfMemory = 2,
    /// initialization error
    hipErrorNotInitialized = 3,
    /// the driver is shutting down
    hipErrorDeinitialized = 4,
    /// profiler disabled
    hipErrorProfilerDisabled = 5,
    /// profiler not initialized
    hipErrorProfilerNotInitialized = 6,
    /// profiler already started
    hipErrorProfilerAlreadyStarted = 7,
    /// profiler already stopped
    hipErrorProfilerAlreadyStopped = 8,
    /// invalid configuration
    hipErrorInvalidConfiguration = 9,
    /// invalid pitch value
    hipErrorInvalidPitchValue = 12,
    /// invalid symbol
    hipErrorInvalidSymbol = 13,
    /// invalid device pointer
    hipErrorInvalidDevicePointer = 17,
    /// invalid memcpy direction
    hipErrorInvalidMemcpyDirection = 21,
    /// insufficient driver
    hipErrorInsufficientDriver = 35,
    /// missing configuration
    hipErrorMissingConfiguration = 52,
    /// prior launch failure
    hipErrorPriorLaunchFailure = 53,
    /// invalid device function
    hipErrorInvalidDeviceFunction = 98,
    /// no device is available
    hipErrorNoDevice = 100,
    /// invalid device ordinal
    hipErrorInvalidDevice = 101,
    /// invalid image
    hipErrorInvalidImage = 200,
    /// invalid context
    hipErrorInvalidContext = 201,
    /// context already current
    hipErrorContextAlreadyCurrent = 202,
    /// map failed
    hipErrorMapFailed = 205,
    /// unmap failed
    hipErrorUnmapFailed = 206,
    /// array is mapped
    hipErrorArrayIsMapped = 207,
    /// already mapped
    hipErrorAlreadyMapped = 208,
    /// no binary for this GPU
    hipErrorNoBinaryForGpu = 209,
    /// already acquired
    hipErrorAlreadyAcquired = 210,
    /// not mapped
    hipErrorNotMapped = 211,
    /// not mapped as array
    hipErrorNotMappedAsArray = 212,
    /// not mapped as pointer
    hipErrorNotMappedAsPointer = 213,
    /// uncorrectable ECC error
    hipErrorECCNotCorrectable = 214,
    /// unsupported limit
    hipErrorUnsupportedLimit = 215,
    /// context already in use
    hipErrorContextAlreadyInUse = 216,
    /// peer access unsupported
    hipErrorPeerAccessUnsupported = 217,
    /// invalid kernel file
    hipErrorInvalidKernelFile = 218,
    /// invalid graphics context
    hipErrorInvalidGraphicsContext = 219,
    /// invalid source
    hipErrorInvalidSource = 300,
    /// file not found
    hipErrorFileNotFound = 301,
    /// shared object symbol not found
    hipErrorSharedObjectSymbolNotFound = 302,
    /// shared object init failed
    hipErrorSharedObjectInitFailed = 303,
    /// a system call failed
    hipErrorOperatingSystem = 304,
    /// invalid resource handle
    hipErrorInvalidHandle = 400,
    /// illegal state
    hipErrorIllegalState = 401,
    /// not found
    hipErrorNotFound = 500,
    /// device not ready
    hipErrorNotReady = 600,
    /// illegal memory access
    hipErrorIllegalAddress = 700,
    /// launch out of resources
    hipErrorLaunchOutOfResources = 701,
    /// launch time out
    hipErrorLaunchTimeOut = 702,
    /// peer access already enabled
    hipErrorPeerAccessAlreadyEnabled = 704,
    /// peer access not enabled
    hipErrorPeerAccessNotEnabled = 705,
    /// set on active process
    hipErrorSetOnActiveProcess = 708,
    /// context is destroyed
    hipErrorContextIsDestroyed = 709,
    /// an assertion failed on the device
    hipErrorAssert = 710,
    /// host memory already registered
    hipErrorHostMemoryAlreadyRegistered = 712,
    /// host memory not registered
    hipErrorHostMemoryNotRegistered = 713,
    /// launch failure
    hipErrorLaunchFailure = 719,
    /// cooperative launch too large
    hipErrorCooperativeLaunchTooLarge = 720,
    /// operation not supported
    hipErrorNotSupported = 801,
    /// stream capture unsupported
    hipErrorStreamCaptureUnsupported = 900,
    /// stream capture invalidated
    hipErrorStreamCaptureInvalidated = 901,
    /// stream capture merge
    hipErrorStreamCaptureMerge = 902,
    /// stream capture unmatched
    hipErrorStreamCaptureUnmatched = 903,
    /// stream capture unjoined
    hipErrorStreamCaptureUnjoined = 904,
    /// stream capture isolation
    hipErrorStreamCaptureIsolation = 905,
    /// stream capture implicit
    hipErrorStreamCaptureImplicit = 906,
    /// captured event
    hipErrorCapturedEvent = 907,
    /// stream capture wrong thread
    hipErrorStreamCaptureWrongThread = 908,
    /// graph exec update failure
    hipErrorGraphExecUpdateFailure = 910,
    /// invalid channel descriptor
    hipErrorInvalidChannelDescriptor = 911,
    /// invalid texture
    hipErrorInvalidTexture = 912,
    /// unknown error
    hipErrorUnknown = 999,
    /// a memory call of the runtime failed
    hipErrorRuntimeMemory = 1052,
    /// a call of the runtime failed
    hipErrorRuntimeOther = 1053,
    /// unassigned error
    hipErrorTbd = 1054,
}

thread_local! {
    static LAST_FAILURE: Cell<hipError_t> = const { Cell::new(hipError_t::hipSuccess) };
    static LAST_STATUS: Cell<hipError_t> = const { Cell::new(hipError_t::hipSuccess) };
}

impl Status for hipError_t {
    const SUCCESS: Self = Self::hipSuccess;

    fn failure(kind: ErrorKind) -> Self {
        use ErrorKind::*;
        match kind {
            InvalidHandle => Self::hipErrorInvalidHandle,
            InvalidPointer | InvalidSize | InvalidValue | InvalidRank | Miopen(_) | Hipblas(_) => {
                Self::hipErrorInvalidValue
            }
            Unsupported => Self::hipErrorNotSupported,
            OutOfMemory => Self::hipErrorOutOfMemory,
            NoDevice => Self::hipErrorNoDevice,
            Hip(number) => Enum::from_number(number as c_int).known().unwrap_or(Self::hipErrorUnknown),
            Internal => Self::hipErrorUnknown,
        }
    }

    fn note(&self) {
        LAST_STATUS.set(*self);
        if !matches!(self, Self::hipSuccess | Self::hipErrorNotReady) {
            LAST_FAILURE.set(*self);
        }
    }
}

static DEFERRED: Mutex<Option<Error>> = Mutex::new(None);
static HAS_DEFERRED: AtomicBool = AtomicBool::new(false);

/// Makes the next call that waits fail too, for a failure that the program may not have asked about.
pub fn defer(error: Error) {
    DEFERRED.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    HAS_DEFERRED.store(true, Ordering::Release);
}

pub fn report_deferred() -> Result<()> {
    if !HAS_DEFERRED.load(Ordering::Acquire) || !HAS_DEFERRED.swap(false, Ordering::Acquire) {
        return Ok(());
    }
    DEFERRED.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
}

/// Runs the body of an export that asks whether work is done. "Not ready" is an answer rather than a failure.
pub fn poll(is_done: impl FnOnce() -> Result<bool>) -> hipError_t {
    let status = |done| if done { hipError_t::hipSuccess } else { hipError_t::hipErrorNotReady };
    guard_as(export_of(&is_done), || is_done().map(status))
}

/// The name of an error code. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetErrorName(hip_error: Enum<hipError_t>) -> *const c_char {
    intern(&format!("{:?}", hip_error.known().unwrap_or(hipError_t::hipErrorUnknown)))
}

/// A few words on an error code. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetErrorString(hipError: Enum<hipError_t>) -> *const c_char {
    intern(hipError.known().unwrap_or(hipError_t::hipErrorUnknown).get_documentation().unwrap_or_default())
}

fn describe(code: Enum<hipError_t>, text: *const c_char, errorString: Out<*const c_char>) -> Result<()> {
    code.get("hipError").and_then(|_| errorString.write("errorString", text))
}

/// Like `hipGetErrorName`, but an unknown code is refused.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDrvGetErrorName(hipError: Enum<hipError_t>, errorString: Out<*const c_char>) -> hipError_t {
    guard(|| describe(hipError, anyroc_hipGetErrorName(hipError), errorString))
}

/// Like `hipGetErrorString`, but an unknown code is refused.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDrvGetErrorString(
    hipError: Enum<hipError_t>,
    errorString: Out<*const c_char>,
) -> hipError_t {
    guard(|| describe(hipError, anyroc_hipGetErrorString(hipError), errorString))
}

/// The last error of a HIP call on this thread, which is then forgotten. Calls that succeed do not clear it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetLastError() -> hipError_t {
    LAST_STATUS.set(hipError_t::hipSuccess);
    LAST_FAILURE.replace(hipError_t::hipSuccess)
}

/// Like `hipGetLastError`, but the error is kept.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipPeekAtLastError() -> hipError_t {
    LAST_FAILURE.get()
}

/// What the thread's most recent HIP call returned, even if it succeeded. That is then forgotten.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipExtGetLastError() -> hipError_t {
    LAST_STATUS.replace(hipError_t::hipSuccess)
}
