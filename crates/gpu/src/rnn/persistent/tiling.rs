//! How the persistent kernel spreads the weights and the samples over the chip, and a model of its time.

use anyroc_core::ops::rnn::{Cell, Recurrence};
use anyroc_core::tensor::VECTOR_BYTES;

use crate::arch::TensorCores;
use crate::runtime::Gpu;

pub const THREADS: usize = 256;

/// A fragment's rows, and its bytes of K.
const TILE_ROWS: usize = 16;
const K_STEP_BYTES: usize = 64;

/// The registers that a thread has for weights, operands, accumulators and cells. Addresses and counters take the rest.
const REGISTERS: usize = 184;
const MAX_ACCUMULATORS: usize = 64;
const MAX_OPERANDS: usize = 8;
const MAX_CELLS: usize = 4;

const MAX_TILES: usize = 8;
const SAMPLES: [usize; 7] = [1, 2, 4, 8, 16, 24, 32];

/// The vectors of operands that a thread has in flight: from L2, and from shared memory.
const IN_FLIGHT: [usize; 2] = [12, 4];

// The model's constants are fitted to 114 tilings on an H200, whose times they give to about 10%.

/// What an SM does in a cycle: f32 multiply-adds, those of `mma.sync`, and bytes from shared memory and from L2.
const FMAS: f64 = 105.0;
const MMA_FMAS: f64 = 1050.0;
const SHARED_BYTES: f64 = 124.0;
const L2_BYTES: f64 = 57.0;

/// The share of a product's lesser limits that its greatest does not hide.
const EXPOSED: f64 = 0.43;

/// The cycles of a barrier across blocks and of each arrival there, of a load from L2, of a chunk's fixed work, and of
/// each of a thread's cells.
const BARRIER: f64 = 1150.0;
const ARRIVAL: f64 = 3.4;
const L2_LATENCY: f64 = 430.0;
const CHUNK: f64 = 400.0;
const CELL: f64 = 175.0;

/// The choices from which the rest of a tiling follows. Here and below, names are those of the kernel's constants.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub uses_tensor_cores: bool,
    pub row_warps: usize,
    pub tiles: usize,
    pub samples: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub shape: Shape,
    pub units: usize,
    pub k_steps: usize,
    pub register_parts: usize,
    pub ahead: usize,
    pub team_blocks: usize,
    /// Of each direction.
    pub teams: usize,
    pub chunks: usize,
    /// Of a block's packed weights, and of a chunk's operands.
    pub weight_bytes: usize,
    pub operand_bytes: usize,
    pub shared_bytes: usize,
    /// Of one step, in all directions.
    pub cycles: f64,
}

