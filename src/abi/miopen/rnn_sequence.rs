//! Sequence descriptors, and the RNN calls that take them.

use std::sync::Arc;

use anyroc_core::ops::rnn::{Arrangement, Network, Pass, Sequences, Spaces};

use super::rnn_descriptor::miopenRNNDescriptor_t;
use super::rnn_request::{Call, Reserve, Shape, State};
use super::tensor_descriptor::miopenDataType_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{RnnDescriptor, SequenceDescriptor, SequenceTensor};

/// A batch of sequences of vectors, with each one's length.
pub type miopenSeqTensorDescriptor_t = Token<SequenceDescriptor>;

/// The order of a batch's vectors in memory.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNBaseLayout_t {
    /// It cannot be set.
    miopenRNNDataUnknownLayout = 0,
    /// Step after step, each with only the samples that reach it. The lengths must not rise.
    miopenRNNDataSeqMajorNotPadded = 1,
    /// [maxSequenceLen][batchSize], with lengths in any order.
    miopenRNNDataSeqMajorPadded = 2,
    /// [batchSize][maxSequenceLen], with lengths in any order.
    miopenRNNDataBatchMajorPadded = 3,
}

/// Whether a forward pass fills the reserve and applies dropout.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNFWDMode_t {
    miopenRNNTraining = 0,
    miopenRNNInference = 1,
}

fn forward_pass(fwdMode: Enum<miopenRNNFWDMode_t>) -> Result<Pass> {
    Ok([Pass::Training, Pass::Inference][fwdMode.get("fwdMode")? as usize])
}

impl Token<SequenceDescriptor> {
    fn sequence_tensor(self, name: &str) -> Result<Arc<SequenceTensor>> {
        self.get(name)?.0.ok_or_else(|| error!(InvalidValue, "{name} was created but never set"))
    }

    fn of_network(self, name: &str, own: &RnnDescriptor) -> Result<Arc<SequenceTensor>> {
        let (tensor, wanted) = (self.sequence_tensor(name)?, own.settings.data_type);
        ensure!(tensor.data_type == wanted, InvalidValue, "{name} is {}, but rnnDesc has {wanted}", tensor.data_type);
        Ok(tensor)
    }
}

/// Makes a descriptor, which must be set before it is used.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateSeqTensorDescriptor(
    tensorDesc: Out<miopenSeqTensorDescriptor_t>,
) -> miopenStatus_t {
    guard(|| tensorDesc.create("tensorDesc", SequenceDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroySeqTensorDescriptor(tensorDesc: miopenSeqTensorDescriptor_t) -> miopenStatus_t {
    guard_release(|| tensorDesc.destroy("tensorDesc"))
}

/// Describes a batch, and copies its lengths from the host. A length may be 0. `paddingMarker` is null, or one element
/// in host memory for the padding of an output. Without it, padding is not written.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNDataSeqTensorDescriptor(
    seqTensorDesc: miopenSeqTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    layout: Enum<miopenRNNBaseLayout_t>,
    maxSequenceLen: c_int,
    batchSize: c_int,
    vectorSize: c_int,
    sequenceLenArray: In<c_int>,
    paddingMarker: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (data_type, width) = (dataType.get("dataType")?.data_type(), at_least(1, "vectorSize", vectorSize)?);
        let (steps, samples) = (at_least(1, "maxSequenceLen", maxSequenceLen)?, at_least(1, "batchSize", batchSize)?);
        let arrangement = match layout.get("layout")? {
            miopenRNNBaseLayout_t::miopenRNNDataSeqMajorNotPadded => Arrangement::Packed,
            miopenRNNBaseLayout_t::miopenRNNDataSeqMajorPadded => Arrangement::TimeMajor { steps, samples },
            miopenRNNBaseLayout_t::miopenRNNDataBatchMajorPadded => Arrangement::BatchMajor { steps, samples },
            unknown => return Err(error!(InvalidValue, "layout is {unknown:?}")),
        };
        let mut lengths = Vec::new();
        for (at, length) in sequenceLenArray.items("sequenceLenArray", samples)?.enumerate() {
            let is_valid = (0..=maxSequenceLen).contains(&length);
            ensure!(is_valid, InvalidSize, "sequenceLenArray[{at}] is {length}, but must be from 0 to {steps}");
            lengths.try_reserve(1).map_err(|_| error!(OutOfMemory, "no room for {samples} lengths"))?;
            lengths.push(length as u32);
        }
        let marker = (!paddingMarker.is_null()).then(|| paddingMarker.bits("paddingMarker", data_type)).transpose()?;
        let sequences =
            lengths.iter().any(|&length| length > 0).then(|| Sequences::of_lengths(&lengths)).transpose()?;
        let tensor = SequenceTensor { data_type, arrangement, max_steps: steps, width, lengths, marker, sequences };
        seqTensorDesc.set("seqTensorDesc", SequenceDescriptor(Some(Arc::new(tensor))))
    })
}

