//! The RNN calls that take a descriptor for each step.

use anyroc_core::ops::rnn::{Pass, Spaces};

use super::rnn_descriptor::miopenRNNDescriptor_t;
use super::rnn_request::{Call, Reserve, Shape, State};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// Answers a size query.
fn write_size(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    (count, xDesc): (c_int, In<miopenTensorDescriptor_t>),
    numBytes: Out<usize>,
    bytes: fn(&Shape, Spaces) -> usize,
) -> Result<()> {
    let (_, shape) = (handle.get("handle")?, Shape::of_steps(&rnnDesc.get("rnnDesc")?, count, ("xDesc", xDesc), &[])?);
    numBytes.write("numBytes", bytes(&shape, shape.spaces()?))
}

/// The bytes of a workspace for any pass. `xDesc` has a [batch, width] descriptor for each step, and no batch is larger
/// than the one before. Their strides are ignored: rows follow each other, step after step.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNWorkspaceSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    xDesc: In<miopenTensorDescriptor_t>,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| write_size(handle, rnnDesc, (sequenceLen, xDesc), numBytes, |_, spaces| spaces.workspace_bytes(true)))
}

/// The bytes of the reserve, which the forward training pass fills for both backward ones.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNTrainingReserveSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    xDesc: In<miopenTensorDescriptor_t>,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| write_size(handle, rnnDesc, (sequenceLen, xDesc), numBytes, |_, spaces| spaces.reserve_bytes()))
}

/// The bytes of all the steps that the descriptors describe, with any padding. They may be those of `y` too.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNInputTensorSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    seqLen: c_int,
    xDesc: Out<miopenTensorDescriptor_t>,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        // Skip mode limits the width of `x` alone.
        let mut own = rnnDesc.get("rnnDesc")?;
        own.settings.skips_input = false;
        let (_, shape) = (handle.get("handle")?, Shape::of_steps(&own, seqLen, ("xDesc", *xDesc), &[])?);
        let row_bytes = shape.network.input * shape.network.data_type.size();
        let bytes = shape.arrangements[0].rows(&shape.sequences).checked_mul(row_bytes);
        numBytes.write("numBytes", bytes.ok_or_else(|| error!(InvalidSize, "x reaches beyond any address"))?)
    })
}

/// The bytes of `hx`, or of any other state: [layers * directions][the first step's batch][hidden].
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNHiddenTensorSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    seqLen: c_int,
    xDesc: Out<miopenTensorDescriptor_t>,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        write_size(handle, rnnDesc, (seqLen, *xDesc), numBytes, |Shape { network, sequences, .. }, _| {
            network.layers * sequences.samples * network.output() * network.data_type.size()
        })
    })
}

/// Runs the network and fills the reserve. The states are [layers * directions][batch][hidden]. A null `hx` or `cx`
/// means zeros, and a null `hy` or `cy` is not written. Each sample's reverse direction starts at its own last step.
/// Dropout acts between layers, and advances its states.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNForwardTraining(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    xDesc: In<miopenTensorDescriptor_t>,
    x: In<c_void>,
    hxDesc: miopenTensorDescriptor_t,
    hx: In<c_void>,
    cxDesc: miopenTensorDescriptor_t,
    cx: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    yDesc: In<miopenTensorDescriptor_t>,
    y: Out<c_void>,
    hyDesc: miopenTensorDescriptor_t,
    hy: Out<c_void>,
    cyDesc: miopenTensorDescriptor_t,
    cy: Out<c_void>,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: Out<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (workspace, reserve) =
            ((workSpace, workSpaceNumBytes), Reserve::Written(reserveSpace, reserveSpaceNumBytes));
        let states = Some(([hx, cx], [hy, cy]));
        let call = Call { input: x, output: y, weights: Some(w), states, marker: None, workspace, reserve };
        let shape = forward_shape(
            rnnDesc,
            sequenceLen,
            [xDesc, yDesc],
            wDesc,
            [hxDesc, cxDesc, hyDesc, cyDesc],
            [hx, cx, *hy, *cy],
        )?;
        shape.run(handle, Pass::Training, &call)
    })
}

/// As `miopenRNNForwardTraining`, without a reserve and without dropout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNForwardInference(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    xDesc: In<miopenTensorDescriptor_t>,
    x: In<c_void>,
    hxDesc: miopenTensorDescriptor_t,
    hx: In<c_void>,
    cxDesc: miopenTensorDescriptor_t,
    cx: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    yDesc: In<miopenTensorDescriptor_t>,
    y: Out<c_void>,
    hyDesc: miopenTensorDescriptor_t,
    hy: Out<c_void>,
    cyDesc: miopenTensorDescriptor_t,
    cy: Out<c_void>,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (workspace, states) = ((workSpace, workSpaceNumBytes), Some(([hx, cx], [hy, cy])));
        let call =
            Call { input: x, output: y, weights: Some(w), states, marker: None, workspace, reserve: Reserve::Absent };
        let shape = forward_shape(
            rnnDesc,
            sequenceLen,
            [xDesc, yDesc],
            wDesc,
            [hxDesc, cxDesc, hyDesc, cyDesc],
            [hx, cx, *hy, *cy],
        )?;
        shape.run(handle, Pass::Inference, &call)
    })
}

