//! The fused kernel's tiles, and a rough model of their time that ranks them against a GEMM and a cell.

use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::rnn::Recurrence;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use crate::runtime::Gpu;

pub const THREADS: usize = 256;
const TILE_ROWS: usize = 4;
const TILE_SAMPLES: usize = 4;
const MAX_SAMPLES: usize = 64;

/// More slices of K than this cost more in the cell's sums than they gain in the product.
const MAX_SLICES: usize = 32;

/// What one SM does in a cycle: f32 multiply-adds, and bytes from shared memory and from L2.
const FMAS: f64 = 64.0;
const SHARED_BYTES: f64 = 96.0;
const L2_BYTES: f64 = 24.0;

/// The multiply-adds of half types on tensor cores.
const HALF_FMAS: f64 = 512.0;

/// The cycles of a launch that waits for the one before, and of a cell's dependent loads and arithmetic.
pub const LAUNCH: f64 = 4500.0;
const CELL: f64 = 1200.0;

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub units: usize,
    pub samples: usize,
    pub uses_tensor_cores: bool,
    pub thread_samples: usize,
    /// These five are as in the kernel's parameters.
    pub rows: usize,
    pub vectors: usize,
    pub pitch: usize,
    pub slices: usize,
    pub partial_pitch: usize,
    pub shared_bytes: usize,
    /// Of one step, in all directions.
    pub cycles: f64,
}

impl Tiling {
    /// The fastest that fits in shared memory.
    pub fn best(gpu: &Gpu, problem: &Recurrence) -> Option<Self> {
        let powers = |limit: usize| (0..=limit.next_power_of_two().ilog2()).map(|log| 1usize << log);
        let units = powers(problem.hidden).map(|units| units.min(problem.hidden));
        units
            .flat_map(|units| powers(problem.batches.widest().min(MAX_SAMPLES)).map(move |samples| (units, samples)))
            .filter_map(|(units, samples)| Self::new(gpu, problem, [units, samples]))
            .min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    fn new(gpu: &Gpu, problem: &Recurrence, [units, samples]: [usize; 2]) -> Option<Self> {
        let ([n, k], size, wide) = (problem.product_sizes(), problem.data_type.size(), problem.wide_type().size());
        let uses_tensor_cores = has_tensor_cores(gpu, problem);
        let thread_samples = if samples >= TILE_SAMPLES && !uses_tensor_cores { TILE_SAMPLES } else { 1 };
        // A work item's rows, samples and vectors of K, and the items that a block runs at once.
        let ([item_rows, item_samples, item_vectors], workers) = match uses_tensor_cores {
            true => ([16, 16, 4], THREADS / gpu.properties.wave_size as usize),
            false => ([TILE_ROWS, thread_samples, 1], THREADS),
        };
        let rows = (n / problem.hidden * units).next_multiple_of(TILE_ROWS);
        let vectors = (k * size).div_ceil(VECTOR_BYTES).next_multiple_of(item_vectors);
        let (pitch, groups) =
            ((vectors | 1) * VECTOR_BYTES / size, rows.div_ceil(item_rows) * samples.div_ceil(item_samples));
        let slices = (workers / groups).min(MAX_SLICES).min(vectors / item_vectors).max(k.div_ceil(MAX_F32_TERMS));
        // The padding spreads a fragment's accumulators over the banks.
        let (partial_pitch, loaded) = (rows + if uses_tensor_cores { 4 } else { 0 }, (rows + samples) * pitch * size);
        let shared_bytes = loaded + slices * samples * partial_pitch * wide;
        if shared_bytes > gpu.properties.max_shared_bytes_per_block {
            return None;
        }

        let blocks = problem.directions * problem.hidden.div_ceil(units) * problem.batches.widest().div_ceil(samples);
        let idle = (groups * slices).next_multiple_of(workers) as f64 / (groups * slices) as f64;
        let reads = (groups * (item_rows + item_samples) * k * size) as f64 / SHARED_BYTES;
        let product = ((rows * samples * k) as f64 / fmas(gpu, problem) * idle).max(reads);
        let block = product + CELL * (units * samples).div_ceil(THREADS) as f64;
        let waves = blocks.div_ceil(gpu.sm_count()) as f64;
        let cycles = LAUNCH + waves * (block + loaded as f64 / L2_BYTES);
        Some(Self {
            units,
            samples,
            uses_tensor_cores,
            thread_samples,
            rows,
            vectors,
            pitch,
            slices,
            partial_pitch,
            shared_bytes,
            cycles,
        })
    }
}

fn has_tensor_cores(gpu: &Gpu, problem: &Recurrence) -> bool {
    let would_flush = gpu.arch.flushes_f16 && problem.data_type == DataType::F16;
    problem.data_type.size() == 2 && gpu.arch.tensor_cores.is_some() && !would_flush
}

fn fmas(gpu: &Gpu, problem: &Recurrence) -> f64 {
    if has_tensor_cores(gpu, problem) { HALF_FMAS } else { FMAS * 4.0 / problem.wide_type().size() as f64 }
}

/// A step's cycles with a GEMM and a cell for each direction.
pub fn unfused_cycles(gpu: &Gpu, problem: &Recurrence) -> f64 {
    let ([n, k], size, sms) = (problem.product_sizes(), problem.data_type.size(), gpu.sm_count() as f64);
    let (weights, fmas) = (n as f64 * k as f64, fmas(gpu, problem));
    let gemm = (weights * problem.batches.widest() as f64 / fmas).max(weights * size as f64 / L2_BYTES) / sms;
    // A GEMM this small also spends about a launch's time on filling its pipeline and on its epilogue.
    problem.directions as f64 * (3.0 * LAUNCH + gemm + CELL)
}
