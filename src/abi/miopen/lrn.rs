//! Local response normalisation: its descriptors and the two passes.

use anyroc_core::ops::lrn::{Lrn, LrnArgs, Settings};
use anyroc_core::tensor::{Input, Output};

use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::LrnDescriptor;

/// The window and the coefficients of local response normalisation.
pub type miopenLRNDescriptor_t = Token<LrnDescriptor>;

/// Where the window lies.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenLRNMode_t {
    /// Along every spatial dimension, with an area of `lrnN` squared or cubed.
    miopenLRNWithinChannel = 0,
    /// Along the channels, with an area of `lrnN`.
    miopenLRNCrossChannel = 1,
}

/// Makes a descriptor, which has no window until it is set.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateLRNDescriptor(lrnDesc: Out<miopenLRNDescriptor_t>) -> miopenStatus_t {
    guard(|| lrnDesc.create("lrnDesc", LrnDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyLRNDescriptor(lrnDesc: miopenLRNDescriptor_t) -> miopenStatus_t {
    guard_release(|| lrnDesc.destroy("lrnDesc"))
}

/// Describes `y = x * pow(lrnK + lrnAlpha / area * sum(x * x), -lrnBeta)`. The window reaches `(lrnN - 1) / 2` behind
/// an element and `lrnN / 2` ahead, and its area is the same at the edges.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetLRNDescriptor(
    lrnDesc: miopenLRNDescriptor_t,
    mode: Enum<miopenLRNMode_t>,
    lrnN: c_uint,
    lrnAlpha: f64,
    lrnBeta: f64,
    lrnK: f64,
) -> miopenStatus_t {
    guard(|| {
        let across_channels = mode.get("mode")? == miopenLRNMode_t::miopenLRNCrossChannel;
        let (len, coefficients) = (at_least(1, "lrnN", lrnN)?, [lrnAlpha, lrnBeta, lrnK]);
        lrnDesc.set("lrnDesc", LrnDescriptor(Settings { across_channels, len, coefficients }))
    })
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetLRNDescriptor(
    lrnDesc: miopenLRNDescriptor_t,
    mode: Out<miopenLRNMode_t>,
    lrnN: Out<c_uint>,
    lrnAlpha: Out<f64>,
    lrnBeta: Out<f64>,
    lrnK: Out<f64>,
) -> miopenStatus_t {
    guard(|| {
        let (settings, mode, len) = (lrnDesc.get("lrnDesc")?.0, mode.checked("mode")?, lrnN.checked("lrnN")?);
        Out::write_each(["lrnAlpha", "lrnBeta", "lrnK"], [lrnAlpha, lrnBeta, lrnK], settings.coefficients)?;
        mode.set(miopenLRNMode_t::VARIANTS[usize::from(settings.across_channels)]);
        len.set(settings.len as c_uint);
        Ok(())
    })
}

/// The bytes of the workspace that carries the forward pass's scales to the backward one: 4 for each element, or 8
/// for doubles.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLRNGetWorkSpaceSize(
    yDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let y = yDesc.tensor("yDesc")?;
        workSpaceSize.write("workSpaceSize", y.elements() * y.data_type.size().max(size_of::<f32>()))
    })
}

/// `y = alpha * lrn(x) + beta * y`. The scalars are floats, or doubles for double tensors. `workSpace` is written only
/// with `do_backward`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLRNForward(
    handle: miopenHandle_t,
    lrnDesc: miopenLRNDescriptor_t,
    alpha: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    do_backward: Bool,
    workSpace: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, settings) = (handle.get("handle")?, lrnDesc.get("lrnDesc")?.0);
        let (x, y) = (x.described("x", xDesc)?, y.described("y", yDesc)?);
        let problem = Lrn::forward(&settings, &x, &y, do_backward.get())?;
        let kept = do_backward.get().then(|| workSpace.output_range("workSpace", y.data_type, 0, y.elements()));
        let (alpha, beta) = (alpha.factor("alpha", &y)?, beta.factor("beta", &y)?);
        let (inputs, kept_scales) =
            ([x.buffer, Input::NONE, Input::NONE, Input::NONE], kept.unwrap_or(Ok(Output::NONE))?);
        let coefficients = settings.coefficients;
        context.run(problem, &LrnArgs { inputs, output: y.buffer, kept_scales, alpha, beta, coefficients })
    })
}

/// `dx = alpha * gradient + beta * dx`. `y` and `workSpace` come from a forward pass with `do_backward`, an alpha of 1
/// and a beta of 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLRNBackward(
    handle: miopenHandle_t,
    lrnDesc: miopenLRNDescriptor_t,
    alpha: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    beta: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    workSpace: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, settings) = (handle.get("handle")?, lrnDesc.get("lrnDesc")?.0);
        let (y, dy) = (y.described("y", yDesc)?, dy.described("dy", dyDesc)?);
        let (x, dx) = (x.described("x", xDesc)?, dx.described("dx", dxDesc)?);
        let problem = Lrn::backward(&settings, &y, &dy, &x, &dx)?;
        let inputs = [x.buffer, y.buffer, dy.buffer, workSpace.input_range("workSpace", y.data_type, 0, y.elements())?];
        let (alpha, beta) = (alpha.factor("alpha", &dx)?, beta.factor("beta", &dx)?);
        let coefficients = settings.coefficients;
        context
            .run(problem, &LrnArgs { inputs, output: dx.buffer, kept_scales: Output::NONE, alpha, beta, coefficients })
    })
}
