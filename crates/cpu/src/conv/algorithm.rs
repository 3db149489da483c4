//! What an algorithm implements, and how its options become plans.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction};
use anyroc_core::tensor::DataType;

use super::geometry::Flow;
use crate::convert::{Sink, Source};
use crate::gemm::{EXACT_I8_DEPTH, Machine, shortlist};
use crate::simd::Real;

/// One way to cut an algorithm's work into tasks and cache blocks.
pub trait Layout: Sized + Send + Sync + 'static {
    type Tables: Send + Sync;

    /// At least one, or an error that says why the algorithm does not take the flow.
    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>>;
    /// The model's guess at its time.
    fn cycles(&self) -> f64;
    /// What is too costly to work out for every option.
    fn tables(&self, flow: &Flow, machine: Machine) -> Result<Self::Tables>;
    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()>;
}

pub struct Planned<L: Layout> {
    pub flow: Flow,
    pub layout: L,
    pub tables: L::Tables,
    pub machine: Machine,
}

/// Takes its operands in the order of [`Convolution::operands`].
pub type Runner = Box<dyn Fn([Source; 2], Sink) -> Result<()> + Send + Sync>;

pub struct Candidate {
    pub cycles: f64,
    pub build: Box<dyn FnOnce() -> Result<Runner>>,
}

/// A call's inputs and output.
pub fn bind<'a>(problem: &Convolution, args: &'a ConvolutionArgs) -> ([Source<'a>; 2], Sink<'a>) {
    let inputs = args.inputs.each_ref().map(|input| Source::new(input, problem.x.data_type));
    (inputs, Sink::new(&args.output, problem.y.data_type, [args.alpha, args.beta]))
}

/// Sums of i8 products move to f64 where f32 could not hold them exactly.
fn needs_f64(problem: &Convolution) -> bool {
    let depth = problem.w.elements() / problem.w.lens()[0];
    problem.x.data_type == DataType::F64 || (problem.x.data_type == DataType::I8 && depth > EXACT_I8_DEPTH)
}

/// The layouts that are worth timing, the model's favourite first.
pub fn candidates<Images: Layout, Weights: Layout>(problem: &Convolution) -> Result<Vec<Candidate>> {
    match problem.direction {
        Direction::BackwardWeights => candidates_of::<Weights>(problem),
        _ => candidates_of::<Images>(problem),
    }
}

pub fn candidates_of<L: Layout>(problem: &Convolution) -> Result<Vec<Candidate>> {
    let (flow, wide) = (Flow::new(problem)?, needs_f64(problem));
    let machine = if wide { Machine::of::<f64>() } else { Machine::of::<f32>() };
    let run = if wide { L::run::<f64> } else { L::run::<f32> };
    let candidate = |layout: L| {
        let (flow, cycles) = (flow.clone(), layout.cycles());
        let build = move || -> Result<Runner> {
            let planned = Planned { tables: layout.tables(&flow, machine)?, flow, layout, machine };
            Ok(Box::new(move |inputs, sink| run(&planned, inputs, sink)))
        };
        Candidate { cycles, build: Box::new(build) }
    };
    Ok(shortlist(L::options(&flow, machine)?, L::cycles).into_iter().map(candidate).collect())
}
