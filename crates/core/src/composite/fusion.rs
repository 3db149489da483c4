//! The fused convolution that every device has: its chosen convolution, then one pass in place.

use crate::device::Device;
use crate::error::Result;
use crate::ops::chain::{Chain, ChainArgs, Stage};
use crate::ops::fused_convolution::{FusedConvolution, FusedConvolutionArgs};
use crate::solver::{Solver, Stream, Task};

/// Gets a chain's scratch memory, calls the first pass, and then runs the chain. In that order a shortage comes before
/// the convolution has applied beta, so the call can be tried again.
pub type SecondPass = Box<dyn Fn(Stream, &ChainArgs, &dyn Fn() -> Result<()>) -> Result<()> + Send + Sync>;

pub trait TwoPasses: Device {
    fn second_pass(&'static self, task: &Task<Chain>) -> Result<SecondPass>;
}

/// It is bounded because the convolution may be.
pub const fn two_passes<D: TwoPasses>() -> Solver<D, FusedConvolution> {
    Solver::bounded("convolution-then-chain", |device: &'static D, task| {
        let convolution = task.convolution.clone();
        // Made now, so that compiling a fusion plan leaves nothing to compile later.
        device.catalog().of().choose(&Task { problem: convolution.clone(), aligned: task.aligned })?;
        let epilogue = Task { problem: task.epilogue()?, aligned: task.aligned };
        let does_nothing = epilogue.z.is_none() && epilogue.stages == [Stage::IDENTITY];
        let epilogue = (!does_nothing).then(|| device.second_pass(&epilogue)).transpose()?;
        let device: &dyn Device = device;
        Ok(Box::new(move |stream, args: &FusedConvolutionArgs| {
            // Looked up each time, so that a later Find counts.
            let convolve = || device.run(stream, convolution.clone(), &args.convolution);
            epilogue.as_ref().map_or_else(convolve, |epilogue| epilogue(stream, &args.epilogue(), &convolve))
        }))
    })
}
