//! Rotary position embedding on adjacent pairs, and its gradient.

use super::Operation;
use super::checks::{check_alike, check_same_lens, check_same_type};
use super::tensors::{Buffers, Tensors};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Tensor};

/// Forward, `y₀ = x₀·cos₀ - x₁·sin₀` and `y₁ = x₁·cos₁ + x₀·sin₁`. Backward is the transpose of that map.
///
/// Pairs are adjacent in row-major order. The tables have a value for each element, and repeat in that order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Rope {
    pub is_backward: bool,
    /// The inputs are `x` or `dy`, `cos` and `sin`. The output may be the first.
    pub tensors: Tensors<3, 1>,
}

fn names(is_backward: bool) -> ([&'static str; 3], [&'static str; 1]) {
    if is_backward { (["dy", "cos", "sin"], ["dx"]) } else { (["x", "cos", "sin"], ["y"]) }
}

impl Rope {
    pub fn new(is_backward: bool, [x, cos, sin]: [&Tensor; 3], y: &Tensor) -> Result<Self> {
        let ([input, ..], [output]) = names(is_backward);
        check_alike((output, y), &[(input, x)])?;
        check_same_lens(("sin", sin), ("cos", cos))?;
        check_same_type(("sin", sin), ("cos", cos))?;
        check_same_type(("cos", cos), (input, x))?;
        for (name, count) in [(input, x.elements()), ("cos", cos.elements())] {
            ensure!(count.is_multiple_of(2), InvalidSize, "{name} has {count} elements, which do not make pairs");
        }
        Ok(Self { is_backward, tensors: Tensors { inputs: [*x, *cos, *sin].map(Some), outputs: [Some(*y)] } })
    }
}

impl Operation for Rope {
    type Args = Buffers<3, 1>;
    const NAME: &'static str = "rope";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(args)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        self.tensors.check_aliasing(args, names(self.is_backward), |_, other| other == 0)
    }
}
