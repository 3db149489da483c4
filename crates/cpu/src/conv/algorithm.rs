//! What an algorithm implements, and how its options become plans.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};

use anyroc_core::tensor::DataType;

use super::geometry::Flow;
use crate::convert::{Sink, Source};
use crate::gemm::{EXACT_I8_DEPTH, Machine, shortlist};
use crate::simd::Real;

/// One way to cut an algorithm's work into tasks and cache blocks.
pub trait Layout: Sized + Send + Sync + 'static {
    type Tables: Send + Sync;

    /// At least one, or an error that says why the algorithm does not take the flow.
    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>>;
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

/// The candidates of schedule `W` for backward-weights, and of `L` for the other directions.
pub fn by_direction<L: Layout, W: Layout>(problem: &Convolution) -> Result<Vec<Candidate>> {
    if problem.direction == Direction::BackwardWeights { candidates::<W>(problem) } else { candidates::<L>(problem) }
}

pub fn candidates<L: Layout>(problem: &Convolution) -> Result<Vec<Candidate>> {
    let (flow, k) = (Flow::new(problem)?, problem.w.elements() / problem.w.lens()[0]);
    // Sums of i8 products move to f64 where f32 could not hold them exactly.
    let wide = flow.input_type == DataType::F64 || (flow.input_type == DataType::I8 && k > EXACT_I8_DEPTH);
    let machine = if wide { Machine::of::<f64>() } else { Machine::of::<f32>() };
    let run = if wide { L::run::<f64> } else { L::run::<f32> };
    let candidate = |(cycles, layout): (f64, L)| {
        let flow = flow.clone();
        let build = move || -> Result<Runner> {
            let planned = Planned { tables: layout.tables(&flow, machine)?, flow, layout, machine };
            Ok(Box::new(move |inputs, sink| run(&planned, inputs, sink)))
        };
        Candidate { cycles, build: Box::new(build) }
    };
    Ok(shortlist(L::options(&flow, machine)?, |option| option.0).into_iter().map(candidate).collect())
}
