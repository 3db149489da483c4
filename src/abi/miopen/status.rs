//! MIOpen's statuses.

use anyroc_core::error::ErrorKind;

use crate::abi::guard::{Status, intern};
use crate::abi::prelude::*;

/// What a call returns. After a failure, `anyroc_last_error` gives the cause.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenStatus_t {
    miopenStatusSuccess = 0,
    /// The back end could not start.
    miopenStatusNotInitialized = 1,
    /// A tensor was given no dimensions, or a Find 2.0 call lacks a tensor or was given an unknown id or format.
    miopenStatusInvalidValue = 2,
    /// Any other invalid argument.
    miopenStatusBadParm = 3,
    miopenStatusAllocFailed = 4,
    miopenStatusInternalError = 5,
    /// The request is valid, but the library does not take it.
    miopenStatusNotImplemented = 6,
    miopenStatusUnknownError = 7,
    miopenStatusUnsupportedOp = 8,
    miopenStatusGpuOperationsSkipped = 9,
    miopenStatusVersionMismatch = 10,
}

/// For [`ErrorKind::Miopen`].
pub(super) const INVALID_VALUE: u32 = miopenStatus_t::miopenStatusInvalidValue as u32;
pub(super) const VERSION_MISMATCH: u32 = miopenStatus_t::miopenStatusVersionMismatch as u32;

impl Status for miopenStatus_t {
    const SUCCESS: Self = Self::miopenStatusSuccess;

    fn failure(kind: ErrorKind) -> Self {
        use ErrorKind::*;
        match kind {
            InvalidHandle | InvalidPointer | InvalidSize | InvalidValue | Hipblas(_) => Self::miopenStatusBadParm,
            InvalidRank => Self::miopenStatusInvalidValue,
            Unsupported => Self::miopenStatusNotImplemented,
            OutOfMemory | Hip(2) => Self::miopenStatusAllocFailed,
            Miopen(number) => Enum::from_number(number as c_int).known().unwrap_or(Self::miopenStatusUnknownError),
            NoDevice => Self::miopenStatusNotInitialized,
            Hip(_) | Internal => Self::miopenStatusInternalError,
        }
    }
}

/// The name of a status. The text is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetErrorString(error: Enum<miopenStatus_t>) -> *const c_char {
    error.known().map_or(c"Unknown error status".as_ptr(), |status| intern(&format!("{status:?}")))
}
