//! Convolution: forward, backward-data (dgrad) and backward-weights (wgrad). Every plan is deterministic.

mod bands;
mod col2im;
mod depthwise;
mod direct;
mod direct_wgrad;
mod dot;
mod few_outputs;
mod fused;
mod geometry;
mod grouped;
mod naive;
mod packing;
mod padding;
mod patch;
mod planar;
mod pointwise;
mod scale;
mod span;
mod sparse;
mod winograd;

use std::sync::Arc;

use anyroc_core::device::Device;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction};
use anyroc_core::solver::{Catalog, Plan, Solver};
use anyroc_core::tensor::DataType;
use anyroc_core::{error, log};

use crate::Cpu;
use crate::convert::{Sink, Source, with_prefetch_hints};
use crate::gemm::{Arch, shortlist};
use crate::memory::Forms;
use crate::simd::Real;
pub use fused::plan_prepared;
use geometry::Conv;

/// An f32 holds any sum of this many products of i8 values exactly.
const MAX_EXACT_I8_K: usize = 1024;

/// The schedules worth timing, cheapest first, or the reason for a refusal.
type Algorithm = fn(&Convolution, Constant) -> Result<Vec<Candidate>>;

/// The packed forms of the filter, if it is constant.
type Constant<'a> = Option<&'a Arc<Forms>>;

/// Makes a solver of an algorithm. The name and the algorithm are kept beside it for the fused solver.
macro_rules! algorithm {
    ($accuracy:ident $name:expr, $algorithm:expr) => {{
        const CANDIDATES: Algorithm = $algorithm;
        let solver = Solver::$accuracy($name, |_, task| plan(task, CANDIDATES(task, None)?.swap_remove(0)))
            .with_cost(|_, task| Some(CANDIDATES(task, None).ok()?[0].cycles))
            .with_variants(|_, task| {
                CANDIDATES(task, None)?.into_iter().map(|candidate| plan(task, candidate)).collect()
            });
        ($name, solver, CANDIDATES)
    }};
}

const WINOGRAD: &str = "cpu-conv-winograd";

const ALGORITHMS: [(&str, Solver<Cpu, Convolution>, Algorithm); 10] = [
    algorithm!(exact "cpu-conv-pointwise", pointwise::candidates),
    algorithm!(exact "cpu-conv-scale", candidates::<scale::Scale>),
    algorithm!(exact "cpu-conv-depthwise", candidates::<depthwise::Depthwise>),
    algorithm!(exact "cpu-conv-grouped", by_direction::<grouped::Grouped, grouped::GroupedWgrad>),
    algorithm!(exact "cpu-conv-planar", by_direction::<planar::Planar, planar::PlanarWgrad>),
    algorithm!(exact "cpu-conv-few-outputs", by_direction::<few_outputs::FewOutputs, few_outputs::FewOutputsWgrad>),
    algorithm!(bounded WINOGRAD, candidates::<winograd::Winograd>),
    algorithm!(exact "cpu-conv-col2im", candidates::<col2im::Col2im>),
    algorithm!(exact "cpu-conv-dot", candidates::<dot::DotConv>),
    algorithm!(exact "cpu-conv-direct", |problem, forms| match geometry::Conv::fits_tables(problem) {
        true => by_direction::<direct::Direct, direct_wgrad::DirectWgrad>(problem, forms),
        false => Ok(vec![naive::candidate(problem)]),
    }),
];

pub fn add_solvers(cpu: &'static Cpu, catalog: &mut Catalog) {
    ALGORITHMS.into_iter().for_each(|(_, solver, _)| catalog.add(cpu, solver));
    catalog.add(cpu, fused::FUSED);
}

fn plan(problem: &Convolution, candidate: Candidate) -> Result<Plan<Convolution>> {
    let (problem, runner) = (problem.clone(), (candidate.build)()?);
    Ok(Box::new(move |_, args| {
        let (inputs, sink) = bind(&problem, args);
        runner(inputs, sink)
    }))
}

