//! The fused solver that every device has: the plain operation, then its epilogue as a second pass.

use super::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::epilogue::{Fusable, Fused, FusedArgs};
use crate::ops::fused::{FusedConvolution, FusedGemm};
use crate::solver::{Dispatchable, Plan, Solver, Task};

/// Its accuracy is only bounded, since the nested convolution may use Winograd.
pub const fn convolution_then_chain<D: Device>() -> Solver<D, FusedConvolution> {
    Solver::bounded("convolution-then-chain", |device: &'static D, task| plan(device, task))
}

pub const fn gemm_then_chain<D: Device>() -> Solver<D, FusedGemm> {
    Solver::exact("gemm-then-chain", |device: &'static D, task| plan(device, task))
}

fn plan<Op: Fusable + Dispatchable>(device: &'static dyn Device, task: &Task<Fused<Op>>) -> Result<Plan<Fused<Op>>> {
    let (mut composite, Fused { base, y, epilogue }) = (Composite::new(device), task.problem.clone());
    // Planned now, so that no call compiles, but looked up on each call, so that a later Find counts.
    composite.step(base.clone(), task.aligned)?;
    let chain = (!epilogue.is_identity()).then(|| composite.step(epilogue.as_chain(&y)?, task.aligned)).transpose()?;
    Ok(composite.plan::<Fused<Op>>(move |run, args: &FusedArgs<Op::Args>| {
        run.call(base.clone(), &args.base)?;
        let second_pass = chain.as_ref().zip(Op::output(&args.base));
        second_pass.map_or(Ok(()), |(chain, y)| run.step(chain, &args.epilogue.as_chain(y)))
    }))
}
