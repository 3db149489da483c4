//! Split-K around any GEMM solver, for sums too long for a vendor's kernels to keep accurate.
//!
//! K is cut into chunks. A small product takes several at a time as a batch, each with partials of its own.

use anyroc_core::composite::{Composite, Run};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, GemmTypes, Matrix};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Scalar};

use super::choice::{self, Method};
use super::contraction;
use crate::contraction::Operands;
use crate::runtime::Gpu;
use crate::summation::{VENDOR_TILE, max_vendor_terms};

pub const SPLIT_K: Solver<Gpu, Gemm> = Solver::exact("gpu-gemm-split-k", plan)
    // The chunks of a batch run one after another, which needs enough tiles to fill the GPU.
    .suited_to(|gpu, task| task.batch() == 1 || 2 * tiles(task) >= gpu.sm_count())
    .with_cost(|gpu, task| choice::time(gpu, task, Method::SplitK));

/// Chunks are multiples of this, which keeps them aligned.
const CHUNK_STEP: usize = 8;

/// The longest K that a vendor's GEMM may take.
pub fn max_vendor_k(gemm: &Gemm) -> usize {
    if gemm.allows_tf32 { usize::MAX } else { max_vendor_terms(gemm.types.input, gemm.types.output) }
}

/// Whether cuBLASLt is likely to split a longer K far enough by itself, to fill the GPU.
pub fn may_split_itself(gpu: &Gpu, gemm: &Gemm) -> bool {
    let needed = gemm.sizes()[2].div_ceil(max_vendor_k(gemm));
    gemm.batch() == 1 && gemm.types.input.size() == 2 && needed.saturating_mul(tiles(gemm)) <= gpu.sm_count()
}

fn tiles(gemm: &Gemm) -> usize {
    gemm.d.rows.div_ceil(VENDOR_TILE) * gemm.d.columns.div_ceil(VENDOR_TILE) * gemm.batch()
}

fn plan(gpu: &'static Gpu, task: &Task<Gemm>) -> Result<Plan<Gemm>> {
    let (k, input) = (task.sizes()[2], task.types.input);
    ensure!(k > max_vendor_k(task), Unsupported, "k needs no split");
    ensure!(!task.scalars_on_device, Unsupported, "the scalars are on the device");
    // How many chunks run side by side.
    let wanted_width = if task.batch() == 1 { (gpu.sm_count() / tiles(task)).max(1) } else { 1 };
    let chunks = k.div_ceil(max_vendor_terms(input, DataType::F32)).max(wanted_width);
    // All do if their partials are small beside the inputs. Equal chunks then leave nothing for a second pass.
    let [rows, columns, _] = task.sizes();
    let is_one_pass = task.batch() == 1 && 2 * chunks * rows * columns <= (rows + columns) * k;
    let equal = (chunks..chunks + chunks / 2 + 2).find(|count| is_one_pass && k.is_multiple_of(count * CHUNK_STEP));
    let chunk = match equal {
        Some(count) => k / count,
        None if is_one_pass => (k / chunks / CHUNK_STEP).max(1) * CHUNK_STEP,
        None => k.div_ceil(chunks).next_multiple_of(CHUNK_STEP),
    };
    let width = if is_one_pass { k / chunk } else { wanted_width.min(k / chunk) };

    let is_in_place = width == 1 && task.types.output == DataType::F32;
    let batch = task.batch() * width;
    let batch_stride = if batch > 1 { (rows * columns) as isize } else { 0 };
    let partials = if is_in_place { task.d } else { Matrix { leading: rows, batch, batch_stride, ..task.d } };
    let first_c = if is_in_place { task.c } else { partials };
    let mut composite = Composite::new(gpu);
    let mut pass = |c, count, len| Pass::new(&mut composite, task, [c, partials], count, len);
    let (per_pass, rest) = (width * chunk, k % (width * chunk));
    let mut passes = vec![(pass(first_c, width, chunk)?, 1), (pass(partials, width, chunk)?, k / per_pass - 1)];
    for (count, len) in [(rest / chunk, chunk), (1, rest % chunk)] {
        if count * len > 0 {
            passes.push((pass(partials, count, len)?, 1));
        }
    }

    let steps = [task.a.column_stride(), task.b.row_stride()].map(|stride| stride * input.size());
    let accumulate = move |run: &Run, mut args: GemmArgs| {
        let (a, b, mut done) = (args.a, args.b, 0);
        for pass in passes.iter().flat_map(|(pass, repeats)| std::iter::repeat_n(pass, *repeats)) {
            (args.a, args.b) = (a.skip(done * steps[0]), b.skip(done * steps[1]));
            run.call(pass.problem.clone(), &args)?;
            (args.beta, args.c, done) = (Scalar::Host(1.0), *args.d, done + pass.k);
        }
        Ok(())
    };
    if is_in_place {
        return Ok(composite.plan::<Gemm>(move |run, args| accumulate(run, *args)));
    }
    let reduce = contraction(task).split_k_reduction(gpu, width)?;
    let scratch = composite.scratch(partials.bytes(DataType::F32));
    Ok(composite.plan::<Gemm>(move |run, args| {
        let d = run.buffer(scratch);
        accumulate(run, GemmArgs { alpha: Scalar::Host(1.0), beta: Scalar::Host(0.0), c: *d, d, ..*args })?;
        let operands = Operands::new(args.alpha, [args.a, args.b], args.beta, args.c, args.d);
        run.launch(args.d, |stream| reduce(stream, &operands, *d))
    }))
}

/// One GEMM over some adjacent chunks.
struct Pass {
    problem: Gemm,
    /// The K of all its chunks together.
    k: usize,
}

impl Pass {
    fn new(
        composite: &mut Composite,
        task: &Task<Gemm>,
        [c, d]: [Matrix; 2],
        count: usize,
        chunk: usize,
    ) -> Result<Self> {
        let batched = |matrix: Matrix, stride: usize| match task.batch() {
            1 => Matrix { batch: count, batch_stride: if count > 1 { stride as isize } else { 0 }, ..matrix },
            _ => matrix,
        };
        let shape = GemmShape {
            a: batched(Matrix { columns: chunk, ..task.a }, chunk * task.a.column_stride()),
            b: batched(Matrix { rows: chunk, ..task.b }, chunk * task.b.row_stride()),
            c: batched(c, c.batch_stride.unsigned_abs()),
            d: batched(d, d.batch_stride.unsigned_abs()),
        };
        let types = GemmTypes::new(task.types.input, DataType::F32, DataType::F32)?;
        let problem = Gemm { shape, types, ..task.problem };
        // Planned now, so that no call compiles, but looked up on each call, since the chunks may differ in alignment.
        composite.step(problem.clone(), task.aligned)?;
        Ok(Self { problem, k: count * chunk })
    }
}