fn forward_shape(
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    [xDesc, yDesc]: [In<miopenTensorDescriptor_t>; 2],
    wDesc: miopenTensorDescriptor_t,
    [hxDesc, cxDesc, hyDesc, cyDesc]: [miopenTensorDescriptor_t; 4],
    [hx, cx, hy, cy]: [In<c_void>; 4],
) -> Result<Shape> {
    let mut shape = Shape::of_steps(&rnnDesc.get("rnnDesc")?, sequenceLen, ("xDesc", xDesc), &[("yDesc", yDesc)])?;
    let states = [
        State::h("hxDesc", hxDesc, &[hx]),
        State::c("cxDesc", cxDesc, &[cx]),
        State::h("hyDesc", hyDesc, &[hy]),
        State::c("cyDesc", cyDesc, &[cy]),
    ];
    wDesc.get("wDesc")?;
    shape.check_states(&states, true).map(|()| shape)
}

/// The gradients of `x` and of the initial states. A null `dhy` or `dcy` means zeros, and a null `dhx` or `dcx` is not
/// written. `y`, `hx` and `cx` are not read, since the reserve has all that is needed. The workspace must go on to
/// `miopenRNNBackwardWeights` unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNBackwardData(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    yDesc: In<miopenTensorDescriptor_t>,
    _y: In<c_void>,
    dyDesc: In<miopenTensorDescriptor_t>,
    dy: In<c_void>,
    dhyDesc: miopenTensorDescriptor_t,
    dhy: In<c_void>,
    dcyDesc: miopenTensorDescriptor_t,
    dcy: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    hxDesc: miopenTensorDescriptor_t,
    _hx: In<c_void>,
    cxDesc: miopenTensorDescriptor_t,
    _cx: In<c_void>,
    dxDesc: In<miopenTensorDescriptor_t>,
    dx: Out<c_void>,
    dhxDesc: miopenTensorDescriptor_t,
    dhx: Out<c_void>,
    dcxDesc: miopenTensorDescriptor_t,
    dcx: Out<c_void>,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: Out<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (own, _) = (rnnDesc.get("rnnDesc")?, wDesc.get("wDesc")?);
        let mut shape =
            Shape::of_steps(&own, sequenceLen, ("dxDesc", dxDesc), &[("yDesc", yDesc), ("dyDesc", dyDesc)])?;
        let states = [
            State::h("dhyDesc", dhyDesc, &[dhy]),
            State::c("dcyDesc", dcyDesc, &[dcy]),
            State::h("hxDesc", hxDesc, &[]),
            State::c("cxDesc", cxDesc, &[]),
            State::h("dhxDesc", dhxDesc, &[*dhx]),
            State::c("dcxDesc", dcxDesc, &[*dcx]),
        ];
        shape.check_states(&states, true)?;
        let (workspace, reserve) =
            ((workSpace, workSpaceNumBytes), Reserve::Written(reserveSpace, reserveSpaceNumBytes));
        let states = Some(([dhy, dcy], [dhx, dcx]));
        let call = Call { input: dy, output: dx, weights: Some(w), states, marker: None, workspace, reserve };
        shape.run(handle, Pass::BackwardData, &call)
    })
}

/// Overwrites `dw` with the gradient of the weights and biases, from the workspace of `miopenRNNBackwardData`. `hx` and
/// `y` are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNBackwardWeights(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    sequenceLen: c_int,
    xDesc: In<miopenTensorDescriptor_t>,
    x: In<c_void>,
    hxDesc: miopenTensorDescriptor_t,
    _hx: In<c_void>,
    yDesc: In<miopenTensorDescriptor_t>,
    _y: In<c_void>,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: In<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (own, _, _) = (rnnDesc.get("rnnDesc")?, hxDesc.get("hxDesc")?, dwDesc.get("dwDesc")?);
        let shape = Shape::of_steps(&own, sequenceLen, ("xDesc", xDesc), &[("yDesc", yDesc)])?;
        let (workspace, reserve) = ((workSpace, workSpaceNumBytes), Reserve::Read(reserveSpace, reserveSpaceNumBytes));
        let call = Call { input: x, output: dw, weights: None, states: None, marker: None, workspace, reserve };
        shape.run(handle, Pass::BackwardWeights, &call)
    })
}
