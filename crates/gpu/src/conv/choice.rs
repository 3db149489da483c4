//! The choice among the solvers of a convolution on NVIDIA's tensor cores, by their estimated times.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyroc_core::config::CONFIG;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};
use anyroc_core::{ensure, log};
use strum::{EnumCount, VariantArray};

use self::Method::*;
use super::tilings::{Pick, with_tiling};
use super::{estimates, stalls};
use crate::arch::TensorCores;
use crate::contraction::mma;
use crate::runtime::Gpu;

/// A search times the solvers whose estimates are within this factor of the lowest.
const TIMED_RATIO: f64 = 1.7;

/// The solvers that have an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Method {
    Direct,
    DirectWgmma,
    Tma,
    Stem,
    StemWgrad,
    DepthwiseStaged,
    Wgmma,
    WgmmaRepacked,
    Halo,
    Pointwise,
    Col2im,
    FewOutputs,
    Patches,
    PerImage,
    Grouped,
    Depthwise,
    GroupedWgrad,
    Tiny,
    Cudnn,
    CudnnRepacked,
}

/// In nanoseconds, or `None` where the solver refuses the task.
type Estimates = [Option<f64>; Method::COUNT];

/// Elsewhere each solver has a rule for where it is suited.
pub(super) fn is_modelled(gpu: &Gpu, task: &Convolution) -> bool {
    gpu.arch.tensor_cores == Some(TensorCores::MmaSync) && mma::supports(gpu, task.x.data_type)
}

fn all_estimates(gpu: &Gpu, task: &Task<Convolution>) -> Option<Estimates> {
    // One choice asks many times, and the direct kernels' estimates take a search.
    static LATEST: Mutex<Option<(usize, Task<Convolution>, Estimates)>> = Mutex::new(None);
    let (latest, device) = (|| LATEST.lock().unwrap_or_else(PoisonError::into_inner), std::ptr::from_ref(gpu).addr());
    is_modelled(gpu, task).then_some(())?;
    let known = latest().as_ref().filter(|known| known.0 == device && known.1 == *task).map(|known| known.2);
    Some(known.unwrap_or_else(|| {
        let estimates = std::array::from_fn(|at| {
            let method = Method::VARIANTS[at];
            if method.is_skipped() { None } else { estimates::nanoseconds(gpu, task, method, Pick::Rank(0)) }
        });
        *latest() = Some((device, task.clone(), estimates));
        estimates
    }))
}

/// Of our own solvers, since cuDNN may be missing or refuse.
fn lowest(estimates: Estimates) -> f64 {
    estimates.into_iter().take(Cudnn as usize).flatten().fold(f64::INFINITY, f64::min)
}

