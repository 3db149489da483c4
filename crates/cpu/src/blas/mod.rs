//! BLAS, apart from real GEMM, and LAPACK.
//!
//! A solver here is written for one batch entry and one [`number::Number`], and [`batch`] makes a plan of it. It gets
//! operands as dense runs from [`matrix`], and computes with [`kernels`], [`fused`] or GEMM's microkernel.

mod batch;
mod combine;
mod fused;
mod gemv;
mod ger;
mod givens;
mod kernels;
mod lu;
mod matrix;
mod number;
mod qr;
mod reduce;
mod rotate;
mod structured;
mod tiny;
mod tropical;
mod trsm;

use anyroc_core::composite::blas::{plan_as_gemm, product_in_halves, solve_in_halves};
use anyroc_core::ops::blas::Product;
use anyroc_core::ops::lapack::{Decomposition, Factorization};
use anyroc_core::solver::{Catalog, Solver};

use self::number::with_number;
use crate::Cpu;
use crate::simd::with_real;

/// One batch entry at a time, which keeps the copies in the cache and lets GEMM read pointer arrays in place.
const AS_GEMM: Solver<Cpu, Product> = Solver::exact("cpu-product", |cpu, task| match task.is_tropical() {
    true => batch::plan_with(task, with_real!(task.arithmetic(), R => tropical::multiply::<R>)),
    false => batch::plan(task, |entry| plan_as_gemm(cpu, entry)),
});

const UNBLOCKED: Solver<Cpu, Factorization> = Solver::exact("cpu-unblocked", |_, task| match task.kind {
    Decomposition::Lu { .. } => batch::plan_with(task, with_number!(task, N => lu::factor::<N>)),
    Decomposition::Qr => batch::plan_with(task, with_number!(task, N => qr::factor::<N>)),
});

pub fn add_solvers(cpu: &'static Cpu, catalog: &mut Catalog) {
    catalog.add(cpu, combine::DENSE);
    catalog.add(cpu, combine::TILES);
    catalog.add(cpu, reduce::DENSE_DOT);
    catalog.add(cpu, reduce::PARTS);
    catalog.add(cpu, rotate::PIECES);
    catalog.add(cpu, givens::SCALAR);

    catalog.add(cpu, tiny::TINY);
    catalog.add(cpu, gemv::LINES);
    catalog.add(cpu, ger::COLUMNS);
    catalog.add(cpu, structured::STRUCTURED);
    catalog.add(cpu, structured::MIRRORED);
    catalog.add(cpu, product_in_halves::<_, 128>());
    catalog.add(cpu, AS_GEMM);

    catalog.add(cpu, solve_in_halves::<_, { trsm::MAX_PANEL_ROWS }>());
    catalog.add(cpu, trsm::PANELS);
    catalog.add(cpu, trsm::LINES);

    catalog.add(cpu, lu::RECURSIVE);
    catalog.add(cpu, qr::BLOCKED);
    catalog.add(cpu, UNBLOCKED);
    catalog.add(cpu, lu::SOLVE);
    catalog.add(cpu, lu::AUXILIARY);
    catalog.add(cpu, qr::LEAST_SQUARES);
}
