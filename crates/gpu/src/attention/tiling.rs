//! The launches that make up a call, and the tile sizes of each.

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::attention::{Attention, MASK, MAX_LENGTH, O, Q};
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use crate::arch::TensorCores;
use crate::runtime::Gpu;

/// The accumulators, scores included, that leave a thread enough of its 255 registers for the rest.
const MAX_ACCUMULATORS: usize = 192;

/// The fewest keys that are worth a block of their own.
const MIN_SPLIT_KEYS: usize = 128;

/// The warps an SM needs to keep its loads in flight.
const BUSY_WARPS: usize = 8;

/// What one launch computes.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Forward,
    Dq,
    DkDv,
    /// Large heads leave no registers for both at once.
    Dk,
    Dv,
}

impl Pass {
    pub fn all(gpu: &Gpu, problem: &Attention) -> &'static [Self] {
        let words = padded_sizes(problem).iter().sum::<usize>() * problem.data_type.accumulator().size() / 4;
        match problem.is_backward {
            false => &[Self::Forward],
            true if words <= if gpu.arch.tensor_cores == Some(TensorCores::Wmma) { 128 } else { 256 } => {
                &[Self::Dq, Self::DkDv]
            }
            true => &[Self::Dq, Self::Dk, Self::Dv],
        }
    }

    /// The call's outputs that are its results 0 and 1.
    pub fn outputs(self) -> [Option<usize>; 2] {
        match self {
            Self::Forward => [None, Some(0)],
            Self::Dq => [Some(0), None],
            Self::DkDv => [Some(1), Some(2)],
            Self::Dk => [Some(1), None],
            Self::Dv => [None, Some(2)],
        }
    }

    pub fn has_key_rows(self) -> bool {
        !matches!(self, Self::Forward | Self::Dq)
    }

    /// The heads and the length of the side that its blocks own.
    pub fn rows(self, problem: &Attention) -> [usize; 2] {
        if self.has_key_rows() { [problem.key_heads(), problem.keys] } else { [problem.heads, problem.queries] }
    }
}

/// In decoding, the single queries of a group become the rows of one head, so that K and V are read once.
pub fn with_groups_as_rows(problem: &Attention) -> Attention {
    let (mut folded, group) = (problem.clone(), problem.group);
    // The dropout mask depends on the shape.
    if problem.queries > 1 || problem.is_backward || problem.has_dropout || group > MAX_LENGTH {
        return folded;
    }
    (folded.heads, folded.group, folded.queries) = (problem.key_heads(), 1, group);
    (folded.keys, folded.diagonal) = (problem.visible_keys(0), problem.keys as isize);
    for at in [Q, MASK, O] {
        let [batch, head, _, element] = problem.operands[at].strides;
        folded.operands[at].strides = [batch, head * group, head, element];
    }
    folded
}

fn padded_sizes(problem: &Attention) -> [usize; 2] {
    problem.head_sizes.map(|size| size.next_multiple_of(if size <= 128 { 32 } else { 64 }))
}

#[derive(Clone, Copy)]
pub struct Tiling {
    pub tensor_cores: bool,
    pub threads: usize,
    pub rows: usize,
    pub warp_rows: usize,
    /// The head sizes that the kernel is compiled for.
    pub sizes: [usize; 2],
    pub columns: usize,
    pub stages: usize,
    pub shared_bytes: usize,
    /// The parts that the keys are cut into, each for a block of its own.
    pub splits: usize,
}

impl Tiling {
    pub fn for_fma(gpu: &Gpu, problem: &Attention, pass: Pass) -> Result<Self> {
        const CHUNK: usize = 32;
        let size = problem.data_type.accumulator().size();
        let (rows, columns) = (if pass.rows(problem)[1] <= 16 { 16 } else { 64 }, 256 / size);
        let pitch = |len: usize| len * size + VECTOR_BYTES;
        let shared_bytes = (rows + columns) * pitch(CHUNK) + rows * pitch(columns);
        let (threads, sizes) = (4 * rows, padded_sizes(problem));
        let tiling = Self {
            tensor_cores: false,
            threads,
            rows,
            warp_rows: 16,
            sizes,
            columns,
            stages: 1,
            shared_bytes,
            splits: 1,
        };
        Ok(tiling.filling_warps(gpu, problem))
    }

