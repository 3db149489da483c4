//! The CTC loss.

use std::sync::Arc;

use anyroc_core::device::{MemoryKind, Transfer};
use anyroc_core::ops::ctc::{Ctc, CtcArgs, Integers};
use anyroc_core::tensor::{DataType, Input};

use super::tensor_descriptor::miopenDataType_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{CtcDescriptor, MiopenContext};

/// The blank class, and whether the input is logits.
pub type miopenCTCLossDescriptor_t = Token<CtcDescriptor>;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenCTCLossAlgo_t {
    /// Every run gives the same bits.
    MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC = 0,
}

/// One of the caller's arrays of integers.
struct Array {
    /// Known unless they are on the device and the stream is being captured.
    values: Option<Arc<[i32]>>,
    device: Option<Input>,
}

impl Array {
    /// Reads `count` integers, each of which must pass `check`.
    fn new(
        context: &MiopenContext,
        name: &str,
        pointer: In<c_int>,
        count: usize,
        check: impl Fn(usize, i32) -> Result<()>,
    ) -> Result<Self> {
        if count == 0 {
            return Ok(Self { values: Some(Arc::default()), device: None });
        }
        let MiopenContext { device, stream, .. } = *context;
        let buffer = pointer.untyped().input_range(name, DataType::I32, 0, count)?;
        let is_on_device = device_room(context, pointer)?.is_some();
        if is_on_device && device.stream_is_capturing(stream)? {
            return Ok(Self { values: None, device: Some(buffer) });
        }
        let mut values = Vec::new();
        values.try_reserve_exact(count).map_err(|_| error!(OutOfMemory, "there is no room for a copy of {name}"))?;
        if is_on_device {
            values.resize(count, 0);
            let transfer = Transfer::linear(values.as_mut_ptr() as usize, buffer.address(), buffer.bytes());
            // SAFETY: both sides hold that many bytes, and a copy to ordinary host memory is done when it returns.
            unsafe { device.copy(transfer, stream) }?;
            values.iter().enumerate().try_for_each(|(at, &value)| check(at, value))?;
        } else {
            let mut items = pointer.items(name, count)?.enumerate();
            items.try_for_each(|(at, value)| check(at, value).map(|()| values.push(value)))?;
        }
        Ok(Self { values: Some(values.into()), device: is_on_device.then_some(buffer) })
    }

    fn integers(self) -> Integers {
        self.device.map_or_else(|| Integers::Host(self.values.unwrap_or_default()), Integers::Device)
    }
}

/// For a pointer to device or managed memory, the integers from there to the end of its block.
fn device_room(context: &MiopenContext, pointer: In<c_int>) -> Result<Option<usize>> {
    let block = context.device.pointer_info(pointer.address())?.filter(|block| block.kind != MemoryKind::Pinned);
    Ok(block.map(|block| (block.start + block.bytes).saturating_sub(pointer.address()) / size_of::<c_int>()))
}

/// The problem, and its labels, label lengths and input lengths. Whatever the host can see of those is checked.
fn request(
    context: &MiopenContext,
    [probsDesc, gradientsDesc]: [miopenTensorDescriptor_t; 2],
    [labels, labelLengths, inputLengths]: [In<c_int>; 3],
    algo: Enum<miopenCTCLossAlgo_t>,
    ctcLossDesc: miopenCTCLossDescriptor_t,
) -> Result<(Ctc, [Integers; 3])> {
    algo.get("algo")?;
    let CtcDescriptor { blank, applies_softmax, .. } = ctcLossDesc.get("ctcLossDesc")?;
    let problem =
        Ctc::new(&probsDesc.tensor("probsDesc")?, &gradientsDesc.tensor("gradientsDesc")?, blank, applies_softmax)?;
    let [steps, samples, _] = problem.lens();
    let lens = |name, pointer| Array::new(context, name, pointer, samples, |at, len| problem.check_len(name, at, len));
    let (label_lens, step_lens) = (lens("labelLengths", labelLengths)?, lens("inputLengths", inputLengths)?);

    let known_lens = label_lens.values.as_ref().map(|lens| lens.iter().map(|&len| len as usize));
    let count = match known_lens.clone() {
        Some(lens) => lens.sum(),
        None => {
            labels.required("labels")?;
            let unknown = || error!(Unsupported, "in a capture, labels must be on the device if labelLengths is");
            device_room(context, labels)?.ok_or_else(unknown)?.min(steps * samples)
        }
    };
    let labels = Array::new(context, "labels", labels, count, |_, _| Ok(()))?;
    if let (Some(lens), Some(mut rest)) = (known_lens.clone(), labels.values.as_deref()) {
        for (sample, len) in lens.enumerate() {
            let steps = step_lens.values.as_ref().map_or(steps, |lens| lens[sample] as usize);
            problem.check_labels(sample, rest.split_off(..len).unwrap_or_default(), steps)?;
        }
    }
    let max_labels = known_lens.and_then(Iterator::max).unwrap_or(count);
    Ok((problem.with_max_labels(max_labels), [labels, label_lens, step_lens].map(Array::integers)))
}

