//! What the norms and the beta operators share: optional tensors, dimensions, and calls made of several operations.

use anyroc_core::ops::tensors::{Buffers, Tensors};
use anyroc_core::solver::{Dispatchable, Task};
use anyroc_core::tensor::{Dims, Input, Layout, Output, Tensor};

use super::{Described, miopenHandle_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::MiopenContext;

/// An argument `{name}Desc` and the argument `name`.
pub type Read = (miopenTensorDescriptor_t, In<c_void>);
pub type Written = (miopenTensorDescriptor_t, Out<c_void>);

pub fn input(name: &str, (descriptor, data): Read) -> Result<Option<Described<Input>>> {
    data.described(name, descriptor).map(Some)
}

pub fn output(name: &str, (descriptor, data): Written) -> Result<Option<Described<Output>>> {
    data.described(name, descriptor).map(Some)
}

/// Nothing if the pointer is null, whatever the descriptor.
pub fn optional_input(name: &str, operand: Read) -> Result<Option<Described<Input>>> {
    if operand.1.is_null() { Ok(None) } else { input(name, operand) }
}

pub fn optional_output(name: &str, operand: Written) -> Result<Option<Described<Output>>> {
    if operand.1.is_null() { Ok(None) } else { output(name, operand) }
}

/// Parts the operands into what goes into a problem and what goes into its arguments.
pub fn unzip<const I: usize, const O: usize>(
    inputs: [Option<Described<Input>>; I],
    outputs: [Option<Described<Output>>; O],
) -> (Tensors<I, O>, Buffers<I, O>) {
    let buffers = Buffers {
        inputs: inputs.each_ref().map(|input| input.as_ref().map_or(Input::NONE, |input| input.buffer)),
        outputs: outputs.each_ref().map(|output| output.as_ref().map_or(Output::NONE, |output| output.buffer)),
    };
    let (inputs, outputs) = (inputs.map(|one| Some(one?.tensor)), outputs.map(|one| Some(one?.tensor)));
    (Tensors { inputs, outputs }, buffers)
}

/// The answer of every workspace query here, since the library has scratch memory of its own.
pub(super) fn no_workspace(
    handle: miopenHandle_t,
    descriptors: &[(&str, miopenTensorDescriptor_t)],
    sizeInBytes: Out<usize>,
) -> Result<()> {
    handle.get("handle")?;
    descriptors.iter().try_for_each(|&(name, descriptor)| descriptor.tensor(name).map(drop))?;
    sizeInBytes.write("sizeInBytes", 0)
}

/// The argument `dim`, which counts from the end if it is negative.
pub(super) fn dimension(dim: impl Into<i64>, tensor: &Tensor) -> Result<usize> {
    let (dim, rank) = (dim.into(), tensor.rank() as i64);
    ensure!((-rank..rank).contains(&dim), InvalidValue, "dim is {dim}, but the tensor has {rank} dimensions");
    Ok(dim.rem_euclid(rank) as usize)
}

/// The result of reducing `x` along `dim`, which may have dropped that dimension, with a length of 1 for it.
pub(super) fn with_kept_dim(name: &str, result: &Tensor, x: &Tensor, dim: usize) -> Result<Tensor> {
    let mut lens: Dims = x.lens().iter().copied().collect();
    lens[dim] = 1;
    let are_alike = result.lens().iter().filter(|&&len| len > 1).eq(lens.iter().filter(|&&len| len > 1));
    let layout = result.reshaped(&lens).filter(|_| are_alike);
    let layout =
        layout.ok_or_else(|| error!(InvalidSize, "{name} has lengths {:?}, but needs {lens:?}", result.lens()))?;
    Ok(Tensor { layout, ..*result })
}

/// `len` indices of dimension `dim`, `step` apart from `start` on, which must all exist. It also gives the part's
/// offset in bytes.
pub(super) fn slice(tensor: &Tensor, dim: usize, [start, len, step]: [usize; 3]) -> Result<(Tensor, usize)> {
    let (mut lens, mut strides): (Dims, Dims) = tensor.dims().unzip();
    let offset = start * strides[dim] * tensor.data_type.size();
    (lens[dim], strides[dim]) = (len, if len > 1 { strides[dim] * step } else { strides[dim] });
    Ok((Tensor { layout: Layout::new(&lens, &strides)?, ..*tensor }, offset))
}

pub(super) fn check_disjoint(
    (name, output): (&str, &Described<Output>),
    others: &[(&str, &Tensor, Input)],
) -> Result<()> {
    for &(other_name, other, buffer) in others {
        ensure!(!output.overlaps(*output.buffer, other, buffer), InvalidPointer, "{name} overlaps {other_name}");
    }
    Ok(())
}

type Stage<'a> = Box<dyn Fn() -> Result<()> + 'a>;

/// Several operations as one call. All are checked and planned before the first is queued.
pub(super) struct Sequence<'a> {
    context: &'a MiopenContext,
    plans: Vec<Stage<'a>>,
    calls: Vec<Stage<'a>>,
}

impl<'a> Sequence<'a> {
    pub fn new(context: &'a MiopenContext) -> Self {
        Self { context, plans: Vec::new(), calls: Vec::new() }
    }

    pub fn add<Op: Dispatchable<Args: 'a>>(&mut self, problem: Op, args: Op::Args) -> Result<()> {
        let (task, &MiopenContext { device, stream, .. }) = (Task::new(problem, &args)?, self.context);
        let planned = task.clone();
        self.plans.push(Box::new(move || device.prepare(&planned).map(drop)));
        self.calls.push(Box::new(move || device.run_task(stream, &task, &args)));
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        self.plans.iter().try_for_each(|plan| plan())?;
        self.context.run_all(&|| self.calls.iter().try_for_each(|call| call()))
    }
}
