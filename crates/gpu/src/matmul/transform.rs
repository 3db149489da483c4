//! Plans `transform.hip`, which takes any transform.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::matmul::Transform;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::VECTOR_BYTES;

use crate::gemm::epilogue::{self, EpilogueParams, Matrices, Planned};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

pub const TRANSFORM: Solver<Gpu, Transform> = Solver::exact("gpu-transform", plan);

const SOURCE: Source = Source::new("transform", "matmul/transform.hip");
const THREADS: usize = 256;

twin! {
    struct Params {
        epilogue: EpilogueParams,
        x: Matrices,
        lanes: Divisor,
        row_tiles: Divisor,
        column_tiles: Divisor,
        tiles: usize,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Transform>) -> Result<Plan<Transform>> {
    let (Transform { x, epilogue }, d) = (task.problem, task.epilogue.d);
    let matrices = epilogue::matrices(&epilogue).chain(x);
    let transposed = [x, epilogue.c].map(|matrix| matrix.is_some_and(|matrix| matrix.transposed));
    let widest = matrices.clone().map(|matrix| matrix.data_type.size()).max().unwrap_or(1);
    let fits = |&width: &usize| task.aligned && matrices.clone().all(|matrix| epilogue::has_vectors(&matrix, width));
    let width = [(VECTOR_BYTES / widest).min(8), 4].into_iter().find(fits).unwrap_or(1);
    // With a transpose, a warp's threads form a block, so that both orders move whole sectors.
    let (columns, max_lanes) = match (transposed == [false; 2], width) {
        (true, _) => (4, THREADS),
        (false, 1) => (8, 32),
        (false, _) => (width, 8),
    };
    let lanes = (d.rows / width).next_power_of_two().min(max_lanes);
    let (down, across) = (d.rows.div_ceil(lanes * width), d.columns.div_ceil(THREADS / lanes * columns));

    let kernel = epilogue::specialise(SOURCE.with_threads(THREADS), &epilogue, task.compute_type(), width)
        .alias("In", x.unwrap_or(d).data_type)
        .constant("COLUMNS", columns)
        .constants(["HAS_X", "X_TRANSPOSED", "C_TRANSPOSED"], [x.is_some(), transposed[0], transposed[1]]);
    let (kernel, mut composite) = (gpu.kernel(kernel)?, Composite::new(gpu));
    let planned = Planned::new(&mut composite, &epilogue, task.compute_type())?;
    let ([lanes, row_tiles, column_tiles], tiles) = ([lanes, down, across].map(Divisor::new), down * across * d.batch);
    Ok(composite.plan::<Transform>(move |run, args| {
        let (epilogue, x) = (planned.begin(run, &args.epilogue)?, Matrices::new(x.as_ref(), args.x));
        let params = Params { epilogue, x, lanes, row_tiles, column_tiles, tiles };
        run.launch(args.epilogue.d, |stream| kernel.launch(stream, tiles, &params))
    }))
}