/// Makes a descriptor for float logits, with class 0 as the blank.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateCTCLossDescriptor(ctcLossDesc: Out<miopenCTCLossDescriptor_t>) -> miopenStatus_t {
    guard(|| ctcLossDesc.create("ctcLossDesc", CtcDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyCTCLossDescriptor(ctcLossDesc: miopenCTCLossDescriptor_t) -> miopenStatus_t {
    guard_release(|| ctcLossDesc.destroy("ctcLossDesc"))
}

/// Sets the blank class, which each call clamps into its range, and whether the input is logits or log-probabilities.
/// `dataType` is only kept to be read back, since the tensors have their own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetCTCLossDescriptor(
    ctcLossDesc: miopenCTCLossDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    blank_label_id: c_int,
    apply_softmax_layer: Bool,
) -> miopenStatus_t {
    guard(|| {
        let (data_type, applies_softmax) = (dataType.get("dataType")?.data_type(), apply_softmax_layer.get());
        ctcLossDesc.set("ctcLossDesc", CtcDescriptor { data_type, blank: blank_label_id, applies_softmax })
    })
}

/// Reads back a descriptor. The last two pointers may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetCTCLossDescriptor(
    ctcLossDesc: miopenCTCLossDescriptor_t,
    dataType: Out<miopenDataType_t>,
    blank_label_id: Out<c_int>,
    apply_softmax_layer: Out<bool>,
) -> miopenStatus_t {
    guard(|| {
        let descriptor = ctcLossDesc.get("ctcLossDesc")?;
        dataType.write("dataType", miopenDataType_t::of(descriptor.data_type))?;
        blank_label_id.optional().set(descriptor.blank);
        apply_softmax_layer.optional().set(descriptor.applies_softmax);
        Ok(())
    })
}

/// Checks the problem and its labels, and answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetCTCLossWorkspaceSize(
    handle: miopenHandle_t,
    probsDesc: miopenTensorDescriptor_t,
    gradientsDesc: miopenTensorDescriptor_t,
    labels: In<c_int>,
    labelLengths: In<c_int>,
    inputLengths: In<c_int>,
    algo: Enum<miopenCTCLossAlgo_t>,
    ctcLossDesc: miopenCTCLossDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let arrays = [labels, labelLengths, inputLengths];
        request(&handle.get("handle")?, [probsDesc, gradientsDesc], arrays, algo, ctcLossDesc)?;
        workSpaceSize.write("workSpaceSize", 0)
    })
}

/// Each sample's `-ln p(labels)` and its gradient, for tensors of steps x samples x classes. The gradient is by the
/// logits, or by the probabilities if `probs` holds their logarithms. Its rows past a sample's length are not written.
///
/// The labels, one sample after another, and the two arrays of lengths may each be in host or device memory. The call
/// waits for the stream to check those on the device, unless it is being captured. `gradients` may be `probs`, and the
/// workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCTCLoss(
    handle: miopenHandle_t,
    probsDesc: miopenTensorDescriptor_t,
    probs: In<c_void>,
    labels: In<c_int>,
    labelLengths: In<c_int>,
    inputLengths: In<c_int>,
    losses: Out<c_void>,
    gradientsDesc: miopenTensorDescriptor_t,
    gradients: Out<c_void>,
    algo: Enum<miopenCTCLossAlgo_t>,
    ctcLossDesc: miopenCTCLossDescriptor_t,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, arrays) = (handle.get("handle")?, [labels, labelLengths, inputLengths]);
        let (x, gradients) = (probs.described("probs", probsDesc)?, gradients.described("gradients", gradientsDesc)?);
        let (problem, [labels, label_lens, step_lens]) =
            request(&context, [probsDesc, gradientsDesc], arrays, algo, ctcLossDesc)?;
        let losses = losses.output_range("losses", x.data_type, 0, problem.lens()[1])?;
        context
            .run(problem, &CtcArgs { x: x.buffer, labels, label_lens, step_lens, losses, gradients: gradients.buffer })
    })
}
