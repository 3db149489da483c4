//! Whether the persistent kernel beats a GEMM and a cell for each step. The constants are fitted to an H200.

use anyroc_core::ops::rnn::Recurrence;

use super::tiling::Tiling;
use crate::runtime::Gpu;

/// The cycles of a launch that waits for the one before.
const LAUNCH: f64 = 3500.0;

/// The bytes that an SM moves in a cycle: of a half-typed GEMM's weights, and of anything else.
const HALF_WEIGHT_BYTES: f64 = 17.0;
const BYTES: f64 = 12.0;

/// A GEMM's multiply-adds in a cycle of an SM: of half types on tensor cores, of f32 on `wgmma`, and of f32 otherwise.
const HALF_FMAS: f64 = 1700.0;
const WGMMA_FMAS: f64 = 200.0;
const FMAS: f64 = 90.0;

pub fn beats_steps(gpu: &Gpu, problem: &Recurrence, tiling: &Tiling) -> bool {
    // The weights are read, written packed and read again.
    let packed = (problem.directions * tiling.team_blocks * tiling.weight_bytes) as f64;
    let start = 2.0 * LAUNCH + 3.0 * packed / (HALF_WEIGHT_BYTES * gpu.sm_count() as f64);
    let steps = problem.iterations() as f64;
    start + steps * tiling.cycles <= steps * problem.directions as f64 * step_cycles(gpu, problem)
}

/// One direction's GEMM and cell, at the mean batch.
fn step_cycles(gpu: &Gpu, problem: &Recurrence) -> f64 {
    let ([n, k], size, wide) = (problem.product_sizes(), problem.data_type.size(), problem.wide_type().size());
    let (weights, batch) = (n as f64 * k as f64, problem.batches.rows() as f64 / problem.batches.steps() as f64);
    let cell = batch * (problem.hidden * (2 * problem.cell.gates() + 3) * wide) as f64 / BYTES;
    let (launches, gemm) = if size == 2 && gpu.arch.tensor_cores.is_some() {
        (2.0, weights * (batch / HALF_FMAS).max(2.0 / HALF_WEIGHT_BYTES))
    } else {
        // Such a GEMM also packs an operand and splits K.
        let fmas = if size == 4 && gpu.arch.wgmma { WGMMA_FMAS } else { FMAS * 4.0 / wide as f64 };
        (4.0, weights * (batch / fmas + size as f64 / BYTES))
    };
    launches * LAUNCH + (gemm + cell) / gpu.sm_count() as f64
}
