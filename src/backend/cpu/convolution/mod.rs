//! Convolution in all three directions. Every solver here gives the same bits on every run.

mod depthwise;
mod direct;
mod direct_weights;
mod flow;
mod patch;
mod planar;
mod pointwise;
mod reduction;
mod stage;
mod strips;
mod winograd;

use self::depthwise::{Depthwise, DepthwiseWeights};
use self::direct::Direct;
use self::direct_weights::DirectWeights;
use self::flow::Flow;
use self::planar::{Planar, PlanarWeights};
use self::winograd::{Winograd, WinogradWeights};
use super::Cpu;
use super::gemm::{EXACT_I8_DEPTH, Machine, cheapest};
use super::simd::Real;
use crate::error::Result;
use crate::ops::convolution::{Convolution, ConvolutionArgs, Direction};
use crate::solver::{Plan, Solver};
use crate::tensor::DataType;

pub(super) const SOLVERS: [Solver<Cpu, Convolution>; 5] = [
    Solver::exact("cpu-conv-pointwise", |_, task| match needs_f64(task) {
        true => pointwise::plan::<f64>(task),
        false => pointwise::plan::<f32>(task),
    }),
    Solver::exact("cpu-conv-depthwise", |_, task| plan::<Depthwise, DepthwiseWeights>(task)),
    Solver::exact("cpu-conv-planar", |_, task| plan::<Planar, PlanarWeights>(task))
        .suited_to(|_, task| beats_direct::<Planar, PlanarWeights>(task)),
    Solver::bounded("cpu-conv-winograd", |_, task| plan::<Winograd, WinogradWeights>(task))
        .suited_to(|_, task| beats_direct::<Winograd, WinogradWeights>(task)),
    Solver::exact("cpu-conv-direct", |_, task| plan::<Direct, DirectWeights>(task)),
];

/// One way to cut an algorithm's work into tasks and cache blocks.
trait Layout: Clone + Send + Sync + 'static {
    type Tables: Send + Sync;

    /// At least one, or an error that says why the algorithm does not take the flow.
    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>>;
    /// The model's guess at its time.
    fn cycles(&self) -> f64;
    /// What is too costly to work out for every option.
    fn tables(&self, flow: &Flow) -> Result<Self::Tables>;
    fn run<R: Real>(planned: &Planned<Self>, args: &ConvolutionArgs) -> Result<()>;
}

struct Planned<L: Layout> {
    flow: Flow,
    layout: L,
    tables: L::Tables,
    machine: Machine,
}

/// Sums of i8 products move to f64 where f32 could not hold them exactly.
fn needs_f64(problem: &Convolution) -> bool {
    let depth = problem.w.elements() / problem.w.lens()[0];
    problem.x.data_type == DataType::F64 || (problem.x.data_type == DataType::I8 && depth > EXACT_I8_DEPTH)
}

fn plan<Images: Layout, Weights: Layout>(problem: &Convolution) -> Result<Plan<Convolution>> {
    match problem.direction {
        Direction::BackwardWeights => plan_with::<Weights>(problem),
        _ => plan_with::<Images>(problem),
    }
}

fn beats_direct<Images: Layout, Weights: Layout>(problem: &Convolution) -> bool {
    fn beats<L: Layout, Rival: Layout>(problem: &Convolution) -> Result<bool> {
        let (flow, machine) = (Flow::new(problem)?, machine_for(problem));
        Ok(best::<L>(&flow, machine)?.cycles() < best::<Rival>(&flow, machine)?.cycles())
    }
    match problem.direction {
        Direction::BackwardWeights => beats::<Weights, DirectWeights>(problem),
        _ => beats::<Images, Direct>(problem),
    }
    .unwrap_or(false)
}

fn machine_for(problem: &Convolution) -> Machine {
    if needs_f64(problem) { Machine::of::<f64>() } else { Machine::of::<f32>() }
}

fn best<L: Layout>(flow: &Flow, machine: Machine) -> Result<L> {
    let options = L::options(flow, machine)?;
    Ok(cheapest(options, L::cycles))
}

fn plan_with<L: Layout>(problem: &Convolution) -> Result<Plan<Convolution>> {
    let (flow, machine) = (Flow::new(problem)?, machine_for(problem));
    let layout = best::<L>(&flow, machine)?;
    let planned = Planned { tables: layout.tables(&flow)?, flow, layout, machine };
    let run = if needs_f64(problem) { L::run::<f64> } else { L::run::<f32> };
    Ok(Box::new(move |_, args| run(&planned, args)))
}
