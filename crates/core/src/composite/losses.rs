//! Losses that are summed: their terms go to scratch memory in the accumulator's type, and a reduction adds them.

use super::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::elementwise::ElementwiseArgs;
use crate::ops::formula_sum::{FormulaSum, FormulaSumArgs};
use crate::ops::multi_margin::{MultiMargin, MultiMarginArgs};
use crate::ops::reduction::{Reduction, ReductionArgs, Rule};
use crate::ops::tensors::Buffers;
use crate::solver::{Plan, Solver, Task};
use crate::tensor::{Input, Layout, Output, Tensor};

pub const fn formula_then_sum<D: Device>() -> Solver<D, FormulaSum> {
    Solver::exact("formula-then-sum", |device: &'static D, task| plan_formula_sum(device, task))
}

fn plan_formula_sum(device: &'static dyn Device, task: &Task<FormulaSum>) -> Result<Plan<FormulaSum>> {
    let mut composite = Composite::new(device);
    let buffer = composite.scratch(task.sum.a.bytes());
    let terms = composite.step(task.terms.clone(), task.aligned)?;
    let sum = composite.step(task.sum.clone(), task.aligned)?;
    Ok(composite.plan::<FormulaSum>(move |run, &FormulaSumArgs { inputs: [a, b], output: c, alpha }| {
        let output = run.buffer(buffer);
        run.step(&terms, &ElementwiseArgs::plain([a, b, Input::NONE], output))?;
        run.step(&sum, &ReductionArgs { a: *output, c, indices: Output::NONE, alpha, beta: 0.0 })
    }))
}

/// The plan around a device's kernel for the samples' losses. `plan_samples` gets the vector that those go to, and its
/// plan gets packed inputs. For a sum, it must write 0 where a target is not a class.
pub fn multi_margin(
    device: &'static dyn Device,
    task: &Task<MultiMargin>,
    plan_samples: impl FnOnce(Tensor) -> Result<Plan<MultiMargin>>,
) -> Result<Plan<MultiMargin>> {
    let (mut composite, output) = (Composite::new(device), *task.tensors.output(0));
    let packing = composite.pack(&task.tensors, task.aligned, |which, tensor| which == 3 || tensor.is_packed())?;
    let (mut losses, mut sum) = (output, None);
    if task.is_summed {
        losses = Tensor::new(output.data_type.accumulator(), Layout::packed(&[task.samples])?);
        let problem = Reduction::new(Rule::SUM, &losses, &output, ["the losses", "output"])?;
        sum = Some((composite.step(problem, task.aligned)?, composite.scratch(losses.bytes())));
    }
    let samples = plan_samples(losses)?;
    Ok(composite.plan::<MultiMargin>(move |run, args| {
        packing.run(run, &args.buffers, |&Buffers { inputs, outputs: [c] }| {
            let losses = sum.as_ref().map_or(c, |(_, scratch)| run.buffer(*scratch));
            let buffers = Buffers { inputs, outputs: [losses] };
            run.launch(losses, |stream| samples(stream, &MultiMarginArgs { buffers, ..*args }))?;
            let args = ReductionArgs { a: *losses, c, indices: Output::NONE, alpha: 1.0, beta: 0.0 };
            sum.as_ref().map_or(Ok(()), |(step, _)| run.step(step, &args))
        })
    }))
}
