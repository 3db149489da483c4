//! Flash attention: one kernel for Hopper, and one for any chip, with its products on tensor cores or by FMA.

mod hopper;
mod launches;
mod params;
mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::Attention;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::contraction::mma;
use crate::jit::source::Source;
use crate::runtime::Gpu;
pub(super) use hopper::WGMMA;
use launches::Launches;
pub(super) use launches::has_vector_rows;
use tiling::{Pass, Tiling};

/// It is bounded because weights of a half type are rounded to that type for their product.
pub(super) const MMA: Solver<Gpu, Attention> =
    Solver::bounded("gpu-attention-mma", plan_mma).available_if(mma::availability);

pub(super) const FMA: Solver<Gpu, Attention> =
    Solver::exact("gpu-attention", |gpu, task| plan(gpu, task, Tiling::for_fma));

const FLASH: Source = Source::new("attention", "attention/flash.hip");

type Tiler = fn(&Gpu, &Attention, Pass) -> Result<Tiling>;

pub(super) fn plan_mma(gpu: &'static Gpu, task: &Task<Attention>) -> Result<Plan<Attention>> {
    ensure!(mma::supports(gpu, task.data_type), Unsupported, "the tensor cores take no {}", task.data_type);
    plan(gpu, task, Tiling::for_mma)
}

fn plan(gpu: &'static Gpu, task: &Task<Attention>, tiler: Tiler) -> Result<Plan<Attention>> {
    let mut launches = Launches::new(gpu, task);
    let tilings = Pass::all(gpu, task).iter().map(|&pass| Ok((pass, tiler(gpu, &launches.task, pass)?)));
    for (pass, tiling) in tilings.collect::<Result<Vec<_>>>()? {
        launches.add_kernel(FLASH, pass, tiling)?;
    }
    launches.plan()
}
