//! Cast types, which have a convolution round its inputs to 8-bit floats first.

use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs};
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs, Formula};
use anyroc_core::tensor::{DataType, Input, Layout, Output, SCRATCH_ALIGNMENT, Tensor};

use super::call::{Call, Sequence};
use crate::abi::prelude::*;

/// The cast that a descriptor keeps: `None` if it would change no value.
pub fn effective(own: DataType, cast: DataType) -> Result<Option<DataType>> {
    if own == cast || (own.is_float() && cast.is_float() && cast.size() > own.size()) {
        return Ok(None);
    }
    let is_f8 = matches!(cast, DataType::F8 | DataType::Bf8);
    ensure!(is_f8, Unsupported, "cast_type is {cast}, but a cast that rounds must be to an 8-bit float");
    ensure!(own.is_float(), Unsupported, "the tensor is {own}, but only f16, bf16, f32 and f64 can be cast");
    Ok(Some(cast))
}

pub fn check_none(name: &str, cast: Option<DataType>) -> Result<()> {
    cast.map_or(Ok(()), |cast| {
        Err(error!(Unsupported, "{name} is cast to {cast}, which a fused convolution cannot do"))
    })
}

/// A convolution of rounded copies. `inputs` are the tensors and the casts of `args.inputs`.
pub fn convolution(
    problem: Convolution,
    args: ConvolutionArgs,
    inputs: [(Tensor, Option<DataType>); 2],
) -> Result<Sequence> {
    let (mut scratch_bytes, mut roundings) = (0usize, Vec::new());
    for (at, (tensor, cast)) in inputs.into_iter().enumerate() {
        let Some(cast) = cast else { continue };
        // The copy has the tensor's strides, so that the convolution is the same problem as without a cast.
        let lens = tensor.lens().iter().zip(tensor.strides()).map(|(&len, &stride)| if stride == 0 { 1 } else { len });
        let tensor = Tensor::new(tensor.data_type, Layout::new(&Vec::from_iter(lens), tensor.strides())?);
        let formula = if cast == DataType::F8 { Formula::RoundToF8 } else { Formula::RoundToBf8 };
        let rounding = Elementwise::formula(formula, &[("an input", &tensor)], ("an input with a cast", &tensor))?;
        roundings.push((at, rounding, scratch_bytes, tensor.bytes()));
        scratch_bytes = scratch_bytes.saturating_add(tensor.bytes().next_multiple_of(SCRATCH_ALIGNMENT));
    }
    Ok(Sequence::new(scratch_bytes, move |scratch| {
        let (mut args, mut calls) = (args, Vec::<Box<dyn Call>>::new());
        for (at, rounding, offset, bytes) in roundings.iter().cloned() {
            let copy = if scratch.is_none() { Output::NONE } else { scratch.skip(offset).first(bytes) };
            let from = std::mem::replace(&mut args.inputs[at], *copy);
            calls.push(Box::new((rounding, ElementwiseArgs::plain([from, Input::NONE, Input::NONE], copy))));
        }
        calls.push(Box::new((problem.clone(), args)));
        calls
    }))
}
