//! The choice among the solvers of an ungrouped convolution on NVIDIA's tensor cores, by their estimated times.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyroc_core::config::CONFIG;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};

use self::Method::*;
use super::{direct, estimates, stalls};
use crate::arch::TensorCores;
use crate::contraction::mma;
use crate::runtime::Gpu;

/// A search times the solvers whose estimates are within this factor of the lowest.
const TIMED_RATIO: f64 = 1.7;

/// The solvers that have an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Direct,
    DirectWgmma,
    Wgmma,
    WgmmaRepacked,
    Halo,
    Pointwise,
    Col2im,
    FewOutputs,
    Patches,
    Cudnn,
    CudnnRepacked,
}

const METHODS: [Method; 11] =
    [Direct, DirectWgmma, Wgmma, WgmmaRepacked, Halo, Pointwise, Col2im, FewOutputs, Patches, Cudnn, CudnnRepacked];

/// In nanoseconds, or `None` where the solver refuses the task.
type Estimates = [Option<f64>; METHODS.len()];

/// Elsewhere each solver has a rule for where it is suited.
pub fn is_modelled(gpu: &Gpu, task: &Convolution) -> bool {
    task.groups == 1 && gpu.arch.tensor_cores == Some(TensorCores::MmaSync) && mma::supports(gpu, task.x.data_type)
}

fn all_estimates(gpu: &Gpu, task: &Task<Convolution>) -> Option<Estimates> {
    // One choice asks many times, and the direct kernels' estimates take a search.
    static LATEST: Mutex<Option<(usize, Task<Convolution>, Estimates)>> = Mutex::new(None);
    let (latest, device) = (|| LATEST.lock().unwrap_or_else(PoisonError::into_inner), std::ptr::from_ref(gpu).addr());
    is_modelled(gpu, task).then_some(())?;
    let known = latest().as_ref().filter(|known| known.0 == device && known.1 == *task).map(|known| known.2);
    Some(known.unwrap_or_else(|| {
        let estimates =
            METHODS.map(|method| if method.is_skipped() { None } else { estimates::nanoseconds(gpu, task, method) });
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
            Wgmma => "gpu-conv-matrix-units",
            WgmmaRepacked => "gpu-conv-matrix-units-repacked",
            Halo => "gpu-conv-halo",
            Pointwise => "gpu-conv-pointwise",
            Col2im => "gpu-conv-col2im",
            FewOutputs => "gpu-conv-few-outputs",
            Patches => "gpu-conv-patches",
            Cudnn => "cudnn",
            CudnnRepacked => "cudnn-repacked",
        }
    }

    pub fn is_skipped(self) -> bool {
        CONFIG.skipped_solvers.iter().any(|prefix| self.name().starts_with(prefix))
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
        all_estimates(gpu, task)
            .map(|estimates| estimates[self as usize].is_some_and(|own| own < TIMED_RATIO * lowest(estimates)))
    }

    /// The solver's plan for a call without a search. For a layer's later size it refuses rather than compile.
    pub fn plan(
        self,
        gpu: &'static Gpu,
        task: &Task<Convolution>,
        planner: impl FnOnce() -> Result<Plan<Convolution>>,
    ) -> Result<Plan<Convolution>> {
        let Some((own, estimates)) = self.cost(gpu, task).zip(all_estimates(gpu, task)) else { return planner() };
        let cost = |method: Method| estimates[method as usize].unwrap_or(f64::INFINITY);
        let has_direct = cost(Direct).is_finite();
        if has_direct && stalls::is_later_size(gpu, task) {
            return stalls::plan_later_size(gpu, task, own - lowest(estimates), planner);
        }
        let is_direct = matches!(self, Direct | DirectWgmma);
        let any_size =
            || has_direct && (is_direct || direct::plan(gpu, task, cost(DirectWgmma) < cost(Direct), 0).is_ok());
        stalls::plan_first_size(gpu, task, planner, any_size)
    }
}

/// A solver whose place in the order comes from the model. The rules apply where the model does not. `plan` takes a
/// rank, and a search times that many.
macro_rules! modelled {
    ($method:ident, $plan:expr, ranks: $ranks:expr, suited_to: $suits:expr, timed_if: $timed:expr $(,)?) => {{
        use anyroc_core::solver::{Solver, Task};
        use $crate::conv::choice::{Method, RankedPlanner, Rule, best_few};
        const PLAN: RankedPlanner = $plan;
        const RULES: [Rule; 2] = [$suits, $timed];
        Solver::exact(Method::$method.name(), |gpu, task: &Task<Convolution>| {
            Method::$method.plan(gpu, task, || PLAN(gpu, task, 0))
        })
        .with_variants(|gpu, task| best_few($ranks, |rank| PLAN(gpu, task, rank)))
        .with_cost(|gpu, task| Method::$method.cost(gpu, task))
        .suited_to(|gpu, task| Method::$method.suits(gpu, task).unwrap_or_else(|| RULES[0](gpu, task)))
        .timed_if(|gpu, task| Method::$method.is_worth_timing(gpu, task).unwrap_or_else(|| RULES[1](gpu, task)))
    }};
}
pub(super) use modelled;

pub type RankedPlanner = fn(&'static Gpu, &Task<Convolution>, usize) -> Result<Plan<Convolution>>;
pub type Rule = fn(&Gpu, &Task<Convolution>) -> bool;

/// Once planning has taken this long, a search skips further ranks, each of which may cost a compile.
const PLANNING_BUDGET: Duration = Duration::from_millis(1100);

pub fn best_few(ranks: usize, plan: impl Fn(usize) -> Result<Plan<Convolution>>) -> Result<Vec<Plan<Convolution>>> {
    let started = Instant::now();
    let ranks = (1..ranks).take_while(|_| started.elapsed() < PLANNING_BUDGET);
    Ok([plan(0)?].into_iter().chain(ranks.map_while(|rank| plan(rank).ok())).collect())
}
