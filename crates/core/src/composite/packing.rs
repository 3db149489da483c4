//! Lets a kernel for packed tensors take any strides, by copying the other operands through scratch memory.

use super::{Composite, Run, Scratch, Step};
use crate::error::Result;
use crate::ops::copy::{Contiguous, ContiguousArgs};
use crate::ops::tensors::{Buffers, Tensors};
use crate::tensor::{Layout, Tensor};

/// One operand's copy.
struct OperandCopy {
    /// Counts the inputs and then the outputs.
    which: usize,
    step: Step<Contiguous>,
    scratch: Scratch,
}

pub struct Packing<const I: usize, const O: usize> {
    /// The operands as the kernel sees them.
    pub tensors: Tensors<I, O>,
    copies: Vec<OperandCopy>,
}

impl Composite {
    /// Plans a packed copy of each operand that `is_dense` refuses. That gets a position among the inputs and then the
    /// outputs. The kernel must write all of an output that is copied.
    pub fn pack<const I: usize, const O: usize>(
        &mut self,
        tensors: &Tensors<I, O>,
        aligned: bool,
        is_dense: impl Fn(usize, &Tensor) -> bool,
    ) -> Result<Packing<I, O>> {
        let (mut tensors, mut copies) = (tensors.clone(), Vec::new());
        for (which, tensor) in tensors.inputs.iter_mut().chain(&mut tensors.outputs).enumerate() {
            let Some(tensor) = tensor.as_mut().filter(|tensor| !is_dense(which, tensor)) else { continue };
            let packed = Tensor { layout: Layout::packed(tensor.lens())?, ..*tensor };
            let (from, to) = if which < I { (&*tensor, &packed) } else { (&packed, &*tensor) };
            copies.push(OperandCopy {
                which,
                step: self.copy(from, to, aligned)?,
                scratch: self.scratch(packed.bytes()),
            });
            *tensor = packed;
        }
        Ok(Packing { tensors, copies })
    }

    /// The same for a kernel that needs every operand packed.
    pub fn pack_all<const I: usize, const O: usize>(
        &mut self,
        tensors: &Tensors<I, O>,
        aligned: bool,
    ) -> Result<Packing<I, O>> {
        self.pack(tensors, aligned, |_, tensor| tensor.is_packed())
    }
}

impl<const I: usize, const O: usize> Packing<I, O> {
    /// Queues the inputs' copies, then `work` on the buffers of [`Self::tensors`], then the outputs' copies.
    pub fn run(
        &self,
        run: &Run,
        buffers: &Buffers<I, O>,
        work: impl FnOnce(&Buffers<I, O>) -> Result<()>,
    ) -> Result<()> {
        let mut packed = *buffers;
        for copy in &self.copies {
            let y = run.buffer(copy.scratch);
            match copy.which.checked_sub(I) {
                Some(output) => packed.outputs[output] = y,
                None => {
                    run.step(&copy.step, &ContiguousArgs { x: buffers.inputs[copy.which], y })?;
                    packed.inputs[copy.which] = *y;
                }
            }
        }
        work(&packed)?;
        self.copies.iter().filter(|copy| copy.which >= I).try_for_each(|copy| {
            run.step(&copy.step, &ContiguousArgs { x: *run.buffer(copy.scratch), y: buffers.outputs[copy.which - I] })
        })
    }
}
