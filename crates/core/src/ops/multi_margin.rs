//! The multi-class hinge loss.

use super::Operation;
use super::checks::check_one_float_type;
use super::tensors::{Buffers, Tensors};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Input, Tensor};

/// A sample with target `t` loses `weight[t] / classes · Σ max(0, margin - x[t] + x[c])ᵖ`, over the classes `c ≠ t`.
///
/// One whose target is not a class adds nothing to a sum, and its own output is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MultiMargin {
    /// The inputs are `x`, the i64 targets and the weights. The output has one dimension.
    pub tensors: Tensors<3, 1>,
    pub samples: usize,
    pub classes: usize,
    /// Whether p is 2 rather than 1.
    pub is_squared: bool,
    /// Whether the output is the sum over the samples.
    pub is_summed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct MultiMarginArgs {
    pub buffers: Buffers<3, 1>,
    pub margin: f64,
    /// Multiplies each sample's loss.
    pub scale: f64,
}

impl MultiMargin {
    pub fn new([x, target, weight]: [&Tensor; 3], output: &Tensor, is_squared: bool, is_summed: bool) -> Result<Self> {
        check_one_float_type(&[("input", x), ("weight", weight), ("output", output)])?;
        ensure!(target.data_type == DataType::I64, InvalidValue, "target is {}, but must be i64", target.data_type);
        ensure!(x.rank() == 2, InvalidSize, "input has lengths {:?}, but needs samples and classes", x.lens());
        let (samples, classes) = (x.lens()[0], x.lens()[1]);
        let vector = |name: &str, tensor: &Tensor, len: usize| {
            let layout = tensor.reshaped(&[len]);
            ensure!(layout.is_some(), InvalidSize, "{name} has lengths {:?}, but needs [{len}]", tensor.lens());
            Ok(layout.map(|layout| Tensor { layout, ..*tensor }))
        };
        let inputs = [Some(*x), vector("target", target, samples)?, vector("weight", weight, classes)?];
        let tensors = Tensors { inputs, outputs: [vector("output", output, if is_summed { 1 } else { samples })?] };
        tensors.check_writable(["output"])?;
        Ok(Self { tensors, samples, classes, is_squared, is_summed })
    }
}

impl Operation for MultiMargin {
    type Args = MultiMarginArgs;
    const NAME: &'static str = "multi-margin loss";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(&args.buffers)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        self.tensors.check_aliasing(&args.buffers, (["input", "target", "weight"], ["output"]), |_, _| false)
    }
}
