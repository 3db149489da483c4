//! Our own additions, declared in `anyroc.h`.

mod attention;
mod convolution;
mod host;
mod matmul;
mod norm;
mod weights;

use anyroc_core::ops::copy::{Contiguous, ContiguousArgs};

use super::guard::{intern, last_error};
use super::miopen::{miopenHandle_t, miopenPoolingDescriptor_t, miopenStatus_t, miopenTensorDescriptor_t};
use super::prelude::*;
use crate::backend;

/// Copies `x` to `y` bit for bit. The two have equal lengths and type; `x` may be permuted, sliced or broadcast.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_contiguous(
    handle: miopenHandle_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, x, y) = (handle.get("handle")?, x.described("x", xDesc)?, y.described("y", yDesc)?);
        context.run(Contiguous::new(&x, &y)?, &ContiguousArgs { x: x.buffer, y: y.buffer })
    })
}

/// Gives max pooling PyTorch's meaning: a window with a NaN gives NaN, and the index of its last NaN. Call it after
/// setting the window.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_set_pooling_propagates_nan(
    poolDesc: miopenPoolingDescriptor_t,
    propagates: Bool,
) -> miopenStatus_t {
    guard(|| poolDesc.update("poolDesc", |descriptor| descriptor.0.propagates_nan = propagates.get()))
}

/// Why this thread's last failed call failed: function, argument, value and rule. Never null, and empty until a call
/// fails. The thread's next failure overwrites the text.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_last_error() -> *const c_char {
    last_error()
}

/// The back end in use, which this call starts if need be: "rocm", "cuda" or "cpu". It is "none" if the one that
/// `ANYROC_BACKEND` names cannot start, and `anyroc_last_error` then says why.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_backend() -> *const c_char {
    let mut name = "none";
    let _: miopenStatus_t = guard(|| backend::active().map(|backend| name = backend.name()));
    intern(name)
}
