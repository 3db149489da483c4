//! A broadcast add or multiply as a [`Chain`], whose kernels keep the broadcast operand in registers.

use super::Composite;
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::chain::{Affine, Chain, ChainArgs, Stage, StageArgs};
use crate::ops::elementwise::{BinaryOp, Elementwise, ElementwiseArgs, Function};
use crate::solver::{Plan, Solver, Task};
use crate::tensor::{Axis, Dims, Input, Layout, Tensor};

/// With fewer uses of each broadcast element than this, the chain's parameter table costs more than it saves.
const MIN_REPEATS: usize = 16;

pub const fn as_chain<D: Device>() -> Solver<D, Elementwise> {
    Solver::exact("broadcast-as-chain", |device: &'static D, task| plan(device, task))
}

fn plan(device: &'static dyn Device, task: &Task<Elementwise>) -> Result<Plan<Elementwise>> {
    let adds = task.function == Function::Binary(BinaryOp::Add);
    ensure!(
        adds || task.function == Function::Binary(BinaryOp::Mul),
        Unsupported,
        "only add and multiply are supported"
    );
    let tensor = |which: usize, len: fn(&Axis<4>) -> usize| {
        let axes = task.walk.axes().iter().rev();
        let (lens, strides): (Dims, Dims) = axes.map(|axis| (len(axis), axis.strides[which])).unzip();
        Layout::new(&lens, &strides).map(|layout| Tensor::new(task.output_type, layout))
    };
    let (c, a, b) = (tensor(0, |axis| axis.len)?, tensor(1, |axis| axis.len)?, tensor(2, |axis| axis.len)?);
    let distinct = tensor(2, |axis| if axis.strides[2] == 0 { 1 } else { axis.len })?;
    let (affine, z) = match distinct.elements() * MIN_REPEATS <= c.elements() {
        true if adds => (Affine::Bias { bias: distinct }, None),
        true => (Affine::Scale { scale: distinct }, None),
        false => (Affine::Identity, Some(&b)),
    };
    // Without a broadcast, only half-precision sums gain over the general solver.
    ensure!(
        z.is_none() || (adds && c.data_type.size() == 2),
        Unsupported,
        "the second operand is not broadcast widely enough"
    );
    let problem = Chain::new(&a, z, &c, vec![Stage { affine, ..Stage::IDENTITY }])?;
    let mut composite = Composite::new(device);
    let chain = composite.step(problem, task.aligned)?;
    Ok(composite.plan::<Elementwise>(move |run, args: &ElementwiseArgs| {
        let ([a, b, _], [a_factor, b_factor, _]) = (args.inputs, args.coefficients);
        let factors = if adds { [a_factor, b_factor] } else { [a_factor * b_factor, 1.0] };
        let stage = StageArgs { parameters: [b, b, Input::NONE, Input::NONE], factors, ..StageArgs::NONE };
        let plain = ChainArgs::new(a, args.output, &[stage]);
        run.step(&chain, &ChainArgs { z: b, z_factor: b_factor, alpha: args.alpha, beta: args.beta, ..plain })
    }))
}
