//! When to compute level 3 with GEMMs: before a vendor's routines where our GEMM is faster, and otherwise as a
//! fallback.

use anyroc_core::composite::blas::{as_gemm, product_in_halves, solve_in_halves};
use anyroc_core::config::CONFIG;
use anyroc_core::ops::blas::{Multiplication, Operand, Product, Solve};
use anyroc_core::solver::Solver;
use anyroc_core::tensor::DataType;

use crate::runtime::Gpu;
use crate::summation::has_long_sums;

/// Up to this many rows, a GEMM over a whole triangle takes less time than three over its parts.
const MAX_UNSPLIT_TRIANGLE: usize = 2048;

/// A triangle of this many rows is never halved.
const LEAF: usize = 128;

/// From this size on, tensor cores amortise the copies around the GEMM.
const MIN_SIZE: usize = 1024;

pub const AS_GEMM: Solver<Gpu, Product> = as_gemm::<Gpu>().suited_to(|gpu, task| {
    let is_gemm = task.kind == Multiplication::Plain
        && task.operands().all(|operand| !operand.data_type.is_complex() && operand.as_matrix().is_some());
    is_gemm || (beats_vendor(gpu, task.arithmetic(), &task.sizes()) && !has_large_triangle(task))
});

pub const PRODUCT_IN_HALVES: Solver<Gpu, Product> = product_in_halves::<Gpu, LEAF>().suited_to(|gpu, task| {
    let is_ours = task.scalars.on_device || task.batch() > 1 || beats_vendor(gpu, task.arithmetic(), &task.sizes());
    // Recursive halving gets closer to GEMM's speed than cuBLAS's trmm does, except in complex f64.
    let gains = task.kind == Multiplication::InPlace && task.arithmetic() != DataType::C64 && gpu.arch.wgmma;
    (is_ours || gains || has_long_sums(task)) && has_large_triangle(task)
});

pub const SOLVE_IN_HALVES: Solver<Gpu, Solve> = solve_in_halves::<Gpu, LEAF>().suited_to(|gpu, task| {
    let sizes = task.outputs[0].sizes;
    let is_large = sizes.iter().all(|&size| size > MAX_UNSPLIT_TRIANGLE) && gpu.arch.wgmma;
    beats_vendor(gpu, task.arithmetic(), &sizes) || (is_large && task.arithmetic() == DataType::C64)
});

fn has_large_triangle(product: &Product) -> bool {
    let is_split = |operand: &Operand| !operand.is_general() && operand.sizes[0] > MAX_UNSPLIT_TRIANGLE;
    match product.kind {
        _ if product.sizes().iter().any(|&size| size < LEAF) => false,
        Multiplication::Plain => is_split(&product.outputs[0]),
        Multiplication::InPlace => product.inputs.iter().any(is_split),
        _ => false,
    }
}

fn beats_vendor(gpu: &Gpu, arithmetic: DataType, sizes: &[usize]) -> bool {
    let uses_tensor_cores = CONFIG.splits_f32 && gpu.arch.wgmma;
    uses_tensor_cores && arithmetic.part() == DataType::F32 && sizes.iter().all(|&size| size >= MIN_SIZE)
}
