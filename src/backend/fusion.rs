//! The fused convolution that every device has: its chosen convolution, then one pass in place.

use super::Device;
use crate::ops::chain::{Chain, Stage};
use crate::ops::fused_convolution::{FusedConvolution, FusedConvolutionArgs};
use crate::solver::{Solver, Task};

/// It is bounded because the convolution may be.
pub(super) const fn two_passes<D: Device>() -> Solver<D, FusedConvolution> {
    Solver::bounded("convolution-then-chain", |device: &'static D, task| {
        let (device, convolution): (&dyn Device, _) = (device, task.convolution.clone());
        // Made now, so that compiling a fusion plan leaves nothing to compile later.
        device.catalog().of().choose(&Task { problem: convolution.clone(), aligned: task.aligned })?;
        let epilogue = Task { problem: task.epilogue()?, aligned: task.aligned };
        let does_nothing = epilogue.z.is_none() && epilogue.stages == [Stage::IDENTITY];
        let epilogue = (!does_nothing).then(|| device.catalog().of::<Chain>().choose(&epilogue)).transpose()?;
        Ok(Box::new(move |stream, args: &FusedConvolutionArgs| {
            // Looked up each time, so that a later Find counts.
            device.run(stream, convolution.clone(), &args.convolution)?;
            epilogue.as_ref().map_or(Ok(()), |chosen| (chosen.plan)(stream, &args.epilogue()))
        }))
    })
}