impl Method {
    pub const fn name(self) -> &'static str {
        match self {
            Direct => "gpu-conv-direct",
            DirectWgmma => "gpu-conv-direct-wgmma",
            Tma => "gpu-conv-tma",
            Stem => "gpu-conv-stem",
            StemWgrad => "gpu-conv-stem-wgrad",
            DepthwiseStaged => "gpu-conv-staged",
            Wgmma => "gpu-conv-matrix-units",
            WgmmaRepacked => "gpu-conv-matrix-units-repacked",
            Halo => "gpu-conv-halo",
            Pointwise => "gpu-conv-pointwise",
            Col2im => "gpu-conv-col2im",
            FewOutputs => "gpu-conv-few-outputs",
            Patches => "gpu-conv-patches",
            PerImage => "gpu-conv-per-image",
            Grouped => "gpu-conv-grouped",
            Depthwise => "gpu-conv-stencil",
            GroupedWgrad => "gpu-conv-slabs",
            Tiny => "gpu-conv-tiny",
            Cudnn => "cudnn",
            CudnnRepacked => "cudnn-repacked",
        }
    }

    pub fn is_skipped(self) -> bool {
        stalls::is_skipped(self.name())
    }

    pub fn cost(self, gpu: &Gpu, task: &Task<Convolution>) -> Option<f64> {
        all_estimates(gpu, task)?[self as usize]
    }

    /// `None` where the model does not apply.
    pub fn suits(self, gpu: &Gpu, task: &Task<Convolution>) -> Option<bool> {
        all_estimates(gpu, task).map(|estimates| estimates[self as usize].is_some())
    }

    /// The same.
    pub fn is_worth_timing(self, gpu: &Gpu, task: &Task<Convolution>) -> Option<bool> {
        let estimates = all_estimates(gpu, task)?;
        self.log_counts(gpu, task, 0);
        stalls::expect_repeats(gpu, task);
        Some(estimates[self as usize].is_some_and(|own| own < TIMED_RATIO * lowest(estimates)))
    }

    /// The solver's plan for a call without a search. For a layer's later size it refuses rather than compile.
    pub fn plan(
        self,
        gpu: &'static Gpu,
        task: &Task<Convolution>,
        planner: impl Fn(Pick) -> Result<Plan<Convolution>>,
    ) -> Result<Plan<Convolution>> {
        let Some((own, estimates)) = self.cost(gpu, task).zip(all_estimates(gpu, task)) else {
            return planner(Pick::Rank(0));
        };
        let takes_any_size = |method: Method| match method {
            Tma => estimates::needs_no_copies(gpu, task),
            StemWgrad => false,
            Grouped => task.groups > 1,
            _ if task.groups > 1 => method == DepthwiseStaged,
            _ => method.has_tilings(),
        };
        // The warp-specialised direct kernels take longer to compile.
        let mut spares = [Stem, Tma, DepthwiseStaged, Grouped, Direct]
            .into_iter()
            .filter(|&method| estimates[method as usize].is_some() && takes_any_size(method));
        let Some(first) = stalls::first_method(gpu, task).filter(|_| spares.clone().next().is_some()) else {
            let any_size =
                || takes_any_size(self) || spares.any(|method| method.plan_tiling(gpu, task, Pick::Rank(0)).is_ok());
            return stalls::plan_first_size(gpu, task, self, || planner(Pick::Rank(0)), any_size);
        };
        let has_steps = matches!(self, Patches | PerImage | Cudnn | CudnnRepacked);
        ensure!(self == first || !has_steps, Unsupported, "this size might have to wait for a library to start");
        let pick = Pick::Compiled(gpu);
        let own = if self.has_tilings() { estimates::nanoseconds(gpu, task, self, pick).unwrap_or(own) } else { own };
        match stalls::plan_later_size(gpu, task, own - lowest(estimates), || planner(pick)) {
            // The solvers after it may be a hundred times slower on groups.
            Err(_) if self == Grouped && task.groups > 1 => planner(Pick::Rank(0)),
            planned => planned,
        }
    }

    pub(super) fn plan_tiling(
        self,
        gpu: &'static Gpu,
        task: &Task<Convolution>,
        pick: Pick,
    ) -> Result<Plan<Convolution>> {
        with_tiling(gpu, task, self, pick, |tiling| tiling.plan(gpu, task))?
    }

    /// The plans that a search times.
    pub fn variants(
        self,
        gpu: &Gpu,
        task: &Task<Convolution>,
        ranks: usize,
        plan: impl Fn(Pick) -> Result<Plan<Convolution>>,
    ) -> Result<Vec<Plan<Convolution>>> {
        let plans = best_few(ranks, |rank| plan(Pick::Rank(rank)))?;
        (1..if self.has_tilings() { plans.len() } else { 0 }).for_each(|rank| self.log_counts(gpu, task, rank));
        Ok(plans)
    }

    /// For `benches/fit.py`.
    pub fn log_counts(self, gpu: &Gpu, task: &Task<Convolution>, rank: usize) {
        if CONFIG.log
            && let Some((class, terms)) = estimates::counts(gpu, task, self, Pick::Rank(rank))
        {
            let counts = String::from_iter(terms.iter().map(|(unit, count)| format!(" {unit:?}={count:.3e}")));
            log::info(format_args!("{} variant {rank} counts as {self:?} {class:?}:{counts}", self.name()));
        }
    }
}

/// A solver whose place in the order comes from the model. The rules apply where the model does not. A search
/// times `ranks` of its plans.
macro_rules! modelled {
    // One that has tilings, and no rules.
    ($method:ident) => {
        modelled!(
            $method,
            |gpu, task, pick| Method::$method.plan_tiling(gpu, task, pick),
            ranks: $crate::conv::tilings::SEARCHED_RANKS,
            suited_to: |_, _| false,
            timed_if: |_, _| false,
        )
    };
    ($method:ident, $plan:expr, ranks: $ranks:expr, suited_to: $suits:expr, timed_if: $timed:expr $(,)?) => {{
        use anyroc_core::solver::{Solver, Task};
        use $crate::conv::choice::{Method, RankedPlanner, Rule};
        const PLAN: RankedPlanner = $plan;
        const RULES: [Rule; 2] = [$suits, $timed];
        Solver::exact(Method::$method.name(), |gpu, task: &Task<Convolution>| {
            Method::$method.plan(gpu, task, |pick| PLAN(gpu, task, pick))
        })
        .with_variants(|gpu, task| Method::$method.variants(gpu, task, $ranks, |pick| PLAN(gpu, task, pick)))
        .with_cost(|gpu, task| Method::$method.cost(gpu, task))
        .suited_to(|gpu, task| Method::$method.suits(gpu, task).unwrap_or_else(|| RULES[0](gpu, task)))
        .timed_if(|gpu, task| Method::$method.is_worth_timing(gpu, task).unwrap_or_else(|| RULES[1](gpu, task)))
    }};
}
pub(super) use modelled;

pub type RankedPlanner = fn(&'static Gpu, &Task<Convolution>, Pick) -> Result<Plan<Convolution>>;
pub type Rule = fn(&Gpu, &Task<Convolution>) -> bool;

/// Once planning has taken this long, a search skips further ranks, each of which may cost a compile.
const PLANNING_BUDGET: Duration = Duration::from_millis(1100);

fn best_few(ranks: usize, plan: impl Fn(usize) -> Result<Plan<Convolution>>) -> Result<Vec<Plan<Convolution>>> {
    let started = Instant::now();
    let ranks = (1..ranks).take_while(|_| started.elapsed() < PLANNING_BUDGET);
    Ok([plan(0)?].into_iter().chain(ranks.map_while(|rank| plan(rank).ok())).collect())
}
