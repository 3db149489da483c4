//! The small operands of layer, RMS and group norm: their statistics, and their parameters' gradients.

use anyroc_core::composite::{Composite, Run, Scratch, Step};
use anyroc_core::error::Result;
use anyroc_core::ops::norm::{DY, MEAN, Norm, NormTensors, RSTD};
use anyroc_core::ops::reduction::{Reduction, ReductionArgs, Rule};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Input, Layout, Output, Tensor};

use crate::tile::TypedPointer;

/// It is null if the operand is absent.
pub fn typed(buffer: Input, tensor: Option<Tensor>) -> TypedPointer {
    tensor.map_or(TypedPointer::new(Input::NONE, DataType::F32), |tensor| TypedPointer::new(buffer, tensor.data_type))
}

/// The mean and `rstd`, which a forward pass writes and a backward pass reads.
pub fn statistics(tensors: &NormTensors, Buffers { inputs, outputs }: &Buffers<7, 3>) -> [TypedPointer; 2] {
    match tensors.inputs[DY] {
        Some(_) => [MEAN, RSTD].map(|which| typed(inputs[which], tensors.inputs[which])),
        None => [1, 2].map(|which| typed(*outputs[which], tensors.outputs[which])),
    }
}

/// The reductions that finish `dw` and `db`, where they are wanted.
pub struct GradientSums([Option<(Scratch, Step<Reduction>)>; 2]);

impl GradientSums {
    /// A kernel leaves `outer × parameters × inner` terms for each, in `booked` or else in scratch memory of their own.
    pub fn new(
        composite: &mut Composite,
        task: &Task<Norm>,
        data_type: DataType,
        [outer, inner]: [usize; 2],
        booked: Option<[Scratch; 2]>,
    ) -> Result<Self> {
        let (mut sums, parameters) = ([None, None], task.shape.parameters());
        for which in (0..2).filter(|&which| task.gradients()[which]) {
            let a = Tensor::new(data_type, Layout::packed(&[outer, parameters, inner])?);
            let c = Tensor::new(task.tensors.output(1 + which).data_type, Layout::packed(&[1, parameters, 1])?);
            let step = composite.step(Reduction::new(Rule::SUM, &a, &c, ["terms", "gradient"])?, task.aligned)?;
            sums[which] = Some((booked.map_or_else(|| composite.scratch(a.bytes()), |booked| booked[which]), step));
        }
        Ok(Self(sums))
    }

    /// The terms' addresses, or 0.
    pub fn terms(&self, run: &Run) -> [usize; 2] {
        self.0.each_ref().map(|sum| sum.as_ref().map_or(0, |(terms, _)| run.buffer(*terms).address()))
    }

    pub fn finish(&self, run: &Run, buffers: &Buffers<7, 3>) -> Result<()> {
        for (sum, &c) in self.0.iter().zip(&buffers.outputs[1..]) {
            let Some((terms, step)) = sum else { continue };
            run.step(step, &ReductionArgs { a: *run.buffer(*terms), c, indices: Output::NONE, alpha: 1.0, beta: 0.0 })?;
        }
        Ok(())
    }
}
