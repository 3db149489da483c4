//! Plans `tma.hip`, the half-typed matmul for Hopper.

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::matmul::{Matmul, TypedMatrix};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::epilogue::{self, EpilogueParams, Planned};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::tensor_map::{TensorMap, TiledTensor};
use crate::summation::max_vendor_terms;
use crate::tile::Divisor;

pub const TMA: Solver<Gpu, Matmul> =
    Solver::exact("gpu-matmul-tma", plan).suited_to(suits).available_if(wgmma::availability);

const SOURCE: Source = Source::new("matmul_tma", "matmul/tma.hip");

/// The side of a TMA box, and the K of a stage.
const BOX: usize = 64;
const WIDTH: usize = 8;
const CONSUMERS: usize = 2;
const MAX_STAGES: usize = 8;
/// The shared memory beside the stages: the epilogue's staging, and the barriers.
const FIXED_BYTES: usize = 19 << 10;

twin! {
    struct Params {
        a: TensorMap,
        b: TensorMap,
        epilogue: EpilogueParams,
        m_tiles: Divisor,
        n_tiles: Divisor,
        tiles: u32,
        steps: u32,
        a_is_batched: u32,
        b_is_batched: u32,
    }
}

#[derive(Clone, Copy)]
struct Tiling {
    tile_m: usize,
    /// The boxes of columns that a consumer takes.
    frags: usize,
    ping_pong: bool,
    /// The measured time of a product, against that of the first shape.
    slowness: f64,
    cluster: usize,
}

/// `tile_m`, `frags`, `ping_pong` and `slowness`.
const SHAPES: [(usize, usize, bool, f64); 6] = [
    (192, 2, true, 1.0),
    (128, 2, true, 1.03),
    (192, 1, true, 1.12),
    (128, 1, true, 1.25),
    (256, 1, false, 0.97),
    (192, 2, false, 0.95),
];
/// What an epilogue costs one consumer, in steps of K.
const EPILOGUE_STEPS: f64 = 5.0;

impl Tiling {
    fn tile_n(self) -> usize {
        BOX * self.frags * if self.ping_pong { 1 } else { CONSUMERS }
    }

    /// A cluster's tiles along M and N.
    fn counts(self, task: &Matmul) -> [usize; 2] {
        [task.a.rows.div_ceil(self.tile_m), task.b.columns.div_ceil(self.cluster * self.tile_n())]
    }

    fn tiles(self, task: &Matmul) -> usize {
        self.counts(task).into_iter().fold(task.a.batch, usize::saturating_mul)
    }

    fn rounds(self, gpu: &Gpu, task: &Matmul) -> usize {
        self.tiles(task).div_ceil(gpu.sm_count() / self.cluster)
    }

    fn cost(self, gpu: &Gpu, task: &Matmul) -> f64 {
        let (rounds, steps) = (self.rounds(gpu, task) as f64, task.sizes()[2].div_ceil(BOX) as f64 * self.slowness);
        let shared = (steps + EPILOGUE_STEPS) / 2.0;
        let total = match self.ping_pong {
            true => rounds * steps.max(shared) + EPILOGUE_STEPS,
            false => rounds * (steps + EPILOGUE_STEPS / 2.0),
        };
        total * (self.tile_m * self.tile_n()) as f64
    }

    /// Clusters start more slowly, so they pay only for long work on wide tiles, and only if they add no round.
    fn best(gpu: &Gpu, task: &Matmul) -> Self {
        let tilings = SHAPES.map(|(tile_m, frags, ping_pong, slowness)| {
            let alone = Self { tile_m, frags, ping_pong, slowness, cluster: 1 };
            let (paired, rounds) = (Self { cluster: 2, ..alone }, alone.rounds(gpu, task));
            let is_long = rounds.saturating_mul(task.sizes()[2]) >= 3072 && task.sizes()[2] >= 512;
            let pairs_up = gpu.properties.clusters && is_long && paired.rounds(gpu, task) == rounds;
            if pairs_up && alone.tile_n() > BOX && alone.tiles(task) > gpu.sm_count() * 3 / 4 { paired } else { alone }
        });
        tilings
            .into_iter()
            .reduce(|best, next| if next.cost(gpu, task) < best.cost(gpu, task) { next } else { best })
            .unwrap()
    }
}

/// It does not split K, so a long one needs enough tiles.
fn suits(gpu: &Gpu, task: &Task<Matmul>) -> bool {
    let [m, n, k] = task.sizes();
    m >= BOX && n > 8 && (k <= 1024 || Tiling::best(gpu, task).tiles(task) >= gpu.sm_count() / 3)
}

/// Whether it is faster than cuBLASLt, which has more tilings for small products, but hides less of an epilogue.
pub fn beats_vendor(gpu: &Gpu, task: &Task<Matmul>) -> bool {
    let [m, n, k] = task.sizes();
    let outputs_per_sm = m.saturating_mul(n).saturating_mul(task.a.batch) / gpu.sm_count();
    outputs_per_sm >= 96 << 10 && k <= 1024 && check(gpu, task).is_ok() && suits(gpu, task)
}

