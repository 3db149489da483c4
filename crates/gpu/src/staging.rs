//! Copies through scratch memory, which lend a solver that wants certain layouts to problems that have others.

use std::sync::Arc;

use anyroc_core::device::Device;
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::{Contiguous, ContiguousArgs};
use anyroc_core::solver::{Choice, Stream, Task};
use anyroc_core::tensor::{Input, Output, Tensor};

use crate::runtime::Gpu;

pub type Copier = Arc<Choice<Contiguous>>;

pub fn copier(gpu: &'static Gpu, from: &Tensor, to: &Tensor, aligned: bool) -> Result<Copier> {
    let problem = Contiguous::new(from, to).map_err(|fault| error!(Unsupported, "{fault}"))?;
    gpu.catalog().of().choose(&Task { problem, aligned })
}

/// For two inputs and an output. An operand that already lies as wanted is used where it is.
#[derive(Clone)]
pub struct Staging {
    gpu: &'static Gpu,
    copiers: [Option<Copier>; 3],
    sizes: [usize; 3],
}

impl Staging {
    pub fn none(gpu: &'static Gpu) -> Self {
        Self { gpu, copiers: Default::default(), sizes: [0; 3] }
    }

    pub fn new(gpu: &'static Gpu, own: [&Tensor; 3], wanted: [&Tensor; 3], aligned: bool) -> Result<Self> {
        let mut staging = Self::none(gpu);
        for (operand, (own, wanted)) in own.into_iter().zip(wanted).enumerate() {
            let coincide = own.dims().zip(wanted.strides()).all(|((len, stride), &other)| len == 1 || stride == other);
            if !coincide || !aligned {
                staging.move_into(operand, own, wanted, wanted.bytes(), aligned)?;
            }
        }
        Ok(staging)
    }

    /// Moves an operand in any case, into a block of `bytes`.
    pub fn move_into(
        &mut self,
        operand: usize,
        own: &Tensor,
        wanted: &Tensor,
        bytes: usize,
        aligned: bool,
    ) -> Result<()> {
        let (from, to) = if operand < 2 { (own, wanted) } else { (wanted, own) };
        (self.copiers[operand], self.sizes[operand]) = (Some(copier(self.gpu, from, to, aligned)?), bytes);
        Ok(())
    }

    /// Gives `work` the operands in the wanted layouts, all aligned.
    pub fn run(
        &self,
        stream: Stream,
        inputs: [Input; 2],
        output: Output,
        work: impl FnOnce([Input; 2], Output) -> Result<()>,
    ) -> Result<()> {
        self.run_with_scratch(stream, inputs, output, |inputs, output, _| work(inputs, output))
    }

    /// The same, and lets `work` write to the blocks of the operands that were moved.
    pub fn run_with_scratch(
        &self,
        stream: Stream,
        mut inputs: [Input; 2],
        output: Output,
        work: impl FnOnce([Input; 2], Output, [Output; 3]) -> Result<()>,
    ) -> Result<()> {
        self.gpu.scratch(stream, self.sizes, |staged| {
            for ((input, copier), y) in inputs.iter_mut().zip(&self.copiers).zip(staged) {
                if let Some(copier) = copier {
                    (copier.plan)(stream, &ContiguousArgs { x: *input, y })?;
                    *input = *y;
                }
            }
            let Some(copier) = &self.copiers[2] else { return work(inputs, output, staged) };
            work(inputs, staged[2], staged)?;
            (copier.plan)(stream, &ContiguousArgs { x: *staged[2], y: output })
        })
    }
}
