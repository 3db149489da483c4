//! The algorithms as solvers. Without a timed search, the cost model chooses among them.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Solver, Task};

use super::algorithm::{Candidate, Runner, bind, candidates, candidates_of};
use super::col2im::Col2im;
use super::depthwise::{Depthwise, DepthwiseWeights};
use super::direct::Direct;
use super::direct_wgrad::DirectWeights;
use super::geometry::Flow;
use super::planar::{Planar, PlanarWeights};
use super::winograd::Winograd;
use super::{naive, pointwise};
use crate::Cpu;

pub const SOLVERS: [Solver<Cpu, Convolution>; 6] = [
    tuned::<0>(Solver::exact("cpu-conv-pointwise", favourite::<0>)),
    tuned::<1>(Solver::exact("cpu-conv-depthwise", favourite::<1>)),
    tuned::<2>(Solver::exact("cpu-conv-planar", favourite::<2>)),
    tuned::<3>(Solver::bounded("cpu-conv-winograd", favourite::<3>)),
    tuned::<4>(Solver::exact("cpu-conv-col2im", favourite::<4>)),
    tuned::<5>(Solver::exact("cpu-conv-direct", favourite::<5>)),
];

type Algorithm = fn(&Convolution) -> Result<Vec<Candidate>>;

/// In the order of [`SOLVERS`].
const ALGORITHMS: [Algorithm; 6] = [
    pointwise::candidates,
    candidates::<Depthwise, DepthwiseWeights>,
    candidates::<Planar, PlanarWeights>,
    candidates_of::<Winograd>,
    candidates_of::<Col2im>,
    |problem| match Flow::holds(problem) {
        true => candidates::<Direct, DirectWeights>(problem),
        false => Ok(vec![naive::candidate(problem)]),
    },
];

/// An algorithm that the model puts further behind than this gets only one plan in a timed search.
const HOPELESS: f64 = 1.3;

const fn tuned<const ALGORITHM: usize>(solver: Solver<Cpu, Convolution>) -> Solver<Cpu, Convolution> {
    solver.suited_to(|_, task| is_within(ALGORITHM, 1.0, task)).with_variants(|_, task| {
        let count = if is_within(ALGORITHM, HOPELESS, task) { usize::MAX } else { 1 };
        ALGORITHMS[ALGORITHM](task)?.into_iter().take(count).map(|candidate| plan(task, candidate)).collect()
    })
}

fn favourite<const ALGORITHM: usize>(_: &Cpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    plan(task, ALGORITHMS[ALGORITHM](task)?.swap_remove(0))
}

fn plan(problem: &Convolution, candidate: Candidate) -> Result<Plan<Convolution>> {
    let (problem, runner) = (problem.clone(), (candidate.build)()?);
    Ok(Box::new(move |_, args| {
        let (inputs, sink) = bind(&problem, args);
        runner(inputs, sink)
    }))
}

/// Whether an algorithm takes the problem, in at most `factor` times the cycles of any other.
fn is_within(algorithm: usize, factor: f64, problem: &Convolution) -> bool {
    let cycles = |algorithm: usize| ALGORITHMS[algorithm](problem).ok().map(|list| list[0].cycles);
    let others = (0..ALGORITHMS.len()).filter(|&other| other != algorithm);
    cycles(algorithm).is_some_and(|own| others.filter_map(cycles).all(|other| own <= factor * other))
}

/// The model's choice among all the algorithms.
pub fn cheapest_runner(problem: &Convolution) -> Result<Runner> {
    let [special @ .., general] = ALGORITHMS;
    let rivals = special.iter().filter_map(|algorithm| algorithm(problem).ok()?.into_iter().next());
    let best = rivals
        .fold(general(problem)?.swap_remove(0), |best, next| if next.cycles <= best.cycles { next } else { best });
    (best.build)()
}