fn check(gpu: &Gpu, task: &Task<Matmul>) -> Result<()> {
    wgmma::availability(gpu)?;
    task.check_gemm_inputs()?;
    let (input, k, epilogue) = (task.a.data_type, task.sizes()[2], &task.epilogue);
    ensure!(matches!(input, DataType::F16 | DataType::Bf16), Unsupported, "{input} is not supported");
    ensure!(task.bias_gradient.is_none(), Unsupported, "a bias gradient is not supported");
    ensure!(epilogue.compute_type(input) == DataType::F32, Unsupported, "the epilogue needs f64");
    let max_k = max_vendor_terms(input, DataType::F32);
    ensure!((1..=max_k).contains(&k), Unsupported, "k is 0 or more than {max_k}");
    let has_vectors = |matrix: TypedMatrix| !matrix.transposed && epilogue::has_vectors(&matrix, WIDTH);
    let is_mappable = |matrix: &TypedMatrix| {
        let strides = [matrix.leading, matrix.batch_stride as usize];
        strides.iter().all(|stride| *stride < 1 << 38 && stride.is_multiple_of(VECTOR_BYTES / input.size()))
    };
    let is_aligned =
        task.aligned && epilogue::matrices(epilogue).all(has_vectors) && [task.a, task.b].iter().all(is_mappable);
    ensure!(is_aligned, Unsupported, "a matrix is not aligned for vectors, or runs backward");
    let [m, n, _] = task.sizes();
    let boxes = m.div_ceil(BOX).saturating_mul(n.div_ceil(BOX)).saturating_mul(task.a.batch * k.div_ceil(BOX));
    ensure!(m.max(n).max(boxes) < 1 << 30, Unsupported, "an index needs more than 30 bits");
    Ok(())
}

fn plan(gpu: &'static Gpu, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    check(gpu, task)?;
    let (tiling, input) = (Tiling::best(gpu, task), task.a.data_type);
    let stage_bytes = (tiling.tile_m + tiling.tile_n()) * BOX * input.size();
    let stages = MAX_STAGES.min((gpu.properties.max_shared_bytes_per_block - FIXED_BYTES) / stage_bytes);
    let (shared_bytes, mn_major) = (stages * stage_bytes + FIXED_BYTES, [!task.a.transposed, task.b.transposed]);
    let kernel = SOURCE.with_threads((CONSUMERS + 1) * WARPGROUP_THREADS).shared_bytes(shared_bytes);
    let kernel = wgmma::with_instruction(kernel, input, tiling.tile_m, Some([mn_major[1], mn_major[0]]));
    let kernel = epilogue::specialise(kernel, &task.epilogue, DataType::F32, WIDTH)
        .alias("In", input)
        .constants(["TILE_M", "FRAGS", "CLUSTER"], [tiling.tile_m, tiling.frags, tiling.cluster])
        .constants(["STAGES", "SHARED_BYTES"], [stages, shared_bytes])
        .constants(["PING_PONG", "A_M_MAJOR", "B_N_MAJOR"], [tiling.ping_pong, mn_major[0], mn_major[1]]);
    let (kernel, mut composite) = (gpu.kernel(kernel)?, Composite::new(gpu));
    let planned = Planned::new(&mut composite, &task.epilogue, DataType::F32)?;

    let [a, b] = [task.a, task.b].map(|matrix| {
        let ((rows, columns), batch_stride) = (matrix.stored_sizes(), matrix.batch_stride as usize);
        let lens = [rows, columns, if batch_stride > 0 { matrix.batch } else { 1 }];
        TiledTensor { data_type: input, lens, strides: [matrix.leading, batch_stride], outermost: None, box_rows: BOX }
    });
    let ([m_tiles, n_tiles], tiles) = (tiling.counts(task).map(Divisor::new), tiling.tiles(task));
    let blocks = tiles.min(gpu.sm_count() / tiling.cluster) * tiling.cluster;
    let (tiles, steps) = (tiles as u32, task.sizes()[2].div_ceil(BOX) as u32);
    let [a_is_batched, b_is_batched] = [a, b].map(|tensor| u32::from(tensor.lens[2] > 1));
    Ok(composite.plan::<Matmul>(move |run, args| {
        let (a, b) = (gpu.tensor_map(&a, args.a)?, gpu.tensor_map(&b, args.b)?);
        let epilogue = planned.begin(run, &args.epilogue)?;
        let params = Params { a, b, epilogue, m_tiles, n_tiles, tiles, steps, a_is_batched, b_is_batched };
        run.launch(args.epilogue.d, |stream| kernel.launch(stream, blocks, &params))
    }))
}
