//! The last checks of a call, those of its pointers, and its way to the device.
//!
//! Copying operands about is much of a tiny call, so this is all inlined and they are copied just once.

use anyroc_core::ops::blas::{Args, Factor, Kind, Operand, Problem, Scalars, check_disjoint};
use anyroc_core::solver::{Dispatchable, Task};
use anyroc_core::tensor::{Input, Output, VECTOR_BYTES};

use super::array::Shaped;
use super::call::{Call, TypedScalar};
use crate::abi::prelude::*;

/// A problem whose arguments have all been checked.
pub struct Checked<'a, K, const IN: usize, const OUT: usize> {
    kind: K,
    scalars: Scalars,
    inputs: [&'a Shaped<In<c_void>>; IN],
    outputs: [&'a Shaped<Out<c_void>>; OUT],
    pub args: Args<IN, OUT>,
}

impl<'a, K: Kind, const IN: usize, const OUT: usize> Checked<'a, K, IN, OUT>
where
    Problem<K, IN, OUT>: Dispatchable<Args = Args<IN, OUT>>,
{
    #[inline(always)]
    pub fn new(
        kind: K,
        [alpha, beta]: [TypedScalar; 2],
        inputs: [&'a Shaped<In<c_void>>; IN],
        outputs: [&'a Shaped<Out<c_void>>; OUT],
    ) -> Result<Self> {
        // rocBLAS does not know where allocations end, so the null pointer that it would report goes first.
        for output in &outputs {
            if !output.is_empty() {
                output.pointer.required(output.name)?;
            }
        }
        for input in &inputs {
            if !input.is_empty() {
                input.pointer.required(input.name)?;
            }
        }
        let (alpha, beta, types) = (alpha.factor, beta.factor, [alpha.data_type, beta.data_type]);
        let mut args = Args { alpha, beta, inputs: [Input::NONE; IN], outputs: [Output::NONE; OUT] };
        for (buffer, output) in args.outputs.iter_mut().zip(&outputs) {
            *buffer = output.output()?;
        }
        for (buffer, input) in args.inputs.iter_mut().zip(&inputs) {
            *buffer = input.input()?;
        }
        let on_device = matches!((alpha, beta), (Factor::Device(_), _) | (_, Factor::Device(_)));
        Ok(Self { kind, scalars: Scalars { types, on_device }, inputs, outputs, args })
    }

    #[inline(always)]
    pub fn run(&self, call: &Call) -> Result<()> {
        self.check_disjoint()?;
        self.queue(call)
    }

    #[inline(always)]
    pub fn check_disjoint(&self) -> Result<()> {
        let output = |at: usize| (self.outputs[at].name, &self.outputs[at].operand, *self.args.outputs[at]);
        for at in 0..OUT {
            for (input, buffer) in self.inputs.iter().zip(self.args.inputs) {
                check_disjoint(self.kind, (input.name, &input.operand, buffer), output(at))?;
            }
            (0..at).try_for_each(|earlier| check_disjoint(self.kind, output(earlier), output(at)))?;
        }
        Ok(())
    }

    /// [`Self::run`] without its check.
    #[inline(always)]
    pub fn queue(&self, call: &Call) -> Result<()> {
        let Self { kind, scalars, .. } = *self;
        let problem = Problem { kind, inputs: [Operand::NONE; IN], outputs: [Operand::NONE; OUT], scalars };
        // Each buffer was sized from its operand, so only `Task::bind`'s alignment test remains.
        let buffers = self.args.inputs.iter().chain(self.args.outputs.iter().map(|output| &**output));
        let mut task = Task { problem, aligned: buffers.fold(0, |bits, own| bits | own.address()) % VECTOR_BYTES == 0 };
        for (operand, input) in task.problem.inputs.iter_mut().zip(&self.inputs) {
            *operand = input.operand;
        }
        for (operand, output) in task.problem.outputs.iter_mut().zip(&self.outputs) {
            *operand = output.operand;
        }

        call.device.run_task(call.stream, &task, &self.args)
    }
}
