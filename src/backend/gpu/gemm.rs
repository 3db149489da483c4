//! GEMM as a contraction.

use super::Gpu;
use super::contraction::{Contraction, Job, Loop, Operands, Space, Types, skinny, tiled};
use crate::error::Result;
use crate::ops::blas::{Gemm, GemmTypes};
use crate::solver::{Plan, Solver, Task};

pub(super) const SKINNY: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-skinny", |gpu, task| plan(task, |product| skinny::job(gpu, product)));
pub(super) const TILED: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-tiled", |gpu, task| plan(task, |product| tiled::job(gpu, product)));

fn contraction(task: &Task<Gemm>) -> Contraction {
    let ([m, n, k], GemmTypes { input, output, scalar, .. }) = (task.sizes(), task.types);
    let matrices = [task.a, task.b, task.c, task.d];
    let [a_row, b_row, c_row, d_row] = matrices.map(|matrix| matrix.row_stride() as isize);
    let [a_column, b_column, c_column, d_column] = matrices.map(|matrix| matrix.column_stride() as isize);
    Contraction {
        types: Types { input, output, scalar, blend: input.accumulator() },
        rows: Space::linear(Loop::new(m, [a_row, 0, c_row, d_row])),
        depth: Space::linear(Loop::new(k, [a_column, b_row, 0, 0])),
        columns: Loop::new(n, [0, b_column, c_column, d_column]),
        batch: Loop::new(task.batch(), matrices.map(|matrix| matrix.batch_stride)),
        origins: matrices.map(|matrix| matrix.origin() as isize),
        window: None,
        aligned: task.aligned,
    }
}

/// The kernels are best with few columns, so a product with few rows is turned round.
fn plan(task: &Task<Gemm>, job: impl FnOnce(&Contraction) -> Result<Job>) -> Result<Plan<Gemm>> {
    let [m, n, _] = task.sizes();
    let turned = m < n && m <= 32;
    let job = job(&if turned { contraction(task).transposed() } else { contraction(task) })?;
    Ok(Box::new(move |stream, args| {
        let operands = Operands::new(args.alpha, [args.a, args.b], args.beta, args.c, args.d);
        job(stream, &if turned { operands.transposed() } else { operands })
    }))
}
