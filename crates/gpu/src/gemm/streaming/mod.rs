//! Plans `streaming.hip`, for a memory-bound GEMM at any alignment.

mod layout;
mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use self::layout::{MAX_WARPS, Problem};
use crate::arch::TensorCores;
use crate::contraction::{C, Contraction, Launcher};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;
use crate::tile::runs::Runs;

const SOURCE: Source = Source::new("streaming", "gemm/streaming/streaming.hip");

twin! {
    struct Extra {
        a_runs: Runs,
        b_runs: Runs,
        d_runs: Runs,
        m_tasks: Divisor,
        n_tasks: Divisor,
        owners: Divisor,
        k_warps: u32,
        threads: u32,
        tile_m: u32,
        tile_n: u32,
        tile_k: u32,
        stages: u32,
        is_persistent: u32,
        unused: u32,
        tile_entries: u32,
        entries: u32,
        c_entry_stride: i32,
        entry_runs: [u32; 3],
        stage_bytes: u32,
        b_offset: u32,
        sums_offset: u32,
        d_offset: u32,
    }
}

pub fn availability(gpu: &Gpu) -> Result<()> {
    let is_nvidia = gpu.arch.tensor_cores == Some(TensorCores::MmaSync);
    ensure!(is_nvidia, Unsupported, "it needs the tensor cores of Ampere or later");
    Ok(())
}

/// In microseconds, if the kernel takes the GEMM.
pub fn time(gpu: &Gpu, op: &Contraction) -> Option<f64> {
    let problem = Problem::new(gpu, op).ok()?;
    Some(problem.time(&problem.best_tiling().ok()?))
}

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    availability(gpu)?;
    let problem = Problem::new(gpu, op)?;
    let tiling = problem.best_tiling()?;
    let (shape, schedule, threads) = (tiling.shape, tiling.schedule, 32 * tiling.shape.warps());
    let kernel = SOURCE
        .with_threads(32 * MAX_WARPS)
        .constants(["M_FRAGS", "N_FRAGS", "BLOCKS"], [shape.frags[0], shape.frags[1], problem.min_blocks(shape.frags)])
        .constants(["A_K_MAJOR", "B_K_MAJOR", "ROW_MAJOR"], problem.is_transposed)
        .constants(["A_WIDTH", "B_WIDTH"], [0, 1].map(|operand| problem.widths[operand]))
        .shared_bytes(tiling.shared_bytes)
        .launched_with(threads);

    let [a_runs, b_runs, d_runs] = [0, 1, 2].map(|at| problem.matrices[at].runs(problem.tile_of(at, &shape), threads));
    let extra = Extra {
        a_runs,
        b_runs,
        d_runs,
        m_tasks: Divisor::new(shape.tasks[0]),
        n_tasks: Divisor::new(shape.tasks[1]),
        owners: Divisor::new(shape.owners),
        k_warps: shape.k_warps as u32,
        threads: threads as u32,
        tile_m: schedule.tile_m as u32,
        tile_n: schedule.tile_n as u32,
        tile_k: schedule.tile_k as u32,
        stages: tiling.stages as u32,
        is_persistent: tiling.is_persistent.into(),
        unused: 0,
        tile_entries: shape.tasks[2] as u32,
        entries: problem.op.batch.len as u32,
        c_entry_stride: problem.op.batch.strides[C] as i32,
        entry_runs: problem.entry_runs.map(|runs| runs.unwrap_or(0) as u32),
        stage_bytes: (tiling.bytes[0] + tiling.bytes[1]) as u32,
        b_offset: tiling.bytes[0] as u32,
        sums_offset: tiling.sums_offset as u32,
        d_offset: tiling.d_offset as u32,
    };
    problem.grouped(&shape).launcher(gpu, kernel, schedule, tiling.blocks, extra)
}