    /// The largest tile that fits the registers, and lets several blocks share an SM if any does.
    pub fn for_mma(gpu: &Gpu, problem: &Attention, pass: Pass) -> Result<Self> {
        let (wave, sizes, [heads, len]) = (gpu.target.wave_size, padded_sizes(problem), pass.rows(problem));
        let [has_0, has_1] = pass.outputs().map(|output| usize::from(output.is_some()));
        let pitch = |len: usize| len * problem.data_type.size() + VECTOR_BYTES;
        let stages_weights = wave == 64 || gpu.arch.tensor_cores != Some(TensorCores::MmaSync);
        // Fragments of f32 have three parts, and RDNA 3's are twice as long as others.
        let has_large_fragments =
            problem.data_type == DataType::F32 || gpu.arch.tensor_cores == Some(TensorCores::Wmma);
        let max_accumulators = MAX_ACCUMULATORS - if has_large_fragments { 32 } else { 0 };
        let fills_chip = len > 64 && problem.batch * heads * len.div_ceil(128) >= 2 * gpu.sm_count();
        let most_warps = len.div_ceil(16).next_power_of_two().min(4);

        // Warps, the rows of each, and columns.
        let shapes = [[4, 32, 64], [4, 32, 32], [4, 16, 64], [4, 16, 32], [2, 16, 32], [1, 16, 32]];
        let fitting = shapes.into_iter().filter(|&[warps, warp_rows, columns]| {
            let accumulators = warp_rows * (has_0 * sizes[0] + has_1 * sizes[1] + (1 + has_0) * columns) / wave;
            let is_smallest = [warp_rows, columns] == [16, 32];
            warps <= most_warps && (warp_rows == 16 || fills_chip) && (accumulators <= max_accumulators || is_smallest)
        });
        let tilings = fitting.flat_map(|[warps, warp_rows, columns]| {
            let rows = warps * warp_rows;
            let fixed = rows
                * (pitch(sizes[0]) + has_0 * pitch(sizes[1]) + usize::from(stages_weights) * pitch(columns))
                + non_finite_bytes(columns, sizes).iter().sum::<usize>();
            // Only NVIDIA copies asynchronously.
            [2, 1].into_iter().skip(stages_weights.into()).map(move |stages| {
                let shared_bytes = fixed + stages * columns * (pitch(sizes[0]) + pitch(sizes[1]));
                Self {
                    tensor_cores: true,
                    threads: warps * wave,
                    rows,
                    warp_rows,
                    sizes,
                    columns,
                    stages,
                    shared_bytes,
                    splits: 1,
                }
            })
        });
        // On AMD a vote at a barrier takes some shared memory of its own.
        let limit = gpu.properties.max_shared_bytes_per_block - usize::from(stages_weights) * 1024;
        let blocks = if most_warps == 1 { 5 } else { 2 };
        let shares_sm = |tiling: &Self| {
            tiling.threads == most_warps * wave && blocks * (tiling.shared_bytes + 1024) <= limit + 1024
        };
        let chosen =
            tilings.clone().find(shares_sm).or_else(|| tilings.clone().find(|tiling| tiling.shared_bytes <= limit));
        chosen
            .map(|tiling| tiling.filling_warps(gpu, problem))
            .ok_or_else(|| error!(Unsupported, "no tile of heads this large fits in shared memory"))
    }

    fn filling_warps(self, gpu: &Gpu, problem: &Attention) -> Self {
        let resident = (gpu.properties.shared_bytes_per_sm / (self.shared_bytes + 1024)).max(1);
        self.filling(problem, gpu.sm_count() * resident.min(BUSY_WARPS * gpu.target.wave_size / self.threads))
    }

    /// Splits the keys of a forward pass that has too few work items for this many blocks.
    pub fn filling(self, problem: &Attention, blocks: usize) -> Self {
        let wanted = (blocks / self.work_items(problem, Pass::Forward)).min(problem.keys / MIN_SPLIT_KEYS);
        let split = Self { splits: if problem.is_backward || problem.has_amax { 1 } else { wanted.max(1) }, ..self };
        Self { splits: problem.keys.div_ceil(split.split_keys(problem)), ..self }
    }

    pub fn split_keys(&self, problem: &Attention) -> usize {
        problem.keys.div_ceil(self.splits).next_multiple_of(self.columns)
    }

    pub fn work_items(&self, problem: &Attention, pass: Pass) -> usize {
        let [heads, len] = pass.rows(problem);
        problem.batch * heads * len.div_ceil(self.rows) * self.splits
    }

    /// How many tiles an f32 accumulator takes before it is added to an f64, or 0 if no work item has more. It rounds
    /// at most once for 16 columns.
    pub fn flush_tiles(&self, problem: &Attention, pass: Pass) -> usize {
        let (most, tiles_of) = (16 * MAX_F32_TERMS / self.columns, |len: usize| len.div_ceil(self.columns));
        let tiles = if pass.has_key_rows() {
            problem.group * tiles_of(problem.queries)
        } else {
            tiles_of(self.split_keys(problem))
        };
        if tiles > most && problem.data_type != DataType::F64 { most } else { 0 }
    }
}

/// The sizes of the two `NonFinite` of `non_finite.h`.
pub fn non_finite_bytes(columns: usize, sizes: [usize; 2]) -> [usize; 2] {
    [1, sizes[1].div_ceil(32)].map(|words| 4 * words * columns)
}
