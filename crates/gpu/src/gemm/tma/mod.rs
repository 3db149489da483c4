//! Plans `tma.hip`, the half-typed matmul for Hopper.

mod tiling;

use anyroc_core::composite::{Composite, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, Matrix};
use anyroc_core::ops::matmul::{Matmul, MatmulArgs, MatmulEpilogue, TypedMatrix};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{DataType, VECTOR_BYTES};
use bytemuck::Zeroable;

use self::tiling::{BOX, CONSUMERS, Tiling};
use super::epilogue::{self, EpilogueParams, Planned};
use super::padding::{self, PaddedInputs};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::tensor_map::{TensorMap, TiledTensor};
use crate::summation::max_vendor_terms;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("matmul_tma", "gemm/tma/tma.hip");

const WIDTH: usize = 8;
const MAX_STAGES: usize = 8;
/// The shared memory beside the stages and the buffers, with `vector_store.h` and with `box_store.h`.
const VECTOR_STORE_BYTES: usize = 19 << 10;
const BOX_STORE_BYTES: usize = 3 << 10;
/// The columns of D that a warp stores at a time.
const WARP_COLUMNS: usize = 16;
/// One of `box_store.h`'s buffers for each warp.
const BUFFER_BYTES: usize = 4 * CONSUMERS * WARP_COLUMNS * BOX * 2;

/// What a padded copy takes, in reads of its matrix.
const PADDING_PASSES: f64 = 2.2;

twin! {
    struct Params {
        a: TensorMap,
        b: TensorMap,
        c: TensorMap,
        d: TensorMap,
        epilogue: EpilogueParams,
        m_tiles: Divisor,
        n_tiles: Divisor,
        tiles: u32,
        steps: u32,
        is_batched: [u16; 4],
    }
}

/// It does not split K, so a long one needs enough tiles.
pub fn suits(gpu: &Gpu, task: &Task<Matmul>) -> bool {
    let [m, n, k] = task.sizes();
    m >= BOX && n > 8 && (k <= 1024 || Tiling::best(gpu, task, true).tiles(task) >= gpu.sm_count() / 3)
}

/// Whether it is faster than cuBLASLt, which has more tilings for small products, but hides less of an epilogue.
pub fn beats_vendor(gpu: &Gpu, task: &Task<Matmul>) -> bool {
    let [m, n, k] = task.sizes();
    let outputs_per_sm = m.saturating_mul(n).saturating_mul(task.a.batch) / gpu.sm_count();
    let (min_outputs, max_k) = if maps_d(task) { (40 << 10, 3072) } else { (96 << 10, 1024) };
    outputs_per_sm >= min_outputs && k <= max_k && check(gpu, task).is_ok() && suits(gpu, task)
}

fn is_mappable(matrix: &TypedMatrix) -> bool {
    let strides = [matrix.leading, matrix.batch_stride as usize];
    strides.iter().all(|stride| *stride < 1 << 38 && stride.is_multiple_of(VECTOR_BYTES / matrix.data_type.size()))
}

fn tiled(matrix: &TypedMatrix, box_rows: usize) -> TiledTensor {
    let ((rows, columns), batch_stride) = (matrix.stored_sizes(), matrix.batch_stride as usize);
    let lens = [rows, columns, if batch_stride > 0 { matrix.batch } else { 1 }];
    TiledTensor {
        data_type: matrix.data_type,
        lens,
        strides: [matrix.leading, batch_stride],
        outermost: None,
        box_rows,
    }
}

/// Whether `box_store.h` has the epilogue.
fn stores_boxes(epilogue: &MatmulEpilogue) -> bool {
    let is_plain = epilogue.factors.iter().all(Option::is_none) && epilogue.aux.is_none() && !epilogue.has_amax;
    let is_like_d = |matrix: TypedMatrix| matrix.data_type == epilogue.d.data_type && !matrix.transposed;
    is_plain
        && matches!(epilogue.d.data_type, DataType::F16 | DataType::Bf16)
        && epilogue::matrices(epilogue).all(is_like_d)
}

/// Whether it then moves C and D by TMA.
fn maps_d(task: &Task<Matmul>) -> bool {
    let is_mapped = |matrix| is_mappable(&matrix) && epilogue::has_vectors(&matrix, WIDTH);
    stores_boxes(&task.epilogue) && task.aligned && epilogue::matrices(&task.epilogue).all(is_mapped)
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
    let has_store = stores_boxes(epilogue) || epilogue::matrices(epilogue).all(has_vectors);
    let is_aligned = task.aligned && has_store && [task.a, task.b].iter().all(is_mappable);
    ensure!(is_aligned, Unsupported, "a matrix is not aligned for vectors, or runs backward");
    let [m, n, _] = task.sizes();
    let boxes = m.div_ceil(BOX).saturating_mul(n.div_ceil(BOX)).saturating_mul(task.a.batch * k.div_ceil(BOX));
    ensure!(m.max(n).max(boxes) < 1 << 30, Unsupported, "an index needs more than 30 bits");
    Ok(())
}

pub fn plan(gpu: &'static Gpu, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    check(gpu, task)?;
    plan_checked(gpu, task)
}

/// The GEMM as a matmul whose inputs are aligned, in copies if need be.
fn as_matmul(gpu: &Gpu, task: &Task<Gemm>) -> Result<(Task<Matmul>, [Matrix; 2])> {
    let [a, b] = [task.a, task.b].map(|matrix| padding::with_aligned_columns(matrix, task.types.input, task.aligned));
    let problem = Matmul::of_gemm(&Gemm { shape: GemmShape { a, b, ..task.shape }, ..task.problem }, true);
    ensure!(stores_boxes(&problem.epilogue), Unsupported, "D is not half-typed, or the scalars are on the device");
    check(gpu, &Task { problem, aligned: true })?;
    Ok((Task { problem, aligned: task.aligned }, [a, b]))
}