/// The algorithm that the dispatcher would choose without a search, in a form that takes a sink with an epilogue.
fn preferred_runner(cpu: &'static Cpu, problem: &Convolution, forms: Constant) -> Result<Runner> {
    let entries = cpu.catalog().of::<Convolution>().entries();
    let is_allowed = |name| entries.iter().any(|entry| entry.name() == name);
    let allowed = ALGORITHMS.into_iter().filter(|algorithm| is_allowed(algorithm.0));
    let candidates =
        allowed.filter_map(|(name, _, algorithm)| Some((name, algorithm(problem, forms).ok()?.swap_remove(0))));
    let cheapest = candidates.min_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles));
    let (name, cheapest) = cheapest.ok_or_else(|| error!(Unsupported, "no convolution solver takes it"))?;
    log::info(format_args!("{name} takes {problem:?}"));
    let dense = (cheapest.build)()?;
    Ok(match Conv::new(problem, forms) {
        Ok(conv) => sparse::in_front_of(dense, (name == WINOGRAD).then_some(cheapest.cycles), conv),
        Err(_) => dense,
    })
}

/// A call's inputs and output.
fn bind<'a>(problem: &Convolution, args: &'a ConvolutionArgs) -> ([Source<'a>; 2], Sink<'a>) {
    let inputs = args.inputs.each_ref().map(|input| Source::new(input, problem.x.data_type));
    with_prefetch_hints(inputs, Sink::new(&args.output, problem.y.data_type, [args.alpha, args.beta]))
}

/// One way to cut an algorithm's work into tasks and cache blocks.
pub trait Schedule: Sized + Send + Sync + 'static {
    type Tables: Send + Sync;

    /// At least one schedule, each with its estimated cycles, or the reason for a refusal.
    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>>;
    /// Builds the tables, which are too costly to compute for every option.
    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Self::Tables>;
    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()>;
}

pub struct Planned<L: Schedule> {
    pub conv: Conv,
    pub schedule: L,
    pub tables: L::Tables,
    pub arch: Arch,
}

/// Takes its operands in the order of [`Convolution::operands`].
pub type Runner = Box<dyn Fn([Source; 2], Sink) -> Result<()> + Send + Sync>;

pub struct Candidate {
    pub cycles: f64,
    pub build: Box<dyn FnOnce() -> Result<Runner>>,
}

/// The candidates of schedule `W` for backward-weights, and of `L` for the other directions.
pub fn by_direction<L: Schedule, W: Schedule>(problem: &Convolution, forms: Constant) -> Result<Vec<Candidate>> {
    if problem.direction == Direction::BackwardWeights {
        candidates::<W>(problem, forms)
    } else {
        candidates::<L>(problem, forms)
    }
}

pub fn candidates<L: Schedule>(problem: &Convolution, forms: Constant) -> Result<Vec<Candidate>> {
    let (conv, k) = (Conv::new(problem, forms)?, problem.w.elements() / problem.w.lens()[0]);
    // Sums of i8 products move to f64 where f32 could not hold them exactly.
    let wide = conv.input_type == DataType::F64 || (conv.input_type == DataType::I8 && k > MAX_EXACT_I8_K);
    let arch = if wide { Arch::of::<f64>() } else { Arch::of::<f32>() };
    let run = if wide { L::run::<f64> } else { L::run::<f32> };
    let candidate = |(cycles, schedule): (f64, L)| {
        let conv = conv.clone();
        let build = move || -> Result<Runner> {
            let planned = Planned { tables: schedule.tables(&conv, arch)?, conv, schedule, arch };
            Ok(Box::new(move |inputs, sink| run(&planned, inputs, sink)))
        };
        Candidate { cycles, build: Box::new(build) }
    };
    Ok(shortlist(L::options(&conv, arch)?, |option| option.0).into_iter().map(candidate).collect())
}
