//! `output = alpha·Σ formula(a, b)`, over the dimensions in which the output has length 1.

use super::Operation;
use super::checks::{check_same_lens, check_same_type};
use super::elementwise::{Elementwise, Formula};
use super::reduction::{Reduction, Rule};
use crate::error::Result;
use crate::tensor::{Input, Output, Tensor};

/// The terms are not rounded to a half type on their way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FormulaSum {
    /// Writes the terms to a buffer, which `sum` reads.
    pub terms: Elementwise,
    pub sum: Reduction,
}

/// The output may overlap the inputs, since it is written after they have been read.
#[derive(Clone, Copy, Debug)]
pub struct FormulaSumArgs {
    pub inputs: [Input; 2],
    pub output: Output,
    pub alpha: f64,
}

impl FormulaSum {
    /// Each tensor comes with its argument's name.
    pub fn new(formula: Formula, inputs: [(&str, &Tensor); 2], output: (&str, &Tensor)) -> Result<Self> {
        let (name, first) = inputs[0];
        check_same_type(output, inputs[0])?;
        check_same_lens(inputs[1], inputs[0])?;
        let buffer = Tensor::new(first.data_type, first.packed_alike(first.lens()));
        let terms = Elementwise::formula(formula, &inputs, (name, &buffer))?.widened();
        let buffer = Tensor { data_type: terms.output_type, ..buffer };
        Ok(Self { terms, sum: Reduction::new(Rule::SUM, &buffer, output.1, [name, output.0])? })
    }
}

impl Operation for FormulaSum {
    type Args = FormulaSumArgs;
    const NAME: &'static str = "formula sum";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let input = |which: usize| (args.inputs[which], self.terms.walk.span(which + 1) * self.terms.input_type.size());
        [input(0), input(1), (*args.output, self.sum.c.bytes())]
    }
}
