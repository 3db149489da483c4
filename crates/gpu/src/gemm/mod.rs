//! GEMM as a contraction.

pub mod padding;
pub mod skinny;
mod small;
mod small_k;
pub mod split_k;

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmTypes};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use crate::contraction::{Contraction, Job, Loop, Operands, Space, Types, mma, tiled, wgmma};
use crate::runtime::Gpu;
use crate::sys::Dialect;

pub(super) const SKINNY: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-skinny", |gpu, task| plan(task, |product| skinny::job(gpu, product))).suited_to(
        |gpu, task| {
            let [m, n, k] = task.sizes();
            let most = match task.types.input {
                DataType::F32 if wgmma::availability(gpu).is_ok() => 4,
                DataType::F32 | DataType::F64 => 8,
                _ => 2,
            };
            k >= 128 && m.min(n) <= most
        },
    );

pub(super) const SMALL: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-small", |gpu, task| plan(task, |product| small::job(gpu, product)))
        .suited_to(|_, task| task.types.input.size() > 2 || task.sizes().into_iter().all(|size| size < 32));

pub(super) const MATRIX_UNITS: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-matrix-units", |gpu, task| plan(task, |product| wgmma::job(gpu, product, 0)))
        .suited_to(|_, task| {
            suits_matrix_units(task)
                && (task.types.input == DataType::F32 || padding::is_misaligned(task) && !padding::pays(task))
        })
        .available_if(wgmma::availability);

pub(super) const SHALLOW: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-shallow", |gpu, task| plan(task, |product| small_k::job(gpu, product)))
        .suited_to(|_, task| {
            let [m, n, k] = task.sizes();
            let is_shallower_than_a_tile = task.types.input == DataType::F32 && k <= 32;
            // cuBLAS is quick to write odd half-typed columns when there is next to nothing to multiply.
            suits_matrix_units(task)
                && (k > 32 || is_shallower_than_a_tile)
                && m > 128
                && n > 32
                && (padding::is_misaligned(task) || is_shallower_than_a_tile)
        })
        .available_if(mma::availability);

pub(super) const WAVES: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-waves", |gpu, task| plan(task, |product| mma::job(gpu, product)))
        .suited_to(|gpu, task| {
            let [m, n, k] = task.sizes();
            let is_narrow = m.min(n) <= 16 || m.max(n) <= 64;
            suits_matrix_units(task)
                && match task.types.input {
                    // rocBLAS's f32 kernels use the same units.
                    DataType::F32 => is_narrow && gpu.target.dialect == Dialect::Cuda,
                    _ => {
                        padding::is_misaligned(task)
                            && !padding::pays(task)
                            && (k < 1024 || wgmma::availability(gpu).is_err())
                    }
                }
        })
        .available_if(mma::availability);

pub(super) const TILED: Solver<Gpu, Gemm> =
    Solver::exact("gpu-gemm-tiled", |gpu, task| plan(task, |product| tiled::job(gpu, product))).suited_to(|_, _| false);

/// Below this many multiplications, a launch takes longer than the arithmetic on any unit.
const MIN_MATRIX_UNIT_PRODUCTS: usize = 1 << 24;

fn suits_matrix_units(task: &Task<Gemm>) -> bool {
    let products = task.sizes().into_iter().fold(task.batch(), usize::saturating_mul);
    products >= MIN_MATRIX_UNIT_PRODUCTS && !(task.types.input == DataType::F32 && task.allows_tf32)
}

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
        fusion: None,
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
