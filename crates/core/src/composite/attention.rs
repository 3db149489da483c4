//! The gradient of attention's mask: a kernel leaves all of dS in scratch memory, and a reduction adds it up.

use super::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::attention::{Attention, AttentionArgs, DMASK, Operand};
use crate::ops::copy::{Fill, FillArgs};
use crate::ops::reduction::{Reduction, ReductionArgs, Rule};
use crate::solver::{Plan, Task};
use crate::tensor::{Layout, Output, Tensor};

/// The plan around a device's own. That one gets a `mask_gradient` of the scores' lengths, packed and in the
/// accumulator's type, and writes dS to it. It may pass over what the causal mask hides.
pub fn with_mask_gradient(
    device: &'static dyn Device,
    task: &Task<Attention>,
    attend: Plan<Attention>,
) -> Result<Plan<Attention>> {
    let Some(mask_type) = task.mask_type.filter(|_| task.has_mask_gradient()) else { return Ok(attend) };
    let (mut composite, Operand { lens, strides }) = (Composite::new(device), task.operands[DMASK]);
    let ds = Tensor::new(task.data_type.accumulator(), Layout::packed(&task.score_lens())?);
    let gradient = Tensor::new(mask_type, Layout::new(&lens, &strides.map(|stride| stride.max(1)))?);
    let scratch = composite.scratch(ds.bytes());
    let clear = (task.visible_keys(0) < task.keys).then(|| composite.step(Fill::new(&ds)?, true)).transpose()?;
    let sum = composite.step(Reduction::new(Rule::SUM, &ds, &gradient, ["dS", "dMask"])?, task.aligned)?;
    Ok(composite.plan::<Attention>(move |run, args| {
        let ds = run.buffer(scratch);
        clear.iter().try_for_each(|clear| run.step(clear, &FillArgs { bits: 0, y: ds }))?;
        run.launch(args.outputs[0], |stream| attend(stream, &AttentionArgs { mask_gradient: ds, ..*args }))?;
        let (c, alpha) = (args.mask_gradient, args.scales.mask_sign);
        run.step(&sum, &ReductionArgs { a: *ds, c, indices: Output::NONE, alpha, beta: 0.0 })
    }))
}
