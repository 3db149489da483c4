//! What an algorithm implements, and how its options become plans.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};

use anyroc_core::tensor::DataType;

use super::geometry::Conv;
use crate::convert::{Sink, Source};
use crate::gemm::{Arch, MAX_EXACT_I8_K, shortlist};
use crate::simd::Real;

/// One way to cut an algorithm's work into tasks and cache blocks.
pub trait Schedule: Sized + Send + Sync + 'static {
    type Tables: Send + Sync;

    /// At least one, or an error that says why the algorithm does not take the flow.
    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>>;
    /// What is too costly to work out for every option.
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
pub fn by_direction<L: Schedule, W: Schedule>(problem: &Convolution) -> Result<Vec<Candidate>> {
    if problem.direction == Direction::BackwardWeights { candidates::<W>(problem) } else { candidates::<L>(problem) }
}

pub fn candidates<L: Schedule>(problem: &Convolution) -> Result<Vec<Candidate>> {
    let (conv, k) = (Conv::new(problem)?, problem.w.elements() / problem.w.lens()[0]);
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
