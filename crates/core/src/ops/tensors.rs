//! The operands of an operation that has many, some of them optional.

use super::checks::same_offsets;
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Dims, Input, Layout, Output, Tensor};

/// Each operation gives the positions their meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensors<const I: usize, const O: usize> {
    pub inputs: [Option<Tensor>; I],
    pub outputs: [Option<Tensor>; O],
}

/// The memory of some [`Tensors`]. An absent operand has `NONE`.
#[derive(Clone, Copy, Debug)]
pub struct Buffers<const I: usize, const O: usize> {
    pub inputs: [Input; I],
    pub outputs: [Output; O],
}

impl<const I: usize, const O: usize> Tensors<I, O> {
    /// An input that every valid problem has.
    pub fn input(&self, which: usize) -> &Tensor {
        self.inputs[which].as_ref().expect("the problem has this input")
    }

    /// An output that every valid problem has.
    pub fn output(&self, which: usize) -> &Tensor {
        self.outputs[which].as_ref().expect("the problem has this output")
    }

    /// What `Operation::buffers` gives.
    pub(super) fn extents(&self, buffers: &Buffers<I, O>) -> impl Iterator<Item = (Input, usize)> {
        let all = buffers.inputs.into_iter().chain(buffers.outputs.map(|output| *output));
        let tensors = self.inputs.iter().chain(&self.outputs);
        all.zip(tensors).filter_map(|(buffer, tensor)| Some((buffer, tensor.as_ref()?.bytes())))
    }

    pub(super) fn check_writable(&self, names: [&str; O]) -> Result<()> {
        named(names, &self.outputs).try_for_each(|(name, tensor)| tensor.check_writable(name))
    }

    /// Refuses an output that overlaps another operand, unless both are the very same elements and `may_coincide` says
    /// so. That gets the output's position and the other's, counting the inputs and then the outputs.
    pub(super) fn check_aliasing(
        &self,
        buffers: &Buffers<I, O>,
        (input_names, output_names): ([&str; I], [&str; O]),
        may_coincide: impl Fn(usize, usize) -> bool,
    ) -> Result<()> {
        let operand = |at: usize| match at.checked_sub(I) {
            None => (input_names[at], &self.inputs[at], buffers.inputs[at]),
            Some(at) => (output_names[at], &self.outputs[at], *buffers.outputs[at]),
        };
        for (output, other) in (0..O).flat_map(|output| (0..I + output).map(move |other| (output, other))) {
            let ((name, Some(tensor), buffer), (other_name, Some(other_tensor), other_buffer)) =
                (operand(I + output), operand(other))
            else {
                continue;
            };
            if !buffer.intersects(other_buffer) {
                continue;
            }
            let coincide = buffer.address() == other_buffer.address()
                && tensor.data_type.size() == other_tensor.data_type.size()
                && tensor.lens() == other_tensor.lens()
                && same_offsets(tensor, other_tensor);
            let is_safe =
                (coincide && may_coincide(output, other)) || !tensor.overlaps(buffer, other_tensor, other_buffer);
            ensure!(is_safe, InvalidPointer, "{name} overlaps {other_name}");
        }
        Ok(())
    }
}

/// The tensors that are present, with their names.
pub(super) fn named<'a>(
    names: impl IntoIterator<Item = &'a str>,
    tensors: &'a [Option<Tensor>],
) -> impl Iterator<Item = (&'a str, &'a Tensor)> {
    names.into_iter().zip(tensors).filter_map(|(name, tensor)| Some((name, tensor.as_ref()?)))
}

/// The same elements, with some or all of the dimensions in another order.
pub(super) fn permuted(tensor: &Tensor, order: impl IntoIterator<Item = usize>) -> Result<Tensor> {
    let (lens, strides): (Dims, Dims) =
        order.into_iter().map(|dim| (tensor.lens()[dim], tensor.strides()[dim])).unzip();
    let layout = if lens.is_empty() { Layout::packed(&[1]) } else { Layout::new(&lens, &strides) }?;
    Ok(Tensor { layout, ..*tensor })
}