/// Reads back a descriptor, with at most `sequenceLenArrayLimit` lengths. Any result may be null. The marker is written
/// only if there is one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNDataSeqTensorDescriptor(
    seqTensorDesc: miopenSeqTensorDescriptor_t,
    dataType: Out<miopenDataType_t>,
    layout: Out<miopenRNNBaseLayout_t>,
    maxSequenceLen: Out<c_int>,
    batchSize: Out<c_int>,
    vectorSize: Out<c_int>,
    sequenceLenArrayLimit: c_int,
    sequenceLenArray: Out<c_int>,
    paddingMarker: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let own = seqTensorDesc.sequence_tensor("seqTensorDesc")?;
        let limit = at_least(0, "sequenceLenArrayLimit", sequenceLenArrayLimit)?;
        dataType.optional().set(miopenDataType_t::of(own.data_type));
        layout.optional().set(match own.arrangement {
            Arrangement::Packed => miopenRNNBaseLayout_t::miopenRNNDataSeqMajorNotPadded,
            Arrangement::TimeMajor { .. } => miopenRNNBaseLayout_t::miopenRNNDataSeqMajorPadded,
            Arrangement::BatchMajor { .. } => miopenRNNBaseLayout_t::miopenRNNDataBatchMajorPadded,
        });
        for (out, size) in [(maxSequenceLen, own.max_steps), (batchSize, own.lengths.len()), (vectorSize, own.width)] {
            out.optional().set(size as c_int);
        }
        sequenceLenArray.optional().set_all(own.lengths.iter().take(limit).map(|&length| length as c_int));
        let marker = own.marker.into_iter().flat_map(u64::to_le_bytes).take(own.data_type.size());
        paddingMarker.bytes().optional().set_all(marker);
        Ok(())
    })
}

/// The bytes of the workspace and of the reserve, for any lengths up to the descriptor's maximum. Either result may be
/// null. Inference needs no reserve, and gets 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNTempSpaceSizes(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    xDesc: miopenSeqTensorDescriptor_t,
    fwdMode: Enum<miopenRNNFWDMode_t>,
    workSpaceSize: Out<usize>,
    reserveSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let (_, own, is_training) =
            (handle.get("handle")?, rnnDesc.get("rnnDesc")?, forward_pass(fwdMode)? == Pass::Training);
        let (x, drops) = (xDesc.of_network("xDesc", &own)?, own.dropout_descriptor()?.probability > 0.0);
        let spaces = Spaces::new(&Network::new(own.settings, x.width)?, x.max_steps * x.lengths.len(), drops)?;
        workSpaceSize.optional().set(spaces.workspace_bytes(is_training));
        reserveSpaceSize.optional().set(if is_training { spaces.reserve_bytes() } else { 0 });
        Ok(())
    })
}

/// It also gives the markers of `x` and `y`.
fn shape(
    rnnDesc: miopenRNNDescriptor_t,
    [xDesc, yDesc]: [miopenSeqTensorDescriptor_t; 2],
    weight_bytes: usize,
    states: &[State],
) -> Result<(Shape, [Option<u64>; 2])> {
    let own = rnnDesc.get("rnnDesc")?;
    let (x, y) = (xDesc.of_network("xDesc", &own)?, yDesc.of_network("yDesc", &own)?);
    let network = Network::new(own.settings, x.width)?;
    ensure!(y.lengths == x.lengths, InvalidSize, "yDesc has other lengths than xDesc");
    ensure!(y.width == network.output(), InvalidSize, "yDesc has width {}, not {}", y.width, network.output());
    ensure!(weight_bytes >= network.bytes(), InvalidSize, "weightSpaceSize is {weight_bytes}, not {}", network.bytes());
    let mut shape = Shape {
        network,
        sequences: x.sequences.clone().ok_or_else(|| error!(InvalidSize, "every length of xDesc is 0"))?,
        arrangements: [x.arrangement, y.arrangement],
        sized_rows: x.max_steps * x.lengths.len(),
        dropout: own.dropout_descriptor()?,
    };
    shape.check_states(states, false).map(|()| (shape, [x.marker, y.marker]))
}

