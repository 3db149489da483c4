//! The options of `miopenFindSolutions`. Solutions need no workspace, so those about one are only checked.

use std::sync::Arc;

use super::id::miopenTensorArgumentId_t;
use crate::abi::miopen::miopenStatus_t;
use crate::abi::prelude::*;
use crate::handles::FindOptions;

/// How `miopenFindSolutions` searches, and the buffers that it may use.
pub type miopenFindOptions_t = Token<FindOptions>;

/// The order of solutions. None needs a workspace, so both give the fastest first.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenFindResultsOrder_t {
    miopenFindResultsOrderByTime = 0,
    miopenFindResultsOrderByWorkspaceSize = 1,
}

/// Makes the default options.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateFindOptions(options: Out<miopenFindOptions_t>) -> miopenStatus_t {
    guard(|| options.create("options", FindOptions::default()))
}

/// Ends a set of options.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyFindOptions(options: miopenFindOptions_t) -> miopenStatus_t {
    guard_release(|| options.destroy("options"))
}

/// Any value but 0 has the plans timed even if a convolution's find mode is the fast one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionTuning(options: miopenFindOptions_t, value: c_int) -> miopenStatus_t {
    guard(|| options.update("options", |options| options.tunes = value != 0))
}

/// Chooses the order of solutions, which is the fastest first either way.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionResultsOrder(
    options: miopenFindOptions_t,
    value: Enum<miopenFindResultsOrder_t>,
) -> miopenStatus_t {
    guard(|| options.get("options").and(value.get("value")).map(drop))
}

/// Limits the workspace. Every solution keeps any limit, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionWorkspaceLimit(
    options: miopenFindOptions_t,
    _value: usize,
) -> miopenStatus_t {
    guard(|| options.get("options").map(drop))
}

/// Offers a workspace for the search, which needs none. It may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionPreallocatedWorkspace(
    options: miopenFindOptions_t,
    _buffer: Out<c_void>,
    _size: usize,
) -> miopenStatus_t {
    guard(|| options.get("options").map(drop))
}

/// Lends the search a tensor's memory, which it overwrites if that is an output. The search allocates each tensor that
/// has no buffer, or a null one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionPreallocatedTensor(
    options: miopenFindOptions_t,
    id: Enum<miopenTensorArgumentId_t>,
    buffer: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let id = miopenTensorArgumentId_t::checked(id, "id")?;
        options.update("options", |options| _ = Arc::make_mut(&mut options.buffers).insert(id as u32, buffer.address()))
    })
}

/// Has no effect: a saved solution holds no code, so that it loads on any device. The kernel cache keeps the code.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetFindOptionAttachBinaries(
    options: miopenFindOptions_t,
    _attach: c_uint,
) -> miopenStatus_t {
    guard(|| options.get("options").map(drop))
}