/// In microseconds, if the kernel takes the GEMM.
pub fn time(gpu: &Gpu, task: &Task<Gemm>) -> Option<f64> {
    let (matmul, inputs) = as_matmul(gpu, task).ok()?;
    let copied = inputs.iter().zip([task.a, task.b]).filter(|(padded, given)| *padded != given || !task.aligned);
    let bytes = copied
        .map(|(matrix, _)| (matrix.rows * matrix.columns).saturating_mul(2 * matrix.batch))
        .fold(0, usize::saturating_add);
    let maps_d = maps_d(&matmul);
    Some(Tiling::best(gpu, &matmul, maps_d).time(gpu, &matmul, maps_d) + PADDING_PASSES * gpu.memory_time(bytes))
}

pub fn plan_gemm(gpu: &'static Gpu, task: &Task<Gemm>) -> Result<Plan<Gemm>> {
    let ((matmul, inputs), mut composite) = (as_matmul(gpu, task)?, Composite::new(gpu));
    let multiply = Step::with_plan(matmul.clone(), plan_checked(gpu, &matmul)?);
    let padded = PaddedInputs::new(gpu, &mut composite, task, inputs)?;
    Ok(composite.plan::<Gemm>(move |run, args| {
        let [a, b] = padded.run(run, args)?;
        run.step(&multiply, &MatmulArgs::of_gemm(&GemmArgs { a, b, ..*args }))
    }))
}

/// `task.aligned` is only about C and D.
fn plan_checked(gpu: &'static Gpu, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    let (input, stores_boxes, maps_d) = (task.a.data_type, stores_boxes(&task.epilogue), maps_d(task));
    let (tiling, min_buffers) = (Tiling::best(gpu, task, maps_d || !stores_boxes), 1 + usize::from(maps_d));
    let stage_bytes = (tiling.tile_m + tiling.tile_n()) * BOX * input.size();
    let (fixed_bytes, min_buffers) =
        if stores_boxes { (BOX_STORE_BYTES, min_buffers) } else { (VECTOR_STORE_BYTES, 0) };
    let room = gpu.properties.max_shared_bytes_per_block - fixed_bytes;
    let stages = MAX_STAGES.min((room - min_buffers * BUFFER_BYTES) / stage_bytes);
    let boxes = tiling.tile_m / BOX * tiling.frags;
    let buffers = if stores_boxes { boxes.min((room - stages * stage_bytes) / BUFFER_BYTES) } else { 0 };
    let shared_bytes = stages * stage_bytes + buffers * BUFFER_BYTES + fixed_bytes;
    let mn_major = [!task.a.transposed, task.b.transposed];
    let kernel = SOURCE.with_threads((CONSUMERS + 1) * WARPGROUP_THREADS).shared_bytes(shared_bytes);
    let kernel = if stores_boxes {
        kernel.define("USES_BOX_STORE", 1).constant("BUFFERS", buffers).constant("MAPS_D", maps_d)
    } else {
        kernel
    };
    let kernel = wgmma::with_instruction(kernel, input, tiling.tile_m, Some([mn_major[1], mn_major[0]]));
    let kernel = epilogue::specialise(kernel, &task.epilogue, DataType::F32, WIDTH)
        .alias("In", input)
        .constants(["TILE_M", "FRAGS", "CLUSTER"], [tiling.tile_m, tiling.frags, tiling.cluster])
        .constants(["STAGES", "SHARED_BYTES"], [stages, shared_bytes])
        .constants(["PING_PONG", "A_M_MAJOR", "B_N_MAJOR"], [tiling.ping_pong, mn_major[0], mn_major[1]]);
    let (kernel, mut composite) = (gpu.kernel(kernel)?, Composite::new(gpu));
    let planned = Planned::new(&mut composite, &task.epilogue, DataType::F32)?;

    let [a, b] = [task.a, task.b].map(|matrix| Some(tiled(&matrix, BOX)));
    let [c, d] = [task.epilogue.c, Some(task.epilogue.d)]
        .map(|matrix| matrix.filter(|_| maps_d).map(|matrix| tiled(&matrix, WARP_COLUMNS)));
    let ([m_tiles, n_tiles], tiles) = (tiling.counts(task).map(Divisor::new), tiling.tiles(task));
    let blocks = tiles.min(gpu.sm_count() / tiling.cluster) * tiling.cluster;
    let (tiles, steps) = (tiles as u32, task.sizes()[2].div_ceil(BOX) as u32);
    let is_batched = [a, b, c, d].map(|tensor| u16::from(tensor.is_some_and(|tensor| tensor.lens[2] > 1)));
    Ok(composite.plan::<Matmul>(move |run, args| {
        let map = |tensor: Option<TiledTensor>, buffer| {
            tensor.map_or(Ok(TensorMap::zeroed()), |tensor| gpu.tensor_map(&tensor, buffer))
        };
        let (a, b, c, d) = (
            map(a, args.a)?,
            map(b, args.b)?,
            map(c.filter(|_| args.epilogue.beta != 0.0), args.epilogue.c)?,
            map(d, *args.epilogue.d)?,
        );
        let epilogue = planned.begin(run, &args.epilogue)?;
        let params = Params { a, b, c, d, epilogue, m_tiles, n_tiles, tiles, steps, is_batched };
        run.launch(args.epilogue.d, |stream| kernel.launch(stream, blocks, &params))
    }))
}