impl Tiling {
    /// The fastest whose weights fit on the chip.
    pub fn best(gpu: &Gpu, problem: &Recurrence) -> Option<Self> {
        let (size, warps) = (problem.data_type.size(), THREADS / gpu.properties.wave_size as usize);
        // A ReLU's values can grow without bound and stay infinite, which would make every step of split f32 slow.
        let may_split = size == 4 && problem.cell != Cell::Relu;
        let has_mma = gpu.arch.tensor_cores == Some(TensorCores::MmaSync) && (size == 2 || may_split);
        let methods = [true, false].into_iter().filter(|&mma| if mma { has_mma } else { !has_mma || size == 4 });
        let warps = methods.flat_map(|mma| (0..=warps.ilog2()).map(move |log| (mma, 1 << log)));
        let shapes = warps.flat_map(|(uses_tensor_cores, row_warps)| {
            (1..=MAX_TILES)
                .flat_map(move |tiles| SAMPLES.map(|samples| Shape { uses_tensor_cores, row_warps, tiles, samples }))
        });
        shapes.filter_map(|shape| Self::new(gpu, problem, shape)).min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    fn new(gpu: &Gpu, problem: &Recurrence, shape: Shape) -> Option<Self> {
        let Shape { uses_tensor_cores: mma, row_warps, tiles, samples } = shape;
        let ([n, k], size, wide) = (problem.product_sizes(), problem.data_type.size(), problem.wide_type().size());
        let (wave, batch, sms) = (gpu.properties.wave_size as usize, problem.batches.widest(), gpu.sm_count());

        // The blocks. A team of several must run all at once, with an SM for each.
        let (rows, slices) = (row_warps * tiles * TILE_ROWS, THREADS / wave / row_warps);
        let units = rows / (n / problem.hidden);
        let (team_blocks, splits_f32) = (problem.hidden.div_ceil(units), mma && size == 4);
        let [planes, k_step] = if splits_f32 { [3, K_STEP_BYTES / 2] } else { [1, K_STEP_BYTES / size] };
        let (is_alone, k_steps) = (team_blocks == 1, k.div_ceil(k_step * slices));
        let max_teams = if is_alone { batch } else { sms / (problem.directions * team_blocks) };
        if max_teams == 0 || units > THREADS {
            return None;
        }
        let chunks = batch.div_ceil(samples).div_ceil(max_teams);
        let teams = batch.div_ceil(samples * chunks);

        // A thread's registers. The weights get those that are left, and then shared memory.
        let (cells, operands) = (samples.div_ceil(THREADS / units), if mma { samples.div_ceil(8) } else { samples });
        let accumulators = tiles * operands * if mma { 4 } else { 64 / wave * wide / 4 };
        let min_ahead = if splits_f32 && !is_alone { 2 } else { 1 };
        let ahead = (IN_FLIGHT[usize::from(is_alone)] / (operands * planes)).max(min_ahead).min(k_steps);
        let for_cells = (2 * problem.cell.gates() + cells * if is_alone { 14 } else { 8 }) * wide / 4;
        let chains = 1 + usize::from(mma && tiles * operands <= 3);
        let for_split = if splits_f32 { accumulators + 8 * tiles + 8 } else { 0 };
        let working = chains * accumulators + 4 * ahead * operands * planes + for_cells + for_split;
        let parts = k_steps * tiles * planes * 64 / wave;
        let register_parts = (REGISTERS.checked_sub(working)? / 4).min(parts);
        let [weight_bytes, in_shared] = [parts, parts - register_parts].map(|parts| parts * THREADS * VECTOR_BYTES);
        let (operand_bytes, partial_bytes) =
            (slices * k_steps * planes * samples * K_STEP_BYTES, slices * samples * (rows + 4) * wide);
        let shared_bytes =
            in_shared.max(VECTOR_BYTES) + partial_bytes + if is_alone { 2 * operand_bytes } else { VECTOR_BYTES };
        let is_small = cells <= MAX_CELLS && accumulators <= MAX_ACCUMULATORS && operands <= MAX_OPERANDS;
        if !is_small || shared_bytes > gpu.properties.max_shared_bytes_per_block {
            return None;
        }

        // The time.
        let terms = (rows * slices * k_steps * k_step) as f64;
        let arithmetic = match mma {
            true => terms * (8 * operands * if splits_f32 { 6 } else { 1 }) as f64 / MMA_FMAS,
            false => terms * ((samples + usize::from(size == 2)) * wide / 4) as f64 / FMAS,
        };
        let loaded = k_steps * planes * operands * THREADS * VECTOR_BYTES / if mma { 1 } else { 2 };
        let from_l2 = if is_alone { 0.0 } else { operand_bytes as f64 / L2_BYTES };
        let limits = [arithmetic, (in_shared + loaded) as f64 / SHARED_BYTES, from_l2];
        let product = (1.0 - EXPOSED) * limits.into_iter().fold(0.0, f64::max) + EXPOSED * limits.iter().sum::<f64>();
        let shuffled = if mma { 0 } else { 2 * accumulators * THREADS * 4 };
        let cell_rounds = ((units * samples).div_ceil(THREADS / 2).max(cells) + cells) as f64 / 2.0;
        let chunk = CHUNK + product + (2 * partial_bytes + shuffled) as f64 / SHARED_BYTES + CELL * cell_rounds;
        let cycles = match is_alone {
            true => (problem.directions * teams).div_ceil(sms) as f64 * chunk,
            false => BARRIER + ARRIVAL * team_blocks as f64 + chunks as f64 * (L2_LATENCY + chunk),
        };
        Some(Self {
            shape,
            units,
            k_steps,
            register_parts,
            ahead,
            team_blocks,
            teams,
            chunks,
            weight_bytes,
            operand_bytes,
            shared_bytes,
            cycles,
        })
    }
}