/// `miopenRNNForwardTraining` or `miopenRNNForwardInference` on sequence descriptors, whose layouts may differ. The
/// states follow the order of the samples. Inference ignores the reserve.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNForward(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    fwdMode: Enum<miopenRNNFWDMode_t>,
    xDesc: miopenSeqTensorDescriptor_t,
    x: In<c_void>,
    hDesc: miopenTensorDescriptor_t,
    hx: In<c_void>,
    hy: Out<c_void>,
    cDesc: miopenTensorDescriptor_t,
    cx: In<c_void>,
    cy: Out<c_void>,
    yDesc: miopenSeqTensorDescriptor_t,
    y: Out<c_void>,
    w: In<c_void>,
    weightSpaceSize: usize,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: Out<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let states = [State::h("hDesc", hDesc, &[hx, *hy]), State::c("cDesc", cDesc, &[cx, *cy])];
        let (shape, [_, marker]) = shape(rnnDesc, [xDesc, yDesc], weightSpaceSize, &states)?;
        let (workspace, reserve) =
            ((workSpace, workSpaceNumBytes), Reserve::Written(reserveSpace, reserveSpaceNumBytes));
        let call = Call {
            input: x,
            output: y,
            weights: Some(w),
            states: Some(([hx, cx], [hy, cy])),
            marker,
            workspace,
            reserve,
        };
        shape.run(handle, forward_pass(fwdMode)?, &call)
    })
}

/// `miopenRNNBackwardData` on sequence descriptors. `y`, `hx` and `cx` are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNBackwardSeqData(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    yDesc: miopenSeqTensorDescriptor_t,
    _y: In<c_void>,
    dy: In<c_void>,
    hDesc: miopenTensorDescriptor_t,
    _hx: In<c_void>,
    dhy: In<c_void>,
    dhx: Out<c_void>,
    cDesc: miopenTensorDescriptor_t,
    _cx: In<c_void>,
    dcy: In<c_void>,
    dcx: Out<c_void>,
    xDesc: miopenSeqTensorDescriptor_t,
    dx: Out<c_void>,
    w: In<c_void>,
    weightSpaceSize: usize,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: Out<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let states = [State::h("hDesc", hDesc, &[dhy, *dhx]), State::c("cDesc", cDesc, &[dcy, *dcx])];
        let (shape, [marker, _]) = shape(rnnDesc, [xDesc, yDesc], weightSpaceSize, &states)?;
        let (workspace, reserve) =
            ((workSpace, workSpaceNumBytes), Reserve::Written(reserveSpace, reserveSpaceNumBytes));
        let states = Some(([dhy, dcy], [dhx, dcx]));
        let call = Call { input: dy, output: dx, weights: Some(w), states, marker, workspace, reserve };
        shape.run(handle, Pass::BackwardData, &call)
    })
}

/// `miopenRNNBackwardWeights` on sequence descriptors. `hx` and `y` are not read.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRNNBackwardWeightsSeqTensor(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    xDesc: miopenSeqTensorDescriptor_t,
    x: In<c_void>,
    hDesc: miopenTensorDescriptor_t,
    _hx: In<c_void>,
    yDesc: miopenSeqTensorDescriptor_t,
    _y: In<c_void>,
    dw: Out<c_void>,
    weightSpaceSize: usize,
    workSpace: Out<c_void>,
    workSpaceNumBytes: usize,
    reserveSpace: In<c_void>,
    reserveSpaceNumBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (shape, _) = shape(rnnDesc, [xDesc, yDesc], weightSpaceSize, &[State::h("hDesc", hDesc, &[])])?;
        let (workspace, reserve) = ((workSpace, workSpaceNumBytes), Reserve::Read(reserveSpace, reserveSpaceNumBytes));
        let call = Call { input: x, output: dw, weights: None, states: None, marker: None, workspace, reserve };
        shape.run(handle, Pass::BackwardWeights, &call)
    })
}
