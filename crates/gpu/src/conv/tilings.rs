//! The solvers that have many tilings of a convolution, and rank them by the cost model.

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};

use super::choice::Method;
use super::cost::{self, Term};
use super::weights::{Class, weights};
use super::{depthwise_staged, direct, grouped, stem, tma};
use crate::runtime::Gpu;
use crate::runtime::loading::needs_no_compile;

/// How many of the best tilings a search times.
pub const SEARCHED_RANKS: usize = 6;

/// How many of those may have the same kernel.
const RANKS_PER_KERNEL: usize = 2;

/// How many a layer's later size looks through for one that needs no compile.
const CONSIDERED_TILINGS: usize = 96;

pub trait Tiling {
    /// Tells the solver's kernels apart. Each takes every size of the layer.
    fn kernel_key(&self) -> usize;
    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()>;
    fn terms(&self, gpu: &Gpu) -> Vec<Term>;
    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>>;
}

/// Which of a solver's tilings to take.
#[derive(Clone, Copy)]
pub enum Pick {
    /// 0 is the best.
    Rank(usize),
    /// The best whose kernel needs no compile.
    Compiled(&'static Gpu),
}

impl Pick {
    /// For a solver whose kernels are not for any size, and which has a plan or none.
    pub fn rank(self) -> usize {
        if let Self::Rank(rank) = self { rank } else { 0 }
    }
}

/// The best tilings so far with their estimated times and their kernels, cheapest first.
pub struct Ranking<'a, T> {
    gpu: &'a Gpu,
    weights: &'static [f64],
    best: Vec<(f64, usize, T)>,
}

impl<'a, T: Tiling> Ranking<'a, T> {
    pub fn new(gpu: &'a Gpu, task: &Convolution, method: Method) -> Self {
        let class = if task.x.data_type.size() == 4 { Class::F32 } else { Class::Half };
        Self { gpu, weights: weights(method, class).unwrap_or_default(), best: Vec::new() }
    }

    pub fn add(&mut self, tiling: T) {
        let (time, key, mut alike) =
            (cost::nanoseconds(&tiling.terms(self.gpu), self.weights), tiling.kernel_key(), 0..);
        self.best.insert(self.best.partition_point(|known| known.0 <= time), (time, key, tiling));
        self.best.retain(|known| known.1 != key || alike.next() < Some(RANKS_PER_KERNEL));
        self.best.truncate(CONSIDERED_TILINGS);
    }

    pub fn pick(&self, pick: Pick) -> Result<&T> {
        let mut tilings = self.best.iter().map(|(.., tiling)| tiling);
        match pick {
            Pick::Rank(rank) => {
                tilings.nth(rank).ok_or_else(|| error!(Unsupported, "no tiling of rank {rank} fits the GPU's memories"))
            }
            Pick::Compiled(gpu) => tilings
                .find(|tiling| needs_no_compile(|| tiling.load_kernel(gpu)))
                .ok_or_else(|| error!(Unsupported, "this size would have to wait for a compile")),
        }
    }
}

impl Method {
    pub fn has_tilings(self) -> bool {
        matches!(
            self,
            Method::Direct
                | Method::DirectWgmma
                | Method::Tma
                | Method::Stem
                | Method::StemWgrad
                | Method::DepthwiseStaged
                | Method::Grouped
        )
    }
}

/// Gives `work` one tiling of a method that has them.
pub fn with_tiling<R>(
    gpu: &Gpu,
    task: &Task<Convolution>,
    method: Method,
    pick: Pick,
    work: impl FnOnce(&dyn Tiling) -> R,
) -> Result<R> {
    match method {
        Method::Tma => {
            // A copy's kernel depends on the size, so a layer's later sizes do without that of the result.
            let mut variants = tma::Problem::variants(gpu, task)?;
            variants.retain(|problem| problem.copied_bytes[2] == 0 || matches!(pick, Pick::Rank(_)));
            Ok(work(&tma::tiling(gpu, task, &variants, pick, true)?))
        }
        Method::Stem => Ok(work(&stem::forward::tiling(gpu, task, pick)?)),
        Method::Grouped => Ok(work(&grouped::tiling(gpu, task, &grouped::Problem::new(task)?, pick)?)),
        Method::StemWgrad => Ok(work(&stem::wgrad::tiling(gpu, task, pick)?)),
        Method::DepthwiseStaged => Ok(work(&depthwise_staged::tiling(gpu, task, pick)?)),
        _ => {
            let (problem, mut ranking) =
                (direct::correlation(gpu, task, method == Method::DirectWgmma)?, Ranking::new(gpu, task, method));
            direct::for_each_tiling(gpu, &problem, method == Method::DirectWgmma, |tiling| ranking.add(tiling));
            Ok(work(ranking.pick(pick)?))
        }
    }
}
