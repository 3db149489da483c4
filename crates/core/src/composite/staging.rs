//! Copies through scratch memory, for a step that needs its operands in other layouts.

use super::{Composite, Run, Scratch, Step};
use crate::error;
use crate::error::Result;
use crate::ops::copy::{Contiguous, ContiguousArgs};
use crate::tensor::{Input, Output, Tensor};

/// One operand's copy. The default uses the operand in place.
#[derive(Clone, Default)]
pub struct Staged {
    copy: Option<Step<Contiguous>>,
    pub scratch: Scratch,
}

impl Composite {
    /// Plans a copy between two layouts.
    pub fn copy(&mut self, from: &Tensor, to: &Tensor, aligned: bool) -> Result<Step<Contiguous>> {
        self.step(Contiguous::new(from, to).map_err(|error| error!(Unsupported, "{error}"))?, aligned)
    }

    /// Reserves `bytes` for an operand, and plans its copy: to scratch for an input, from it for an output.
    pub fn stage(&mut self, from: &Tensor, to: &Tensor, bytes: usize, aligned: bool) -> Result<Staged> {
        Ok(Staged { copy: Some(self.copy(from, to, aligned)?), scratch: self.scratch(bytes) })
    }
}

impl Staged {
    /// Queues the copy of an input, and gives the buffer to read.
    pub fn read(&self, run: &Run, input: Input) -> Result<Input> {
        let (Some(copy), y) = (&self.copy, run.buffer(self.scratch)) else { return Ok(input) };
        run.step(copy, &ContiguousArgs { x: input, y }).map(|()| *y)
    }

    /// Gives `work` the buffer to write, and then queues its copy to `output`.
    pub fn write(&self, run: &Run, output: Output, work: impl FnOnce(Output) -> Result<()>) -> Result<()> {
        let (Some(copy), staged) = (&self.copy, run.buffer(self.scratch)) else { return work(output) };
        work(staged)?;
        run.step(copy, &ContiguousArgs { x: *staged, y: output })
    }
}

/// The copies of two inputs and an output.
#[derive(Clone, Default)]
pub struct Staging(pub [Staged; 3]);

impl Staging {
    /// An aligned operand that has the wanted layout stays in place.
    pub fn new(composite: &mut Composite, own: [&Tensor; 3], wanted: [&Tensor; 3], aligned: bool) -> Result<Self> {
        let mut staging = Self::default();
        for (operand, (own, wanted)) in own.into_iter().zip(wanted).enumerate() {
            let same_strides =
                own.dims().zip(wanted.strides()).all(|((len, stride), &other)| len == 1 || stride == other);
            if !same_strides || !aligned {
                let (from, to) = if operand < 2 { (own, wanted) } else { (wanted, own) };
                staging.0[operand] = composite.stage(from, to, wanted.bytes(), aligned)?;
            }
        }
        Ok(staging)
    }

    /// Gives `work` the operands in the wanted layouts, all aligned.
    pub fn run(
        &self,
        run: &Run,
        inputs: [Input; 2],
        output: Output,
        work: impl FnOnce([Input; 2], Output) -> Result<()>,
    ) -> Result<()> {
        let inputs = [self.0[0].read(run, inputs[0])?, self.0[1].read(run, inputs[1])?];
        self.0[2].write(run, output, |output| work(inputs, output))
    }
}
