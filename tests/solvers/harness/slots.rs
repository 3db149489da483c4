//! Builds a case for an operation whose operands are [`Tensors`].

use anyroc_core::ops::tensors::{Buffers, Tensors};
use anyroc_core::solver::Dispatchable;
use anyroc_core::tensor::{Input, Output, Tensor};

use super::{Case, Estimate, Operand, Placement};

/// Values and estimates are in row-major order.
pub struct Slots<const I: usize, const O: usize> {
    pub tensors: Tensors<I, O>,
    operands: Vec<Operand>,
    /// Each input's and output's number among the operands.
    numbers: ([Option<usize>; I], [Option<usize>; O]),
}

impl<const I: usize, const O: usize> Default for Slots<I, O> {
    fn default() -> Self {
        let tensors = Tensors { inputs: [None; I], outputs: [None; O] };
        Self { tensors, operands: Vec::new(), numbers: ([None; I], [None; O]) }
    }
}

impl<const I: usize, const O: usize> Slots<I, O> {
    /// Gives the values as they are stored.
    pub fn input(&mut self, which: usize, tensor: Tensor, next: impl FnMut() -> f64) -> Vec<f64> {
        (self.tensors.inputs[which], self.numbers.0[which]) = (Some(tensor), Some(self.operands.len()));
        self.operands.push(Operand::new("an input", Placement::tensor(&tensor), next));
        self.operands[self.operands.len() - 1].values()
    }

    /// An output whose old values must not matter.
    pub fn output(&mut self, which: usize, name: &'static str, tensor: Tensor, expected: Vec<Estimate>) {
        self.update(which, tensor, Operand::poisoned(name, Placement::tensor(&tensor)).expecting(expected));
    }

    /// An output that the caller has filled.
    pub fn update(&mut self, which: usize, tensor: Tensor, operand: Operand) {
        (self.tensors.outputs[which], self.numbers.1[which]) = (Some(tensor), Some(self.operands.len()));
        self.operands.push(operand);
    }

    /// An output that is one of the inputs.
    pub fn in_place(&mut self, which: usize, input: usize, expected: Vec<Estimate>) {
        let number = self.numbers.0[input].expect("the input is present");
        (self.tensors.outputs[which], self.numbers.1[which]) = (self.tensors.inputs[input], Some(number));
        let operand = self.operands.remove(number).expecting(expected);
        self.operands.insert(number, operand);
    }

    /// The place of an output among the results of [`super::evaluate`].
    pub fn number(&self, which: usize) -> usize {
        self.numbers.1[which].expect("the output is present")
    }

    pub fn case<Op: Dispatchable>(self, problem: Op, args: impl Fn(Buffers<I, O>) -> Op::Args + 'static) -> Case<Op> {
        let (inputs, outputs) = self.numbers;
        Case::new(problem, self.operands, move |at| {
            args(Buffers {
                inputs: inputs.map(|number| number.map_or(Input::NONE, |number| *at[number])),
                outputs: outputs.map(|number| number.map_or(Output::NONE, |number| at[number])),
            })
        })
    }
}
